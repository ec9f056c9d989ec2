"""Scans are stored volume by volume, and analysed voxel by voxel."""

import tempfile
from collections.abc import Iterable, Iterator

import numpy as np

SLAB_VOXELS = 1024  # whole chunks of the store, and few enough for the processor's cache
HELD_BYTES = 256 * 2**20  # a larger scan waits on the disk


def by_voxels(blocks: Iterable[np.ndarray], volumes: int, voxels: int) -> Iterator[np.ndarray]:
    """Turn (time, voxel) blocks of volumes into float32 (voxel, time) slabs of voxels."""
    starts = range(0, voxels, SLAB_VOXELS)
    if 4 * volumes * voxels <= HELD_BYTES:
        values = in_memory(blocks, volumes, voxels)
        yield from (values[first : first + SLAB_VOXELS] for first in starts)
        return
    with tempfile.TemporaryFile() as file:
        for filled, block, level in _with_level(blocks):
            for first in starts:
                slab = slice(first, first + SLAB_VOXELS)
                part = (block[:, slab] - level[slab]).astype(np.float32, order="C")
                file.seek(4 * (first * volumes + filled * part.shape[1]))
                file.write(part.data)
        file.seek(0)
        for first in starts:
            count = volumes * min(SLAB_VOXELS, voxels - first)
            yield np.fromfile(file, np.float32, count).reshape(volumes, -1).T


def in_memory(blocks: Iterable[np.ndarray], volumes: int, voxels: int) -> np.ndarray:
    """All of it, as (voxel, time)."""
    values = np.empty((volumes, voxels), np.float32)
    for filled, block, level in _with_level(blocks):
        np.subtract(block, level, out=values[filled : filled + len(block)], casting="same_kind")
    return values.T


def _with_level(blocks: Iterable[np.ndarray]) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """The first volume is subtracted in float64, so that float32 is spent on the signal alone."""
    filled = 0
    for block in blocks:
        if filled == 0:
            level = block[0].copy()
        yield filled, block, level
        filled += len(block)
