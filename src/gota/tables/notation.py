"""How numbers, dates and missing values are written in a cell."""

import re
from collections.abc import Iterable
from functools import lru_cache

MISSING = frozenset(
    {"", "?", "NA", "N/A", "n/a", "NaN", "nan", "NAN", "-nan", "null", "NULL", "<NA>", "#N/A"}
    | {"#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
)
# Among numbers these mean "no value". Among words they may be a category ("None", sodium).
MISSING_NUMBER = MISSING | {"-", "--", "---", "\u2013", "\u2014", ".", "None", "na", "n.a."}

_LONGEST_NUMBER = 400
_TYPOGRAPHY = str.maketrans(
    "\u2212\u2013\uff0d\uff0b\uff0e\uff0c\u00a0\u202f\u2009\u2019", "---+.,   '"
)
_ONE_FOR_DIGITS = str.maketrans("23456789", "11111111")
_INFINITY = re.compile(r"[+-]?inf(inity)?", re.IGNORECASE)


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"(?!0)\d{{1,3}}(?P<mark>[{thousands} '])\d{{3}}(?:(?P=mark)\d{{3}})*"
    digits = rf"(?:\d+|{grouped})(?:[{decimal}]\d*)?|[{decimal}]\d+"
    return re.compile(rf"[+-]?(?:{digits})(?:[eE][+-]?\d+|[dD][+-]\d+)?")


_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_TO_PLAIN = {".": str.maketrans("dD", "ee", ", '"), ",": str.maketrans("dD,", "ee.", ". '")}

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?)\.?"
)
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)|(?:19|20)\d\d-(?:0\d|1[012])"
    rf"|(?:\d\d?\.?[ -]?{_MONTH},?[ -]?|{_MONTH}[ -])(?:\d{{4}}|\d\d)|{_MONTH} \d\d?,? \d{{4}}"
)
_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?(?: ?(?:z|utc|[+-]\d\d:?\d\d))?"
_DATE = re.compile(rf"(?:{_DAY})(?:[ t]{_TIME})?|{_TIME}", re.IGNORECASE)


def parse_number(cell: str, decimal: str) -> float | None:
    """The value of `cell` with this decimal mark, or None if it is not a number.

    Takes thousands marks, typographic signs, Fortran exponents, and the negatives (1.5) and 1.5-.
    """
    if len(cell) > _LONGEST_NUMBER:
        return None
    if cell.isascii() and cell.removeprefix("-").replace(decimal, "", 1).isdigit():
        return float(cell.replace(",", "."))  # the usual case, without the cost of a pattern
    cell = (cell if cell.isascii() else cell.translate(_TYPOGRAPHY)).strip()
    if cell.endswith("-"):
        cell = "-" + cell[:-1]
    elif cell.startswith("(") and cell.endswith(")"):
        cell = "-" + cell[1:-1]
    if _NUMBER[decimal].fullmatch(cell):
        return float(cell.translate(_TO_PLAIN[decimal]))
    return float(cell) if cell.isascii() and _INFINITY.fullmatch(cell) else None


@lru_cache(maxsize=4096)
def _readings(shape: str) -> tuple[float | None, float | None]:
    """With a decimal point and with a decimal comma. Cells share few shapes, so this is quick."""
    return parse_number(shape, "."), parse_number(shape, ",")


def _shape(cell: str) -> str:
    return cell[: _LONGEST_NUMBER + 1].translate(_ONE_FOR_DIGITS)


def is_number(cell: str) -> bool:
    return _readings(_shape(cell)) != (None, None)


def is_date(cell: str) -> bool:
    """Whether `cell` is a date, a time of day, or both."""
    return _DATE.fullmatch(cell) is not None


def is_ambiguous(cell: str) -> bool:
    """Whether the value depends on the decimal mark, as those of 1.234 and 1,234 do."""
    point, comma = _readings(_shape(cell))
    return point is not None and comma is not None and point != comma


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks that some of `cells` cannot be read without."""
    readings = map(_readings, set(map(_shape, cells)))
    return {
        "," if point is None else "."
        for point, comma in readings
        if (point is None) != (comma is None)
    }


def format_number(value: float) -> str:
    """The shortest text that reads back as `value`, whole numbers without a point."""
    return repr(float(value)).removesuffix(".0")
