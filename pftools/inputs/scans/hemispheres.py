"""Files that come as a pair, one per hemisphere, and the meshes among them."""

import re
import zlib
from pathlib import Path
from xml.parsers.expat import ExpatError

import nibabel as nib
import numpy as np
from nibabel.filebasedimages import ImageFileError

from pftools.errors import InputError
from pftools.inputs.files import local_file, reading
from pftools.spaces.mesh import Mesh
from pftools.spaces.shipped import shipped_file

FSAVERAGE5_VERTICES = 10_242
GIFTI_FAULTS = (ImageFileError, ExpatError, zlib.error, KeyError, IndexError, SyntaxError)
_SIDES = [("hemi-L", "hemi-R"), ("lh", "rh"), ("left", "right"), ("L", "R")]


def both_hemispheres(path: Path) -> list[Path]:
    """The left and the right file, given either."""
    for sides in _SIDES:
        marker = re.compile(rf"(?<![A-Za-z0-9-])({'|'.join(sides)})(?![A-Za-z0-9])")
        if marker.search(path.name):
            return [path.with_name(marker.sub(side, path.name)) for side in sides]
    raise InputError(
        f"{path} does not say which hemisphere it holds. Name the two files alike, apart from "
        "hemi-L and hemi-R, lh and rh, left and right, or .L. and .R."
    )


def open_gifti(path: Path) -> nib.GiftiImage:
    with reading(path, "a GIFTI file", *GIFTI_FAULTS):
        image = nib.load(local_file(path))
    if not isinstance(image, nib.GiftiImage) or not image.darrays:
        raise InputError(f"{path} is not a GIFTI file with data, as the scans are. Name one.")
    return image


def read_vertex_values(path: Path, vertices: list[int]) -> np.ndarray:
    """One value per vertex of both hemispheres, as in a mask."""
    halves = []
    for half, expected in zip(both_hemispheres(path), vertices, strict=True):
        halves.append(np.concatenate([each.data.ravel() for each in open_gifti(half).darrays]))
        require_vertices(half, len(halves[-1]), expected)
    return np.concatenate(halves)


def require_vertices(path: Path, found: int, expected: int) -> None:
    if found != expected:
        raise InputError(
            f"{path} has {found:,} vertices, but the scans have {expected:,} in that hemisphere. "
            "Name a file of the scans' own surface."
        )


def find_mesh(named: Path | None, scan: Path, vertices: list[int]) -> tuple[Mesh | None, list[str]]:
    """The named mesh, or else fsaverage5's where the scans fit it; and any notes."""
    if named:
        return _read_mesh(named, vertices), []
    other_space = re.search(r"space-(?!fsaverage)", scan.name)
    if other_space or vertices != [FSAVERAGE5_VERTICES] * 2:
        return None, []
    shipped = shipped_file("fsaverage5/pial_left.gii.gz")
    note = "The surfaces are taken to be fsaverage5, whose pial mesh is used (see `bold.mesh`)."
    return _read_mesh(shipped, vertices), [note]


def _read_mesh(path: Path, vertices: list[int]) -> Mesh:
    left, right = halves = [_read_half(half) for half in both_hemispheres(path)]
    for file, half, expected in zip(both_hemispheres(path), halves, vertices, strict=True):
        require_vertices(file, len(half.coordinates), expected)
    return Mesh(
        np.vstack([left.coordinates, right.coordinates]).astype(np.float32),
        np.vstack([left.faces, right.faces + vertices[0]]).astype(np.int32),
    )


def _read_half(path: Path) -> Mesh:
    if re.search(r"infl|sphere|flat", path.name):
        raise InputError(
            f"{path} seems to be distorted for display, so areas on it would be wrong. "
            "Name the pial, midthickness or white surface."
        )
    if ".gii" in path.suffixes:
        coordinates, faces = open_gifti(path).agg_data(("pointset", "triangle"))
    else:
        with reading(path, "a FreeSurfer surface", IndexError):
            coordinates, faces = nib.freesurfer.read_geometry(local_file(path))
    if not len(faces) or not 0 <= faces.min() <= faces.max() < len(coordinates):
        raise InputError(f"{path} holds no triangle mesh. Name a surface, such as lh.pial.")
    return Mesh(coordinates, faces)
