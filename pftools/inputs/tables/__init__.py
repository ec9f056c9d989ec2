"""The one reader of tables, as programs, spreadsheets and people save them."""

from pftools.inputs.tables.cells import TABLE_SUFFIXES
from pftools.inputs.tables.header import read_table
from pftools.inputs.tables.table import MISSING, Table, column_key, is_number, matches

__all__ = ["MISSING", "TABLE_SUFFIXES", "Table", "column_key", "is_number", "matches", "read_table"]
