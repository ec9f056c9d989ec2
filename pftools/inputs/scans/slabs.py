"""Scans are stored volume by volume, and analysed voxel by voxel."""

import tempfile
from collections.abc import Iterable, Iterator

import numpy as np

SLAB_VOXELS = 1024  # whole chunks of the store, and few enough for the processor's cache
HELD_BYTES = 256 * 2**20  # a larger scan waits on the disk
_STRIP_BYTES = 16 * 2**20


def by_voxels(blocks: Iterable[np.ndarray], volumes: int, voxels: int) -> Iterator[np.ndarray]:
    """Turn (time, voxel) blocks of volumes into float32 (voxel, time) slabs of voxels."""
    is_held = 4 * volumes * voxels <= HELD_BYTES
    given = blocks, volumes, voxels
    for strip in [in_memory(*given)] if is_held else _through_a_file(*given):
        yield from (
            strip[first : first + SLAB_VOXELS] for first in range(0, len(strip), SLAB_VOXELS)
        )


def _through_a_file(
    blocks: Iterable[np.ndarray], volumes: int, voxels: int
) -> Iterator[np.ndarray]:
    """(voxel, time) strips of whole slabs. Scattered reads cost far less than scattered writes."""
    width = SLAB_VOXELS * max(_STRIP_BYTES // (4 * volumes * SLAB_VOXELS), 1)
    with tempfile.TemporaryFile() as file:
        for _, block, level in _with_level(blocks):
            file.write((block - level).astype(np.float32, order="C", copy=False).data)
        for first in range(0, voxels, width):
            strip = np.empty((volumes, min(width, voxels - first)), np.float32)
            for volume, row in enumerate(strip):
                file.seek(4 * (volume * voxels + first))
                file.readinto(row.data)
            yield strip.T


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
