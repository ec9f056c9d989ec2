"""Any dataset, described by a table with a row per person and hearing of a story."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field

from pftools.encoding.datasets.base import Dataset
from pftools.encoding.stories import Grid, Recording, Story, Subject, without_capitals
from pftools.errors import InputError
from pftools.inputs.fields import UserPath
from pftools.inputs.files import resolve_path
from pftools.inputs.locations import (
    identity,
)
from pftools.inputs.options import Name
from pftools.inputs.problems import ProblemList, Problems, listing
from pftools.inputs.scans.formats import files_of, format_of
from pftools.inputs.scans.repetition_time import PLAUSIBLE_TR, settle_tr
from pftools.inputs.scans.survey import SpaceOptions, Survey, open_all
from pftools.inputs.tables import MISSING, Table, column_key, read_table
from pftools.inputs.words import read_words
from pftools.spaces import Space

_OPTIONAL = ("audio", "mask", "mesh", "tr", "onset")
_SAME_TIME = 0.01  # of a volume


@dataclass(frozen=True)
class _Row:
    subject: str
    story: str
    responses: Path
    words: Path
    audio: Path | None
    mask: Path | None
    mesh: Path | None
    tr: float | None
    onset: float


class Manifest(Dataset):
    layout: Literal["manifest"] = "manifest"
    path: UserPath
    tr: float | None = Field(None, ge=PLAUSIBLE_TR[0], le=PLAUSIBLE_TR[1])
    onset: float = Field(0.0, ge=-86_400, le=86_400)
    mask: UserPath | None = None
    tier: Name | None = None

    def list_stories(self) -> dict[str, list[str]]:
        stories: dict[str, set[str]] = {}
        for row in self._rows:
            stories.setdefault(row.subject, set()).add(row.story)
        return {subject: sorted(own) for subject, own in stories.items()}

    def open_subject(
        self, name: str, train: Sequence[str], test: Sequence[str], notes: list[str]
    ) -> Subject:
        rows = [row for row in self._rows if row.subject == name and row.story in {*train, *test}]
        problems, stories = Problems(), {}
        for story in (*train, *test):
            with problems.catching(f"story {story}"):
                stories[story] = self._story(story)
        with problems.catching(name):
            survey, tr = self._survey(rows, notes)
        problems.raise_any()
        recordings = []
        for story, told in stories.items():
            runs = [run for run in zip(rows, survey.volumes, strict=True) if run[0].story == story]
            with problems.catching(f"{name}, story {story}"):
                recordings.append(self._recording(told, runs, survey.space, tr))
        problems.raise_any()
        return Subject(name, survey.space, recordings[: len(train)], recordings[len(train) :])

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
        columns = zip(
            subjects,
            stories,
            (resolve_path(cell, self.path.parent) for cell in responses),
            (resolve_path(cell, self.path.parent) for cell in words),
            self._paths(table, "audio"),
            (mask or self.mask for mask in self._paths(table, "mask")),
            self._paths(table, "mesh"),
            _numbers(table, "tr", self.tr),
            _numbers(table, "onset", self.onset),
            strict=True,
        )
        rows = [_Row(*cells) for cells in columns]
        first_line: dict[str, int] = {}
        for row, line in zip(rows, table.lines, strict=True):
            if (first := first_line.setdefault(identity(row.responses), line)) != line:
                problems.add(f"{self.path}, lines {first} and {line} name one scan. Keep one row.")
        problems.raise_any()
        return rows

    @cached_property
    def _stories(self) -> dict[str, Story]:
        """Those read so far, which subjects share."""
        return {}

    def _paths(self, table: Table, name: str) -> list[Path | None]:
        column = table.find(name)
        cells = [""] * len(table.rows) if column is None else table.text(column, gaps=True)
        folder = self.path.parent
        return [None if c.casefold() in MISSING else resolve_path(c, folder) for c in cells]

    def _one(self, rows: Sequence[_Row], column: str) -> Path | None:
        named = sorted({getattr(row, column) for row in rows} - {None})
        if len(named) > 1:
            raise InputError(
                f"{self.path} gives several of `{column}`: {listing(named)}. Keep one."
            )
        return named[0] if named else None

    def _story(self, name: str) -> Story:
        if name not in self._stories:
            rows = [row for row in self._rows if row.story == name]
            self._one(rows, "words")
            words = without_capitals(read_words(rows[0].words, self.tier))
            self._stories[name] = Story(name, words, rows[0].words, self._one(rows, "audio"))
        return self._stories[name]

    def _survey(self, rows: Sequence[_Row], notes: list[str]) -> tuple[Survey, float]:
        paths = [row.responses for row in rows]
        options = SpaceOptions(self._one(rows, "mask"), mesh=self._one(rows, "mesh"))
        problems = Problems()
        with problems.catching():
            if len(set(open_all(paths, format_of))) > 1:
                raise InputError("the responses are different kinds of scan. Use one kind.")
            if len(stated := {row.tr for row in rows} - {None}) > 1:
                raise InputError(f"the runs differ in TR: {listing(stated)}. Resample them to one.")
            survey = format_of(paths[0]).survey(paths, options)
            tr, conflicts = settle_tr(paths, survey.header_trs, next(iter(stated), None))
            notes += map(_in_own_terms, [*survey.notes, *conflicts])
        if problems.messages:
            raise ProblemList(list(map(_in_own_terms, problems.messages)))
        return survey, tr

    def _recording(
        self, story: Story, runs: Sequence[tuple[_Row, int]], space: Space, tr: float
    ) -> Recording:
        """The volumes that all hearings share, from the start of the audio on."""
        first = tr / 2 - min(row.onset for row, _ in runs)
        first += tr * max(0, math.ceil(-first / tr - _SAME_TIME))
        starts = np.array([(first + row.onset) / tr - 0.5 for row, _ in runs])
        if np.abs(starts - starts.round()).max() > _SAME_TIME:
            raise InputError(
                f"its hearings' onsets, {listing(row.onset for row, _ in runs)}, differ by part of "
                "a volume, so they cannot be averaged. Resample them to one onset."
            )
        left = [length - round(start) for (_, length), start in zip(runs, starts, strict=True)]
        if (max(left) - min(left)) * tr > self.length_tolerance or min(left) < 1:
            raise InputError(
                f"{listing(row.responses for row, _ in runs)} disagree with the story in length: "
                f"{listing(max(n, 0) for n in left)} volumes follow its start. Check the onsets."
            )
        spans = [
            (row.responses, range(round(start), round(start) + min(left)))
            for (row, _), start in zip(runs, starts, strict=True)
        ]
        read = partial(read_runs, spans, space)
        files = tuple(file for path, _ in spans for file in files_of(path))
        settings = [[span.start, span.stop] for _, span in spans]
        grid = Grid(first, tr, min(left))
        return Recording(story, grid, files, read, read if len(runs) > 1 else None, settings)


def read_runs(spans: Sequence[tuple[Path, range]], space: Space) -> Iterator[np.ndarray]:
    for path, wanted in spans:
        yield np.concatenate(list(format_of(path).read_blocks(path, space, wanted)))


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


def _in_own_terms(message: str) -> str:
    """The readers of scans name the options of a perspective study."""
    return message.replace("`bold.", "`dataset.")
