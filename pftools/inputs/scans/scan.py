"""One subject's scan, and reading it onto the common time grid."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import scipy

from pftools.errors import InputError
from pftools.inputs.scans import nifti
from pftools.inputs.scans.atlases import Parcellation
from pftools.inputs.scans.cleaning import cleaning_operator
from pftools.inputs.scans.confounds import read_confounds
from pftools.inputs.scans.formats import files_of, format_of
from pftools.inputs.scans.slabs import by_voxels, in_memory
from pftools.inputs.scans.smoothing import smooth_cortex
from pftools.spaces import GrayordinateSpace, Space, SurfaceSpace, VolumeSpace

# In volumes. Times this close are the same, whatever rounding did to a TR or an onset.
GRID_TOLERANCE = 1e-3
# Voxels that are not finite become NaN. As a block round a `yield`, this would outlast an error.
_quietly = np.errstate(invalid="ignore", over="ignore")


@dataclass(frozen=True)
class Preparation:
    smoothing: float = 0.0  # FWHM in mm
    high_pass: float = 0.0  # Hz
    confounds: tuple[str, ...] = ()  # selectors of columns

    @property
    def cleans(self) -> bool:
        return bool(self.high_pass or self.confounds)


@dataclass(frozen=True)
class Scan:
    subject: str
    group: str
    path: Path
    tr: float
    onset: float  # seconds into the scan at which the story's clock reads 0
    lag: float
    volumes: int
    confounds: Path | None = None
    preparation: Preparation = Preparation()
    parcellation: Parcellation | None = None

    @property
    def files(self) -> list[Path]:
        regressed = [self.confounds] if self.confounds and self.preparation.confounds else []
        return files_of(self.path) + regressed

    def settings(self) -> dict[str, Any]:
        """With `files`, the spaces and the time grid: all that decides `read_scan`'s values."""
        return {"tr": self.tr, "onset": self.onset, "lag": self.lag} | asdict(self.preparation)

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

    The scan is smoothed, averaged into parcels and cleaned, where it asks for that.
    A flat voxel is exactly zero, and one with any NaN or infinity is all NaN. Volumes that lie
    between the grid's times are interpolated with a cubic spline.
    """
    return np.concatenate(list(read_slabs(scan, space, time)))


def read_slabs(scan: Scan, space: Space, time: np.ndarray) -> Iterator[np.ndarray]:
    """`read_scan`'s rows, some thousands at a time, in memory that does not grow with them."""
    positions = scan.positions(time)
    if positions.min() <= -1 or positions.max() >= scan.volumes:
        raise InputError(
            f"{scan.path} covers {scan.start:g} to {scan.end:g} s of the story, not "
            f"{np.min(time):g} to {np.max(time):g} s. Check the onset of {scan.subject}."
        )
    positions = positions.clip(0, scan.volumes - 1)
    wanted = range(int(np.floor(positions.min())), int(np.ceil(positions.max())) + 1)
    needed = range(scan.volumes) if scan.preparation.cleans else wanted
    # Cleaning, cutting to the story and interpolating are one linear map of the volumes.
    operator = _cleaning(scan)[wanted.start : wanted.stop] if scan.preparation.cleans else None
    if not np.array_equal(positions, wanted):
        rows = np.eye(len(wanted)) if operator is None else operator
        operator = scipy.interpolate.CubicSpline(np.array(wanted), rows)(positions)
    mapping = None if operator is None else operator.T.astype(np.float32)
    slabs = (_centred(slab, mapping) for slab in _read_in_space(scan, space, needed))
    while (values := _quietly(next)(slabs, None)) is not None:
        yield values


def _centred(slab: np.ndarray, mapping: np.ndarray | None) -> np.ndarray:
    values = np.ascontiguousarray(slab if mapping is None else slab @ mapping)
    mean = values.mean(axis=1, keepdims=True, dtype=np.float64)
    values -= np.where(np.isfinite(mean), mean, np.nan).astype(np.float32)
    return values


def _cleaning(scan: Scan) -> np.ndarray:
    preparation, confounds = scan.preparation, None
    if preparation.confounds and scan.confounds:
        table = read_confounds(scan.confounds, preparation.confounds, scan.volumes)
        confounds = None if table.empty else table.to_numpy()
    return cleaning_operator(scan.volumes, scan.tr, preparation.high_pass, confounds)


@_quietly
def _read_in_space(scan: Scan, space: Space, wanted: range) -> Iterable[np.ndarray]:
    source, fwhm = (
        scan.parcellation.source if scan.parcellation else space,
        scan.preparation.smoothing,
    )
    if isinstance(source, VolumeSpace):  # smoothed as it is read, before it is masked
        blocks = nifti.read_blocks(scan.path, source, wanted, fwhm)
    else:
        blocks = format_of(scan.path).read_blocks(scan.path, source, wanted)
    shaped = _counted(blocks, scan, len(wanted)), len(wanted), source.size
    if fwhm and isinstance(source, SurfaceSpace | GrayordinateSpace):
        values = smooth_cortex(in_memory(*shaped), source, fwhm)
    elif scan.parcellation:
        values = in_memory(*shaped)
    else:
        return by_voxels(*shaped)
    return [scan.parcellation.reduce(values) if scan.parcellation else values]


def _counted(blocks: Iterable[np.ndarray], scan: Scan, volumes: int) -> Iterator[np.ndarray]:
    for block in blocks:
        volumes -= len(block)
        yield block
    if volumes:
        raise InputError(f"{scan.path} has changed since it was checked. Run the study again.")
