"""Vertices of the two cortical surfaces."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from pftools.spaces.base import Space, region_variable, stored_regions
from pftools.spaces.mesh import Mesh, mesh_variables, stored_mesh

if TYPE_CHECKING:
    import xarray as xr

HEMISPHERES = ("left", "right")


@dataclass(frozen=True, eq=False)
class SurfaceSpace(Space):
    """The `voxel` axis runs over the true cells of `mask`: the left vertices, then the right."""

    kind = "surface"
    mask: np.ndarray
    left_vertices: int
    mesh: Mesh | None = None  # of both hemispheres, numbered like `mask`
    regions: np.ndarray | None = None

    @property
    def size(self) -> int:
        return int(self.mask.sum())

    @property
    def coordinates(self) -> np.ndarray:
        if self.mesh is None:
            return super().coordinates
        return self.mesh.coordinates[self.mask].astype(float)

    def hemispheres(self) -> Iterator[tuple[str, slice]]:
        """Each hemisphere's name, and its part of all vertices."""
        parts = slice(0, self.left_vertices), slice(self.left_vertices, len(self.mask))
        return zip(HEMISPHERES, parts, strict=True)

    def unmasked(self, values: np.ndarray, fill: float = np.nan) -> np.ndarray:
        """Put (voxel,) values back among all vertices."""
        whole = np.full(len(self.mask), fill, dtype=np.float32)
        whole[self.mask] = values
        return whole

    def to_dataset(self) -> xr.Dataset:
        import xarray as xr

        variables = {"vertex": ("voxel", np.flatnonzero(self.mask))}
        return xr.Dataset(
            variables | mesh_variables(self.mesh) | region_variable(self.regions),
            attrs={
                "kind": self.kind,
                "vertices": [self.left_vertices, len(self.mask) - self.left_vertices],
            },
        )

    @classmethod
    def from_dataset(cls, stored: xr.Dataset) -> Self:
        left, right = stored.attrs["vertices"]
        mask = np.zeros(left + right, dtype=bool)
        mask[stored["vertex"].values] = True
        return cls(mask, left, stored_mesh(stored), stored_regions(stored))
