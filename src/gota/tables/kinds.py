"""Which columns are no use as inputs, and whether a target is a quantity or a class."""

import re
from typing import Literal

import numpy as np

from gota.tables.categories import spellings
from gota.tables.cells import Cells
from gota.tables.names import numbered_name

Task = Literal["regression", "classification"]

IDENTIFIER = "an identifier"
DATE = "a date or time"
MOSTLY_EMPTY = "mostly empty"
CONSTANT = "constant"

_IDENTIFIER_NAME = re.compile(
    r"(?i:(.*[ _.-])?(id|uid)|(sample|serial|row|record|case|run)[ _.]?(number|no\.?|nr\.?|#)"
    r"|rownames|unnamed: \d+)|.*[a-z]I[Dd]"
)
_COUNTER_NAME = re.compile(r"index|idx|no\.?|nr\.?|#|row|run|sample|obs|case", re.IGNORECASE)
_DATE_NAME = re.compile(r"(.*[ _.])?(date|datum)", re.IGNORECASE)
_CLASS_NAME = re.compile(r"(.*[ _.])?(class|label|category|species|type|digit)", re.IGNORECASE)
_MOST_CODED_CLASSES = 10
_MOST_NAMED_CLASSES = 50
_ROWS_PER_CLASS = 5


def reason_to_set_aside(cells: Cells) -> str | None:
    """Why a column that the user did not ask for should not be an input, if it should not."""
    if cells.holds_dates:
        return DATE
    if cells.holds_numbers:
        values = cells.numbers[~np.isnan(cells.numbers)]
        filled = len(values)
    else:
        filled = int((cells.labels.codes >= 0).sum())
    if 2 * filled < len(cells.table.frame):
        return MOSTLY_EMPTY if filled else "empty"
    if cells.holds_numbers:
        return CONSTANT if values.min() == values.max() else _bookkeeping(cells, values)
    if _names_each_row(cells):
        return IDENTIFIER
    return CONSTANT if len(spellings(cells.labels.levels)) == 1 else None


def _names_each_row(cells: Cells) -> bool:
    """Whether so few rows share a label that the column tells rows apart, not groups them."""
    levels, filled = len(cells.labels.levels), int((cells.labels.codes >= 0).sum())
    return levels == filled > 3 or (levels > 20 and 3 * levels > filled)


def _bookkeeping(cells: Cells, values: np.ndarray) -> str | None:
    """Whole numbers alone prove nothing (x may be 1..100), so the name has to agree."""
    unnamed = cells.table.has_header and cells.name == numbered_name(0)
    identifier = unnamed or _IDENTIFIER_NAME.fullmatch(cells.name)
    counter, date = _COUNTER_NAME.fullmatch(cells.name), _DATE_NAME.fullmatch(cells.name)
    if not (identifier or counter or date) or not _whole(values):
        return None
    if date:
        return DATE if values.min() > 10_000 else None  # a spreadsheet's day count, or YYMMDD
    distinct = len(np.unique(values))
    if counter:
        return IDENTIFIER if distinct == len(values) else None
    return IDENTIFIER if 2 * distinct > len(values) else None


def infer_task(name: str, values: np.ndarray) -> tuple[Task, str]:
    """The task for a numeric target, and the reason in words."""
    if not _whole(values):
        return "regression", "holds numbers"
    levels = np.unique(values)
    count = len(levels)
    if count == 2 and len(values) > 2:
        return "classification", "holds only two whole numbers"
    if 2 < count <= _MOST_NAMED_CLASSES and count < len(values) and _CLASS_NAME.fullmatch(name):
        return "classification", f"is named like a class and holds {count} whole numbers"
    are_codes = levels[0] in (0, 1) and levels[-1] - levels[0] == count - 1
    if are_codes and 2 < count <= min(_MOST_CODED_CLASSES, len(values) // _ROWS_PER_CLASS):
        return "classification", f"holds only the codes {levels[0]:.0f} to {levels[-1]:.0f}"
    return "regression", f"holds {count:,} different whole numbers"


def _whole(values: np.ndarray) -> bool:
    return bool((values == np.rint(values)).all())
