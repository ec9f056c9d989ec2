"""CIFTI-2 time series, dense or parcellated."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.parsers.expat import ExpatError

import numpy as np
from nibabel import cifti2
from nibabel.filebasedimages import ImageFileError
from nibabel.spatialimages import HeaderDataError

from pftools.errors import InputError
from pftools.inputs.files import local_file, reading
from pftools.inputs.problems import Problems, listing
from pftools.inputs.scans.hemispheres import find_mesh
from pftools.inputs.scans.images import load_lazily
from pftools.inputs.scans.survey import (
    SpaceOptions,
    Survey,
    check_size,
    in_blocks,
    open_all,
)
from pftools.spaces import GrayordinateSpace, ParcelSpace, Space
from pftools.spaces.grayordinates import CORTEX

SUFFIXES: tuple[str, ...] = (".dtseries.nii", ".ptseries.nii")
_FAULTS = (ImageFileError, HeaderDataError, cifti2.Cifti2HeaderError, ExpatError)


def survey(paths: Sequence[Path], options: SpaceOptions) -> Survey:
    options.allow("CIFTI files", "mesh")
    places, problems = _axes(paths[0])[1], Problems()

    def time_axis(path: Path) -> cifti2.SeriesAxis:
        time, own = _axes(path)
        if own != places:
            problems.add(
                f"{path} and {paths[0]} differ in their grayordinates or parcels. Resample all "
                "scans to one template, as with `wb_command -cifti-resample`."
            )
        return time

    times = open_all(paths, time_axis)
    problems.raise_any()
    space: Space
    notes: list[str] = []
    if isinstance(places, cifti2.ParcelsAxis):
        space = ParcelSpace.of_cifti(places)
    else:
        if others := set(places.nvertices) - set(CORTEX):
            raise InputError(f"{paths[0]} has surfaces beside the cortex ({listing(others)}).")
        vertices = GrayordinateSpace(places).cortex_vertices
        mesh, notes = find_mesh(options.mesh, paths[0], vertices)
        space = GrayordinateSpace(places, mesh)
    return Survey(space, list(map(len, times)), [round(time.step, 6) for time in times], notes)


def read_blocks(path: Path, space: Space, wanted: range) -> Iterator[np.ndarray]:
    image = open_cifti(local_file(path))
    if image.shape[1] != space.size:
        raise InputError(f"{path} does not hold the study's grayordinates. Check the study again.")
    with reading(path, "a CIFTI file"):
        # Time runs fastest in the file, so a block of volumes would touch all of it.
        values = np.asarray(image.dataobj[wanted.start : wanted.stop])
    for rows in in_blocks(range(len(values))):
        yield values[rows].astype(np.float64)


def open_cifti(path: Path) -> cifti2.Cifti2Image:
    with reading(path, "a CIFTI file", *_FAULTS):
        image = load_lazily(path)
    if not isinstance(image, cifti2.Cifti2Image) or len(image.shape) != 2:
        raise InputError(f"{path} is not a CIFTI-2 matrix, as the scans are. Name one.")
    check_size(path, image.shape[1], image.shape[0])
    return image


def _axes(path: Path) -> tuple[cifti2.SeriesAxis, cifti2.BrainModelAxis | cifti2.ParcelsAxis]:
    header = open_cifti(path).header
    time, places = header.get_axis(0), header.get_axis(1)
    is_series = isinstance(time, cifti2.SeriesAxis) and time.unit == "SECOND"
    if not is_series or not isinstance(places, cifti2.BrainModelAxis | cifti2.ParcelsAxis):
        raise InputError(f"{path} is not time × grayordinates or parcels. Name the BOLD series.")
    return time, places
