"""Regions of interest in one person's own space."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from pftools.encoding.stories import Recording, RunReader, Subject
from pftools.errors import InputError
from pftools.inputs.locations import as_path
from pftools.inputs.scans.atlases import Parcellation, with_atlas
from pftools.inputs.scans.masks import read_mask
from pftools.inputs.scans.options import Atlas
from pftools.inputs.tables import read_table
from pftools.spaces import VolumeSpace
from pftools.store.stored import digest

_Change = Callable[[np.ndarray], np.ndarray]  # of one (volume, voxel) run


def reverse_axes(space: VolumeSpace) -> VolumeSpace:
    """The same voxels at the same places in the world, with (x, y, z) stored as (z, y, x)."""
    mask = np.ascontiguousarray(space.mask.T)
    regions = None if space.regions is None else space.regions[reversed_order(space)]
    return VolumeSpace(mask, space.affine[:, [2, 1, 0, 3]], space.xform_code, regions)


def reversed_order(space: VolumeSpace) -> np.ndarray:
    """Where each voxel of `reverse_axes(space)` lies in `space`."""
    places = np.zeros(space.mask.shape, int)
    places[space.mask] = np.arange(space.size)
    return places.T[space.mask.T]


def with_axes_reversed(subject: Subject) -> Subject:
    """Responses that were read from images, in pycortex's order."""
    space = subject.space
    assert isinstance(space, VolumeSpace)
    reorder = partial(np.take, indices=reversed_order(space), axis=1)
    changed = _with_each_run(subject, reorder, "axes reversed")
    return replace(changed, space=reverse_axes(space), axes_reversed=True)


def own_file(pattern: Path | None, subject: str) -> Path | None:
    """With the person's name in place of `{subject}`."""
    return pattern and as_path(str(pattern).replace("{subject}", subject))


def in_atlas(subject: Subject, atlas: Atlas, notes: list[str]) -> Subject:
    """With the voxels' regions named, or with the regions' means in place of the voxels."""
    path = own_file(atlas.path, subject.name) or atlas.path
    space, more = with_atlas(subject.space, path, own_file(atlas.labels, subject.name))
    notes += more
    if not atlas.parcels:
        return replace(subject, space=space)
    parcellation = Parcellation(space)
    source = digest(space.to_dataset().to_dict())
    return replace(
        _with_each_run(subject, partial(_in_parcels, parcellation), source),
        space=parcellation.space,
        axes_reversed=False,
        steps=[*subject.steps, parcellation.describe(atlas.path)],
    )


def _with_each_run(subject: Subject, change: _Change, key: str) -> Subject:
    def changed(recording: Recording) -> Recording:
        runs, repeats = recording.read_runs, recording.read_repeats
        return replace(
            recording,
            read_runs=partial(_read_changed, runs, change),
            read_repeats=repeats and partial(_read_changed, repeats, change),
            settings=[recording.settings, key],
        )

    train, test = (list(map(changed, part)) for part in (subject.train, subject.test))
    return replace(subject, train=train, test=test)


def _read_changed(read: RunReader, change: _Change) -> Iterator[np.ndarray]:
    return map(change, read())


def _in_parcels(parcellation: Parcellation, run: np.ndarray) -> np.ndarray:
    kept = np.isfinite(run).any(axis=1)  # a censored volume must not cost every voxel
    means = np.full((len(run), parcellation.space.size), np.nan)
    with np.errstate(invalid="ignore"):
        means[kept] = parcellation.reduce(run[kept].T).T
    return means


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
