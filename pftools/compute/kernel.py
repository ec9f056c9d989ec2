"""The work of one block: read its series, and count a statistic's null against the observed."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pftools.compute.arrays import namespace, on_cpu, on_device, to_numpy
from pftools.compute.blocks import Area, Tally, split
from pftools.compute.statistic import Statistic
from pftools.inference.pvalues import tie_floor

_BATCH_FLOATS = {"cpu": 2**20, "gpu": 2**27}
_BATCH_PERMUTATIONS = 256


@dataclass(frozen=True)
class Block:
    statistic: Statistic
    series: list[Any]  # per subject, (voxel, time), read when converted to NumPy
    area: Area
    device: Any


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
    for permutations in split(block.area.permutations, min(max(batch, 4), _BATCH_PERMUTATIONS)):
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
