"""Region time series: columns with names and no geometry."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from pftools.spaces.base import Space

if TYPE_CHECKING:
    import xarray as xr


@dataclass(frozen=True)
class ParcelSpace(Space):
    kind = "parcels"
    names: tuple[str, ...]

    @property
    def size(self) -> int:
        return len(self.names)

    def to_dataset(self) -> "xr.Dataset":
        import xarray as xr

        return xr.Dataset({"region": ("voxel", list(self.names))}, attrs={"kind": self.kind})

    @classmethod
    def from_dataset(cls, stored: "xr.Dataset") -> Self:
        return cls(tuple(map(str, stored["region"].values)))
