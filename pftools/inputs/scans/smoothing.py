"""Gaussian smoothing of volumes, with the values of `nilearn.image.smooth_img`."""

import numpy as np
from nibabel.affines import voxel_sizes
from scipy import ndimage

from pftools.spaces import VolumeSpace

_FWHM_PER_SIGMA = np.sqrt(8 * np.log(2))


class VolumeSmoother:
    """Smooths and masks one run's volumes, less the first, which keeps float32 exact enough.

    The filter of each axis is applied as a matrix product, many times faster than SciPy's loop.
    A value that is not finite adds nothing to its neighbours, and stays NaN.
    """

    def __init__(self, space: VolumeSpace, fwhm: float) -> None:
        mask = space.mask
        (box,) = ndimage.find_objects(mask.astype(np.int8))
        sigmas = fwhm / _FWHM_PER_SIGMA / voxel_sizes(space.affine)
        self.filters = [
            ndimage.gaussian_filter1d(np.eye(length, dtype=np.float32), sigma, axis=0)[rows]
            for length, sigma, rows in zip(mask.shape, sigmas, box, strict=True)
        ]
        self.mask = mask
        self.inside = np.ravel_multi_index(np.nonzero(mask[box]), mask[box].shape, order="F")
        self.level: np.ndarray | None = None

    def __call__(self, stored: np.ndarray) -> np.ndarray:
        """From a flat volume in the file's order to the mask's voxels."""
        if self.level is None:
            self.level = stored.astype(np.result_type(stored.dtype, np.float32))
        grid = (stored - self.level).astype(np.float32, copy=False).reshape(self.mask.shape[::-1])
        finite = np.isfinite(grid)
        if has_gaps := not finite.all():
            grid[~finite] = 0
        along_x, along_y, along_z = self.filters
        grid = (along_z @ grid.reshape(len(grid), -1)).reshape(-1, *grid.shape[1:])
        grid = (along_y @ grid).reshape(-1, grid.shape[2]) @ along_x.T
        smooth = grid.take(self.inside)
        return np.where(finite.T[self.mask], smooth, np.nan) if has_gaps else smooth
