"""A user's own features: a file per story, with a row per volume or per word."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np

from pftools.encoding.features.base import Events, FeatureSpace, FileDigest
from pftools.encoding.stories import Recording, Story
from pftools.errors import InputError
from pftools.inputs.fields import UserPath
from pftools.inputs.locations import is_there
from pftools.inputs.matrices import SUFFIXES, read_matrix
from pftools.inputs.problems import Problems, listing
from pftools.inputs.scans.survey import typical

_SUFFIXES = [suffix.replace(".1d", ".1D") for suffix in SUFFIXES]  # as AFNI writes it


class UserArrays(FeatureSpace):
    type: Literal["array"] = "array"
    path: UserPath
    """A folder with `STORY.npy` or a table `STORY.tsv` for each story"""
    rows: Literal["volumes", "words"] = "volumes"
    """Whether a row is an analysed volume or a word"""

    def check(self, recordings: Sequence[Recording]) -> None:
        problems, widths = Problems(), {}
        for recording in recordings:
            with problems.catching():
                story = recording.story
                expected = recording.grid.volumes if self.rows == "volumes" else len(story.words)
                widths[self._file(story)] = self._read(story, expected).shape[1]
        problems.raise_any()
        usual = list(widths.values())[typical(list(widths.values()))]
        if odd := [file for file, width in widths.items() if width != usual]:
            raise InputError(f"most files have {usual} columns, but not {listing(odd)}. Fix those.")

    def describe(self) -> str:
        return f"the arrays in {self.path.name}"

    def inputs(self, story: Story, file_digest: FileDigest) -> Any:
        times = story.word_times if self.rows == "words" else None
        return {"file": file_digest(self._file(story)), "times": times}

    def extract(self, story: Story, layers: Sequence[int], device: str | None) -> list[Events]:
        if self.rows == "volumes":
            return [Events(self._read(story, None), None)]
        return [Events(self._read(story, len(story.words)), story.word_times)]

    def _file(self, story: Story) -> Path:
        named = [self.path / f"{story.name}{suffix}" for suffix in _SUFFIXES]
        found = list(filter(is_there, named))
        if len(found) != 1:
            raise InputError(
                f"{self.path} must be a folder with one file for the story {story.name}, such as "
                f"{story.name}.npy or {story.name}.tsv; it has {len(found)}."
            )
        return found[0]

    def _read(self, story: Story, expected: int | None) -> np.ndarray:
        file = self._file(story)
        values = np.asarray(read_matrix(file, gaps=False).values)
        if not np.isfinite(values).all():
            raise InputError(f"{file} must be a matrix of finite numbers. Fill in its gaps.")
        if expected not in (None, len(values)):
            raise InputError(
                f"{file} has {len(values)} rows, but {story.name} has {expected} {self.rows}. "
                "Give it one row for each, or change `rows`."
            )
        return values
