"""The answers of one answerer, kept as they arrive, so that none is ever paid for twice.

Each batch is an immutable file named by its digest. That needs no locks, so runs may share a
folder, on object storage too, and a damaged file is simply not counted.
"""

import hashlib
import json
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from pftools.inputs.locations import matching
from pftools.language.questions.answers import Answer, Answerer
from pftools.progress import Progress, silent
from pftools.store import objects

_FILES_PER_MERGE = 256


class Ledger:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._known: dict[str, dict[str, float | None]] = defaultdict(dict)  # by question and text
        self._unmerged: dict[Path, list[Answer]] = {}
        for file in matching(folder, "*.json", strict=True):
            with suppress(FileNotFoundError):  # another run has just merged it
                content = objects.read(file)
                if _name(content) == file.name:
                    self._remember(json.loads(content))

    def open_questions(
        self, texts: Iterable[str], questions: Sequence[str]
    ) -> dict[str, list[str]]:
        """What has not been asked yet, by text."""
        unasked = {text: [q for q in questions if text not in self._known[q]] for text in texts}
        return {text: own for text, own in unasked.items() if own}

    def complete(
        self,
        answerer: Callable[[], Answerer],
        texts: Iterable[str],
        questions: Sequence[str],
        progress: Progress = silent,
    ) -> None:
        """Ask what is open. If nothing is, the answerer is not even made."""
        asked = self.open_questions(texts, questions)
        done, total = 0, sum(map(len, asked.values()))
        for batch in answerer().answer(asked) if asked else ():
            self.add(batch)
            done += len(batch)
            progress(done, total)
        self._merge()

    def add(self, batch: list[Answer]) -> None:
        self._unmerged[self._write(batch)] = batch
        self._remember(batch)
        if len(self._unmerged) >= _FILES_PER_MERGE:
            self._merge()

    def values(self, texts: Sequence[str], questions: Sequence[str]) -> np.ndarray:
        """(text, question): the probability of yes, and NaN where there is no answer."""
        columns = [[self._known[question].get(text) for text in texts] for question in questions]
        return np.array(columns, np.float32).reshape(len(questions), len(texts)).T

    def _remember(self, batch: Iterable[Answer]) -> None:
        for text, question, yes in batch:
            if self._known[question].get(text) is None:
                self._known[question][sys.intern(text)] = yes

    def _write(self, batch: list[Answer]) -> Path:
        content = json.dumps(batch).encode()
        file = self._folder / _name(content)
        objects.patiently(partial(objects.write, file, content))
        return file

    def _merge(self) -> None:
        """An endpoint's answers come one by one, which would make millions of files."""
        if len(self._unmerged) > 1:
            merged = self._write([answer for batch in self._unmerged.values() for answer in batch])
            objects.remove(*self._unmerged.keys() - {merged})
        self._unmerged = {}


def _name(content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()[:32]}.json"
