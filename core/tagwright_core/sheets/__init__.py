"""Spreadsheets: reading them as people save them, and writing them so that text stays text."""

from tagwright_core.sheets.grids import SUFFIXES, SheetError
from tagwright_core.sheets.tables import Table, read_table, read_tables
from tagwright_core.sheets.writing import Cell, Sheet, write_csv, write_workbook

__all__ = [
    "SUFFIXES",
    "Cell",
    "Sheet",
    "SheetError",
    "Table",
    "read_table",
    "read_tables",
    "write_csv",
    "write_workbook",
]
