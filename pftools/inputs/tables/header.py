"""Tell a table's titles and header from its data."""

from collections import Counter
from pathlib import Path

from pftools.errors import InputError
from pftools.inputs.tables.cells import Row, read_rows
from pftools.inputs.tables.table import Table, is_number


def read_table(path: Path, header_rows: int = 1, matrix: bool = False) -> Table:
    """Read a CSV, TSV or xlsx file, without its titles, empty rows and empty columns.

    With two `header_rows`, a column's name is the upper cell, which spans the blank cells after
    it, and then the lower one. A `matrix` may lack a header, and spaces may separate its cells.
    """
    every_row = read_rows(path, spaces_separate=matrix)
    rows = [row for row in every_row if any(row.cells)]
    rows = _without_titles(_without_empty_columns(rows), header_rows)
    if matrix and rows and not _names_columns(rows):
        header_rows = 0
    if len(rows) <= header_rows:
        raise InputError(f"{path} has no rows of data. Check that it is the right file.")
    header, body = rows[:header_rows], rows[header_rows:]
    width = max(len(row.cells) for row in header or body[:1])
    if matrix:
        _refuse_emptied_rows(path, every_row, range(rows[0].line, rows[-1].line))
    if header_rows == 1:
        _check_single_header(path, header[0], body[0])
    for row in body:
        if any(row.cells[width:]) or (matrix and len(row.cells) < width):
            raise InputError(
                f"{path}, line {row.line} has {len(row.cells)} cells, but line {rows[0].line} has "
                f"{width}. Give every row the same columns, and put quotation marks around cells "
                "that hold the separator."
            )
    names = _column_names([_padded(row, width) for row in header]) if header else [""] * width
    return Table(path, names, [_padded(row, width) for row in body], [row.line for row in body])


def _padded(row: Row, width: int) -> list[str]:
    return row.cells[:width] + [""] * (width - len(row.cells))


def _without_empty_columns(rows: list[Row]) -> list[Row]:
    used = sorted({index for row in rows for index, cell in enumerate(row.cells) if cell})
    return [Row(row.line, [row.cells[i] for i in used if i < len(row.cells)]) for row in rows]


def _without_titles(rows: list[Row], header_rows: int) -> list[Row]:
    if not rows:
        return rows
    counts = Counter(row.filled for row in rows)
    usual = max(counts, key=lambda filled: (counts[filled], filled))
    longest_title = min(usual // 2, 2 if header_rows == 1 else 1)

    def is_title(row: Row) -> bool:
        if row.cells[0].startswith("#") and row.filled != usual and len(row.cells) != usual:
            return True
        words = [cell for cell in row.cells if cell]
        return row.filled <= longest_title and not is_number(words[0]) and bool(row.cells[0])

    first = next((index for index, row in enumerate(rows) if not is_title(row)), 0)
    return rows[first:]


def _names_columns(rows: list[Row]) -> bool:
    """Whether a matrix starts with names, or with an atlas's or pandas's ascending numbers."""
    first = [cell for cell in rows[0].cells if cell]
    if sum(map(is_number, first)) <= len(first) / 2:
        return True
    if len(first) < 2 or not all(cell.isdecimal() for cell in first):
        return False
    labels = list(map(int, first))
    whole = [cell.lstrip("-").isdecimal() for row in rows[1:20] for cell in row.cells]
    counting = labels == list(range(len(labels))) and len(labels) > 3
    return labels == sorted(set(labels)) and (counting or sum(whole) < len(whole) / 2)


def _refuse_emptied_rows(path: Path, rows: list[Row], inside: range) -> None:
    """Skipping a censored volume would shift all later ones in time."""
    for row in rows:
        if row.line in inside and len(row.cells) > 1 and not any(row.cells):
            raise InputError(
                f"{path}, line {row.line} has only empty cells. Delete it if it is no volume; "
                "interpolate it if it is a censored one."
            )


def _check_single_header(path: Path, header: Row, below: Row) -> None:
    under_blanks = [
        cell for name, cell in zip(header.cells[1:], below.cells[1:], strict=False) if not name
    ]
    if any(under_blanks) and not any(map(is_number, filter(None, below.cells))):
        raise InputError(
            f"{path} seems to have two header rows, lines {header.line} and {below.line}. "
            "Merge them into one or, for segments and ratings, set `header_rows: 2`."
        )


def _column_names(header: list[list[str]]) -> list[str]:
    if len(header) == 1:
        return header[0]
    names, spanning = [], ""
    for upper, lower in zip(*header, strict=True):
        spanning = upper or spanning
        names.append(f"{spanning} {lower}".strip() if lower else upper)
    return names
