"""Finding the separator from the first lines of a file."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

from gota.tables import notation

SPACES = " "  # any run of blanks
GAPS = "  "  # two or more blanks, for aligned columns whose cells hold single spaces
_CANDIDATES = ("\t", ";", ",", "|", SPACES, GAPS)
_GAP = re.compile(r"[ \t]{2,}|\t")
_ANY_SEPARATOR = re.compile(r"[\s,;|]+")
_CELLS_JUDGED = 40  # of each row
_ROWS_JUDGED = 30

Row = list[str]


def gaps_to_tabs(line: str) -> str:
    return _GAP.sub("\t", line.strip(" \t\r\n"))


def split_rows(lines: Iterable[str], separator: str) -> Iterator[tuple[Row, int]]:
    """Each row's stripped cells, and the number of lines read once it ends."""
    if separator == SPACES:
        lines = (line.replace("\t", " ").replace("\u00a0", " ").strip(" \r\n") for line in lines)
    elif separator == GAPS:
        lines, separator = map(gaps_to_tabs, lines), "\t"
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for row in reader:
        yield [cell.strip() for cell in row], reader.line_num


@lru_cache(maxsize=16_384)
def is_value(cell: str) -> bool:
    """Whether a cell is data for certain: a number or a date."""
    return notation.is_number(cell) or notation.is_date(cell)


def usual_width(rows: list[Row]) -> int:
    """The number of cells in a data row. Numbers outvote prose, and later rows earlier ones."""
    votes: dict[int, float] = defaultdict(float)
    for place, row in enumerate(rows, len(rows) // 4 + 1):
        if any(row):
            judged = row[:_CELLS_JUDGED]
            votes[len(row)] += place * (0.05 + sum(map(is_value, judged)) / len(judged))
    return max(votes, key=votes.__getitem__, default=0)


def find_separator(lines: list[str]) -> str:
    """The separator that cuts the lines into the most regular rows of whole values."""
    text = "".join(lines)
    present = [one for one in _CANDIDATES if one in text or (one == SPACES and "\t" in text)]
    # A file of one column has no separator: any that does not occur stands for that.
    absent = [one for one in _CANDIDATES[:4] if one not in text]
    return max(present + absent[:1], key=lambda separator: _merit(lines, separator))


def _merit(lines: list[str], separator: str) -> tuple[bool, bool, int, bool]:
    try:
        rows = [row for row, _ in split_rows(lines, separator) if any(row)]
    except csv.Error:
        return False, False, 0, False
    width = usual_width(rows)
    regular = [index for index, row in enumerate(rows) if len(row) == width]
    data = [index for index in regular if any(map(is_value, rows[index][:_CELLS_JUDGED]))]
    if 2 * len(data) > len(regular) or (data and width == 1):
        # A header may name columns that the rows leave off, and have a row of units below it.
        above = rows[max(data[0] - 2, 0) : data[0]]
        spare = 0 if separator in (SPACES, GAPS) else _CELLS_JUDGED
        has_header = any(0 <= len(row) - width <= spare for row in above[-width:])
        regular, count = data, len(data) + has_header
    else:
        count = len(regular)
    judged = (rows[index][:_CELLS_JUDGED] for index in regular[-_ROWS_JUDGED:])
    glued = sum(any(_is_glued(cell, separator) for cell in row) for row in judged)
    plausible = width > 1 or 2 * len(data) >= len(rows)
    return plausible, 2 * glued < min(len(regular), _ROWS_JUDGED), count, width > 1


def _is_glued(cell: str, separator: str) -> bool:
    """Whether a cell is several numbers that another separator would have parted."""
    if is_value(cell):
        return separator == "," and " " in cell and notation.is_number(cell)  # 1,2 300,4
    pieces = _ANY_SEPARATOR.split(cell, maxsplit=_CELLS_JUDGED)
    return len(pieces) > 1 and sum(map(notation.is_number, pieces)) >= 2
