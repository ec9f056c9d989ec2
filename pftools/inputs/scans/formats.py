"""The file formats of scans. A new one is a module with `ScanFormat`'s names, listed here."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol

import numpy as np

from pftools.errors import InputError
from pftools.inputs.problems import listing
from pftools.inputs.scans import cifti, gifti, hdf5, nifti, regions
from pftools.inputs.scans.hemispheres import both_hemispheres
from pftools.inputs.scans.survey import SpaceOptions, Survey
from pftools.spaces import Space


class ScanFormat(Protocol):
    SUFFIXES: tuple[str, ...]

    def survey(self, paths: Sequence[Path], options: SpaceOptions) -> Survey:
        """Check that the files agree, reading as little of them as the format allows."""

    def read_blocks(self, path: Path, space: Space, wanted: range) -> Iterator[np.ndarray]:
        """The wanted volumes in order, as float64 (time, voxel) blocks, up to a constant."""


FORMATS: tuple[ScanFormat, ...] = (cifti, nifti, gifti, hdf5, regions)  # CIFTI ends in .nii too


def format_of(path: Path) -> ScanFormat:
    for candidate in FORMATS:
        if path.name.lower().endswith(candidate.SUFFIXES):
            return candidate
    known = listing(suffix for candidate in FORMATS for suffix in candidate.SUFFIXES)
    raise InputError(f"{path} is not in a known format of scan. Convert it to one of: {known}.")


def files_of(path: Path) -> list[Path]:
    """Every file that `read_blocks` opens for this scan."""
    return both_hemispheres(path) if format_of(path) is gifti else [path]
