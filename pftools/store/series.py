"""A subject's (voxel, time) responses in zarr, read by whoever needs a block of them."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import zarr
from zarr.codecs import Crc32cCodec

from pftools.compute.fanout import VOXEL_CHUNK
from pftools.errors import StoreError
from pftools.store.stages import Stored
from pftools_schema.perspective import SERIES


def write_series(folder: Path, values: np.ndarray) -> dict[str, Any]:
    """Fill a stage's folder. BOLD hardly compresses, so chunks carry only a checksum."""
    zarr.create_array(
        folder,
        data=values.astype(SERIES.dtype, copy=False),
        chunks=(VOXEL_CHUNK, values.shape[1]),
        compressors=[Crc32cCodec()],
        dimension_names=SERIES.dims,
        chunk_key_encoding={"name": "default", "separator": "."},
        config={"write_empty_chunks": True},
    )
    return {"shape": list(values.shape)}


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
        rows = self.voxels
        chosen = slice(rows.start, rows.stop) if isinstance(rows, range) else rows
        try:
            # zarr would read a missing chunk as zeros.
            for chunk in np.unique(np.asarray(rows) // VOXEL_CHUNK):
                (self.stage.folder / f"c.{chunk}.0").stat()
            array = zarr.open_array(self.stage.folder, mode="r", zarr_format=3)
            values = array.oindex[chosen, self.volumes.start : self.volumes.stop]
        except (OSError, ValueError) as error:
            self.stage.manifest_path.unlink(missing_ok=True)
            raise StoreError(
                f"{self.stage.folder} is damaged ({error}). Run again, and it will be rebuilt."
            ) from error
        return np.asarray(values, dtype)
