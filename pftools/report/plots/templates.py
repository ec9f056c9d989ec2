"""The anatomy that nilearn ships: the ICBM152 T1 image and the fsaverage5 surfaces."""

from functools import cache

import nibabel as nib
import numpy as np

from pftools.spaces import Space, VolumeSpace
from pftools.spaces.mesh import Mesh
from pftools.spaces.shipped import shipped_file
from pftools.spaces.volume import NIFTI_MNI

WHITE = 255  # the grey level beside the brain
_SIDES = ("left", "right")


def is_in_mni(space: Space) -> bool:
    return isinstance(space, VolumeSpace) and space.xform_code == NIFTI_MNI


@cache
def t1_template() -> tuple[np.ndarray, np.ndarray]:
    """Grey levels at 1 mm, and their affine."""
    file = shipped_file("mni_icbm152_t1_tal_nlin_sym_09a_converted.nii.gz")
    image = nib.Nifti1Image.from_filename(file)
    levels = np.asarray(image.dataobj, np.uint8)
    return np.where(levels > 0, levels, np.uint8(WHITE)), image.affine


@cache
def fsaverage5(surface: str) -> Mesh:
    """`pial`, `white` or `infl`: both hemispheres, the left first."""
    (left, left_faces), (right, right_faces) = _halves(surface)
    return Mesh(np.vstack([left, right]), np.vstack([left_faces, right_faces + len(left)]))


@cache
def fsaverage5_depth() -> np.ndarray:
    """Per vertex; positive in sulci."""
    return np.concatenate(_halves("sulc"))


def _halves(name: str) -> list:
    files = (shipped_file(f"fsaverage5/{name}_{side}.gii.gz") for side in _SIDES)
    return [nib.GiftiImage.from_filename(file).agg_data() for file in files]
