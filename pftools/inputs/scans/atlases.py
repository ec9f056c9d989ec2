"""Atlases, which name a space's regions or reduce it to parcels."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import nibabel as nib
import numpy as np
import scipy

from pftools.errors import InputError
from pftools.inputs.files import local_file, reading
from pftools.inputs.problems import listing
from pftools.inputs.scans.cifti import open_cifti
from pftools.inputs.scans.hemispheres import both_hemispheres, open_gifti, require_vertices
from pftools.inputs.scans.images import open_image, reading_image
from pftools.inputs.tables import read_table
from pftools.inputs.tables.cells import read_rows
from pftools.spaces import GrayordinateSpace, ParcelSpace, Space, SurfaceSpace, VolumeSpace

_NO_REGION = {"", "???", "unknown", "background", "medial_wall", "none"}


@dataclass(frozen=True, eq=False)
class Parcellation:
    """Averages the voxels of `source` within each of its regions."""

    source: Space

    @cached_property
    def space(self) -> ParcelSpace:
        return ParcelSpace(tuple(sorted(set(self.source.region_names.tolist()) - {""})))

    def describe(self, atlas: Path) -> str:
        return f"The signal was averaged in {self.space.size} parcels of {atlas.name}."

    def reduce(self, values: np.ndarray) -> np.ndarray:
        """From (voxel, time) to (region, time), leaving out voxels that have missing values."""
        names, regions = self.source.region_names, self.space.names
        used = np.flatnonzero((names != "") & np.isfinite(values).all(axis=1))
        cells = np.searchsorted(regions, names[used]), used
        members = scipy.sparse.csr_array(
            (np.ones(len(used), "f4"), cells), (len(regions), len(names))
        )
        return members @ values / members.sum(axis=1)[:, None]


def with_atlas(space: Space, path: Path, labels: Path | None) -> tuple[Space, list[str]]:
    """The space with each voxel's region, and any notes."""
    notes: list[str] = []
    if isinstance(space, VolumeSpace):
        numbers, notes = _volume_numbers(space, path)
        regions = _named(numbers, _read_labels(labels) if labels else None, labels or path)
    elif not isinstance(space, SurfaceSpace | GrayordinateSpace):
        raise InputError("the scans' columns have no places for an atlas to name. Remove it.")
    elif labels:
        raise InputError(f"{path} holds its own names. Remove `labels`.")
    elif isinstance(space, SurfaceSpace):
        regions = _surface_regions(space, path)
    else:
        regions = _grayordinate_regions(space, path)
    if (regions == "").all():
        raise InputError(f"{path} labels none of the analysed voxels. Name one in their space.")
    return replace(space, regions=regions), notes


def _named(numbers: np.ndarray, names: dict[int, str] | None, source: Path) -> np.ndarray:
    present, position = np.unique(numbers, return_inverse=True)
    if names is None:
        names = {number: f"region {number}" for number in present if number}
    if unnamed := [number for number in present if number > 0 and number not in names]:
        raise InputError(f"{source} has no name for the label {listing(unnamed)}. Add it.")
    chosen = [names.get(number, "") for number in present]
    chosen = ["" if name.casefold() in _NO_REGION else name for name in chosen]
    # Some atlases give a left and a right parcel one name, which would merge them.
    counts = Counter(chosen)
    distinct = [
        f"{name} ({number})" if name and counts[name] > 1 else name
        for name, number in zip(chosen, present, strict=True)
    ]
    return np.array(distinct)[position]


def _volume_numbers(space: VolumeSpace, path: Path) -> tuple[np.ndarray, list[str]]:
    image = open_image(path)
    with reading_image(path):
        values = np.nan_to_num(np.asarray(image.dataobj, dtype=np.float32))
    if values.size != np.prod(image.shape[:3]) or np.abs(values - values.round()).max() > 0.01:
        raise InputError(f"{path} is not one volume of whole numbers. Name an atlas of labels.")
    exact = nib.affines.apply_affine(np.linalg.inv(image.affine), space.coordinates)
    nearest = np.floor(exact + 0.5).astype(int)
    within = ((nearest >= 0) & (nearest < image.shape[:3])).all(axis=1)
    numbers = np.zeros(space.size, dtype=int)
    numbers[within] = values.reshape(image.shape[:3])[tuple(nearest[within].T)].round()
    if sorted(image.shape[:3]) == sorted(space.mask.shape) and np.abs(exact - nearest).max() < 0.01:
        return numbers, []
    return numbers, [
        f"{path.name} is on another grid, and is taken to be in the scans' space. Each voxel has "
        f"the label at its centre; {np.mean(numbers > 0):.0%} have one."
    ]


def _read_labels(path: Path) -> dict[int, str]:
    """A table as in BIDS's `dseg.tsv`, or lines of a number and a name as MRIcron has them."""
    rows = [row.cells for row in read_rows(path, spaces_separate=True) if any(row.cells)]
    if rows and all(len(cells) > 1 and cells[0].isdecimal() for cells in rows):
        # Spaces part the cells here, so a name's further words are cells too; a code is not.
        pairs = [
            (int(number), " ".join([first, *(c for c in rest if not c.isdecimal())]).strip())
            for number, first, *rest in rows
        ]
    else:
        table = read_table(path)
        numbers = table.numbers(table.require("index", "id", "number")).astype(int).tolist()
        pairs = list(zip(numbers, table.text(table.require("name", "label")), strict=True))
    if len(dict(pairs)) < len(pairs):
        raise InputError(f"{path} lists a number more than once. Keep one row for each.")
    return dict(pairs) | {0: ""}


def _surface_regions(space: SurfaceSpace, path: Path) -> np.ndarray:
    halves = []
    for file, (side, part) in zip(both_hemispheres(path), space.hemispheres(), strict=True):
        if file.suffix == ".annot":
            with reading(file, "a FreeSurfer annotation", Exception):  # all that nibabel raises
                numbers, _, listed = nib.freesurfer.read_annot(local_file(file))
            names = {number: name.decode() for number, name in enumerate(listed)}
        else:
            image = open_gifti(file)
            numbers = image.darrays[0].data.astype(int)
            names = {each.key: getattr(each, "label", "") or "" for each in image.labeltable.labels}
        require_vertices(file, len(numbers), part.stop - part.start)
        halves += [name and f"{side} {name}" for name in _named(numbers, names or None, file)]
    return np.array(halves)[space.mask]


def _grayordinate_regions(space: GrayordinateSpace, path: Path) -> np.ndarray:
    image = open_cifti(path)
    labels, axis = image.header.get_axis(0), image.header.get_axis(1)
    fits = isinstance(labels, nib.cifti2.LabelAxis) and isinstance(axis, nib.cifti2.BrainModelAxis)
    if not fits or any(space.axis.nvertices.get(k, n) != n for k, n in axis.nvertices.items()):
        raise InputError(f"{path} is not a dlabel file on the scans' surface. Name one.")
    names = {number: name for number, (name, _) in labels.label[0].items()}
    regions = _named(np.asarray(image.dataobj[0]).astype(int), names, path)
    # An atlas often has the medial wall and lacks the subcortex, so places are matched singly.
    region_at = dict(zip(_places(axis), regions, strict=True))
    return np.array([region_at.get(place, "") for place in _places(space.axis)])


def _places(axis: nib.cifti2.BrainModelAxis) -> list[tuple]:
    world = np.zeros((len(axis), 3))
    if axis.volume_mask.any():
        world[axis.volume_mask] = nib.affines.apply_affine(
            axis.affine, axis.voxel[axis.volume_mask]
        )
    return list(zip(axis.name.tolist(), axis.vertex.tolist(), *world.round(1).T, strict=True))
