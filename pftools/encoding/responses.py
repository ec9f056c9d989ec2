"""A person's responses in the cache: a stage per story, z-scored, read by the workers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from pftools.encoding.kernels.scores import noise_ceiling, signal_share, z_scored
from pftools.encoding.stories import Recording, RunReader, Subject
from pftools.errors import InputError
from pftools.store.series import StoredSeries, write_series
from pftools.store.stages import Cache, Jobs, Stored, digest

_NAMES = ("the file", "the timing", "the mask")


def response_jobs(cache: Cache, subject: Subject) -> Jobs:
    """By story, so that adding a story reads no old one again."""
    space = digest(subject.space.as_read())
    return {
        recording.story.name: (
            cache.stage("responses", 1, _inputs(cache, recording, space), bulk=True, names=_NAMES),
            partial(_ingest, recording.read_runs, recording.files[0]),
        )
        for recording in subject.recordings
    }


def repeat_jobs(cache: Cache, subject: Subject) -> Jobs:
    """The repeatable share of each test story; none unless all of them were heard twice."""
    readers = [recording.read_repeats for recording in subject.test if recording.read_repeats]
    if len(readers) < len(subject.test):
        return {}
    space = digest(subject.space.as_read())
    return {
        recording.story.name: (
            cache.stage("repeats", 1, _inputs(cache, recording, space), names=_NAMES),
            partial(_write_share, read),
        )
        for recording, read in zip(subject.test, readers, strict=True)
    }


def read_ceiling(shares: Sequence[Stored], volumes: Sequence[int]) -> np.ndarray:
    """Of the test stories together, each of which has unit variance."""
    each = [np.load(stored.folder / "share.npy") for stored in shares]
    return noise_ceiling(np.average(each, axis=0, weights=volumes))


@dataclass(frozen=True)
class JoinedSeries:
    """Stories end to end, as (voxel, time). Reads when converted to NumPy."""

    stories: Sequence[Any]
    dtype = StoredSeries.dtype

    @classmethod
    def of(cls, stages: Sequence[Stored]) -> Self:
        return cls([StoredSeries.of(stored) for stored in stages])

    @property
    def shape(self) -> tuple[int, int]:
        return self.stories[0].shape[0], sum(story.shape[1] for story in self.stories)

    def __getitem__(self, voxels: slice | np.ndarray) -> Self:
        return type(self)([story[voxels] for story in self.stories])

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        """Its transpose is contiguous, which is how a regression wants it."""
        rows, start = np.empty(self.shape[::-1], dtype or self.dtype), 0
        for story in self.stories:
            rows[start : start + story.shape[1]] = np.asarray(story).T
            start += story.shape[1]
        return rows.T


def _inputs(cache: Cache, recording: Recording, space: str) -> list[Any]:
    return [[cache.file_digest(file) for file in recording.files], recording.settings, space]


def _z_scored_runs(read: RunReader) -> Iterator[np.ndarray]:
    return map(z_scored, read())


def _ingest(read: RunReader, file: Path, folder: Path) -> dict[str, Any]:
    runs = _z_scored_runs(read)
    scores = next(runs)
    is_repeated = False
    for run in runs:
        scores, is_repeated = scores + run, True
    if not scores.any():
        raise InputError(f"Every voxel of {file} is flat or missing. Exclude that story.")
    return write_series(folder, (z_scored(scores) if is_repeated else scores).T)


def _write_share(read: RunReader, folder: Path) -> None:
    np.save(folder / "share.npy", signal_share(_z_scored_runs(read)))
