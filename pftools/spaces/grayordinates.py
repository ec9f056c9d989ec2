"""CIFTI's grayordinates: cortical vertices and subcortical voxels on one axis."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from nibabel.cifti2 import BrainModelAxis

from pftools.spaces.base import Space, region_variable, stored_regions
from pftools.spaces.mesh import Mesh, mesh_variables, stored_mesh
from pftools.spaces.surface import SurfaceSpace
from pftools.spaces.volume import NIFTI_MNI, VolumeSpace

if TYPE_CHECKING:
    import xarray as xr

CORTEX = ("CIFTI_STRUCTURE_CORTEX_LEFT", "CIFTI_STRUCTURE_CORTEX_RIGHT")


@dataclass(frozen=True, eq=False)
class GrayordinateSpace(Space):
    """The `voxel` axis is the files' own."""

    kind = "grayordinates"
    axis: BrainModelAxis
    mesh: Mesh | None = None  # of both hemispheres, the left first
    regions: np.ndarray | None = None

    @property
    def size(self) -> int:
        return len(self.axis)

    @property
    def cortex_vertices(self) -> list[int]:
        return [self.axis.nvertices.get(name, 0) for name in CORTEX]

    @property
    def coordinates(self) -> np.ndarray:
        coordinates = super().coordinates
        for part, index in self.parts():
            coordinates[index] = part.coordinates
        return coordinates

    def parts(self) -> list[tuple[SurfaceSpace | VolumeSpace, np.ndarray]]:
        """The cortex and the subcortex as spaces, each with its places on this `voxel` axis."""
        axis, (left, right) = self.axis, self.cortex_vertices
        parts: list[tuple[SurfaceSpace | VolumeSpace, np.ndarray]] = []
        if axis.surface_mask.any():
            place = np.full(left + right, -1)
            vertices = axis.vertex + left * (axis.name == CORTEX[1])
            place[vertices[axis.surface_mask]] = np.flatnonzero(axis.surface_mask)
            parts.append((SurfaceSpace(place >= 0, left, self.mesh), place[place >= 0]))
        if axis.volume_mask.any():
            place = np.full(axis.volume_shape, -1)
            place[tuple(axis.voxel[axis.volume_mask].T)] = np.flatnonzero(axis.volume_mask)
            parts.append((VolumeSpace(place >= 0, axis.affine, NIFTI_MNI), place[place >= 0]))
        return parts

    def to_dataset(self) -> xr.Dataset:
        import xarray as xr

        axis = self.axis
        variables = {
            "structure": ("voxel", axis.name),
            "vertex": ("voxel", axis.vertex),
            "ijk": (("voxel", "axis"), axis.voxel),
        }
        attrs = {"kind": self.kind, "vertices": dict(axis.nvertices)}
        if axis.volume_mask.any():
            attrs |= {"shape": list(axis.volume_shape), "affine": axis.affine.tolist()}
        optional = mesh_variables(self.mesh) | region_variable(self.regions)
        return xr.Dataset(variables | optional, attrs=attrs)

    @classmethod
    def from_dataset(cls, stored: xr.Dataset) -> Self:
        has_volume = "affine" in stored.attrs
        axis = BrainModelAxis(
            np.array(stored["structure"].values.tolist()),
            stored["ijk"].values,
            stored["vertex"].values,
            np.array(stored.attrs["affine"]) if has_volume else None,
            tuple(stored.attrs["shape"]) if has_volume else None,
            dict(stored.attrs["vertices"]),
        )
        return cls(axis, stored_mesh(stored), stored_regions(stored))
