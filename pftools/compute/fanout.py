"""Map a statistic over voxel × permutation blocks, and reduce it as it goes.

Only counts per voxel and a maximum per permutation are kept, so memory does not grow with
voxels × permutations.
"""

import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from pftools.compute.blocks import VOXEL_CHUNK, Area, Coverage, Tally, block_shape, cut
from pftools.compute.kernel import Block, tally_block
from pftools.compute.placement import abreast, with_device
from pftools.compute.statistic import Statistic
from pftools.compute.tasks import run_tasks
from pftools.errors import Unreachable
from pftools.progress import Progress, silent

__all__ = ["VOXEL_CHUNK", "Execution", "Tally", "fan_out"]

SHELVING_SECONDS = 2.0  # at least this between saves, and a fiftieth of the time so far


class Shelf(Protocol):
    """Keeps the finished blocks of one statistic on one set of series."""

    def take(self) -> Iterable[tuple[Area, Tally]]: ...

    def put(self, finished: Sequence[tuple[Area, Tally]]) -> None: ...


@dataclass(frozen=True)
class Execution:
    """Where and how a test runs. None of this changes a result beyond float rounding."""

    device: Any = None  # a torch device, such as "cuda"; the default is NumPy
    block_voxels: int | None = None
    block_permutations: int | None = None
    progress: Progress = silent
    shelves: Callable[[Statistic, Sequence[Any]], Shelf] | None = None  # to resume from

    def share(self, index: int, parts: int) -> Execution:
        """For one of several equal parts of a job, reporting the progress of the whole."""
        return replace(
            self, progress=lambda done, total: self.progress(index + done / total, parts)
        )


def fan_out(
    statistic: Statistic, series: Sequence[Any], permutations: range, execution: Execution
) -> Tally:
    """Test every voxel of `series`, one (voxel, time) array per subject, stored or in memory."""
    n_voxels = series[0].shape[0]
    if not n_voxels:  # a voxel without data gives the tally its shape
        blank = [np.zeros((1, series[0].shape[1]))] * len(series)
        part = tally_block(Block(statistic, blank, Area(range(1), range(1, 2)), None))
        return part.emptied(0, len(permutations))
    total, done, cells = None, 0, n_voxels * len(permutations)
    execution.progress(0, cells)
    with closing(_parts(statistic, series, permutations, execution)) as parts:
        for (voxels, drawn), part in parts:
            total = total or part.emptied(n_voxels, len(permutations))
            total.add(part, slice(voxels.start, voxels.stop), drawn.start - permutations.start)
            done += len(voxels) * len(drawn)
            execution.progress(done, cells)
    assert total is not None
    return total


def _parts(
    statistic: Statistic, series: Sequence[Any], permutations: range, execution: Execution
) -> Generator[tuple[Area, Tally]]:
    """Tallies that cover the job exactly once: those on the shelf, then the rest."""
    shelf = execution.shelves(statistic, series) if execution.shelves else None
    coverage = Coverage(Area(range(series[0].shape[0]), permutations))
    if shelf:
        yield from (each for each in shelf.take() if coverage.claim(each[0]))
    blocks = [
        Block(
            statistic, [one[voxels.start : voxels.stop] for one in series], area, execution.device
        )
        for area in _areas(coverage.remaining(), len(series), series[0].shape[1], execution)
        for voxels in [area.voxels]
    ]
    with closing(run_tasks(tally_block, blocks, **with_device(execution.device))) as results:
        finished = ((block.area, part) for block, part in results)
        yield from _shelving(finished, shelf) if shelf else finished


def _areas(left: list[Area], subjects: int, volumes: int, execution: Execution) -> Iterator[Area]:
    workers = abreast(execution.device) if left else 1
    for area in left:
        shape = subjects, len(area.voxels), volumes
        width, depth = block_shape(shape, len(area.permutations), workers, execution.block_voxels)
        yield from cut(area, width, execution.block_permutations or depth)


def _shelving(finished: Iterable[tuple[Area, Tally]], shelf: Shelf) -> Iterator[tuple[Area, Tally]]:
    batch: list[tuple[Area, Tally]] = []
    started = saved = time.monotonic()
    try:
        for each in finished:
            batch.append(each)
            if (now := time.monotonic()) - saved > max(SHELVING_SECONDS, (now - started) / 50):
                shelf.put(batch)
                batch, saved = [], time.monotonic()
            yield each
    except BaseException as error:
        if batch and not isinstance(error, Unreachable):
            with suppress(OSError):  # the first fault is the one to report
                shelf.put(batch)
        raise
    if batch:
        shelf.put(batch)
