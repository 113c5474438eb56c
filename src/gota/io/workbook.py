"""Reading one sheet of an Excel workbook."""

import csv
import io
import warnings
import zipfile
from dataclasses import replace
from typing import Any

from gota.errors import InputError, require
from gota.io.content import Content
from gota.io.delimited import read_delimited
from gota.io.options import ReadOptions
from gota.io.separators import is_value
from gota.tables.limits import MAX_COLUMNS, check_limit
from gota.tables.names import NameIndex, listed, quoted
from gota.tables.table import Table

MAX_UNPACKED_BYTES = 2_000_000_000
MAX_SHEET_CELLS = 50_000_000
_ROWS_PROBED = 100


def read_workbook(data: Content, source: str, options: ReadOptions) -> Table:
    """A sheet has the same titles, units and totals as a text table, so it is read as one."""
    openpyxl = require("openpyxl", "excel")
    try:
        unpacked = sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(data)).infolist())
        check_limit(unpacked, MAX_UNPACKED_BYTES, source, "bytes once unpacked")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which are not read
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # writers often declare the wrong range
            sheet = _choose_sheet(book.worksheets, options.sheet, source)
            text = _as_text(sheet, source)
    except InputError:
        raise
    except Exception as error:  # openpyxl lets the errors of zipfile, zlib and XML through
        raise InputError(
            f"{source} is not a readable .xlsx workbook ({quoted(error)}); save it as .xlsx or CSV"
        ) from None
    table = read_delimited(text.encode(), source, replace(options, separator=","), typed=True)
    if len(book.worksheets) > 1 and options.sheet is None:
        return replace(table, notes=(f"Read the sheet {quoted(sheet.title)}.", *table.notes))
    return table


def _choose_sheet(sheets: list[Any], wanted: str | None, source: str) -> Any:
    titles = [sheet.title for sheet in sheets]
    if wanted is not None:
        if (title := NameIndex(titles).find(wanted)) is not None:
            return sheets[titles.index(title)]
        if wanted in map(str, range(1, len(sheets) + 1)):
            return sheets[int(wanted) - 1]
        raise InputError(f"{source} has no sheet {quoted(wanted)}; its sheets are {listed(titles)}")
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets
    tables = [sheet for sheet in visible if _holds_table(sheet)] if len(visible) > 1 else []
    if len(tables) > 1:
        names = listed([sheet.title for sheet in tables])
        raise InputError(f"{source} has tables on the sheets {names}; choose one with --sheet")
    return (tables or visible)[0]


def _holds_table(sheet: Any) -> bool:
    rows = sheet.iter_rows(max_row=_ROWS_PROBED, values_only=True)
    return sum(any(is_value(_text(cell)) for cell in row) for row in rows) > 1


def _as_text(sheet: Any, source: str) -> str:
    rows, width = [], 1
    for cells in sheet.iter_rows(values_only=True):
        row = [_text(cell) for cell in cells]
        while row and not row[-1]:
            row.pop()
        rows.append(row)
        width = max(width, len(row))
        check_limit(width, MAX_COLUMNS, source, "columns")
        check_limit(width * len(rows), MAX_SHEET_CELLS, source, "cells or more")
    text = io.StringIO()
    padded = (row + [""] * (width - len(row)) if row else row for row in rows)
    csv.writer(text, lineterminator="\n").writerows(padded)
    return text.getvalue()


def _text(cell: object) -> str:
    if isinstance(cell, float):
        # A fourth decimal keeps 1.234 from ever being taken for a number with a thousands point.
        return repr(cell) + "0" * (repr(cell)[-4:-3] == "." and "e" not in repr(cell))
    return "" if cell is None else " ".join(str(cell).replace("\0", "").split())
