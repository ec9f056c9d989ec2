"""Region time series: a time × region matrix, as text or .npy."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from pftools.errors import InputError
from pftools.inputs import matrices
from pftools.inputs.problems import Problems, listing
from pftools.inputs.scans.survey import SpaceOptions, Survey, check_size, open_all, typical
from pftools.spaces import ParcelSpace, Space

SUFFIXES = matrices.SUFFIXES


def survey(paths: Sequence[Path], options: SpaceOptions) -> Survey:
    options.allow("region time series", "regions")
    layouts = open_all(paths, _layout)
    usual = typical([(width, frozenset(header)) for _, width, header in layouts])
    _, regions, usual_header = layouts[usual]
    names = tuple(options.regions or usual_header or (f"region {i + 1}" for i in range(regions)))
    source = "`bold.regions`" if options.regions else paths[usual]
    problems = Problems()
    if len(set(names)) < len(names):
        repeated = sorted({name for name in names if names.count(name) > 1})
        problems.add(f"{source} names {listing(repeated)} more than once. Rename one.")
    if len(names) != regions:
        problems.add(f"{source} has {len(names)} names for {regions} columns. Name each column.")
    for path, (_, width, header) in zip(paths, layouts, strict=True):
        if width != regions:
            problems.add(
                f"{path} has {width} columns, but {paths[usual]} has {regions}. Give every file "
                "a row per volume and a column per region."
            )
        elif header and set(header) != set(names) and (header != usual_header or _named(header)):
            problems.add(
                f"{path} names its regions {listing(header)}, but {source} gives "
                f"{listing(names)}. Use the same names."
            )
    problems.raise_any()
    volumes = [length for length, _, _ in layouts]
    notes = []
    if regions > max(volumes):
        notes.append(
            f"The scans are read as {volumes[usual]} volumes (rows) of {regions} regions (columns)."
        )
    is_bare = not (options.regions or usual_header)
    return Survey(ParcelSpace(names), volumes, [None] * len(paths), notes, is_bare)


def read_blocks(path: Path, space: Space, wanted: range) -> Iterator[np.ndarray]:
    matrix = matrices.read_matrix(path, gaps=True)
    if not isinstance(space, ParcelSpace) or space.size != matrix.values.shape[1]:
        raise InputError(f"{path} does not hold the study's regions. Check the study again.")
    values = matrix.values[wanted.start : wanted.stop]
    if set(matrix.names) == set(space.names):
        column_of = {name: column for column, name in enumerate(matrix.names)}
        values = values[:, [column_of[name] for name in space.names]]
    yield np.asarray(values, dtype=np.float64)


def _named(header: tuple[str, ...]) -> bool:
    """Numbers in a header are only placeholders, which `bold.regions` may replace."""
    return not all(name.isdecimal() for name in header)


def _layout(path: Path) -> tuple[int, int, tuple[str, ...]]:
    matrix = matrices.read_matrix(path, gaps=True)
    check_size(path, matrix.values.shape[1], len(matrix.values))
    return len(matrix.values), matrix.values.shape[1], matrix.names
