"""Feeding a table or a DataFrame to a model: finding and encoding its columns as in the fit."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gota.errors import InputError
from gota.tables.cells import Cells
from gota.tables.encoding import Column, Encoding
from gota.tables.features import (
    build_features,
    complete_rows,
    describe_gaps,
    gaps_of,
    refuse_dates,
)
from gota.tables.limits import MAX_COLUMNS, check_limit
from gota.tables.names import NameIndex, counted, distinct, listed, missing_column
from gota.tables.table import Table

_MADE_UP = re.compile(r"(column|x)\d+")


@dataclass(frozen=True)
class Matched:
    """The network inputs of the rows that have every value, and which rows those are."""

    X: np.ndarray  # (complete.sum(), encoding.width)
    complete: np.ndarray  # one flag for each row of the table
    notes: tuple[str, ...]


def match_inputs(table: Table, encoding: Encoding) -> Matched:
    """Encode `table` for a model, finding its columns by name, or by position without a header."""
    names, notes = locate(table, encoding)
    columns = [Cells(table, name) for name in names]
    gaps = _gaps(encoding, columns)
    complete = complete_rows(table, gaps)
    if not complete.all():
        detail = f"a missing or infinite value: {describe_gaps(table, gaps)}"
        if not complete.any():
            raise InputError(f"every row of {table.source} has {detail}")
        notes.append(f"No prediction for {counted(int((~complete).sum()), 'row')} with {detail}.")
    return Matched(build_features(encoding, columns, complete), complete, tuple(notes))


def learn_encoding(frame: pd.DataFrame) -> Encoding:
    """The encoding of every column of `frame`: text and categorical columns become categories."""
    table = _as_table(frame)
    columns = []
    for name in table.names:
        cells = Cells(table, name)
        refuse_dates(cells)
        if not cells.holds_numbers:
            _refuse_gaps(table, {name: gaps_of(cells, numeric=False)})
        categories = None if cells.holds_numbers else tuple(sorted(cells.labels.levels))
        columns.append(Column(name, categories))
    return Encoding(tuple(columns))


def encode_frame(frame: pd.DataFrame, encoding: Encoding) -> np.ndarray:
    """The network inputs for every row of `frame`. A missing value is an error."""
    table = _as_table(frame)
    columns = [Cells(table, name) for name in locate(table, encoding)[0]]
    _refuse_gaps(table, _gaps(encoding, columns))
    return build_features(encoding, columns, np.ones(len(frame), dtype=bool))


def _as_table(frame: pd.DataFrame) -> Table:
    check_limit(frame.shape[1], MAX_COLUMNS, "X", "columns")
    if 0 in frame.shape:
        raise InputError(f"X is empty: it has {len(frame)} rows and {frame.shape[1]} columns")
    names = distinct([str(name) for name in frame.columns])
    has_header = not isinstance(frame.columns, pd.RangeIndex)
    return Table(frame.set_axis(names, axis=1), "X", has_header, from_file=False)


def _gaps(encoding: Encoding, columns: list[Cells]) -> dict[str, np.ndarray]:
    return {
        cells.name: gaps_of(cells, numeric=column.categories is None)
        for column, cells in zip(encoding.columns, columns, strict=True)
    }


def _refuse_gaps(table: Table, gaps: dict[str, np.ndarray]) -> None:
    if not complete_rows(table, gaps).all():
        raise InputError(f"X contains NaN or infinity: {describe_gaps(table, gaps)}")


def locate(
    table: Table, encoding: Encoding, extra: Sequence[str] = ()
) -> tuple[list[str], list[str]]:
    """The table's name for each of the model's columns and of `extra`, and notes on the match."""
    wanted = [*encoding.names, *extra]
    index = NameIndex(table.names)
    found = [index.find(name) for name in wanted]
    unnamed = not any(found[: len(encoding.names)]) and all(map(_MADE_UP.fullmatch, encoding.names))
    if unnamed or not table.has_header:
        return _by_position(table, encoding, wanted)
    known = {*wanted, *encoding.table_columns}
    names = []
    for name, match in zip(wanted, found, strict=True):
        # Forgiving case must not let the model's own "T" stand in for its missing "t".
        if match is None or (match != name and match in known):
            raise missing_column(name, table.names, table.source)
        names.append(match)
    if len(set(names)) < len(names):
        twins = [name for name, match in zip(wanted, names, strict=True) if names.count(match) > 1]
        raise InputError(f"{table.source} has one column for all of {listed(twins)}")
    return names, []


def _by_position(
    table: Table, encoding: Encoding, wanted: list[str]
) -> tuple[list[str], list[str]]:
    whole = encoding.table_columns
    for layout in (whole, wanted):
        if len(layout) == len(table.names) and set(wanted) <= set(layout):
            at = dict(zip(layout, table.names, strict=True))
            return [at[name] for name in wanted], [
                f"Took the columns, in order, as {listed(layout)}."
            ]
    raise InputError(
        f"{table.source} has {counted(len(table.names), 'column')}, without the model's names; "
        f"name them, or give {counted(len(wanted), 'column')} in this order: {listed(wanted)}"
        + f" (or all {len(whole)} of the training table)"
        * bool(whole)
    )
