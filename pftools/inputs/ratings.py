"""Ratings of the segments, with the columns grouped into raters as the user says."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from pftools.errors import InputError
from pftools.inputs.problems import Problems, listing, suggest
from pftools.inputs.tables import Table, column_key, is_number, read_table

MIN_RATED_SEGMENTS = 6  # the test removes three trends
_NOT_A_RATER = re.compile(
    r"(.*_)?(onset|offset|start|end|stop|duration|time|tr|segment|index|text|mean|average|total)"
    r"(_.*)?|"
)
_REMEDY = "Say which columns belong to each rater, as in `raters: {A: '*_A', B: [b1, b2]}`."


def read_ratings(
    path: Path, raters: Mapping[str, Sequence[str]] | None = None, header_rows: int = 1
) -> pd.DataFrame:
    """A row per segment and a column per rater, the mean of that rater's scales.

    `raters` lists each rater's columns, by name or with `*` for any characters. Without it every
    column must plainly be one rater.
    """
    table = read_table(path, header_rows)
    columns = _selected_columns(table, raters) if raters else _one_column_each(table)
    table = table.without_footer([column for own in columns.values() for column in own])
    ratings = pd.DataFrame(
        {
            rater: np.mean([table.numbers(column) for column in own], axis=0)
            for rater, own in columns.items()
        }
    )
    if constant := [rater for rater in ratings if ratings[rater].nunique() == 1]:
        raise InputError(
            f"{path}: {listing(constant)} gave every segment the same rating, which has no "
            "z-score. Leave that rater out."
        )
    return ratings


def _selected_columns(table: Table, raters: Mapping[str, Sequence[str]]) -> dict[str, list[int]]:
    problems = Problems()
    rater_of: dict[int, str] = {}
    for rater, selectors in raters.items():
        for selector in selectors:
            matches = table.matching(selector)
            if not matches:
                hint = suggest(selector, table.names)
                problems.add(f"{table.path} has no column {selector!r} for rater {rater}. {hint}")
            for column in matches:
                if rater_of.setdefault(column, rater) != rater:
                    problems.add(
                        f"{table.path}: the column {table.names[column]!r} is selected for both "
                        f"{rater_of[column]} and {rater}. Narrow their selectors."
                    )
    problems.raise_any()
    columns = {rater: [c for c in sorted(rater_of) if rater_of[c] == rater] for rater in raters}
    if len({len(own) for own in columns.values()}) > 1:
        each = "; ".join(
            f"{rater} has {listing(table.names[column] for column in own)}"
            for rater, own in columns.items()
        )
        raise InputError(
            f"{table.path}: the raters have different numbers of columns ({each}). "
            "Select the same scales for each."
        )
    return columns


def _one_column_each(table: Table) -> dict[str, list[int]]:
    if all(map(is_number, table.names)):
        raise InputError(
            f"{table.path} starts with numbers ({listing(table.names)}). Put a header with the "
            "raters' names above them or, if these are their names, list them as `raters`."
        )
    suspects = [
        repr(name)
        for column, name in enumerate(table.names)
        if _NOT_A_RATER.fullmatch(column_key(name)) or not _holds_ratings(table, column)
    ]
    if suspects:
        raise InputError(f"{table.path}: {listing(suspects)} may not be ratings. {_REMEDY}")
    parts = [column_key(name).rpartition("_") for name in table.names]
    heads, tails = {part[0] for part in parts}, {part[2] for part in parts}
    if min(len(heads), len(tails)) > 1 and len(heads) * len(tails) == len(parts):
        raise InputError(f"{table.path} seems to hold several scales per rater. {_REMEDY}")
    return {name: [table.require(name)] for name in table.names}


def _holds_ratings(table: Table, column: int) -> bool:
    """Not remarks, and not a time or a row number, which only rise."""
    if not any(map(is_number, filter(None, table.text(column, gaps=True)))):
        return False
    values = table.numbers(column)
    return len(values) < 8 or not np.all(np.diff(values) > 0)
