"""Split a delimited text file or a workbook into rows of cells."""

import csv
import io
import json
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from pftools.errors import InputError
from pftools.inputs.files import MAX_TEXT_BYTES, local_file, read_text, reading
from pftools.inputs.problems import listing

DELIMITERS = "\t;,|"
SAMPLE_ROWS = 200
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
TABLE_SUFFIXES = (
    *(".tsv", ".csv", ".xlsx", ".jsonl", ".parquet"),
    *(".tsv.gz", ".csv.gz", ".jsonl.gz"),
)
UNREAD_FORMATS = (".xls", ".ods", ".numbers", ".json", ".zip")

# A cell of a corpus is a whole document, and the module's own limit is 128 kB.
csv.field_size_limit(MAX_TEXT_BYTES)


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


def read_rows(path: Path, spaces_separate: bool) -> list[Row]:
    """Every row, with its cells trimmed."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in UNREAD_FORMATS:
        raise InputError(f"{path}: tables are not read from {suffix}. Save it as TSV, CSV or xlsx.")
    readers = {".xlsx": _sheet_rows, ".parquet": _parquet_rows, ".jsonl": _json_rows}
    rows = readers[suffix](path) if suffix in readers else _text_rows(path, spaces_separate)
    return [Row(row.line, [cell.strip().strip("\0") for cell in row.cells]) for row in rows]


def _parquet_rows(path: Path) -> list[Row]:
    from pyarrow import ArrowException, parquet

    with reading(path, "a Parquet table", ArrowException):
        return _record_rows(dict(enumerate(parquet.read_table(local_file(path)).to_pylist(), 1)))


def _json_rows(path: Path) -> list[Row]:
    records = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip():
            with reading(path, f"JSON Lines, at line {number}", TypeError, RecursionError):
                records[number] = {**json.loads(line)}
    return _record_rows(records)


def _record_rows(records: dict[int, dict[str, Any]]) -> list[Row]:
    names = list(dict.fromkeys(name for record in records.values() for name in record))
    return [Row(0, names)] + [
        Row(line, ["" if record.get(name) is None else str(record[name]) for name in names])
        for line, record in records.items()
    ]


def _sheet_rows(path: Path) -> list[Row]:
    import pandas as pd

    with reading(path, "a workbook", BadZipFile, KeyError):
        book = pd.read_excel(
            local_file(path),
            sheet_name=None,
            header=None,
            dtype=str,
            na_filter=False,
            engine="openpyxl",
        )
    sheets = {name: sheet for name, sheet in book.items() if not sheet.empty}
    if len(sheets) != 1:
        raise InputError(
            f"{path} has {len(sheets)} sheets with data ({listing(sheets)}). "
            "Save the table as a file of its own."
        )
    (sheet,) = sheets.values()
    return [Row(line, cells) for line, cells in enumerate(sheet.fillna("").values.tolist(), 1)]


def _text_rows(path: Path, spaces_separate: bool) -> list[Row]:
    text = re.sub(r"\Asep=.\n", "\n", read_text(path))  # Excel's hint is no row
    lines = list(enumerate(text.split("\n"), 1))
    filled = [line for _, line in lines if line.strip()]
    delimiter = max(DELIMITERS, key=lambda candidate: _regularity(text, candidate))
    if spaces_separate and filled and _spaces_separate(filled[-1]):
        return [Row(number, line.split()) for number, line in lines]
    if delimiter == "\t" and _one_row_per_line(filled):
        # Most TSV is written without escaping, so a quotation mark is usually just text.
        return [Row(number, list(map(_unquoted, line.split("\t")))) for number, line in lines]
    return _parse(path, text, delimiter)


def _regularity(text: str, delimiter: str) -> float:
    """The share of the first rows that this delimiter cuts into the same number of cells."""
    # An open quotation mark in unescaped TSV would swallow the rows after it.
    shares = [0.0]
    for escaped in (True, False) if delimiter == "\t" else (True,):
        rows = csv.reader(
            io.StringIO(text),
            delimiter=delimiter,
            quoting=csv.QUOTE_MINIMAL if escaped else csv.QUOTE_NONE,
        )
        widths = Counter(len(row) for row in islice(filter(None, rows), SAMPLE_ROWS))
        shares += [count / widths.total() for width, count in widths.items() if width > 1]
    return max(shares)


def _spaces_separate(line: str) -> bool:
    return not re.search(r"[\t;|]|,\s|\s,", line) and len(line.split()) > 1


def _one_row_per_line(lines: list[str]) -> bool:
    """Whether no cell can hold a tab or a line break, leaving titles and footnotes aside."""
    tabs = "".join("1" if "\t" in line else "0" for line in lines)
    counts = {line.count("\t") for line in lines} - {0}
    broken_last_cell = tabs.endswith("0") and lines[-1].endswith('"')
    return len(counts) <= 1 and "0" not in tabs.strip("0") and not broken_last_cell


def _unquoted(cell: str) -> str:
    quoted = _QUOTED.fullmatch(cell.strip())
    return quoted[1].replace('""', '"') if quoted else cell


def _parse(path: Path, text: str, delimiter: str) -> list[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    rows, line = [], 1
    try:
        for cells in reader:
            rows.append(Row(line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}: a quotation mark opens a cell but does not end it ({error}). "
            'Put the whole cell in quotation marks, and write those inside it as "".'
        ) from error
    return rows
