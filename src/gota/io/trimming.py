"""Removing what surrounds the data in a parsed table: comments, totals, footnotes."""

import re

import numpy as np
import pandas as pd

from gota.errors import InputError
from gota.io.layout import Layout
from gota.io.separators import is_value
from gota.tables import notation
from gota.tables.names import distinct, listed, numbered_name, tidy

_TOTAL = re.compile(
    r"(grand |sub)?totals?|totale|totaal|sum|summe|suma|somme|gesamt|合计|合計|итого"
)
_STATISTIC = re.compile(
    r"mean|average|avg|mittelwert|moyenne|median|min(imum)?|max(imum)?|count|s\.?d\.?|std|stdev"
    r"|st(d|andard)\.? ?dev(iation)?"
)
_FOOTER_ROWS = 30
_FEWEST_SUMMED_ROWS = 4


def drop_other_rows(
    frame: pd.DataFrame, layout: Layout, decimal: str
) -> tuple[pd.DataFrame, list[str]]:
    """The frame without the rows that are not data, and a note for each kind."""
    notes = []

    def drop(rows: pd.Index, what: str) -> pd.DataFrame:
        if len(rows):
            notes.append(
                f"Skipped {what} in row{'s' * (len(rows) > 1)} {listed(rows, quote=False)}."
            )
        return frame.drop(rows) if len(rows) else frame

    frame = drop(_comments(frame, layout), "the comment")
    frame = drop(_repeated_headers(frame, layout), "the repeated header")
    frame = drop(_footnotes(frame, layout), "the text below the data")
    frame = drop(_summaries(frame, layout, decimal), "the totals")
    return frame, notes


def name_columns(frame: pd.DataFrame, layout: Layout, source: str) -> pd.DataFrame:
    """The frame with its columns named, and without those that have neither name nor content."""
    names = {}
    for at in frame.columns:
        name = tidy(layout.names[at]) if at < len(layout.names) else ""
        # Without a header, position is all that identifies a column, so an empty one inside stays.
        inside = layout.header is None and at < max(layout.valued, default=0)
        if name or inside or _has_content(frame[at]):
            names[at] = name or numbered_name(at)
    if not names:
        raise InputError(f"{source} has no rows of data")
    return frame[list(names)].set_axis(distinct(list(names.values())), axis=1)


def _has_content(column: pd.Series) -> bool:
    if column.dtype.kind != "O":
        return bool(column.notna().any())
    return any(str(cell).strip(",; \t") for cell in column.dropna().unique())


def _comments(frame: pd.DataFrame, layout: Layout) -> pd.Index:
    """Rows that start with "#" where a number belongs."""
    if 0 not in layout.valued or frame[0].dtype.kind != "O":
        return frame.index[:0]
    starts = [
        cell
        for cell in frame[0].unique()
        if isinstance(cell, str) and cell[:1] == "#" and cell not in notation.MISSING
    ]
    # A spreadsheet writes #### for a number that is too wide, and its errors in capitals.
    return frame.index[frame[0].isin([s for s in starts if not re.fullmatch(r"##+|#[A-Z/]+!?", s)])]


def _repeated_headers(frame: pd.DataFrame, layout: Layout) -> pd.Index:
    """Headers inside the data, as joining files leaves them."""
    named = [(at, name) for at, name in enumerate(layout.names) if name]
    if not named or not layout.valued or any(frame[at].dtype.kind != "O" for at, _ in named):
        return frame.index[:0]
    return frame.index[np.all([frame[at] == name for at, name in named], axis=0)]


def _tail(frame: pd.DataFrame) -> list[list[str]]:
    """The last rows as text, last first. The first row is never among them."""
    rows = frame.iloc[max(len(frame) - _FOOTER_ROWS, 1) :].to_numpy(dtype=object)
    return [["" if pd.isna(cell) else str(cell).strip() for cell in row] for row in rows[::-1]]


def _footnotes(frame: pd.DataFrame, layout: Layout) -> pd.Index:
    count = 0
    for row in _tail(frame) if layout.valued else []:
        cells = [row[at] for at in layout.valued if row[at] not in notation.MISSING_NUMBER]
        alone = layout.width > 1 and not any(row[1:])
        is_remark = alone and (bool(cells) or re.match(r"```|[#*(]|.*: ", row[0]) is not None)
        is_prose = len(cells) > 1 or (bool(cells) and row[0].startswith("```"))
        if any(map(is_value, cells)) or not (is_remark or is_prose):
            break
        count += 1
    return frame.index[len(frame) - count :]


def _summaries(frame: pd.DataFrame, layout: Layout, decimal: str) -> pd.Index:
    """The closing rows of totals or statistics, known by their label or by their arithmetic."""
    tail, labels = _tail(frame), []
    for row in tail if layout.valued else []:
        at = next((at for at, cell in enumerate(row) if cell), 0)
        label = row[at].casefold().rstrip(":")
        if not (_TOTAL.fullmatch(label) or _STATISTIC.fullmatch(label)):
            break
        if (frame[at] == row[at]).sum() > 1:
            break  # a category that happens to be called "Total" or "Average"
        labels.append(label)
    if len(labels) > 1 or any(map(_TOTAL.fullmatch, labels)):
        return frame.index[len(frame) - len(labels) :]
    if len(frame) > _FEWEST_SUMMED_ROWS and _sums_up(frame, layout, decimal, bool(labels)):
        return frame.index[-1:]
    return frame.index[:0]


def _sums_up(frame: pd.DataFrame, layout: Layout, decimal: str, labelled: bool) -> bool:
    """Whether every number in the last row is the sum, or under a label the mean, of its column."""
    recent = np.abs(frame.iloc[-1_000:].select_dtypes("number").to_numpy(dtype=np.float64))
    if not labelled and recent.size and not (recent[-1] > np.fmax.reduce(recent[:-1])).any():
        return False  # the usual case, settled without a pass over the table
    matches = 0
    for at in sorted(layout.valued):
        last = frame[at].iloc[-1]
        if pd.isna(last) or (isinstance(last, str) and not notation.is_number(last)):
            continue
        if frame[at].dtype.kind == "O":
            if len(frame) > 10_000 and not labelled and not matches:
                continue  # slow to parse, so let the numeric columns speak first
            parsed = (
                notation.parse_number(cell, decimal) if isinstance(cell, str) else cell
                for cell in frame[at]
            )
            values = np.array([np.nan if v is None else v for v in parsed], dtype=object)
        else:
            values = frame[at].to_numpy()
        with np.errstate(all="ignore"):
            numbers = pd.to_numeric(values, errors="coerce").astype(np.float64, copy=False)
            above = numbers[:-1][np.isfinite(numbers[:-1])]
            expected = above.sum() / (max(len(above), 1) if labelled else 1)
            if not np.isclose(numbers[-1], expected, rtol=1e-2 if labelled else 1e-6, atol=0):
                return False
        # In a column of mostly zeros, or of mixed signs, a real row may equal the sum by chance.
        matches += labelled or bool(
            np.count_nonzero(above) >= _FEWEST_SUMMED_ROWS and abs(expected) > np.abs(above).max()
        )
    return matches >= (1 if labelled or frame.iloc[-1, : layout.width].isna().any() else 2)
