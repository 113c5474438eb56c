"""Writing CSV in which users' text stays text when a spreadsheet opens it."""

import re
import sys
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from gota.io.atomic import PathLike, atomic_writer
from gota.tables import notation
from gota.tables.names import distinct
from gota.tables.table import Table

_CELLS_AT_ONCE = 200_000
_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
# A spreadsheet set to another locale splits at semicolons or tabs, and would find a formula there.
_FORMULA_INSIDE = re.compile(r'([;\t\n][ "]*)(?=[=+\-@])')
_NEEDS_QUOTES = re.compile(r'[",;\t\n]')
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def write_predictions(
    table: Table,
    predictions: Mapping[str, np.ndarray],
    complete: np.ndarray,
    path: PathLike | None,
) -> None:
    """Write every row of `table`, then `predictions`, which cover the `complete` rows only."""
    frame = table.frame.reset_index(drop=True)
    names = distinct([*table.names, *predictions])[len(table.names) :]
    rows = np.flatnonzero(complete)
    added = {
        name: pd.Series(values, rows, dtype=None if values.dtype.kind == "f" else object)
        for name, values in zip(names, map(np.asarray, predictions.values()), strict=True)
    }
    write_csv(pd.concat([frame, pd.DataFrame(added, index=frame.index)], axis=1), path)


def write_csv(frame: pd.DataFrame, path: PathLike | None) -> None:
    """Write UTF-8 to `path` in one step, or to standard output if it is None or "-"."""
    if path is None or str(path) == "-":
        sys.stdout.flush()
        sys.stdout.buffer.writelines(_blocks(frame))
        sys.stdout.buffer.flush()
    else:
        with atomic_writer(path) as file:
            file.writelines(_blocks(frame))


def _blocks(frame: pd.DataFrame) -> Iterator[bytes]:
    yield (",".join(map(_field, frame.columns)) + "\n").encode()
    step = max(_CELLS_AT_ONCE // frame.shape[1], 1_000)
    for start in range(0, len(frame), step):
        columns = [_fields(column) for _, column in frame.iloc[start : start + step].items()]
        yield ("\n".join(map(",".join, zip(*columns, strict=True))) + "\n").encode()


def _fields(column: pd.Series) -> list[str]:
    if column.dtype != np.float64:
        codes, values = pd.factorize(column)
        return np.array([*map(_field, values.tolist()), ""], dtype=object)[codes].tolist()
    numbers = column.to_numpy()
    fields = list(map(repr, numbers.tolist()))
    for row in np.flatnonzero((numbers == np.rint(numbers)) | np.isnan(numbers)).tolist():
        fields[row] = "" if fields[row] == "nan" else fields[row].removesuffix(".0")
    return fields


def _field(value: object) -> str:
    if isinstance(value, int | float):
        return notation.format_number(value) if isinstance(value, float) else str(value)
    text = _CONTROL.sub(" ", str(value))
    if _FORMULA.match(text) and not notation.is_number(text) and text.strip("- "):
        text = "'" + text
    if _NEEDS_QUOTES.search(text):
        return '"' + _FORMULA_INSIDE.sub(r"\1'", text).replace('"', '""') + '"'
    return text
