"""From columns to the matrix of network inputs, and the account of rows that cannot be used."""

from collections.abc import Mapping, Sequence

import numpy as np

from gota.errors import InputError
from gota.tables.categories import category_codes
from gota.tables.cells import Cells
from gota.tables.encoding import Encoding
from gota.tables.limits import MAX_CELLS, check_limit
from gota.tables.names import listed, quoted
from gota.tables.table import Table

_COLUMNS_NAMED = 5


def gaps_of(cells: Cells, *, numeric: bool) -> np.ndarray:
    """The rows in which a column has no usable value."""
    return np.isnan(cells.numbers) if numeric else cells.labels.codes < 0


def complete_rows(table: Table, gaps: Mapping[str, np.ndarray]) -> np.ndarray:
    complete = np.ones(len(table.frame), dtype=bool)
    for gap in gaps.values():
        complete &= ~gap
    return complete


def describe_gaps(table: Table, gaps: Mapping[str, np.ndarray]) -> str:
    """Which rows of which columns lack a value."""
    parts = [
        f"{quoted(name)} in row{'s' * (int(gap.sum()) > 1)} "
        + listed(table.frame.index[gap], quote=False)
        for name, gap in gaps.items()
        if gap.any()
    ]
    hidden = len(parts) - _COLUMNS_NAMED
    return "; ".join(parts[:_COLUMNS_NAMED] + [f"and {hidden} more columns"] * (hidden > 0))


def refuse_dates(cells: Cells) -> None:
    if cells.holds_dates:
        raise InputError(
            f"column {quoted(cells.name)} of {cells.table.source} holds dates or times; "
            "convert it to a number, such as days since the start, or leave it out"
        )


def build_features(encoding: Encoding, columns: Sequence[Cells], rows: np.ndarray) -> np.ndarray:
    """The (chosen rows, encoding.width) inputs. `rows` is a mask of rows that lack nothing."""
    count = int(rows.sum())
    check_limit(count * encoding.width, MAX_CELLS, "the table", "cells once encoded")
    features = np.empty((count, encoding.width))
    for column, span, cells in zip(encoding.columns, encoding.spans, columns, strict=True):
        if column.categories is None:
            features[:, span.start] = cells.numbers[rows]
        else:
            flagged = np.arange(len(column.categories))[-column.width :]
            features[:, span] = category_codes(cells, column.categories, rows)[:, None] == flagged
    return features
