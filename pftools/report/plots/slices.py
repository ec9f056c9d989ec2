"""Planes through a volume. They are cut along the world's axes, whatever the voxel order."""

from dataclasses import dataclass

import nibabel as nib
import numpy as np

from pftools.report.plots.templates import WHITE, is_in_mni, t1_template
from pftools.spaces import VolumeSpace

_MNI_BOX = np.array([[-76.0, -110, -72], [76, 78, 86]])
_PIXELS = 190  # along the box's longest side: 1 mm each in MNI space
_MASK_GREY = 205
_GAP = 1 / 14  # between axial slices, as a share of the box's height


@dataclass(frozen=True, eq=False)
class Slicer:
    places: np.ndarray  # the grid of each voxel's place on the `voxel` axis, -1 outside the mask
    affine: np.ndarray
    anatomy: np.ndarray  # grey levels
    anatomy_affine: np.ndarray
    box: np.ndarray  # the lowest and the highest corner in mm

    @classmethod
    def of(cls, space: VolumeSpace) -> Slicer:
        """Only MNI space gets the template. Other scans are drawn on their own mask."""
        places = np.full(space.mask.shape, -1, np.int32)
        places[space.mask] = np.arange(space.size)
        if is_in_mni(space):
            return cls(places, space.affine, *t1_template(), _MNI_BOX)
        margin, points = 2 * nib.affines.voxel_sizes(space.affine).max(), space.coordinates
        box = np.array([points.min(axis=0) - margin, points.max(axis=0) + margin])
        anatomy = np.where(space.mask, _MASK_GREY, WHITE).astype(np.uint8)
        return cls(places, space.affine, anatomy, space.affine, box)

    @property
    def step(self) -> float:
        """A pixel's side in mm."""
        return float(np.ptp(self.box, axis=0).max() / _PIXELS)

    def plane(self, axis: int, at: float) -> tuple[np.ndarray, np.ndarray]:
        """Each pixel's place on the `voxel` axis and its grey level. Right and front lie right."""
        ticks = [np.arange(low + self.step / 2, high, self.step) for low, high in self.box.T]
        ticks[axis] = np.array([at])
        world = np.stack(np.meshgrid(*ticks, indexing="ij"), axis=-1).squeeze(axis)
        world = world.swapaxes(0, 1)[::-1]
        greys = nearest(self.anatomy, self.anatomy_affine, world, WHITE)
        return nearest(self.places, self.affine, world, -1), greys

    def cuts(
        self, points: np.ndarray, strength: np.ndarray, peak: np.ndarray, axial: int
    ) -> list[tuple[int, float]]:
        """Three planes through the peak, and further axial ones where most of the rest lies."""
        heights, level = np.unique(points[:, 2].round(), return_inverse=True)
        heights = heights[np.argsort(-np.bincount(level, strength), kind="stable")]
        chosen, gap = [peak[2]], _GAP * np.ptp(self.box[:, 2])
        while len(chosen) < axial and len(heights := heights[abs(heights - chosen[-1]) >= gap]):
            chosen.append(heights[0])
        return [(0, peak[0]), (1, peak[1]), *((2, height) for height in sorted(chosen))]


def nearest(grid: np.ndarray, affine: np.ndarray, world: np.ndarray, outside: int) -> np.ndarray:
    """The grid's values at (..., 3) world coordinates."""
    cells = np.floor(nib.affines.apply_affine(np.linalg.inv(affine), world) + 0.5).astype(int)
    inside = ((cells >= 0) & (cells < grid.shape)).all(axis=-1)
    found = grid[tuple(np.moveaxis(cells * inside[..., None], -1, 0))]
    return np.where(inside, found, outside)
