"""Gaussian smoothing, with the values of `nilearn.image.smooth_img`."""

import numpy as np
import scipy
from nibabel.affines import voxel_sizes

from pftools.spaces import GrayordinateSpace, SurfaceSpace, VolumeSpace

_FWHM_PER_SIGMA = np.sqrt(8 * np.log(2))


class VolumeSmoother:
    """Smooths and masks one run's volumes, less the first, which keeps float32 exact enough.

    The filter of each axis is applied as a matrix product, many times faster than SciPy's loop.
    A value that is not finite adds nothing to its neighbours, and stays NaN.
    """

    def __init__(self, space: VolumeSpace, fwhm: float) -> None:
        mask = space.mask
        (box,) = scipy.ndimage.find_objects(mask.astype(np.int8))
        sigmas = fwhm / _FWHM_PER_SIGMA / voxel_sizes(space.affine)
        self.filters = [
            scipy.ndimage.gaussian_filter1d(np.eye(length, dtype=np.float32), sigma, axis=0)[rows]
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


def smooth_cortex(
    values: np.ndarray, space: SurfaceSpace | GrayordinateSpace, fwhm: float
) -> np.ndarray:
    """Smooth (voxel, time) series that start at 0. Flat and missing ones stay as they are."""
    usable = (np.isfinite(values).all(axis=1) & values.any(axis=1))[:, None]
    smooth = np.where(usable, values, 0)
    parts = [(space, np.arange(space.size))] if isinstance(space, SurfaceSpace) else space.parts()
    for part, index in parts:
        if isinstance(part, SurfaceSpace):
            smooth[index] = _along_mesh(smooth[index], part, fwhm)
            continue
        smoother, grid = VolumeSmoother(part, fwhm), np.zeros(part.mask.shape, np.float32, "F")
        for volume in smooth.T:
            grid[part.mask] = volume[index]
            volume[index] = smoother(grid.ravel("F"))
    return np.where(usable, smooth, values)


def _along_mesh(values: np.ndarray, space: SurfaceSpace, fwhm: float) -> np.ndarray:
    from nilearn.image import smooth_img
    from nilearn.surface import InMemoryMesh, SurfaceImage

    assert space.mesh is not None
    whole = np.zeros((len(space.mask), values.shape[1]), np.float32)
    whole[space.mask] = values
    faces = space.mesh.faces
    for side, part in space.hemispheres():
        own = faces[(faces[:, 0] >= part.start) & (faces[:, 0] < part.stop)] - part.start
        mesh = InMemoryMesh(space.mesh.coordinates[part], own)
        image = SurfaceImage({side: mesh}, {side: whole[part]})
        whole[part] = smooth_img(image, fwhm).data.parts[side]
    return whole[space.mask]
