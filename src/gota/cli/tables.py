"""Reads the tables that commands are given, and passes on the readers' notes."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from gota.cli.options import Columns, Reading
from gota.cli.terminal import errors_in_flags, note
from gota.fitting.dataset import Dataset
from gota.io.reading import ReadOptions, read_table
from gota.model.model import Model
from gota.model.schema import Schema
from gota.network import Array
from gota.tables.names import counted, listed, quoted
from gota.tables.table import Table
from gota.tables.training import TrainingData, match_rows, prepare


def read(path: Path, reading: Reading, markers: tuple[str, ...] = ()) -> Table:
    """`markers` are the missing-value markers of an earlier fit."""
    options = ReadOptions(
        separator=reading.sep,
        decimal=reading.decimal,
        header=reading.header,
        skip=reading.skip,
        na=tuple(dict.fromkeys([*markers, *(reading.na or ())])),
        sheet=reading.sheet,
        encoding=reading.encoding,
    )
    table = read_table(path, options)
    note(*table.notes)
    return table


def read_training(
    path: Path, reading: Reading, columns: Columns, group: str | None = None
) -> tuple[Dataset, TrainingData]:
    """The rows to fit, and the reader's account of them."""
    table = read(path, reading)
    rows = prepare(
        table,
        targets=columns.target or (),
        inputs=columns.inputs or (),
        task=columns.task,
        weights=columns.weights,
        group=group,
        categorical=columns.categorical or (),
    )
    note(*rows.notes)
    with errors_in_flags():
        schema = Schema(
            rows.encoding,
            rows.targets,
            rows.classes,
            log_target=columns.log_target,
            weights_column=rows.weights_column,
            missing_markers=tuple(reading.na or ()),
        )
        data = Dataset(schema, rows.X, rows.y, rows.sample_weight)
        data = data.with_class_weight("balanced" if columns.balance else None)
    data.check_classes()
    return data, replace(rows, notes=(*table.notes, *rows.notes))


def read_as_fitted(path: Path, reading: Reading, schema: Schema) -> tuple[Dataset, TrainingData]:
    return as_fitted(read(path, reading, schema.missing_markers), schema)


def as_fitted(table: Table, schema: Schema) -> tuple[Dataset, TrainingData]:
    """Inputs and targets, encoded as in an earlier fit."""
    rows = match_rows(table, schema.encoding, schema.targets, schema.classes, schema.weights_column)
    note(*rows.notes)
    schema = replace(schema, missing_markers=table.na)
    return Dataset(schema, rows.X, rows.y, rows.sample_weight), rows


def note_extrapolation(model: Model, X: Array) -> None:
    outside = model.outside_range(X)
    if model.input_range is None or not outside.any():
        return
    (low, high), names = model.input_range, model.schema.encoding.feature_names
    columns = np.flatnonzero(outside.any(axis=0))
    ranges = [f"{quoted(names[at])} ({low[at]:.6g} to {high[at]:.6g})" for at in columns]
    note(
        f"Outside the training range, where predictions are extrapolations: "
        f"{counted(int(outside.any(axis=1).sum()), 'row')} of {len(X):,}, "
        f"in {listed(ranges, quote=False)}."
    )
