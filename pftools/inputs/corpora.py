"""Labelled documents, from tables or from a folder per label."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from pftools.errors import InputError
from pftools.inputs.files import local_folder, plain_text, read_text
from pftools.inputs.ledger import noted_as_one
from pftools.inputs.locations import (
    is_folder,
    is_url,
    matching,
)
from pftools.inputs.participants import name_key
from pftools.inputs.problems import Problems, listing, suggest
from pftools.inputs.tables import read_table

_MAIL_FIELD = re.compile(r"^([A-Za-z][\w.-]*):", re.MULTILINE)
_TELLTALE_FIELDS = {"from", "to", "subject", "newsgroups", "message-id", "date", "path", "lines"}
_SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx"}


def strip_mail_header(text: str) -> str:
    """Drop leading blocks of `From:`, `Subject:` and the like, which give the label away."""
    while True:  # digests and forwarded posts have a second header
        text = text.strip()
        head, *body = re.split(r"\n[ \t]*\n", text, maxsplit=1)
        fields = {field.casefold() for field in _MAIL_FIELD.findall(head)}
        starts_as_mail = _MAIL_FIELD.match(head) or head.startswith("From ")
        if not starts_as_mail or len(fields & _TELLTALE_FIELDS) < 2:
            return text
        text = "".join(body)


class CorpusReader:
    """Reads each table and folder once, however many variants use it."""

    def __init__(self) -> None:
        self._tables: dict[Path, dict[str, list[str]]] = {}
        self._folders: dict[Path, list[str]] = {}
        self._asked: set[str] = set()

    def read(
        self, roots: Sequence[Path], positive: Sequence[str], negative: Sequence[str]
    ) -> pd.DataFrame:
        """`text`, `label` and `target` (1 or 0) of the documents with one of these labels."""
        problems = Problems()
        targets = {name_key(label): (label, 1) for label in positive}
        for label in negative:
            if targets.setdefault(name_key(label), (label, 0))[1]:
                problems.add(f"the label {label!r} is both positive and negative. Choose one.")
        self._asked.update(targets)
        present: list[tuple[Path, str]] = []
        for root in roots:
            with problems.catching():
                present += [(root, label) for label in self._labels(root)]
        problems.raise_any()
        known = sorted({label for _, label in present})
        for key, (label, _) in targets.items():
            if key not in map(name_key, known):
                problems.add(f"{listing(roots)} has no label {label!r}. {suggest(label, known)}")
        problems.raise_any()
        rows = [
            (text, *targets[name_key(label)])
            for root, label in present
            if name_key(label) in targets
            for text in map(strip_mail_header, map(plain_text, self._documents(root, label)))
            if text
        ]
        return pd.DataFrame(rows, columns=["text", "label", "target"])

    def notes(self) -> list[str]:
        """Name the rows of tables that nobody asked for, among which mistyped labels would be."""
        notes = []
        for path, documents in self._tables.items():
            unused = sorted(label for label in documents if name_key(label) not in self._asked)
            if unused:
                counts = listing(f"{label!r} ({len(documents[label])})" for label in unused)
                notes.append(f"No variant uses these labels of {path.name}: {counts}.")
        return notes

    def _labels(self, root: Path) -> list[str]:
        if is_folder(root):
            labels = [entry.name for entry in _entries(root) if is_folder(entry)]
            if not labels:
                raise InputError(
                    f"{root} has no folders. Put each label's documents in a folder of that name."
                )
            return labels
        if root not in self._tables:
            self._tables[root] = _read_labelled_table(root)
        return list(self._tables[root])

    def _documents(self, root: Path, label: str) -> list[str]:
        if root in self._tables:
            return self._tables[root][label]
        if root / label not in self._folders:
            with noted_as_one(root / label):
                files = document_files(local_folder(root / label))
                self._folders[root / label] = [read_text(file) for file in files]
        return self._folders[root / label]


def _read_labelled_table(path: Path) -> dict[str, list[str]]:
    table = read_table(path)
    texts = table.text(table.require("text"), gaps=True)
    documents: dict[str, list[str]] = {}
    for label, text in zip(table.text(table.require("label")), texts, strict=True):
        documents.setdefault(label, []).append(text)
    return documents


def _entries(folder: Path) -> list[Path]:
    if not is_url(folder) and not os.access(folder, os.R_OK | os.X_OK):
        raise InputError(f"{folder} may not be read. Change its permissions.")
    return sorted(
        entry
        for entry in matching(folder)
        if not entry.name.startswith(".") and entry.name.casefold() not in _SYSTEM_FILES
    )


def document_files(folder: Path) -> list[Path]:
    return [
        file
        for entry in _entries(folder)
        for file in (document_files(entry) if is_folder(entry) else [entry])
    ]
