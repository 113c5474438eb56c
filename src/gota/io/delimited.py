"""Reading text tables. The first lines decide the layout, and pandas reads the rest at once."""

import csv
import re
from pathlib import Path

from gota.errors import InputError
from gota.io.body import Body
from gota.io.content import Content
from gota.io.layout import Layout, find_layout
from gota.io.options import ReadOptions
from gota.io.separators import GAPS, SPACES, Row, find_separator, split_rows
from gota.io.trimming import drop_other_rows, name_columns
from gota.tables import notation
from gota.tables.limits import MAX_COLUMNS
from gota.tables.names import listed
from gota.tables.table import Table

_HEAD_LINES = 300
_HEAD_BYTES = 60_000
_FEWEST_HEAD_LINES = 12


def read_delimited(
    data: Content,
    source: str,
    options: ReadOptions,
    *,
    typed: bool = False,
    file: Path | None = None,
) -> Table:
    """Read a table from UTF-8 whose lines end in LF or CRLF.

    `typed` says that the numbers came from a spreadsheet's numeric cells, with decimal points.
    `file` is a path that holds the same bytes, if there is one.
    """
    try:
        return _read(data, source, options, typed, file)
    except csv.Error as error:
        raise InputError(f"{source} is not a table: {error}; check for an unclosed quote") from None


def _read(
    data: Content, source: str, options: ReadOptions, typed: bool, file: Path | None
) -> Table:
    skipped = options.skip or 0
    offset = _after_lines(data, skipped)
    lines = _head(data, offset)
    declared = re.fullmatch(r'"?sep=([\t;,|])"?\s*', lines[0]) if lines else None  # Excel's hint
    separator = options.separator or (declared[1] if declared else find_separator(lines))
    records = list(split_rows(lines, separator))
    rows = [row for row, _ in records]
    if declared:
        rows[0] = []
    layout = find_layout(rows, separator in (SPACES, GAPS), options, source)
    first_rows = [row for row in rows[layout.start :] if any(row)]
    offset += len("".join(lines[: records[layout.start - 1][1]]).encode()) if layout.start else 0

    decimal = options.decimal or (None if typed else _decimal_mark(first_rows, layout, separator))
    body = Body(data, offset, skipped + layout.start + 1, separator, layout, source, file)
    frame = body.parse(first_rows, "." if typed else decimal)
    frame, notes = drop_other_rows(frame, layout, decimal or ".")
    if frame.empty:
        raise InputError(f"{source} has no rows of data")
    body.check_rows(frame)
    return Table(
        name_columns(frame, layout, source),
        source,
        has_header=layout.header is not None,
        decimal=decimal,
        na=options.na,
        notes=(*_layout_notes(rows, layout, skipped), *notes),
    )


def _after_lines(data: Content, count: int) -> int:
    offset = 0
    for _ in range(count):
        offset = data.find(b"\n", offset) + 1
        if not offset:
            return len(data)
    return offset


def _head(data: Content, start: int) -> list[str]:
    lines: list[str] = []
    offset = start
    while offset < len(data) and len(lines) < _HEAD_LINES:
        if offset - start > _HEAD_BYTES and len(lines) >= _FEWEST_HEAD_LINES:
            break
        end = data.find(b"\n", offset) + 1 or len(data)
        if end - offset > 200 * MAX_COLUMNS:
            raise csv.Error(f"it has a line of {end - offset:,} bytes")
        lines.append(data[offset:end].decode())
        offset = end
    return lines


def _decimal_mark(body: list[Row], layout: Layout, separator: str) -> str | None:
    cells = {row[at] for row in body for at in layout.valued if at < len(row)}
    marks = notation.decimal_marks(cells)
    if marks:
        return marks.pop() if len(marks) == 1 else None
    # Only whole numbers, or ones like 1.234 and 1,234. The point is taken for the decimal mark
    # unless semicolons or commas suggest a locale where it marks thousands.
    if separator == ";" or any("," in cell for cell in cells):
        return None
    return "." if any("." in cell for cell in cells) else None


def _layout_notes(rows: list[Row], layout: Layout, skipped: int) -> list[str]:
    notes = []
    passed = [
        skipped + at + 1 for at in range(layout.start) if any(rows[at]) and at != layout.header
    ]
    if passed:
        where = f"row{'s' * (len(passed) > 1)} {listed(passed, quote=False)}"
        notes.append(f"Skipped the text above the data, in {where}.")
    if layout.header is None:
        notes.append("Found no header, so the columns are named column1, column2 and so on.")
    return notes
