"""From a table to the arrays of a fit: choosing inputs, targets and the task."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gota.errors import InputError
from gota.tables import kinds
from gota.tables.categories import category_codes, learn_categories
from gota.tables.cells import Cells, label_text
from gota.tables.encoding import Column, Encoding
from gota.tables.features import (
    build_features,
    complete_rows,
    describe_gaps,
    gaps_of,
    refuse_dates,
)
from gota.tables.kinds import Task
from gota.tables.limits import MAX_CLASSES, check_limit
from gota.tables.matching import locate
from gota.tables.names import listed, quoted, select
from gota.tables.table import Table

Label = str | int | float
Categories = dict[str, tuple[str, ...]]


@dataclass(frozen=True)
class TrainingData:
    """The complete rows of a table as arrays, and the notes that tell the user what was done."""

    X: np.ndarray  # (rows, encoding.width)
    y: np.ndarray  # regression: (rows, targets); classification: (rows,) indices into `classes`
    sample_weight: np.ndarray | None
    encoding: Encoding
    targets: tuple[str, ...]
    task: Task
    classes: tuple[Label, ...]
    dropped: int
    notes: tuple[str, ...]
    weights_column: str | None = None
    groups: np.ndarray | None = None  # a code for each row, shared by rows of one group


def prepare(
    table: Table,
    *,
    targets: Sequence[str] = (),
    inputs: Sequence[str] = (),
    task: str | None = None,
    weights: str | None = None,
    group: str | None = None,
    categorical: Sequence[str] = (),
) -> TrainingData:
    """Choose and encode the columns of a fit.

    Columns are given as on the command line: names or numbers from 1, alone or joined by commas.
    The target defaults to the last column, and the inputs to every other useful one.
    """
    if task not in (None, "regression", "classification"):
        raise InputError(f"the task is 'regression' or 'classification', not {quoted(task)}")
    cells = {name: Cells(table, name) for name in table.names}

    def named(requests: Sequence[str]) -> list[Cells]:
        return [cells[name] for name in select(requests, table.names, table.source)]

    as_labels = {column.name for column in named(categorical)}
    weighting = named([weights] if weights is not None else [])
    grouping = named([group] if group is not None else [])
    if len(weighting) > 1 or len(grouping) > 1:
        raise InputError("the sample weights, like the groups, come from one column")
    sources = named(inputs)
    outputs = named(targets) or _default_targets(table, cells, weighting + grouping)
    _refuse_overlap([*sources, *outputs, *weighting])
    notes: list[str] = []
    if not sources:
        spare = [one for one in cells.values() if one not in [*outputs, *weighting, *grouping]]
        sources = _useful_inputs(table, spare, as_labels, notes)

    numeric = {column.name: False for column in grouping}
    numeric |= _read_as_numbers(sources, outputs, as_labels, task)
    numeric |= {column.name: True for column in weighting}
    rows = _usable_rows(table, cells, numeric, notes)

    found = {
        one.name: learn_categories(one, rows, notes, as_written=one.name in as_labels)
        for one in [*sources, *outputs]
        if not numeric[one.name]
    }
    encoding = _encoding(table, sources, found, notes)
    chosen = _choose_task(outputs, rows, task, numeric[outputs[0].name], notes)
    classes: list[Label] = []
    if chosen == "regression":
        y = np.column_stack([column.numbers[rows] for column in outputs])
    else:
        y, classes = _classes(outputs[0], rows, found.get(outputs[0].name))
    return TrainingData(
        X=build_features(encoding, sources, rows),
        y=y,
        sample_weight=_weights(weighting[0], rows) if weighting else None,
        encoding=encoding,
        targets=tuple(column.name for column in outputs),
        task=chosen,
        classes=tuple(classes),
        dropped=int((~rows).sum()),
        notes=tuple(notes),
        weights_column=weighting[0].name if weighting else None,
        groups=grouping[0].labels.among(rows).codes if grouping else None,
    )


def match_rows(
    table: Table,
    encoding: Encoding,
    targets: Sequence[str],
    classes: Sequence[Label] = (),
    weights: str | None = None,
) -> TrainingData:
    """Read a table with a fitted model's encoding, targets and classes, to test or verify it."""
    extra = [*targets, *([] if weights is None else [weights])]
    names, notes = locate(table, encoding, extra)
    cells = {name: Cells(table, name) for name in names}
    columns = [cells[name] for name in names]
    sources, others = columns[: len(encoding.columns)], columns[len(encoding.columns) :]
    kinds_read = [column.categories is None for column in encoding.columns]
    kinds_read += [not any(isinstance(one, str | bool) for one in classes)] * len(targets)
    kinds_read += [True] * (weights is not None)
    rows = _usable_rows(table, cells, dict(zip(names, kinds_read, strict=True)), notes)
    if classes:
        y = category_codes(others[0], [label_text(one) for one in classes], rows)
    else:
        y = np.column_stack([column.numbers[rows] for column in others[: len(targets)]])
    return TrainingData(
        X=build_features(encoding, sources, rows),
        y=y,
        sample_weight=None if weights is None else _weights(others[-1], rows),
        encoding=encoding,
        targets=tuple(targets),
        task="classification" if classes else "regression",
        classes=tuple(classes),
        dropped=int((~rows).sum()),
        notes=tuple(notes),
        weights_column=weights,
    )


def _read_as_numbers(
    sources: list[Cells], outputs: list[Cells], as_labels: set[str], task: str | None
) -> dict[str, bool]:
    numeric = {}
    for column in [*sources, *outputs]:
        if column.name not in as_labels:
            refuse_dates(column)
        numeric[column.name] = column.name not in as_labels and column.holds_numbers
    if task == "regression" or len(outputs) > 1:
        numeric |= {column.name: True for column in outputs}
    return numeric


def _default_targets(table: Table, cells: dict[str, Cells], taken: list[Cells]) -> list[Cells]:
    if table.targets:
        return [cells[name] for name in table.targets]
    last = next((one for one in reversed(cells.values()) if one not in taken), None)
    if last is None or len(cells) == 1:
        raise InputError(
            f"{table.source} has one column, {listed(table.names)}, and a fit needs an input and a "
            "target; if the columns were not split, name the separator with --sep"
        )
    reason = kinds.reason_to_set_aside(last)
    if reason not in (None, kinds.CONSTANT):
        raise InputError(
            f"the last column of {table.source}, {quoted(last.name)}, is {reason}; "
            f"choose the target with --target from {listed(table.names)}"
        )
    return [last]


def _refuse_overlap(used: list[Cells]) -> None:
    for name, count in Counter(column.name for column in used).items():
        if count > 1:
            raise InputError(
                f"column {quoted(name)} can be only one of input, target and weight "
                "(without --target, the target is the last column)"
            )


def _useful_inputs(
    table: Table, spare: list[Cells], as_labels: set[str], notes: list[str]
) -> list[Cells]:
    useful, aside = [], {}
    for column in spare:
        reason = None if column.name in as_labels else kinds.reason_to_set_aside(column)
        if reason is None:
            useful.append(column)
        else:
            aside[column.name] = reason
    summary = listed([f"{quoted(name)} ({reason})" for name, reason in aside.items()], quote=False)
    if not useful:
        detail = f": set aside {summary}; name the inputs with --inputs" if aside else ""
        raise InputError(f"{table.source} has no column to use as an input{detail}")
    if aside:
        notes.append(f"Set aside {summary}. --inputs chooses the inputs.")
    return useful


def _usable_rows(
    table: Table, cells: dict[str, Cells], numeric: dict[str, bool], notes: list[str]
) -> np.ndarray:
    gaps = {name: gaps_of(cells[name], numeric=flag) for name, flag in numeric.items()}
    rows = complete_rows(table, gaps)
    if not rows.any():
        raise InputError(f"every row of {table.source} lacks a value: {describe_gaps(table, gaps)}")
    if not rows.all():
        notes.append(
            f"Left out {int((~rows).sum()):,} of {len(rows):,} rows for a missing or infinite "
            f"value: {describe_gaps(table, gaps)}."
        )
    return rows


def _encoding(table: Table, sources: list[Cells], found: Categories, notes: list[str]) -> Encoding:
    columns = tuple(Column(one.name, found.get(one.name)) for one in sources)
    sizes = [f"{quoted(one.name)} ({len(one.categories)})" for one in columns if one.categories]
    if sizes:
        notes.append(f"Read as categories: {listed(sizes, quote=False)}.")
    return Encoding(columns, tuple(table.names))


def _choose_task(
    outputs: list[Cells], rows: np.ndarray, task: str | None, numeric: bool, notes: list[str]
) -> Task:
    if task == "classification" and len(outputs) > 1:
        raise InputError(
            "classification takes one target column, which holds the class of each row"
        )
    if task is not None or len(outputs) > 1:
        return "classification" if task == "classification" else "regression"
    name = outputs[0].name
    if not numeric:
        return "classification"
    inferred, reason = kinds.infer_task(name, outputs[0].numbers[rows])
    if "whole" in reason or inferred == "classification":
        notes.append(f"Chose {inferred}, as {quoted(name)} {reason}. --task overrides this.")
    return inferred


def _classes(
    column: Cells, rows: np.ndarray, labels: tuple[str, ...] | None
) -> tuple[np.ndarray, list[Label]]:
    classes: list[Label]
    if labels is None:
        values, codes = np.unique(column.numbers[rows], return_inverse=True)
        whole = (values == np.rint(values)).all() and np.abs(values).max() < 2**53
        classes = (values.astype(np.int64) if whole else values).tolist()
    else:
        codes, classes = category_codes(column, labels, rows), list(labels)
    check_limit(len(classes), MAX_CLASSES, f"the target {quoted(column.name)}", "classes")
    if len(classes) < 2:
        raise InputError(
            f"the target {quoted(column.name)} has only one class, {quoted(classes[0])}; "
            "classification needs at least two"
        )
    return codes, classes


def _weights(column: Cells, rows: np.ndarray) -> np.ndarray:
    negative = rows & (column.numbers < 0)
    if negative.any():
        place = column.table.place(column.name, int(negative.argmax()))
        raise InputError(f"{place}: a sample weight cannot be negative")
    return column.numbers[rows]
