"""Voxels of a masked 3-D grid."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import nibabel as nib
import numpy as np

from pftools.spaces.base import Space, region_variable, stored_regions

if TYPE_CHECKING:
    import xarray as xr

NIFTI_MNI = 4


@dataclass(frozen=True, eq=False)
class VolumeSpace(Space):
    """The `voxel` axis runs over the true cells of `mask`, in C order."""

    kind = "volume"
    mask: np.ndarray
    affine: np.ndarray
    xform_code: int = 2  # NIfTI's: 1 scanner, 2 aligned, 3 Talairach, 4 MNI
    regions: np.ndarray | None = None

    @property
    def size(self) -> int:
        return int(self.mask.sum())

    @property
    def coordinates(self) -> np.ndarray:
        return nib.affines.apply_affine(self.affine, np.argwhere(self.mask))

    def to_image(self, values: np.ndarray, fill: float = np.nan) -> nib.Nifti1Image:
        """Put (voxel,) or (voxel, time) values back into the grid."""
        grid = np.full(self.mask.shape + values.shape[1:], fill, dtype=np.float32)
        grid[self.mask] = values
        image = nib.Nifti1Image(grid, self.affine)
        image.set_sform(self.affine, self.xform_code)
        image.header.set_xyzt_units("mm", "sec")
        return image

    def to_dataset(self) -> xr.Dataset:
        import xarray as xr

        attrs = {
            "kind": self.kind,
            "shape": list(self.mask.shape),
            "affine": self.affine.tolist(),
            "xform_code": self.xform_code,
        }
        variables = {"ijk": (("voxel", "axis"), np.argwhere(self.mask))}
        return xr.Dataset(variables | region_variable(self.regions), attrs=attrs)

    @classmethod
    def from_dataset(cls, stored: xr.Dataset) -> Self:
        mask = np.zeros(stored.attrs["shape"], dtype=bool)
        mask[tuple(stored["ijk"].values.T)] = True
        affine = np.array(stored.attrs["affine"])
        return cls(mask, affine, stored.attrs["xform_code"], stored_regions(stored))
