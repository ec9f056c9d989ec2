"""Map a statistic over voxel × permutation blocks, and reduce it as it goes.

Only counts per voxel and a maximum per permutation are kept, so memory does not grow with
voxels × permutations.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import Any

import numpy as np

from pftools.compute.arrays import namespace, on_cpu, on_device, to_numpy
from pftools.compute.statistic import Statistic
from pftools.compute.tasks import parallelism, run_tasks
from pftools.inference.pvalues import tie_floor
from pftools.progress import Progress, silent

VOXEL_CHUNK = 512  # stored series are chunked like this, so that no chunk is read twice
BLOCK_BYTES = 192 * 2**20  # of series; a worker holds about three times this
_BLOCK_VOXELS = 2048
_BATCH_FLOATS = {"cpu": 2**20, "gpu": 2**27}
_BATCH_PERMUTATIONS = 256
_SMALL_JOB = 2**28  # series values × permutations below which splitting costs more than it saves


@dataclass(frozen=True)
class Execution:
    """Where and how a test runs. None of this changes a result beyond float rounding."""

    device: Any = None  # a torch device, such as "cuda"; the default is NumPy
    block_voxels: int | None = None
    block_permutations: int | None = None
    progress: Progress = silent

    def share(self, index: int, parts: int) -> "Execution":
        """For one of several equal parts of a job, reporting the progress of the whole."""
        return replace(
            self, progress=lambda done, total: self.progress(index + done / total, parts)
        )


@dataclass
class Tally:
    """A statistic against its null. Voxels without a statistic hold NaN."""

    observed: np.ndarray  # (map, voxel)
    exceedances: np.ndarray  # (map, voxel): null values at least as large
    null_sum: np.ndarray  # (map, voxel)
    null_max: np.ndarray  # (map, permutation)
    extras: dict[str, np.ndarray]  # (..., voxel)


@dataclass(frozen=True)
class Block:
    statistic: Statistic
    series: list[Any]  # per subject, (voxel, time), read when converted to NumPy
    voxels: slice
    permutations: range
    device: Any


def fan_out(
    statistic: Statistic, series: Sequence[Any], permutations: range, execution: Execution
) -> Tally:
    """Test every voxel of `series`, one (voxel, time) array per subject, stored or in memory."""
    n_voxels = series[0].shape[0]
    if not n_voxels:  # a voxel without data gives the tally its shape
        blank = [np.zeros((1, series[0].shape[1]))] * len(series)
        part = tally_block(Block(statistic, blank, slice(0), range(1, 2), None))
        return _empty_like(part, 0, len(permutations))
    width, depth = _block_shape((len(series), *series[0].shape), len(permutations), execution)
    blocks = [
        Block(statistic, [one[voxels] for one in series], voxels, drawn, execution.device)
        for voxels in (slice(start, start + width) for start in range(0, n_voxels, width))
        for drawn in _split(permutations, depth)
    ]
    total = None
    execution.progress(0, len(blocks))
    for done, (block, part) in enumerate(run_tasks(tally_block, blocks), start=1):
        total = total or _empty_like(part, n_voxels, len(permutations))
        _add(total, part, block.voxels, block.permutations.start - permutations.start)
        execution.progress(done, len(blocks))
    assert total is not None
    return total


def tally_block(block: Block) -> Tally:
    statistic = block.statistic
    series = on_device(_read(block.series), block.device)
    xp, cpu, n_voxels = namespace(series), on_cpu(series), series.shape[1]
    width = min(statistic.voxel_tile, n_voxels) if cpu else n_voxels
    with np.errstate(invalid="ignore", over="ignore"):  # `prepare` marks such series as missing
        tiles = [statistic.prepare(series[:, at : at + width]) for at in range(0, n_voxels, width)]
    del series
    valid = xp.concat([tile.valid for tile in tiles])

    def evaluate(permutations: range) -> Any:
        draws = on_device(statistic.draw(permutations), block.device)
        values = xp.concat([statistic.evaluate(draws, *tile.data) for tile in tiles], axis=-1)
        return xp.where(valid, values, -xp.inf)

    observed = to_numpy(evaluate(range(1))[0])
    observed = np.where(to_numpy(valid), observed, np.nan)
    threshold = on_device(tie_floor(observed), block.device)
    exceedances, null_sum, maxima = 0, 0, []
    batch = _BATCH_FLOATS["cpu" if cpu else "gpu"] // (width * statistic.floats_per_cell)
    for permutations in _split(block.permutations, min(max(batch, 4), _BATCH_PERMUTATIONS)):
        null = evaluate(permutations)
        exceedances += xp.sum(null >= threshold, axis=0)
        null_sum += xp.sum(null, axis=0, dtype=xp.float64)
        maxima.append(xp.max(null, axis=-1))
    null_max = to_numpy(xp.concat(maxima)).T
    missing = np.isnan(observed)
    return Tally(
        observed,
        np.where(missing, np.nan, to_numpy(exceedances)),
        np.where(missing, np.nan, to_numpy(null_sum)),
        np.where(np.isneginf(null_max), np.nan, null_max),
        {
            name: to_numpy(xp.concat([tile.extras[name] for tile in tiles], axis=-1))
            for name in tiles[0].extras
        },
    )


def _read(series: list[Any]) -> np.ndarray:
    # Wider types stay wide until the kernel has removed each voxel's level.
    stacked = np.empty((len(series), *series[0].shape), np.result_type(series[0].dtype, "float32"))
    for subject, values in enumerate(series):
        # A Dask array must not call back into the cluster from inside one of its tasks.
        lazy = getattr(values, "chunks", None)
        stacked[subject] = np.asarray(values.compute(scheduler="synchronous") if lazy else values)
    return stacked


def _split(permutations: range, most: int) -> list[range]:
    return [permutations[at : at + most] for at in range(0, len(permutations), most)]


def _block_shape(shape: Sequence[int], permutations: int, execution: Execution) -> tuple[int, int]:
    """Voxels and permutations per block: enough blocks for all workers, each within the budget.

    Voxels are split first, because splitting permutations reads and prepares a voxel again.
    """
    subjects, voxels, volumes = shape
    worth = ceil(subjects * voxels * volumes * permutations / _SMALL_JOB)
    workers = min(parallelism(), worth) if worth > 1 else 1
    widest = max(1, min(_BLOCK_VOXELS, BLOCK_BYTES // (4 * subjects * volumes)))
    width = min(widest, max(VOXEL_CHUNK, ceil(voxels / (4 * workers))))
    if width > VOXEL_CHUNK:
        width -= width % VOXEL_CHUNK
    width = execution.block_voxels or width
    columns = ceil(voxels / width)
    rows = 1 if columns >= 2 * workers else ceil(workers / columns)
    return width, execution.block_permutations or ceil(permutations / rows)


def _empty_like(part: Tally, voxels: int, permutations: int) -> Tally:
    def widen(values: np.ndarray) -> np.ndarray:
        return np.zeros((*values.shape[:-1], voxels), values.dtype)

    return Tally(
        widen(part.observed),
        widen(part.exceedances),
        widen(part.null_sum),
        np.full((len(part.null_max), permutations), np.nan, part.null_max.dtype),
        {name: widen(values) for name, values in part.extras.items()},
    )


def _add(total: Tally, part: Tally, voxels: slice, first: int) -> None:
    total.observed[:, voxels] = part.observed
    total.exceedances[:, voxels] += part.exceedances
    total.null_sum[:, voxels] += part.null_sum
    maxima = total.null_max[:, first : first + part.null_max.shape[1]]
    np.fmax(maxima, part.null_max, out=maxima)
    for name, values in part.extras.items():
        total.extras[name][..., voxels] = values
