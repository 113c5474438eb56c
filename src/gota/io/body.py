"""Parsing the data rows of a text table with pandas, and checking that they line up."""

import io
import re
import warnings
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from gota.errors import InputError
from gota.io.content import Content, count
from gota.io.layout import Layout
from gota.io.separators import GAPS, SPACES, Row, gaps_to_tabs, split_rows
from gota.tables import notation
from gota.tables.limits import MAX_CELLS, MAX_COLUMNS, check_limit
from gota.tables.names import counted

_CODE = re.compile(r"0\d+|\d{16,}")  # digits that a float would not give back


class Body:
    """The rows of UTF-8 `data` from `offset` on, where the row numbered `first_row` starts.

    `file` is a path that holds the same bytes, if there is one.
    """

    def __init__(
        self,
        data: Content,
        offset: int,
        first_row: int,
        separator: str,
        layout: Layout,
        source: str,
        file: Path | None,
    ) -> None:
        self.aligned = separator in (SPACES, GAPS)
        if separator == GAPS:
            data = "\n".join(map(gaps_to_tabs, data[offset:].decode().split("\n"))).encode()
            offset, separator = 0, "\t"
        elif separator == SPACES:
            data = data[:].replace("\u00a0".encode(), b"  ")  # as long, so the offset holds
        self.data, self.offset, self.first_row = data, offset, first_row
        self.separator, self.layout, self.source = separator, layout, source
        self._row_count = 0
        # pandas reads a file that it opens itself on several threads.
        is_simple = not self.aligned and data[:offset].count(b"\n") == first_row - 1 <= 1
        self._file = file if is_simple else None

    def parse(self, first_rows: list[Row], decimal: str | None) -> pd.DataFrame:
        """The rows that are not blank, in numbered columns and indexed by row number."""
        width = max([len(self.layout.names), self.layout.width, *map(len, first_rows)])
        check_limit(width, MAX_COLUMNS, self.source, "columns")
        if width > 20 or len(self.data) > MAX_CELLS:  # counting lines takes time too
            check_limit(width * count(self.data, "\n"), MAX_CELLS, self.source, "cells")
        plain = {at for at in self.layout.valued if _plain_numbers(first_rows, at, decimal)}
        # pandas is quicker to find that a column is text than to be told so.
        wordy = {at for at in range(width) if at not in plain and _words(first_rows, at)}
        frame = self._read(width, plain, wordy, decimal)
        # pandas converts a long file in pieces, and leaves a mixture if only some hold words.
        doubtful = {at for at in plain if frame[at].dtype in (object, bool)}
        doubtful |= {at for at in wordy if not isinstance(frame[at].dtype, pd.StringDtype)}
        if decimal is None and self.separator == ";" and self.data.find(b".") >= 0:
            doubtful |= {at for at in plain if frame[at].dtype == float}  # 1.250 far down
        if doubtful:
            frame = self._read(width, plain - doubtful, wordy - doubtful, decimal)
        self._row_count = len(frame)
        frame.index = pd.RangeIndex(self.first_row, self.first_row + len(frame))
        # A row of markers such as NA is a row with missing values, not a blank one.
        empty = _empty_rows(frame)
        rows = zip(empty, self._rows(empty), strict=True)
        blank = [number for number, row in rows if not "".join(row).strip("\x1a")]
        return frame.drop(blank) if blank else frame

    def check_rows(self, frame: pd.DataFrame) -> None:
        """Refuse rows whose cells may have slipped into the wrong columns."""
        layout = self.layout
        for at in range(max(layout.width, len(layout.names)), frame.shape[1]):
            spilled = frame[at].dropna().astype(str).str.strip(",; ") != ""
            if spilled.any():
                raise self._wrong_width(spilled.idxmax(), "more")
        if self.data.find(b'"', self.offset) >= 0:
            self._refuse_swallowed_rows(frame)
        # A writer may leave off empty text at the end of a row, but not numbers.
        needed = layout.width if self.aligned else 1 + max(layout.valued, default=0)
        suspects = frame.index[frame[needed - 1].isna()]
        if len(suspects) and self._every_row_is_full(frame.shape[1]):
            return
        for number, row in zip(suspects, self._rows(suspects), strict=True):
            if len(row) < needed:
                raise self._wrong_width(number, "fewer")

    def _every_row_is_full(self, width: int) -> bool:
        """A quick proof: pandas refuses longer rows, so the total of separators tells."""
        if self.aligned or self.data.find(b'"', self.offset) >= 0:
            return False
        return count(self.data, self.separator, self.offset) == (width - 1) * self._row_count

    def _read(
        self, width: int, plain: set[int], wordy: set[int], decimal: str | None
    ) -> pd.DataFrame:
        """pandas infers the types of the `plain` and `wordy` columns. The others are text."""
        stream = io.BytesIO(b"" if self._file else self.data)
        stream.seek(self.offset)
        padded = (
            self.data.find(f"{self.separator} ".encode(), self.offset, self.offset + 100_000) > 0
        )
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", pd.errors.DtypeWarning)
                return pd.read_csv(
                    self._file or stream,
                    skiprows=self.first_row - 1 if self._file else 0,
                    compression=None,
                    sep=r"\s+" if self.separator == SPACES else self.separator,
                    names=range(width),
                    dtype=dict.fromkeys(set(range(width)) - plain - wordy, str) or None,
                    decimal=decimal or ".",
                    na_values={
                        at: notation.MISSING if at in plain else {""} for at in range(width)
                    },
                    keep_default_na=False,
                    skip_blank_lines=False,
                    skipinitialspace=padded,  # which slows the parser
                )
        except (pd.errors.ParserError, OverflowError) as error:
            raise self._explain(str(error)) from None

    @cached_property
    def _line_starts(self) -> np.ndarray:
        ends = np.flatnonzero(np.frombuffer(self.data, np.uint8)[self.offset : -1] == ord("\n"))
        return np.concatenate([[self.offset], self.offset + ends + 1, [len(self.data)]])

    def _rows(self, numbers: pd.Index) -> Iterable[Row]:
        """The cells of the numbered rows as they are written."""
        if not len(numbers):
            return []
        starts, places = self._line_starts, numbers.to_numpy() - self.first_row
        if len(starts) - 1 == self._row_count:
            spans = zip(starts[places].tolist(), starts[places + 1].tolist(), strict=True)
            lines = (self.data[start:end].decode() for start, end in spans)
            return (next(split_rows([line], self.separator))[0] for line in lines)
        # Some quoted cell spans lines, so the rows have to be counted.
        text = io.StringIO(self.data[self.offset :].decode(), newline=None)
        found: dict[int, Row] = {place: [] for place in places.tolist()}
        for place, (row, _) in enumerate(split_rows(text, self.separator)):
            if place in found:
                found[place] = row
        return found.values()

    def _refuse_swallowed_rows(self, frame: pd.DataFrame) -> None:
        least = max(self.layout.width - 1, 1)
        for at in (at for at in frame.columns if frame[at].dtype.kind == "O"):
            for cell in frame[at].unique():
                if not isinstance(cell, str) or "\n" not in cell:
                    continue
                pieces = cell.replace("\n", self.separator).split(self.separator)
                if len(pieces) > least + 1 and any(map(notation.is_number, pieces)):
                    raise self._open_quote(frame.index[(frame[at] == cell).argmax()])

    def _explain(self, message: str) -> InputError:
        first = 1 if self._file else self.first_row  # the row at which pandas began to count
        if found := re.search(r"fields in line (\d+)", message):
            return self._wrong_width(first + int(found[1]) - 1, "more")
        if found := re.search(r"inside string starting at row (\d+)", message):
            return self._open_quote(first + int(found[1]))
        return InputError(f"{self.source} is not a table: {' '.join(message.split())}")

    def _wrong_width(self, row: int, comparison: str) -> InputError:
        fix = {
            (False, "more"): "quote cells that hold the separator, or name it with --sep",
            (False, "fewer"): "a missing value still needs its separator",
            (True, "more"): "quote cells that hold spaces, or name the separator with --sep",
            (True, "fewer"): "write NA for a missing value",
        }[self.aligned, comparison]
        if not self.layout.valued:
            fix += f", or pass --skip {row - 1} if the table starts there"
        usual = counted(self.layout.width, "cell")
        return InputError(
            f"{self.source}, row {row} has {comparison} than the {usual} of the other rows; {fix}"
        )

    def _open_quote(self, row: int) -> InputError:
        return InputError(f'{self.source}, row {row} opens a quote (") that it does not close')


def _empty_rows(frame: pd.DataFrame) -> pd.Index:
    """The rows that hold nothing but blanks and markers of missing numbers."""
    rows = frame.index
    # Numeric columns first: they are quick to test and rule out nearly every row.
    for at in sorted(frame.columns, key=lambda at: frame[at].dtype.kind == "O"):
        cells = frame[at].loc[rows] if len(rows) < len(frame) else frame[at]
        empty = cells.isna()
        if cells.dtype.kind == "O":
            empty |= cells.astype(str).str.strip(" \t\x1a\u00a0") == ""
        rows = rows[np.flatnonzero(empty)]
        if not len(rows):
            break
    return rows


def _words(first_rows: list[Row], at: int) -> bool:
    cells = {row[at].lower() for row in first_rows if at < len(row)} - {"", "true", "false"}
    return bool(cells) and not any(map(notation.is_number, cells))


def _plain_numbers(body: list[Row], at: int, decimal: str | None) -> bool:
    """Whether pandas may convert a column: its text would tell nothing that the numbers do not."""
    cells = [row[at] for row in body if at < len(row)]
    if any(map(_CODE.fullmatch, cells)):
        return False
    if decimal is None and any(map(notation.is_ambiguous, cells)):
        return notation.decimal_marks(cells) == {"."}
    return True
