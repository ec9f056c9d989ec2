"""A subject's (voxel, time) responses in zarr, read by whoever needs a block of them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import google_crc32c
import numpy as np
import zarr
from zarr.codecs import Crc32cCodec

from pftools.compute.blocks import VOXEL_CHUNK
from pftools.store import objects
from pftools.store.stages import Stored
from pftools_schema.perspective import SERIES

_ON_DISK = np.dtype(SERIES.dtype).newbyteorder("<")
_CHUNKS_AT_ONCE = 16
_CRC_RESIDUE = 0x48674BC7  # the CRC32C of any bytes that are followed by their own


def write_series(folder: Path, values: np.ndarray) -> dict[str, Any]:
    """Fill a stage's folder."""
    return write_slabs(folder, [values])


def write_slabs(folder: Path, slabs: Iterable[np.ndarray]) -> dict[str, Any]:
    """Consecutive voxels, in whole chunks until the last. BOLD hardly compresses, so a chunk is
    its values and their checksum."""
    voxels = volumes = 0
    for slab in slabs:
        if voxels % VOXEL_CHUNK:
            raise ValueError("Only the last slab may end within a chunk.")
        volumes = slab.shape[1]
        for first in range(0, len(slab), VOXEL_CHUNK):
            rows = slab[first : first + VOXEL_CHUNK].astype(_ON_DISK, copy=False).tobytes()
            content = rows.ljust(VOXEL_CHUNK * volumes * _ON_DISK.itemsize, b"\0")
            with (folder / f"c.{(voxels + first) // VOXEL_CHUNK}.0").open("wb") as file:
                file.writelines([content, google_crc32c.value(content).to_bytes(4, "little")])
        voxels += len(slab)
    zarr.create_array(
        folder,
        shape=(voxels, volumes),
        dtype=SERIES.dtype,
        chunks=(VOXEL_CHUNK, volumes),
        compressors=[Crc32cCodec()],
        dimension_names=SERIES.dims,
        chunk_key_encoding={"name": "default", "separator": "."},
    )
    return {"shape": [voxels, volumes]}


@dataclass(frozen=True)
class StoredSeries:
    """Indexes like an array, pickles as a location, and reads when converted to NumPy."""

    stage: Stored
    voxels: range | np.ndarray
    volumes: range
    dtype = np.dtype(SERIES.dtype)

    @classmethod
    def of(cls, stage: Stored) -> Self:
        return cls(stage, *map(range, stage.info["shape"]))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.voxels), len(self.volumes)

    def __getitem__(self, key: slice | np.ndarray | tuple[slice, slice]) -> Self:
        voxels, volumes = key if isinstance(key, tuple) else (key, slice(None))
        rows = self.voxels[voxels] if isinstance(voxels, slice) else np.take(self.voxels, voxels)
        return replace(self, voxels=rows, volumes=self.volumes[volumes])

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        """Chunks are read as plain files, because zarr would take a missing one for zeros."""
        chunk_of, row_of = np.divmod(np.asarray(self.voxels, dtype=int), VOXEL_CHUNK)
        values, wanted = np.empty(self.shape, dtype or self.dtype), np.unique(chunk_of)
        volumes = slice(self.volumes.start, self.volumes.stop, self.volumes.step)
        folder = self.stage.root / self.stage.part
        try:
            for first in range(0, len(wanted), _CHUNKS_AT_ONCE):
                chunks = wanted[first : first + _CHUNKS_AT_ONCE]
                contents = objects.read_all([folder / f"c.{chunk}.0" for chunk in chunks])
                for chunk, content in zip(chunks, contents, strict=True):
                    rows = np.flatnonzero(chunk_of == chunk)
                    values[_run(rows)] = self._decoded(content)[_run(row_of[rows]), volumes]
        except FileNotFoundError:
            self.stage.condemn("a chunk is missing")
        return values

    def _decoded(self, content: bytes) -> np.ndarray:
        shape = VOXEL_CHUNK, self.stage.info["shape"][1]
        is_whole = len(content) == shape[0] * shape[1] * self.dtype.itemsize + 4
        if not is_whole or google_crc32c.value(content) != _CRC_RESIDUE:
            self.stage.condemn("a chunk does not match its checksum")
        return np.ndarray(shape, _ON_DISK, content)


def _run(indices: np.ndarray) -> slice | np.ndarray:
    """Consecutive indices as a slice, which saves a copy."""
    return slice(indices[0], indices[-1] + 1) if np.all(np.diff(indices) == 1) else indices
