"""Interpreting one column as numbers or as labels."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from gota.errors import InputError
from gota.tables import notation
from gota.tables.names import counted, quoted, tidy
from gota.tables.table import Table

_SAMPLE = 1_000  # distinct cells that decide what a text column holds
_QUANTITY = re.compile(r"([$€£¥]?) ?[+-]?[\d.,]{1,30} ?((?:[^\W\d]|[%°/²³$€£¥]){0,8})")
_FEWEST_QUANTITIES = 11  # "10mm", "20mm", "40mm" are fair categories; dozens of them are not
# Numbers that instruments and archives write in place of a missing value.
_SENTINELS = frozenset(
    {-99, -99.9, -99.99, -200, -999, -999.25, -999.9, -999.99, -9999, -99999, -32768}
    | {999, 999.9, 9999, 9999.9, 99999, 9.9e37, 9.91e37}
)


@dataclass(frozen=True)
class Labels:
    """A column as text: `codes[row]` indexes `levels`, and is -1 where the value is missing."""

    codes: np.ndarray
    levels: list[str]

    def without(self, markers: frozenset[str]) -> "Labels":
        return self._relabelled([None if level in markers else level for level in self.levels])

    def tidied(self) -> "Labels":
        return self._relabelled([tidy(level) for level in self.levels])

    def among(self, rows: np.ndarray) -> "Labels":
        """The labels of the chosen rows, with the levels that occur there in sorted order."""
        codes = self.codes[rows]
        order = sorted(np.unique(codes[codes >= 0]), key=self.levels.__getitem__)
        renumbered = np.full(len(self.levels) + 1, -1)
        renumbered[order] = np.arange(len(order))
        return Labels(renumbered[codes], [self.levels[code] for code in order])

    def _relabelled(self, levels: list[str | None]) -> "Labels":
        merged: dict[str, int] = {}
        codes = [-1 if level is None else merged.setdefault(level, len(merged)) for level in levels]
        return Labels(np.array([*codes, -1])[self.codes], list(merged))


class Cells:
    """One column of a table. Nothing is parsed, and nothing refused, until it is asked for."""

    def __init__(self, table: Table, name: str) -> None:
        self.table, self.name = table, name
        self._series = table.frame[name]
        self._kind = self._series.dtype.kind
        if self._kind == "c":
            raise InputError(f"Complex data not supported: column {quoted(name)}")

    @cached_property
    def holds_dates(self) -> bool:
        if self._kind != "O" or self._declared_categorical:
            return self._kind in "mM"
        return 2 * sum(map(notation.is_date, self._sample)) > len(self._sample)

    @cached_property
    def holds_numbers(self) -> bool:
        """Whether the column is meant to be numeric, whatever words have strayed into it."""
        if self._kind != "O" or self._declared_categorical:
            return self._kind in "iufb"
        numeric = [notation.is_number(level) for level in self._sample]
        if 2 * sum(numeric) >= len(numeric) or self._has_unit():
            return bool(numeric) or not self.labels.levels
        rows = np.bincount(self._candidates.codes + 1)[1 : len(numeric) + 1]
        return bool(2 * rows[numeric].sum() > rows.sum())

    @cached_property
    def labels(self) -> Labels:
        codes, values = pd.factorize(
            self._series.astype(object) if self._kind in "mM" else self._series
        )
        labels = Labels(codes, [label_text(value) for value in values.tolist()]).tidied()
        markers = frozenset(map(tidy, self.table.na))
        # In a DataFrame a missing value is NaN, and "NA" is a word like any other.
        return labels.without(markers | notation.MISSING if self.table.from_file else markers)

    @cached_property
    def numbers(self) -> np.ndarray:
        """The column as floats, NaN where the value is missing or infinite."""
        if self._kind in "iufb":
            values = self._series.to_numpy(dtype=np.float64, na_value=np.nan, copy=True)
        else:
            values = self._parse()
        values[np.isinf(values)] = np.nan
        for marker in self.table.na:
            for decimal in ".,":
                if (number := notation.parse_number(marker, decimal)) is not None:
                    values[values == number] = np.nan
                    break
        if self.table.from_file and "" not in self.table.na:
            self._refuse_sentinel(values)
        return values

    @property
    def _declared_categorical(self) -> bool:
        return isinstance(self._series.dtype, pd.CategoricalDtype)

    @cached_property
    def _candidates(self) -> Labels:
        return self.labels.without(notation.MISSING_NUMBER)

    @property
    def _sample(self) -> list[str]:
        return self._candidates.levels[:_SAMPLE]

    def _has_unit(self) -> bool:
        matches = filter(None, map(_QUANTITY.fullmatch, self._sample))
        units = Counter(match.groups() for match in matches if any(match.groups()))
        count = max(units.values(), default=0)
        fractions = count > 2 and any("." in level for level in self._sample)
        return (fractions or count >= _FEWEST_QUANTITIES) and 2 * count > len(self._sample)

    def _parse(self) -> np.ndarray:
        levels = self._candidates.levels
        decimal = self._decimal_mark(levels)
        values = [notation.parse_number(level, decimal) for level in levels]
        if None in values:
            raise self._not_a_number([code for code, value in enumerate(values) if value is None])
        return np.array([*values, np.nan], dtype=np.float64)[self._candidates.codes]

    def _decimal_mark(self, levels: list[str]) -> str:
        """The mark that this column shows, or else the one that the rest of the file shows."""
        marks = notation.decimal_marks(self._sample) or notation.decimal_marks(levels)
        if len(marks) == 1:
            return marks.pop()
        if self.table.decimal is not None:
            return self.table.decimal
        for code, level in enumerate(levels):
            if not marks and notation.is_ambiguous(level):
                point, comma = (notation.parse_number(level, mark) for mark in ".,")
                fix = "pass --decimal . or --decimal , to say which"
                raise InputError(
                    f"{self._place(code)}: {quoted(level)} could be {point:g} or {comma:g}; "
                    + (fix if self.table.from_file else "convert the column to numbers")
                )
        return "."

    def _not_a_number(self, codes: list[int]) -> InputError:
        word = self._candidates.levels[codes[0]]
        others = int(np.isin(self._candidates.codes, codes).sum()) - 1
        also = f" (like {counted(others, 'other cell')})" if others else ""
        if notation.is_number(word):
            fix = "the column mixes decimal points and decimal commas"
        elif self._has_unit():
            fix = "remove the unit from the cells, or declare the column categorical"
        elif self.table.from_file:
            fix = "correct it, or pass it to --na if it marks a missing value"
            if len(self._candidates.levels) <= 50:
                fix += " (to fit the column as categories, name it in --categorical)"
        else:
            fix = "correct it, or give the column the dtype 'category'"
        return InputError(f"{self._place(codes[0])}: {quoted(word)} is not a number{also}; {fix}")

    def _place(self, code: int) -> str:
        return self.table.place(self.name, int(np.argmax(self._candidates.codes == code)))

    def _refuse_sentinel(self, values: np.ndarray) -> None:
        """Stop at a code such as -999 that lies far from the rest: fitting it ruins the model."""
        for extreme in (np.fmin.reduce(values), np.fmax.reduce(values)):
            if extreme not in _SENTINELS:
                continue
            hits = values == extreme
            rest = np.unique(values[~hits & ~np.isnan(values)])
            if len(rest) < 5:
                continue
            far = np.abs(rest - extreme).min() > 2 * (rest[-1] - rest[0])
            if far or (extreme < 0 <= rest[0] and hits.sum() > 1 and len(rest) >= 20):
                text = notation.format_number(extreme)
                raise InputError(
                    f"{self.table.place(self.name, int(hits.argmax()))}: {text} "
                    f"({counted(int(hits.sum()), 'cell')}) looks like a code for a missing value, "
                    f"as the rest lies in {rest[0]:g} to {rest[-1]:g}; "
                    f'pass --na={text} if it is, or --na "" if it is a real value'
                )


def label_text(value: object) -> str:
    """One spelling for a category, whether it came as 4, 4.0 or "4"."""
    return notation.format_number(value) if isinstance(value, float) else str(value)
