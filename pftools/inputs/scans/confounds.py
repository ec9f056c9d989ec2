"""Nuisance regressors, from a table such as fMRIPrep's."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from pftools.errors import InputError
from pftools.inputs.problems import Problems, suggest
from pftools.inputs.tables import read_table


def read_confounds(path: Path, selectors: Sequence[str], volumes: int) -> pd.DataFrame:
    """A row per volume. A selector with `*` may match nothing, as `motion_outlier*` often does."""
    table, problems = read_table(path), Problems()
    if len(table.rows) != volumes:
        raise InputError(
            f"{path} has {len(table.rows)} rows for a scan of {volumes} volumes. Give it one row "
            "per volume; if volumes were cut from the scan, cut the same rows."
        )
    chosen = {}
    for selector in selectors:
        columns = table.matching(selector)
        if not columns and "*" not in selector:
            problems.add(f"{path} has no column {selector!r}. {suggest(selector, table.names)}")
        for column in columns:
            values = table.numbers(column, gaps=True)
            if np.isnan(values[0]):  # a derivative has no first value; filled as nilearn does
                values[0] = values[1]
            if len(gaps := np.flatnonzero(~np.isfinite(values[1:]))):
                problems.add(
                    f"{table.where(int(gaps[0]) + 1, column)} has no number; only the first row "
                    "may lack one. Fill it in, or leave that confound out."
                )
            chosen[table.names[column]] = values
    problems.raise_any()
    return pd.DataFrame(chosen)
