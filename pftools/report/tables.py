"""How any table is written as TSV."""

import re
from pathlib import Path

import pandas as pd

from pftools.report.wording import MISSING


def write_tsv(table: pd.DataFrame, path: Path) -> None:
    path.write_bytes(as_tsv(table))


def as_tsv(table: pd.DataFrame) -> bytes:
    safe = table.copy()
    for column in table.select_dtypes(exclude=["number", "bool"]):
        safe[column] = table[column].map(_as_plain_text)
    safe.columns = table.columns.map(_as_plain_text)
    return safe.to_csv(sep="\t", index=False, na_rep=MISSING, lineterminator="\n").encode()


def _as_plain_text(cell: object) -> object:
    """Text as one line that a spreadsheet will not run as a formula."""
    if not isinstance(cell, str):
        return cell
    line = re.sub(r"[\s\x00-\x1f]+", " ", cell).strip()
    return f"'{line}" if line.startswith(("=", "+", "-", "@")) else line
