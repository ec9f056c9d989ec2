"""One subject's scan, and reading it onto the common time grid."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.interpolate import CubicSpline

from pftools.errors import InputError
from pftools.inputs.scans.formats import files_of, format_of
from pftools.spaces import Space

# In volumes. Times this close are the same, whatever rounding did to a TR or an onset.
GRID_TOLERANCE = 1e-3
VOXELS_PER_STEP = 4096


@dataclass(frozen=True)
class Scan:
    subject: str
    group: str
    path: Path
    tr: float
    onset: float  # seconds into the scan at which the story's clock reads 0
    lag: float
    volumes: int

    @property
    def files(self) -> list[Path]:
        return files_of(self.path)

    def settings(self) -> dict[str, float]:
        """With `files`, the space and the time grid: all that decides `read_scan`'s values."""
        return {"tr": self.tr, "onset": self.onset, "lag": self.lag}

    @property
    def start(self) -> float:
        """When the first volume begins, on the story's clock with the lag removed."""
        return -self.onset - self.lag

    @property
    def end(self) -> float:
        return self.start + self.volumes * self.tr

    def positions(self, time: np.ndarray) -> np.ndarray:
        """The volume centred on each time; fractional where a time falls between two."""
        exact = (np.asarray(time) - self.start) / self.tr - 0.5
        return np.where(np.abs(exact - exact.round()) < GRID_TOLERANCE, exact.round(), exact)


def read_scan(scan: Scan, space: Space, time: np.ndarray) -> np.ndarray:
    """The signal at `time`, as C-contiguous (voxel, time) float32 with each voxel's mean removed.

    A flat voxel is exactly zero, and one with any NaN or infinity is all NaN. Volumes that lie
    between the grid's times are interpolated with a cubic spline.
    """
    positions = scan.positions(time)
    if positions.min() <= -1 or positions.max() >= scan.volumes:
        raise InputError(
            f"{scan.path} covers {scan.start:g} to {scan.end:g} s of the story, not "
            f"{np.min(time):g} to {np.max(time):g} s. Check the onset of {scan.subject}."
        )
    positions = positions.clip(0, scan.volumes - 1)
    wanted = range(int(np.floor(positions.min())), int(np.ceil(positions.max())) + 1)
    with np.errstate(invalid="ignore", over="ignore"):
        values = _read_without_level(scan, space, wanted)
        if not np.array_equal(positions, wanted):
            spline = CubicSpline(np.array(wanted), np.eye(len(wanted)))
            values = values @ spline(positions).T.astype(np.float32)
        for first in range(0, len(values), VOXELS_PER_STEP):
            voxels = values[first : first + VOXELS_PER_STEP]
            mean = voxels.mean(axis=1, keepdims=True, dtype=np.float64)
            voxels -= np.where(np.isfinite(mean), mean, np.nan).astype(np.float32)
    return values


def _read_without_level(scan: Scan, space: Space, wanted: range) -> np.ndarray:
    """Subtract the first volume in float64, so that float32 is spent on the signal alone."""
    values = np.empty((space.size, len(wanted)), dtype=np.float32)
    filled = 0
    for block in format_of(scan.path).read_blocks(scan.path, space, wanted):
        if filled == 0:
            level = block[0].copy()
        values[:, filled : filled + len(block)] = (block - level).T
        filled += len(block)
    if filled != len(wanted):
        raise InputError(f"{scan.path} has changed since it was checked. Run the study again.")
    return values
