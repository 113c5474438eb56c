"""Reading text tables. The first lines decide the layout, and pandas reads the rest at once."""

import csv
import io
import re
import warnings
from itertools import islice

import numpy as np
import pandas as pd

from gota.errors import InputError
from gota.io.layout import Layout, find_layout
from gota.io.options import ReadOptions
from gota.io.separators import GAPS, SPACES, Row, find_separator, gaps_to_tabs, split_rows
from gota.io.trimming import drop_other_rows, name_columns
from gota.tables import notation
from gota.tables.limits import MAX_CELLS, MAX_COLUMNS, check_limit
from gota.tables.names import counted, listed
from gota.tables.table import Table

_HEAD_LINES = 300
_HEAD_CHARACTERS = 60_000
_FEWEST_HEAD_LINES = 12
_CODE = re.compile(r"0\d+|\d{16,}")  # digits that a float would not give back


def read_delimited(text: str, source: str, options: ReadOptions, *, typed: bool = False) -> Table:
    """Read a table from text whose lines end in "\\n".

    `typed` says that the numbers came from a spreadsheet's numeric cells, with decimal points.
    """
    try:
        return _read(text, source, options, typed)
    except csv.Error as error:
        raise InputError(f"{source} is not a table: {error}; check for an unclosed quote") from None


def _read(text: str, source: str, options: ReadOptions, typed: bool) -> Table:
    skipped = options.skip or 0
    offset = _after_lines(text, skipped)
    lines = _head(text, offset)
    declared = re.fullmatch(r'"?sep=([\t;,|])"?\s*', lines[0]) if lines else None  # Excel's hint
    separator = options.separator or (declared[1] if declared else find_separator(lines))
    records = list(split_rows(lines, separator))
    rows = [row for row, _ in records]
    if declared:
        rows[0] = []
    layout = find_layout(rows, separator in (SPACES, GAPS), options, source)
    body = [row for row in rows[layout.start :] if any(row)]
    offset += sum(map(len, lines[: records[layout.start - 1][1]])) if layout.start else 0

    decimal = options.decimal or (None if typed else _decimal_mark(body, layout, separator))
    parser = _Parser(text, offset, skipped + layout.start + 1, separator, layout, source)
    frame = parser.parse(body, "." if typed else decimal)
    frame, notes = drop_other_rows(frame, layout, decimal or ".")
    if frame.empty:
        raise InputError(f"{source} has no rows of data")
    parser.check_rows(frame)
    return Table(
        name_columns(frame, layout, source),
        source,
        has_header=layout.header is not None,
        decimal=decimal,
        na=options.na,
        notes=(*_layout_notes(rows, layout, skipped), *notes),
    )


def _after_lines(text: str, count: int) -> int:
    offset = 0
    for _ in range(count):
        offset = text.find("\n", offset) + 1
        if not offset:
            return len(text)
    return offset


def _head(text: str, start: int) -> list[str]:
    lines: list[str] = []
    offset = start
    while offset < len(text) and len(lines) < _HEAD_LINES:
        if offset - start > _HEAD_CHARACTERS and len(lines) >= _FEWEST_HEAD_LINES:
            break
        end = text.find("\n", offset) + 1 or len(text)
        if end - offset > 200 * MAX_COLUMNS:
            raise csv.Error(f"it has a line of {end - offset:,} characters")
        lines.append(text[offset:end])
        offset = end
    return lines


def _decimal_mark(body: list[Row], layout: Layout, separator: str) -> str | None:
    cells = {row[at] for row in body for at in layout.valued if at < len(row)}
    marks = notation.decimal_marks(cells)
    if marks:
        return marks.pop() if len(marks) == 1 else None
    # Only numbers like 1.234 or 1,234. Semicolons suggest a locale where the point marks thousands.
    return None if separator == ";" or any("," in cell for cell in cells) else "."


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


class _Parser:
    """The rows from `offset` on, where the row numbered `first_row` starts."""

    def __init__(
        self, text: str, offset: int, first_row: int, separator: str, layout: Layout, source: str
    ) -> None:
        self.aligned = separator in (SPACES, GAPS)
        if separator == GAPS:
            text = "\n".join(map(gaps_to_tabs, text[offset:].split("\n")))
            offset, separator = 0, "\t"
        elif separator == SPACES:
            text = text.replace("\u00a0", " ")
        self.text, self.offset, self.first_row = text, offset, first_row
        self.separator, self.layout, self.source = separator, layout, source

    def parse(self, body: list[Row], decimal: str | None) -> pd.DataFrame:
        """A frame with numbered columns, indexed by row number. Blank rows are still in it."""
        width = max([len(self.layout.names), self.layout.width, *map(len, body)])
        check_limit(width, MAX_COLUMNS, self.source, "columns")
        if width * len(self.text) > MAX_CELLS:
            check_limit(width * self.text.count("\n"), MAX_CELLS, self.source, "cells")
        plain = {at for at in self.layout.valued if _plain_numbers(body, at, decimal)}
        # Markers stay text in the first column, so that a row of them is not taken for a blank one,
        # and in aligned columns' last, where an empty cell must mean that the row is short.
        kept = {0, self.layout.width - 1} if self.aligned else {0}
        markers = {at: notation.MISSING if at in plain - kept else {""} for at in range(width)}
        stream = io.BytesIO(self.text.encode())
        stream.seek(len(self.text[: self.offset].encode()))
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # Cells reads mixed columns
                frame = pd.read_csv(
                    stream,
                    sep=r"\s+" if self.separator == SPACES else self.separator,
                    names=range(width),
                    dtype={at: object for at in range(width) if at not in plain},
                    decimal=decimal or ".",
                    na_values=markers,
                    keep_default_na=False,
                    skip_blank_lines=False,
                    skipinitialspace=True,
                )
        except (pd.errors.ParserError, OverflowError) as error:
            raise self._explain(str(error)) from None
        return frame.set_axis(pd.RangeIndex(self.first_row, self.first_row + len(frame)))

    def check_rows(self, frame: pd.DataFrame) -> None:
        """Refuse rows whose cells may have slipped into the wrong columns."""
        layout = self.layout
        for at in range(max(layout.width, len(layout.names)), frame.shape[1]):
            spilled = frame[at].dropna().astype(str).str.strip(",; ")
            if (spilled != "").any():
                raise self._wrong_width(spilled.index[(spilled != "").argmax()], "more")
        # A writer may leave off empty text at the end of a row, but not numbers.
        needed = layout.width if self.aligned else 1 + max(layout.valued, default=0)
        suspects = frame.index[frame.iloc[:, needed - 1 :].isna().all(axis=1)] - self.first_row
        if len(suspects):
            lines = io.StringIO(self.text[self.offset :])
            rows = islice(split_rows(lines, self.separator), suspects[-1] + 1)
            widths = np.array([len(row) for row, _ in rows])
            short = suspects[suspects < len(widths)]
            if len(short := short[widths[short] < needed]):
                raise self._wrong_width(self.first_row + short[0], "fewer")
        if '"' in self.text:
            self._refuse_swallowed_rows(frame)

    def _refuse_swallowed_rows(self, frame: pd.DataFrame) -> None:
        least = max(self.layout.width - 1, 1)
        for at in frame.columns[frame.dtypes == "object"]:
            for cell in frame[at].unique():
                if not isinstance(cell, str) or "\n" not in cell:
                    continue
                pieces = cell.replace("\n", self.separator).split(self.separator)
                if len(pieces) > least + 1 and any(map(notation.is_number, pieces)):
                    raise self._open_quote(frame.index[(frame[at] == cell).argmax()])

    def _explain(self, message: str) -> InputError:
        if found := re.search(r"fields in line (\d+)", message):
            return self._wrong_width(self.first_row + int(found[1]) - 1, "more")
        if found := re.search(r"inside string starting at row (\d+)", message):
            return self._open_quote(self.first_row + int(found[1]))
        return InputError(f"{self.source} is not a table: {' '.join(message.split())}")

    def _wrong_width(self, row: int, comparison: str) -> InputError:
        fix = {
            (False, "more"): "quote cells that hold the separator, or name it with --sep",
            (False, "fewer"): "a missing value still needs its separator",
            (True, "more"): "quote cells that hold spaces, or name the separator with --sep",
            (True, "fewer"): "write NA for a missing value",
        }[self.aligned, comparison]
        usual = counted(self.layout.width, "cell")
        return InputError(
            f"{self.source}, row {row} has {comparison} than the {usual} of the other rows; {fix}"
        )

    def _open_quote(self, row: int) -> InputError:
        return InputError(f'{self.source}, row {row} opens a quote (") that it does not close')


def _plain_numbers(body: list[Row], at: int, decimal: str | None) -> bool:
    """Whether pandas may convert a column: its text would tell nothing that the numbers do not."""
    cells = [row[at] for row in body if at < len(row)]
    if any(map(_CODE.fullmatch, cells)):
        return False
    if decimal is None and any(map(notation.is_ambiguous, cells)):
        return notation.decimal_marks(cells) == {"."}
    return True
