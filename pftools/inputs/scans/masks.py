"""Which voxels of a grid are analysed."""

import math
from collections.abc import Sequence
from pathlib import Path

import nibabel as nib
import numpy as np

from pftools.errors import InputError
from pftools.inputs.locations import (
    as_path,
)
from pftools.inputs.scans.images import grid_mismatch, open_image, reading_image

SAMPLED_VOLUMES = 3
GREY_MATTER = 0.2


def read_mask(path: Path, reference: nib.Nifti1Image) -> np.ndarray:
    """The voxels that are neither zero nor NaN."""
    image = open_image(path)
    if len(image.shape) < 3 or math.prod(image.shape[3:]) > 1:
        raise InputError(f"the mask {path} has the shape {image.shape}. Name one 3-D volume.")
    if mismatch := grid_mismatch(image, reference):
        raise InputError(f"the mask {mismatch}")
    with reading_image(path):
        return as_mask(image.get_fdata().reshape(image.shape[:3]), path)


def as_mask(values: np.ndarray, path: Path) -> np.ndarray:
    values = np.nan_to_num(values)
    # Integers scaled to fill their type's range come back slightly off, zero included.
    whole = values.round()
    if np.abs(values - whole).max() > 0.01:
        raise InputError(
            f"the mask {path} holds fractions, as a probability map does. Threshold it, as with "
            "nilearn.image.binarize_img."
        )
    if not whole.any():
        raise InputError(f"the mask {path} is empty. Name one with ones inside the brain.")
    return np.ascontiguousarray(whole != 0)


def grey_matter_mask(reference: nib.Nifti1Image) -> np.ndarray:
    """Where the MNI152 template's grey-matter probability is at least `GREY_MATTER`."""
    from nilearn.masking import compute_brain_mask

    grid = nib.Nifti1Image(np.ones(reference.shape[:3], np.uint8), reference.affine)
    mask = compute_brain_mask(grid, GREY_MATTER, connected=False, opening=0, mask_type="gm")
    return np.asarray(mask.dataobj) > 0


def implicit_mask(images: Sequence[nib.Nifti1Image]) -> np.ndarray:
    """The voxels with signal in at least half of the scans, judged by their first volumes."""
    votes, voters = np.zeros(images[0].shape[:3], dtype=int), 0
    for image in images:
        with reading_image(as_path(str(image.get_filename()))):
            sample = np.asarray(image.dataobj[:, :, :, :SAMPLED_VOLUMES], dtype=np.float32)
        signal = _has_signal(np.nan_to_num(sample, posinf=0, neginf=0).reshape(*votes.shape, -1))
        votes += signal
        voters += int(signal.any())
    mask = votes >= max(voters / 2, 1)
    if not mask.any():
        raise InputError("the scans' first volumes share no signal. Give a mask as `bold.mask`.")
    return mask


def _has_signal(sample: np.ndarray) -> np.ndarray:
    """Raw intensities are air below an eighth of the mean, as in SPM. Centred data has no level."""
    size = np.abs(sample).max(axis=-1)
    is_intensity = sample.mean() > 0.9 * np.abs(sample).mean()
    return size > (size.mean() / 8 if is_intensity else 0)
