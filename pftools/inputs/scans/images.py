"""The one gate for NIfTI files, and the comparison of their grids."""

import gzip
import math
import zlib
from contextlib import AbstractContextManager
from itertools import product
from pathlib import Path
from typing import Any, cast

import nibabel as nib
import numpy as np
from isal import isal_zlib
from nibabel.arrayproxy import ArrayProxy
from nibabel.filebasedimages import ImageFileError
from nibabel.spatialimages import HeaderDataError

from pftools.errors import InputError
from pftools.inputs.files import peek, reading, version_of
from pftools.inputs.locations import (
    is_url,
)
from pftools.inputs.scans.survey import MAX_VOLUMES, MAX_VOXELS

GRID_TOLERANCE_MM = 0.02


def reading_image(path: Path) -> AbstractContextManager[None]:
    faults: tuple[Any, ...] = (ImageFileError, HeaderDataError, zlib.error, isal_zlib.error)
    return reading(path, "a NIfTI image", *faults)


def open_image(path: Path) -> nib.Nifti1Image:
    """Read and check the header of a NIfTI-1 or NIfTI-2 file."""
    with reading_image(path):
        image = load_lazily(path)
    if not isinstance(image, nib.Nifti1Image) or image.get_data_dtype().kind not in "iuf":
        raise InputError(f"{path} is not a NIfTI volume of real numbers. Convert it to one.")
    if (
        min(image.shape) < 1
        or math.prod(image.shape[:3]) > MAX_VOXELS
        or math.prod(image.shape[3:]) > MAX_VOLUMES
    ):
        raise InputError(
            f"{path} claims the shape {image.shape}; the limits are {MAX_VOXELS:,} voxels "
            f"and {MAX_VOLUMES:,} volumes. Check its header."
        )
    needed = storage_of(image).offset + math.prod(image.shape) * image.get_data_dtype().itemsize
    if path.suffix.lower() == ".nii" and version_of(path)[0] < needed:
        raise InputError(f"{path} is shorter than its header says. Copy it again.")
    return image


def load_lazily(path: Path) -> Any:
    """As `nibabel.load` does for NIfTI and CIFTI. Of a URL, only what is used is fetched."""
    if not is_url(path):
        return nib.load(path)
    stream: Any = peek(path)
    if path.suffix.lower() == ".gz":
        stream = gzip.GzipFile(fileobj=stream)
    start = stream.read(nib.Nifti2Header.sizeof_hdr)
    for kind in (nib.Nifti1Image, nib.Cifti2Image, nib.Nifti2Image):
        if kind.header_class.may_contain_header(start):
            return kind.from_file_map({"image": nib.FileHolder(str(path), stream)}, mmap=False)
    raise ImageFileError("it has no NIfTI header")


def storage_of(image: nib.Nifti1Image) -> ArrayProxy:
    """Where and how the values lie in the file: offset, dtype and slope."""
    return cast(ArrayProxy, image.dataobj)


def grid_mismatch(image: nib.Nifti1Image, reference: nib.Nifti1Image) -> str | None:
    """Say how two images' voxels lie in different places, if by more than rounding."""
    if image.shape[:3] != reference.shape[:3]:
        difference = f"their grids are {image.shape[:3]} and {reference.shape[:3]}"
    else:
        corners = np.array([(*corner, 1) for corner in product(*((0, n) for n in image.shape[:3]))])
        apart = np.linalg.norm((image.affine - reference.affine) @ corners.T, axis=0).max()
        if apart <= GRID_TOLERANCE_MM:
            return None
        difference = f"their affines put the same voxel up to {apart:.3g} mm apart"
    return (
        f"{image.get_filename()} does not match {reference.get_filename()}: {difference}. "
        "Resample it to that grid, as with nilearn.image.resample_to_img."
    )
