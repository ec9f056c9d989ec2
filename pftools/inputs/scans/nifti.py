"""4-D NIfTI images."""

import math
from collections.abc import Iterator, Sequence
from operator import methodcaller
from pathlib import Path

import nibabel as nib
import numpy as np
from isal import igzip

from pftools.errors import InputError
from pftools.inputs.files import local_file
from pftools.inputs.problems import Problems
from pftools.inputs.scans.images import grid_mismatch, open_image, reading_image, storage_of
from pftools.inputs.scans.masks import grey_matter_mask, implicit_mask, read_mask
from pftools.inputs.scans.smoothing import VolumeSmoother
from pftools.inputs.scans.survey import SpaceOptions, Survey, in_blocks, open_all, typical
from pftools.spaces import Space, VolumeSpace
from pftools.spaces.volume import NIFTI_MNI

SUFFIXES: tuple[str, ...] = (".nii", ".nii.gz")
_TIME_UNIT_BITS = 0x38
_PER_SECOND = {16: 1e3, 24: 1e6}  # NIfTI's codes for ms and µs


def survey(paths: Sequence[Path], options: SpaceOptions) -> Survey:
    options.allow("volumes", "mask", "grey_matter")
    images = open_all(paths, _open_series)
    usual = typical([(image.shape[:3], image.affine.round(1).tobytes()) for image in images])
    reference, problems, notes = images[usual], Problems(), []
    for image in images:
        if mismatch := grid_mismatch(image, reference):
            problems.add(mismatch)
    code = int(reference.header["sform_code"]) or int(reference.header["qform_code"]) or 2
    if "space-MNI" in paths[usual].name:  # AFNI rewrites the code
        code = NIFTI_MNI
    if options.grey_matter and code != NIFTI_MNI:
        problems.add(
            f"`grey_matter` is a template in MNI space, which neither the header nor the name of "
            f"{paths[usual]} states. Give a `mask` on the scans' grid instead."
        )
    if options.mask:
        with problems.catching():
            mask = read_mask(options.mask, reference)
    problems.raise_any()
    earlier, affine = options.earlier, reference.affine
    if earlier and not grid_mismatch(earlier.to_image(np.ones(earlier.size)), reference):
        affine = earlier.affine  # or rounding would make it another grid
    if not options.mask:
        is_known = earlier and earlier.mask.shape == reference.shape[:3]
        mask = earlier.mask.copy() if earlier and is_known else implicit_mask(images)
    if options.grey_matter:
        mask &= grey_matter_mask(reference)
        if not mask.any():
            raise InputError(f"no voxel of {paths[usual]} lies in the template's grey matter.")
    elif not options.mask:
        notes.append(
            f"There is no mask, so the {mask.sum():,} voxels that hold signal in at least half of "
            "the scans are analysed. A grey-matter mask (`bold.mask` or `bold.grey_matter`) is "
            "faster and more sensitive."
        )
    return Survey(
        space=VolumeSpace(mask, affine, code),
        volumes=[image.shape[3] for image in images],
        header_trs=[_header_tr(image) for image in images],
        notes=notes,
    )


def read_blocks(
    path: Path, space: Space, wanted: range, smoothing: float = 0
) -> Iterator[np.ndarray]:
    """One pass over the file, holding a single unmasked volume at a time."""
    image = _open_series(path)
    if not isinstance(space, VolumeSpace) or space.mask.shape != image.shape[:3]:
        raise InputError(f"{path} is not on the grid of the study's mask. Check the study again.")
    stored = storage_of(image)
    inside = np.ravel_multi_index(np.nonzero(space.mask), space.mask.shape, order="F")
    masked = VolumeSmoother(space, smoothing) if smoothing else methodcaller("take", inside)
    raw = np.empty(space.mask.size, stored.dtype)
    buffer, volume_bytes = raw.view(np.uint8).data, raw.nbytes
    # Differences of these values are as exact in their own width as in float64.
    exact = np.result_type(stored.dtype, np.float32) if stored.slope == 1 else np.float64
    compressed = path.suffix.lower() == ".gz"
    with (
        reading_image(path),
        (igzip.open if compressed else open)(local_file(path), "rb") as stream,
    ):
        stream.seek(stored.offset + wanted.start * volume_bytes)
        for rows in in_blocks(wanted, voxels=len(inside)):
            block = np.empty((rows.stop - rows.start, len(inside)), exact)
            for volume in block:
                if stream.readinto(buffer) < volume_bytes:
                    raise EOFError("it is shorter than its header says")
                volume[:] = masked(raw)
            if stored.slope != 1:
                block *= stored.slope
            yield block
        # gzip tests its checksum only at the end of the file.
        while compressed and stream.read(volume_bytes):
            pass


def _open_series(path: Path) -> nib.Nifti1Image:
    image = open_image(path)
    if len(image.shape) < 4 or image.shape[3] < 2 or math.prod(image.shape[4:]) > 1:
        raise InputError(
            f"{path} has the shape {image.shape}, not (x, y, z, time). Name the 4-D BOLD series."
        )
    return image


def _header_tr(image: nib.Nifti1Image) -> float | None:
    step = float(image.header["pixdim"][4])
    unit = int(image.header["xyzt_units"]) & _TIME_UNIT_BITS
    if not unit and step == 1:  # what programs write when nobody told them the TR
        return None
    return round(step / _PER_SECOND.get(unit, 1), 6)
