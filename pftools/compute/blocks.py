"""Blocks of voxels × permutations: their size, which are left, and the sum of their tallies."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import ceil
from typing import NamedTuple

import numpy as np

VOXEL_CHUNK = 512  # stored series are chunked like this, so that no chunk is read twice
BLOCK_BYTES = 192 * 2**20  # of series; a worker holds about three times this
_BLOCK_VOXELS = 1024  # wider blocks are no faster, and a larger brain would take more memory
_BLOCK_PERMUTATIONS = 20_000  # so that an interruption loses little
_SMALL_JOB = 2**28  # series values × permutations below which splitting costs more than it saves
_SMALL_BLOCK = 2**34  # the same, for splitting the permutations of some voxels


class Area(NamedTuple):
    voxels: range
    permutations: range


@dataclass
class Tally:
    """A statistic against its null. Voxels without a statistic hold NaN."""

    observed: np.ndarray  # (map, voxel)
    exceedances: np.ndarray  # (map, voxel): null values at least as large
    null_sum: np.ndarray  # (map, voxel)
    null_max: np.ndarray  # (map, permutation)
    extras: dict[str, np.ndarray]  # (..., voxel)

    def emptied(self, voxels: int, permutations: int) -> Tally:
        def widen(values: np.ndarray) -> np.ndarray:
            return np.zeros((*values.shape[:-1], voxels), values.dtype)

        return Tally(
            widen(self.observed),
            widen(self.exceedances),
            widen(self.null_sum),
            np.full((len(self.null_max), permutations), np.nan, self.null_max.dtype),
            {name: widen(values) for name, values in self.extras.items()},
        )

    def add(self, part: Tally, voxels: slice, first: int) -> None:
        self.observed[:, voxels] = part.observed
        self.exceedances[:, voxels] += part.exceedances
        self.null_sum[:, voxels] += part.null_sum
        maxima = self.null_max[:, first : first + part.null_max.shape[1]]
        np.fmax(maxima, part.null_max, out=maxima)
        for name, values in part.extras.items():
            self.extras[name][..., voxels] = values


class Coverage:
    """The areas of a job that are done. Earlier runs may have cut it up differently."""

    def __init__(self, whole: Area) -> None:
        self.whole = whole
        self._done = np.empty((0, 4), int)

    def claim(self, area: Area) -> bool:
        """Count it as done, unless it reaches outside the job or would be counted twice."""
        (left, right), (low, high) = ((side.start, side.stop) for side in area)
        inside = all(
            a.start >= b.start and a.stop <= b.stop for a, b in zip(area, self.whole, strict=True)
        )
        lefts, rights, lows, highs = self._done.T
        if not inside or np.any((lefts < right) & (rights > left) & (lows < high) & (highs > low)):
            return False
        self._done = np.vstack([self._done, [left, right, low, high]])
        return True

    def remaining(self) -> list[Area]:
        """The rest, in areas as wide as can be."""
        voxels, drawn = self.whole
        edges = sorted({voxels.start, voxels.stop, *self._done[:, :2].ravel().tolist()})
        starts: dict[range, list[range]] = {}
        for left, right in pairwise(edges):
            here = self._done[(self._done[:, 0] <= left) & (self._done[:, 1] >= right), 2:]
            ends = [drawn.start, *np.sort(here.ravel()).tolist(), drawn.stop]
            for gap in filter(None, map(range, ends[::2], ends[1::2], strict=True)):
                strips = starts.setdefault(gap, [])
                joins = strips and strips[-1].stop == left
                strips.append(range(strips.pop().start if joins else left, right))
        return [Area(strip, gap) for gap, strips in starts.items() for strip in strips]


def split(whole: range, most: int) -> list[range]:
    return [whole[at : at + most] for at in range(0, len(whole), most)]


def cut(area: Area, width: int, depth: int) -> Iterator[Area]:
    for voxels in split(area.voxels, width):
        for permutations in split(area.permutations, depth):
            yield Area(voxels, permutations)


def block_shape(
    shape: Sequence[int], permutations: int, workers: int, width: int | None = None
) -> tuple[int, int]:
    """Voxels and permutations per block: enough blocks for all workers, each within the budget.

    Voxels are split first, because splitting permutations reads and prepares a voxel again.
    """
    subjects, voxels, volumes = shape
    workers = min(workers, ceil(subjects * voxels * volumes * permutations / _SMALL_JOB))
    if width is None:
        widest = max(1, min(_BLOCK_VOXELS, BLOCK_BYTES // (4 * subjects * volumes)))
        width = min(widest, max(VOXEL_CHUNK, ceil(voxels / (4 * workers))))
        if width > VOXEL_CHUNK:
            width -= width % VOXEL_CHUNK
    columns = ceil(voxels / width)
    worth = ceil(subjects * min(width, voxels) * volumes * permutations / _SMALL_BLOCK)
    rows = min(ceil(workers / columns), worth)
    return width, min(ceil(permutations / rows), _BLOCK_PERMUTATIONS)
