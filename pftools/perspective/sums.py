"""Sums over voxels that need no null. As in the fan-out, workers read their own blocks."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from pftools.compute.fanout import VOXEL_CHUNK
from pftools.compute.tasks import run_tasks
from pftools.perspective.listeners import Listeners

# Takes (subject, voxel, time), and returns a sum over those voxels.
BlockSum = Callable[[np.ndarray], np.ndarray]


def sum_over_voxels(function: BlockSum, listeners: Listeners) -> np.ndarray:
    arrays, starts = listeners.arrays, range(0, len(listeners.voxel), VOXEL_CHUNK)
    blocks = [(at, [one[at : at + VOXEL_CHUNK] for one in arrays]) for at in starts]
    sums = {block[0]: part for block, part in run_tasks(partial(_read_and_sum, function), blocks)}
    return np.sum([sums[at] for at in starts], axis=0)  # in one order, for the same bits each time


def _read_and_sum(function: BlockSum, block: tuple[int, list[Any]]) -> np.ndarray:
    with np.errstate(invalid="ignore", over="ignore"):  # such series count as missing
        return function(np.array([np.asarray(one) for one in block[1]]))
