"""Region time series: columns with names and no geometry."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from pftools.spaces.base import Space

if TYPE_CHECKING:
    import xarray as xr


@dataclass(frozen=True)
class ParcelSpace(Space):
    kind = "parcels"
    names: tuple[str, ...]
    file_format: str = "table"  # or "hdf5"; the maps are written in it

    @property
    def size(self) -> int:
        return len(self.names)

    @property
    def region_names(self) -> np.ndarray:
        return np.array(self.names)

    def to_dataset(self) -> "xr.Dataset":
        import xarray as xr

        attrs = {"kind": self.kind, "file_format": self.file_format}
        return xr.Dataset({"region": ("voxel", list(self.names))}, attrs=attrs)

    @classmethod
    def from_dataset(cls, stored: "xr.Dataset") -> Self:
        return cls(
            tuple(map(str, stored["region"].values)), stored.attrs.get("file_format", "table")
        )
