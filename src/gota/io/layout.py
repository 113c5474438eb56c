"""Finding the header and the first data row among the first rows of a file."""

import re
from dataclasses import dataclass
from itertools import pairwise

from gota.errors import InputError
from gota.io.options import ReadOptions
from gota.io.separators import Row, is_value, usual_width
from gota.tables import notation
from gota.tables.limits import MAX_COLUMNS, check_limit
from gota.tables.names import counted, listed

_UNIT = re.compile(
    r"[(\[].*[)\]]|.{0,8}[/%°µ^²³].{0,8}|-+|=+|units?|deg ?[CF]?|sec|min|rpm|ppm|bar|psi|lbs?|ft"
    r"|[kMGmcun]?(m|g|s|V|A|W|N|Pa|Hz|J|K|l|L|Nm|Wh|mol)"
)
_HEADER_ROWS = 4  # group names, names, units and a rule
_FEWEST_TABLE_ROWS = 5


@dataclass(frozen=True)
class Layout:
    """Where the table is, as indices into the rows that were examined."""

    header: int | None
    start: int
    names: Row  # empty without a header; "" for a column that the header does not name
    width: int
    valued: frozenset[int]  # the columns of numbers or dates


def find_layout(rows: list[Row], aligned: bool, options: ReadOptions, source: str) -> Layout:
    """`aligned` says that blanks part the cells, so that any line of prose splits into some."""
    width = usual_width(rows)
    check_limit(width, MAX_COLUMNS, source, "columns")
    if not width:
        raise InputError(f"{source} is empty" + " below the skipped lines" * bool(options.skip))
    return _Finder(rows, width, aligned, options, source).find()


class _Finder:
    def __init__(
        self, rows: list[Row], width: int, aligned: bool, options: ReadOptions, source: str
    ) -> None:
        self.rows, self.width, self.aligned = rows, width, aligned
        self.options, self.source = options, source
        self.missing = notation.MISSING_NUMBER | set(options.na)
        self.filled = [index for index, row in enumerate(rows) if any(row)]
        regular = [rows[index] for index in self.filled if len(rows[index]) == width]
        with_values = [row for row in regular if any(map(is_value, row))]
        # The later rows are the surest to be data.
        self.body = (with_values or regular)[len(with_values or regular) // 3 :]
        columns = list(zip(*self.body, strict=True))
        self.used = [at for at, column in enumerate(columns) if any(map(_has_content, column))]
        self.valued = [at for at in self.used if self._mostly_values(columns[at])]

    def find(self) -> Layout:
        first = next((index for index in self.filled if self._is_data(index)), None)
        if first is None:
            header, start = self._without_numbers()
        elif self.options.header is False:
            header, start = None, self._mixed_row_above(self._with_gappy_rows(first))
        else:
            header, start = self._with_numbers(self._with_gappy_rows(first))
        self._refuse_table_above(start if header is None else header)
        names = [] if header is None else self._names(header)
        return Layout(header, start, names, self.width, frozenset(self.valued))

    def _mostly_values(self, column: tuple[str, ...]) -> bool:
        present = [cell for cell in column if cell not in self.missing]
        return bool(present) and 2 * sum(map(is_value, present)) >= len(present)

    def _tally(self, index: int) -> tuple[int, int]:
        """How many values, and how many words, a row has in the columns of values."""
        row = self.rows[index]
        cells = [row[at] for at in self.valued if at < len(row) and row[at] not in self.missing]
        values = sum(map(is_value, cells))
        return values, len(cells) - values

    def _is_data(self, index: int) -> bool:
        row = self.rows[index]
        values, words = self._tally(index)
        fits = self.width in (len(row), len(_trimmed(row))) or len(_trimmed(row)) == self._span
        return fits and values > 0 and words == 0 and 2 * sum(map(bool, row)) >= len(self.used)

    def _with_gappy_rows(self, first: int) -> int:
        """Move up over rows that hold only values and markers, though too few or too many."""
        while first > 0 and not self._tally(first - 1)[1]:
            row = self.rows[first - 1]
            if not any(row[at].strip("-") for at in self.valued if at < len(row)):
                break
            if len(row) != self.width and not all(map(is_value, filter(None, row))):
                break
            first -= 1
        return first

    @property
    def _span(self) -> int:
        return self.used[-1] + 1 if self.used else self.width

    def _without_numbers(self) -> tuple[int | None, int]:
        full = (at for at in self.filled if 2 * sum(map(bool, self.rows[at])) > len(self.used))
        first = next((at for at in full if len(self.rows[at]) >= self._span), self.filled[0])
        below = [row for row in self.rows[first + 1 :] if len(row) == self.width]
        recurs = bool(below) and all(
            cell in column
            for cell, column in zip(self.rows[first], zip(*below, strict=True), strict=False)
        )
        has_header = not recurs if self.options.header is None else self.options.header
        return (first, first + 1) if has_header else (None, first)

    def _with_numbers(self, first: int) -> tuple[int | None, int]:
        above = [index for index in self.filled if index < first]
        if self.aligned:
            above = _last_run(above)[-_HEADER_ROWS:]
        candidates = [index for index in above if self._could_be_header(index)]
        candidates = [index for index in candidates if not self._shares_label(index)] or candidates
        if candidates:
            header = self._best_header(candidates)
            below = (at for at in self.filled if at > header and not self._is_annotation(at))
            return header, next(below)
        mixed = self._mixed_row_above(first)
        numbering = self._numbering(mixed)
        if self.options.header or len(numbering) > 3 or (numbering and not self.rows[mixed][0]):
            return mixed, mixed + 1
        if numbering[:2] == [0, 1]:  # what pandas writes for unnamed columns, but also (0, exp 0)
            raise self._header_or_data(mixed, "may number the columns")
        if mixed != first:
            raise self._header_or_data(mixed, "mixes numbers and words")
        if above and above[-1] == first - 1 and not self.aligned:
            self._refuse_misfit(above[-1])
        return None, first

    def _could_be_header(self, index: int) -> bool:
        names = self._names(index)
        values, words = self._tally(index)
        if self.aligned and len(names) != self.width:
            return False
        named = sum(at < len(names) and (bool(names[at]) or at == 0) for at in self.used)
        enough = 2 * named > len(self.used) and len(self.rows[index]) + 1 >= self._span
        wordy = words > 2 * values or (values == 0 and not self._has_only_markers(index))
        return enough and wordy and len(names) >= self._span and any(names)

    def _has_only_markers(self, index: int) -> bool:
        """Whether a row has only markers where the values go, as a data row without values does."""
        row = self.rows[index]
        return all(row[at] in self.missing for at in self.valued if at < len(row))

    def _best_header(self, candidates: list[int]) -> int:
        """Names differ from each other and do not look like units, unlike the rows around them."""
        if self.options.skip is not None and candidates[0] == self.filled[0]:
            return candidates[0]

        def merit(index: int) -> tuple[bool, int, int]:
            names = [name for name in self._names(index) if name]
            units = sum(_UNIT.fullmatch(name) is not None for name in names)
            is_units = index - 1 in candidates and 2 * units >= len(names)
            return not is_units, len(set(names)), index

        return max(candidates[-_HEADER_ROWS:], key=merit)

    def _is_annotation(self, index: int) -> bool:
        """Whether a row below the header holds units, a rule or a comment."""
        values, words = self._tally(index)
        row = _trimmed(self.rows[index])
        is_rule = all(re.fullmatch(r":?[-=]+:?|", cell) for cell in row)
        return values == 0 and (words > 0 or is_rule) and not self._shares_label(index)

    def _shares_label(self, index: int) -> bool:
        """Whether a text cell of the row recurs further down, which marks the row as data."""
        row = self.rows[index]
        texts = [at for at in self.used if at not in self.valued and at < len(row)]
        labels = [at for at in texts if row[at] not in self.missing]
        return any(row[at] == other[at] for other in self.body for at in labels)

    def _mixed_row_above(self, first: int) -> int:
        """The row of full width just above `first` that has numbers and words, or else `first`."""
        index = first - 1
        if index < 0 or len(_trimmed(self.rows[index])) != self._span:
            return first
        return index if self._tally(index)[0] and not self.rows[index][0].startswith("#") else first

    def _numbering(self, index: int) -> list[int]:
        """The row's numbers, if they run like 0, 1, 2 or 400, 410, 420 above fractions."""
        row = self.rows[index]
        columns = [
            at for at in self.valued if at < len(row) and re.fullmatch(r"[0-9]{1,9}", row[at])
        ]
        numbers = [int(row[at]) for at in columns]
        steps = {after - before for before, after in pairwise(numbers)}
        if len(numbers) < max(2, len(self.valued) - 1) or len(steps) > 1 or 0 in steps:
            return []
        others = [other for other in self.body if other is not row]
        whole = sum(other[at].lstrip("-").isdigit() for other in others for at in columns[:-1])
        return numbers if len(others) >= 3 and whole == 0 else []

    def _header_or_data(self, index: int, doubt: str) -> InputError:
        return InputError(
            f"{self.source}, row {self._number(index)} ({listed(self.rows[index])}) {doubt}; "
            "pass --header if it names the columns, or --no-header if it is data"
        )

    def _refuse_misfit(self, index: int) -> None:
        row = _trimmed(self.rows[index])
        if len(row) > 1 and all(row) and not self._tally(index)[0] and row[0][0] != "#":
            raise InputError(
                f"{self.source}, row {self._number(index)} has {counted(len(row), 'name')} but the "
                f"rows below have {counted(self._span, 'cell')}; quote numbers that hold the "
                f"separator, or pass --skip {self._number(index)} if that row is a title"
            )

    def _refuse_table_above(self, top: int) -> None:
        above = [_trimmed(row) for row in self.rows[:top]]
        if sum(len(row) > 1 and all(map(is_value, row)) for row in above) >= _FEWEST_TABLE_ROWS:
            skip = self._number(top) - 1
            raise InputError(
                f"{self.source} has rows of numbers above the table that starts in row {skip + 1}; "
                f"pass --skip {skip} to read that table, or put each in a file of its own"
            )

    def _names(self, index: int) -> Row:
        names = _trimmed([cell if _has_content(cell) else "" for cell in self.rows[index]])
        if self.aligned and len(names) == self.width + 1 and re.fullmatch(r"[#%]|\w+:", names[0]):
            names = names[1:]  # a comment mark, or a lead-in such as "Data:"
        elif names and re.match(r"# |#[^\W\d]", names[0]) and not names[0].startswith("# of"):
            names = [names[0][1:].strip(), *names[1:]]  # as NumPy and gnuplot write a header
        elif len(self.rows[index]) == self.width - 1 > 1 and self._first_column_counts():
            names = ["", *names]  # R leaves its row names without a heading
        if self.aligned:
            return names
        return names + [""] * (min(len(self.rows[index]), self.width) - len(names))

    def _first_column_counts(self) -> bool:
        column = [row[0] for row in self.body]
        if 0 not in self.valued:
            return len(set(column)) == len(column) > 1
        counts = [int(cell) for cell in column if re.fullmatch(r"[0-9]{1,9}", cell)]
        return (
            len(counts) == len(column) > 1
            and counts[0] <= len(self.rows)
            and (counts == list(range(counts[0], counts[0] + len(counts))))
        )

    def _number(self, index: int) -> int:
        return (self.options.skip or 0) + index + 1


def _has_content(cell: str) -> bool:
    return bool(cell.strip(",;"))


def _trimmed(row: Row) -> Row:
    end = len(row)
    while end and not row[end - 1]:
        end -= 1
    return row[:end]


def _last_run(indices: list[int]) -> list[int]:
    """The consecutive indices that end the list."""
    start = len(indices) - 1
    while start > 0 and indices[start - 1] == indices[start] - 1:
        start -= 1
    return indices[max(start, 0) :]
