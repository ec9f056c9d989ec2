"""A table of text cells, whose errors name the file, the line and the column."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from pftools.errors import InputError
from pftools.inputs.problems import listing, suggest

MISSING = frozenset({"", "n/a", "na", "nan", "#n/a", "null"})
_NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?|[-+]?(?i:inf)")
_MAY_BE_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2},\d{3}")


def column_key(name: str) -> str:
    """What is left of a column's name without case, and with one kind of gap between words."""
    return re.sub(r"[\s_-]+", "_", name.strip().lstrip("#").strip().casefold())


def matches(selector: str, name: str) -> bool:
    """Whether a name is the selector's, in which `*` stands for any characters."""
    pattern = ".*".join(map(re.escape, re.split(r"\*+", column_key(selector))))
    return bool(re.fullmatch(pattern, column_key(name)))


def is_number(cell: str) -> bool:
    """Whether a cell belongs in a column of numbers, if only as a gap."""
    return bool(_NUMBER.fullmatch(cell)) or cell.casefold() in MISSING


@dataclass(frozen=True)
class Table:
    path: Path
    names: list[str]
    rows: list[list[str]]
    lines: list[int]  # where each row starts in the file

    def find(self, *names: str) -> int | None:
        """The column with the first of these names that the table has."""
        keys = [column_key(name) for name in self.names]
        for name in names:
            if keys.count(column_key(name)) > 1:
                raise InputError(f"{self.path} has several columns named {name!r}. Keep one.")
            if column_key(name) in keys:
                return keys.index(column_key(name))
        return None

    def matching(self, selector: str) -> list[int]:
        columns = [column for column, name in enumerate(self.names) if matches(selector, name)]
        for column in columns:
            self.find(self.names[column])  # refuses a name that two columns share
        return columns

    def require(self, *names: str, remedy: str = "Rename or add that column.") -> int:
        column = self.find(*names)
        if column is None:
            hint = suggest(names[0], self.names, otherwise="")
            raise InputError(
                f"{self.path} has no column {names[0]!r}; its header reads: "
                f"{listing(name[:60] for name in self.names)}. " + f"{hint} {remedy}".strip()
            )
        return column

    def without_footer(self, columns: Collection[int]) -> Table:
        """Drop the last rows that leave all these columns empty, as a sheet's averages do."""
        filled = [row for row, cells in enumerate(self.rows) if any(cells[c] for c in columns)]
        stop = filled[-1] + 1 if filled else None
        return replace(self, rows=self.rows[:stop], lines=self.lines[:stop])

    def where(self, row: int, column: int) -> str:
        name = repr(self.names[column]) if self.names[column] else column + 1
        return f"{self.path}, line {self.lines[row]}, column {name}"

    def text(self, column: int, gaps: bool = False) -> list[str]:
        cells = [row[column] for row in self.rows]
        if not gaps and "" in cells:
            where = self.where(cells.index(""), column)
            raise InputError(f"{where} is empty. Fill it in, or delete the row.")
        return cells

    def numbers(self, column: int, gaps: bool = False) -> np.ndarray:
        """A column as float64, with decimal points or commas. Allowed `gaps` become NaN."""
        cells = self.text(column, gaps)
        values = np.empty(len(cells))
        for row, cell in enumerate(cells):
            if _NUMBER.fullmatch(cell):
                values[row] = value = float(cell.replace(",", ".").replace("−", "-"))
                if gaps or math.isfinite(value):
                    continue
            elif gaps and cell.casefold() in MISSING:
                values[row] = np.nan
                continue
            raise InputError(
                f"{self.where(row, column)}: {cell[:60]!r} is not a number. Write a plain number "
                "such as 12.5, or delete the row if it is no data."
            )
        self._refuse_ambiguous_commas(column, cells)
        return values

    def _refuse_ambiguous_commas(self, column: int, cells: list[str]) -> None:
        with_comma = [row for row, cell in enumerate(cells) if "," in cell]
        if with_comma and (
            any("." in cell for cell in cells)
            or all(_MAY_BE_THOUSANDS.fullmatch(cells[row]) for row in with_comma)
        ):
            raise InputError(
                f"{self.where(with_comma[0], column)}: the comma in {cells[with_comma[0]]!r} may "
                "mark decimals or thousands. Use decimal points and no thousands separators."
            )
