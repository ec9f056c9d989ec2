"""What every kind of space provides."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

if TYPE_CHECKING:
    import xarray as xr


class Space(ABC):
    kind: ClassVar[str]

    @property
    @abstractmethod
    def size(self) -> int:
        """The length of the `voxel` axis."""

    @property
    def coordinates(self) -> np.ndarray:
        """World coordinates in mm, (voxel, 3); NaN where there are none."""
        return np.full((self.size, 3), np.nan)

    @property
    def region_names(self) -> np.ndarray:
        """Each voxel's region, as its file or an atlas names it; empty where neither does."""
        named = getattr(self, "regions", None)
        return np.full(self.size, "") if named is None else named

    @abstractmethod
    def to_dataset(self) -> xr.Dataset:
        """The `space` node of the results."""

    def as_read(self) -> dict[str, Any]:
        """All that decides which values are read from a scan. An atlas's names do not."""
        return self.to_dataset().drop_vars("region", errors="ignore").to_dict()

    @classmethod
    @abstractmethod
    def from_dataset(cls, stored: xr.Dataset) -> Self:
        """The inverse of `to_dataset`."""


def region_variable(regions: np.ndarray | None) -> dict[str, Any]:
    return {} if regions is None else {"region": ("voxel", regions)}


def stored_regions(stored: xr.Dataset) -> np.ndarray | None:
    return np.array(stored["region"].values.tolist()) if "region" in stored else None
