"""A matrix of numbers with a row per volume or word, as a table or as .npy."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pftools.errors import InputError
from pftools.inputs.files import local_file, reading
from pftools.inputs.tables import TABLE_SUFFIXES, column_key, read_table

SUFFIXES: tuple[str, ...] = (".npy", ".txt", ".1d", *TABLE_SUFFIXES)
_ROW_LABELS = ("", "index", "row", "time", "onset", "tr", "volume")


@dataclass(frozen=True)
class Matrix:
    values: np.ndarray
    names: tuple[str, ...]  # empty without a header


def read_matrix(path: Path, *, gaps: bool) -> Matrix:
    """Without a table's first column, if that only counts or times the rows."""
    if path.suffix.lower() != ".npy":
        return _read_table(path, gaps)
    with reading(path, "a NumPy array of numbers"):
        values = np.lib.format.open_memmap(local_file(path), mode="r")  # which never unpickles
    if values.ndim not in (1, 2) or values.dtype.kind not in "biuf" or not values.size:
        raise InputError(
            f"{path} holds {values.dtype} of shape {values.shape}. Save a matrix of real numbers, "
            "with time along its rows."
        )
    return Matrix(values.reshape(len(values), -1), ())


def _read_table(path: Path, gaps: bool) -> Matrix:
    table = read_table(path, matrix=True)
    columns = [table.numbers(column, gaps) for column in range(len(table.names))]
    names = tuple(table.names) if any(table.names) else ()
    steps = np.diff(columns[0][np.isfinite(columns[0])])
    if len(steps) > 1 and (steps >= 0).all() and steps.any():
        if names[1:] and column_key(names[0]) in _ROW_LABELS:
            columns, names = columns[1:], names[1:]
        elif np.allclose(steps, steps[0], rtol=1e-3, atol=0):
            raise InputError(
                f"{path}: the first column rises in even steps, like a time or a row number. "
                "Remove it or, if it is meant as data, save the matrix as .npy."
            )
    if "" in names:
        raise InputError(f"{path}: the header lacks a column's name. Name every column, or none.")
    return Matrix(np.column_stack(columns), names)
