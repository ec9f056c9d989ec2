"""Regions of interest in one person's own space."""

from pathlib import Path

import numpy as np

from pftools.encoding.stories import Subject
from pftools.errors import InputError
from pftools.inputs.scans.masks import read_mask
from pftools.inputs.tables import read_table
from pftools.spaces import VolumeSpace


def reverse_axes(space: VolumeSpace) -> VolumeSpace:
    """The same voxels at the same places in the world, with (x, y, z) stored as (z, y, x)."""
    mask = np.ascontiguousarray(space.mask.T)
    return VolumeSpace(mask, space.affine[:, [2, 1, 0, 3]], space.xform_code)


def read_region(path: Path, subject: Subject) -> np.ndarray:
    """Flags along the voxel axis, from a NIfTI mask or from a column of zeros and ones."""
    is_image = path.name.lower().endswith((".nii", ".nii.gz"))
    flags = _from_image(path, subject) if is_image else _from_column(path, subject)
    if not flags.any():
        raise InputError(f"{path} holds none of the voxels of {subject.name}. Check the mask.")
    return flags


def _from_image(path: Path, subject: Subject) -> np.ndarray:
    space = subject.space
    if not isinstance(space, VolumeSpace):
        raise InputError(
            f"{path} is an image, but the responses of {subject.name} have no place in a volume. "
            "Give a text file with a 0 or 1 for each column of the responses."
        )
    native = reverse_axes(space) if subject.axes_reversed else space
    reference = native.to_image(np.ones(native.size))
    reference.set_filename(f"{subject.name}'s grid.nii")  # for the message about a mismatch
    mask = read_mask(path, reference)
    return (mask.T if subject.axes_reversed else mask)[space.mask]


def _from_column(path: Path, subject: Subject) -> np.ndarray:
    table = read_table(path, matrix=True)
    flags = table.numbers(0)
    if len(table.names) > 1 or len(flags) != subject.space.size or not np.isin(flags, (0, 1)).all():
        raise InputError(
            f"{path} must hold one column with a 0 or 1 for each of the {subject.space.size:,} "
            f"voxels of {subject.name}. Save it so."
        )
    return flags == 1
