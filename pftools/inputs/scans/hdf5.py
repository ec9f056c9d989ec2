"""A time × voxel matrix in HDF5, whose columns have no known place."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from pftools.errors import InputError
from pftools.inputs.files import open_hdf5, reading
from pftools.inputs.problems import Problems, listing
from pftools.inputs.scans.survey import (
    SpaceOptions,
    Survey,
    check_size,
    in_blocks,
    open_all,
    typical,
)
from pftools.spaces import ParcelSpace, Space

SUFFIXES: tuple[str, ...] = (".h5", ".hf5", ".hdf5", ".hdf")


def survey(paths: Sequence[Path], options: SpaceOptions) -> Survey:
    options.allow("HDF5 matrices", "regions")
    shapes = open_all(paths, _shape)
    usual, problems = typical([width for _, width in shapes]), Problems()
    columns = shapes[usual][1]
    for path, (_, width) in zip(paths, shapes, strict=True):
        if width != columns:
            problems.add(
                f"{path} has {width:,} columns, but {paths[usual]} has {columns:,}. Give every "
                "file a row per volume, and the same voxels as columns."
            )
    names = tuple(options.regions or (f"column {number}" for number in range(columns)))
    if not len(set(names)) == len(names) == columns:
        problems.add(f"`bold.regions` must give each of the {columns:,} columns its own name.")
    problems.raise_any()
    space = ParcelSpace(names, file_format="hdf5")
    volumes = [length for length, _ in shapes]
    return Survey(space, volumes, [None] * len(paths), [], is_bare=not options.regions)


def read_blocks(path: Path, space: Space, wanted: range) -> Iterator[np.ndarray]:
    with _matrix(path, whole=True) as matrix:
        if matrix.shape[1] != space.size:
            raise InputError(f"{path} does not hold the study's columns. Check the study again.")
        # Blocks of whole chunks, so that none is decompressed again for every block.
        for rows in in_blocks(wanted, at_least=matrix.chunks[0] if matrix.chunks else 1):
            yield np.asarray(matrix[rows], dtype=np.float64)


def _shape(path: Path) -> tuple[int, int]:
    with _matrix(path, whole=False) as matrix:
        return matrix.shape


@contextmanager
def _matrix(path: Path, *, whole: bool) -> Iterator[Any]:
    """The dataset called `data`, or else the file's only matrix."""
    with reading(path, "an HDF5 file", KeyError), open_hdf5(path, whole=whole) as file:
        found: list[str] = []
        file.visit(found.append)
        matrices = [name for name in found if getattr(file[name], "ndim", 0) == 2]
        chosen = ["data"] if "data" in matrices else matrices
        if len(chosen) != 1 or file[chosen[0]].dtype.kind not in "iuf":
            raise InputError(
                f"{path} has no single matrix of numbers; it holds: {listing(found) or 'nothing'}. "
                "Store the time × voxel matrix under the name `data`."
            )
        matrix = file[chosen[0]]
        check_size(path, matrix.shape[1], matrix.shape[0])
        yield matrix
