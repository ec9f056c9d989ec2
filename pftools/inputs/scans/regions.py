"""Region time series: a time × region matrix, as text or .npy."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pftools.errors import InputError
from pftools.inputs.files import local_file, reading
from pftools.inputs.problems import Problems, listing
from pftools.inputs.scans.survey import SpaceOptions, Survey, check_size, open_all, typical
from pftools.inputs.tables import column_key, read_table
from pftools.spaces import ParcelSpace, Space

SUFFIXES: tuple[str, ...] = (".txt", ".tsv", ".csv", ".1d", ".xlsx", ".npy")


@dataclass(frozen=True)
class _Matrix:
    values: np.ndarray
    names: tuple[str, ...]  # empty without a header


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
    return Survey(ParcelSpace(names), volumes, [None] * len(paths), notes)


def read_blocks(path: Path, space: Space, wanted: range) -> Iterator[np.ndarray]:
    matrix = _read_matrix(path)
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
    matrix = _read_matrix(path)
    check_size(path, matrix.values.shape[1], len(matrix.values))
    return len(matrix.values), matrix.values.shape[1], matrix.names


def _read_matrix(path: Path) -> _Matrix:
    if path.suffix.lower() != ".npy":
        return _read_text_matrix(path)
    with reading(path, "a NumPy array of numbers"):
        values = np.lib.format.open_memmap(local_file(path), mode="r")  # which never unpickles
    if values.ndim not in (1, 2) or values.dtype.kind not in "iuf" or not values.size:
        raise InputError(
            f"{path} holds {values.dtype} of shape {values.shape}. Save a time × region matrix "
            "of real numbers."
        )
    return _Matrix(values.reshape(len(values), -1), ())


def _read_text_matrix(path: Path) -> _Matrix:
    table = read_table(path, matrix=True)
    columns = [table.numbers(column, gaps=True) for column in range(len(table.names))]
    names = tuple(table.names) if any(table.names) else ()
    steps = np.diff(columns[0][np.isfinite(columns[0])])
    if len(steps) > 1 and steps[0] > 0 and np.allclose(steps, steps[0], rtol=1e-3, atol=0):
        if not names or column_key(names[0]) not in ("", "index", "time", "tr", "volume"):
            raise InputError(
                f"{path}: the first column rises in even steps, like a time or a row number and "
                "unlike a region's signal. Remove it."
            )
        columns, names = columns[1:], names[1:]
    if "" in names or not columns:
        raise InputError(f"{path}: the header lacks a region's name. Name every column, or none.")
    return _Matrix(np.column_stack(columns), names)
