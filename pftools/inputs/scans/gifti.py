"""GIFTI time series: a file per hemisphere, of which a study names either."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from pftools.errors import InputError
from pftools.inputs.files import peek, reading
from pftools.inputs.problems import Problems
from pftools.inputs.scans.hemispheres import (
    GIFTI_FAULTS,
    both_hemispheres,
    find_mesh,
    open_gifti,
    read_vertex_values,
)
from pftools.inputs.scans.masks import as_mask
from pftools.inputs.scans.repetition_time import PLAUSIBLE_TR
from pftools.inputs.scans.survey import (
    SpaceOptions,
    Survey,
    check_size,
    in_blocks,
    open_all,
    typical,
)
from pftools.spaces import Space, SurfaceSpace

SUFFIXES: tuple[str, ...] = (".gii",)


@dataclass(frozen=True)
class _Layout:
    vertices: int
    volumes: int
    tr: float | None


def survey(paths: Sequence[Path], options: SpaceOptions) -> Survey:
    options.allow("surfaces", "mask", "mesh")
    pairs = open_all(paths, lambda path: open_all(both_hemispheres(path), _layout))
    sizes = [[half.vertices for half in pair] for pair in pairs]
    usual, problems = typical([tuple(size) for size in sizes]), Problems()
    for path, (left, right), size in zip(paths, pairs, sizes, strict=True):
        if size != sizes[usual]:
            problems.add(
                f"{path} has {size} vertices, but {paths[usual]} has {sizes[usual]}. "
                "Resample all scans to one surface, such as fsaverage5."
            )
        if left.volumes != right.volumes:
            problems.add(
                f"{path}: the left hemisphere has {left.volumes} volumes and the right "
                f"{right.volumes}. Export both from one run."
            )
    mask = np.ones(sum(sizes[usual]), dtype=bool)
    if options.mask:
        with problems.catching():
            mask = as_mask(read_vertex_values(options.mask, sizes[usual]), options.mask)
    with problems.catching():
        mesh, notes = find_mesh(options.mesh, paths[usual], sizes[usual])
    problems.raise_any()
    space = SurfaceSpace(mask, sizes[usual][0], mesh)
    return Survey(space, [left.volumes for left, _ in pairs], [left.tr for left, _ in pairs], notes)


def read_blocks(path: Path, space: Space, wanted: range) -> Iterator[np.ndarray]:
    halves = [_read_half(half) for half in both_hemispheres(path)]
    if not isinstance(space, SurfaceSpace) or len(space.mask) != sum(h.shape[1] for h in halves):
        raise InputError(f"{path} is not on the study's surface. Check the study again.")
    for rows in in_blocks(wanted):
        yield np.hstack([half[rows] for half in halves], dtype=np.float64)[:, space.mask]


def _read_half(path: Path) -> np.ndarray:
    """(time, vertex), from an array per volume or from one vertex × time array."""
    arrays = [each.data for each in open_gifti(path).darrays]
    with reading(path, "a time series"):
        return np.vstack([array.reshape(len(array), -1).T for array in arrays])


def _layout(path: Path) -> _Layout:
    """From the first array alone: nibabel would decompress them all."""
    with reading(path, "a GIFTI file", *GIFTI_FAULTS), peek(path) as file:
        events = ElementTree.iterparse(file, ("start", "end"))
        root = next(events)[1]
        first = next((e for event, e in events if (event, e.tag) == ("end", "DataArray")), root)
        shape = [int(first.attrib[f"Dim{n}"]) for n in range(int(first.attrib["Dimensionality"]))]
        volumes = int(root.attrib["NumberOfDataArrays"]) * math.prod(shape[1:])
        step = float(root.findtext(".//MD[Name='TimeStep']/Value") or 0)
    if volumes < 2 or first.get("Intent") in ("NIFTI_INTENT_POINTSET", "NIFTI_INTENT_TRIANGLE"):
        raise InputError(f"{path} holds a mesh or a single map. Name the BOLD series.")
    if first.get("Intent") == "NIFTI_INTENT_NODE_INDEX":
        raise InputError(
            f"{path} starts with a list of vertex numbers, which would pass for a volume. Save it "
            "with a value for every vertex, and without that array."
        )
    check_size(path, shape[0], volumes)
    # The format names no unit. FreeSurfer writes milliseconds, and AFNI seconds.
    return _Layout(shape[0], volumes, (step / 1000 if step > PLAUSIBLE_TR[1] else step) or None)
