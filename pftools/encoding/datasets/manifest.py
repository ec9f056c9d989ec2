"""Any dataset, described by a table with a row per person and hearing of a story."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np

from pftools.encoding.datasets.scanned import Hearing, ScannedDataset, the_only
from pftools.errors import InputError
from pftools.inputs.fields import UserPath
from pftools.inputs.files import resolve_path
from pftools.inputs.locations import (
    identity,
)
from pftools.inputs.options import ClockTime
from pftools.inputs.problems import Problems
from pftools.inputs.tables import MISSING, Table, column_key, read_table

_OPTIONAL = ("audio", "mask", "mesh", "confounds", "tr", "onset")


@dataclass(frozen=True)
class _Row:
    hearing: Hearing
    words: Path
    audio: Path | None


class Manifest(ScannedDataset):
    layout: Literal["manifest"] = "manifest"
    path: UserPath
    """The [table](encoding-datasets.md#a-manifest)"""
    onset: ClockTime = 0.0
    """How far into the scan the audio starts, for rows without their own"""

    def list_stories(self) -> dict[str, list[str]]:
        stories: dict[str, set[str]] = {}
        for row in self._rows:
            stories.setdefault(row.hearing.subject, set()).add(row.hearing.story)
        return {subject: sorted(own) for subject, own in stories.items()}

    def hearings(self, subject: str, stories: Sequence[str], notes: list[str]) -> list[Hearing]:
        listed = (row.hearing for row in self._rows)
        return [each for each in listed if each.subject == subject and each.story in stories]

    def story_files(self, story: str) -> tuple[Path, Path | None]:
        rows = [row for row in self._rows if row.hearing.story == story]
        the_only([row.words for row in rows], "words")
        return rows[0].words, the_only([row.audio for row in rows], "audio")

    @cached_property
    def _rows(self) -> list[_Row]:
        table, problems = read_table(self.path), Problems()
        required = []
        for names in (("subject", "participant_id"), ("story",), ("responses",), ("words",)):
            with problems.catching():
                required.append(table.text(table.require(*names)))
        _check_headers(table, problems)
        problems.raise_any()
        subjects, stories, responses, words = required
        _check_labels(table, subjects, stories, problems)
        files = {name: self._paths(table, name) for name in ("audio", "confounds", "mask", "mesh")}
        onsets, trs = _numbers(table, "onset", self.onset), _numbers(table, "tr", None)
        rows, first_line = [], dict[str, int]()
        for at, line in enumerate(table.lines):
            own: dict[str, Any] = {name: paths[at] for name, paths in files.items()}
            scan, audio = resolve_path(responses[at], self.path.parent), own.pop("audio")
            hearing = Hearing(subjects[at], stories[at], scan, onsets[at], tr=trs[at], **own)
            rows.append(_Row(hearing, resolve_path(words[at], self.path.parent), audio))
            if (first := first_line.setdefault(identity(scan), line)) != line:
                problems.add(f"{self.path}, lines {first} and {line} name one scan. Keep one row.")
        problems.raise_any()
        return rows

    def _paths(self, table: Table, name: str) -> list[Path | None]:
        column = table.find(name)
        cells = [""] * len(table.rows) if column is None else table.text(column, gaps=True)
        folder = self.path.parent
        return [None if c.casefold() in MISSING else resolve_path(c, folder) for c in cells]


def _numbers(table: Table, name: str, default: float | None) -> list:
    column = table.find(name)
    values = [math.nan] * len(table.rows) if column is None else table.numbers(column, gaps=True)
    if np.isinf(values).any():
        raise InputError(f"{table.path} has an infinite {name}. Give it in seconds.")
    return [default if math.isnan(value) else float(value) for value in values]


def _check_headers(table: Table, problems: Problems) -> None:
    """Other columns are the user's own, but a mistyped `onset` would silently shift a story."""
    for name in table.names:
        key = column_key(name)
        for known in _OPTIONAL:
            is_like = sorted(key) == sorted(known) or re.match(rf"{known}(s|[\W_].*)$", key)
            if is_like and key not in ("rt", known) and table.find(known) is None:
                problems.add(
                    f"{table.path}: the column {name!r} would be ignored. "
                    f"Name it {known!r}, or remove it."
                )


def _check_labels(
    table: Table, subjects: list[str], stories: list[str], problems: Problems
) -> None:
    for subject in dict.fromkeys(subjects):
        if not re.fullmatch(r"[^\W_][\w .-]{0,63}(?<![ .])", subject):
            problems.add(f"{table.path}: {subject!r} cannot name a folder. Use letters and digits.")
    for labels in (subjects, stories):
        spellings: dict[str, str] = {}
        for label in labels:
            if (other := spellings.setdefault(label.casefold(), label)) != label:
                problems.add(f"{table.path} has both {other!r} and {label!r}. Use one spelling.")
