"""The example files of FANN and PROBEN1, which state their own numbers of inputs and outputs."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gota.errors import InputError
from gota.io.content import Content
from gota.tables.limits import MAX_COLUMNS, check_limit
from gota.tables.names import quoted
from gota.tables.table import Table

_FANN_START = re.compile(
    r"\s*(\d{1,12})[ \t]+(\d{1,12})[ \t]+(\d{1,12})[ \t\r]*\n(.*)\n?(.*)", re.ASCII
)
_PROBEN_LINE = re.compile(r"\s*([a-z_]{1,30}) ?= ?(\d{1,12})[ \t\r]*\n", re.ASCII)
_PROBEN_START = re.compile(r"\s*(bool|real)_(in|out) ?=")
_PROBEN_PARTS = ("training_examples", "validation_examples", "test_examples")
_PROBEN_KEYS = ("bool_in", "real_in", "bool_out", "real_out", *_PROBEN_PARTS)


@dataclass(frozen=True)
class Examples:
    inputs: np.ndarray  # (examples, inputs)
    outputs: np.ndarray  # (examples, outputs)
    parts: tuple[int, ...] = ()  # PROBEN1's numbers of training, validation and test examples


def parse_examples(data: Content, source: str) -> Examples | None:
    """The examples of a FANN or PROBEN1 file, or None if UTF-8 `data` is neither."""
    head = data[: 50 * MAX_COLUMNS].decode(errors="ignore")
    if _PROBEN_START.match(head):
        return _parse_proben1(str(data, "utf-8"), source)
    start = _FANN_START.match(head)
    if start is None:
        return None
    count, inputs, outputs = map(int, start.group(1, 2, 3))
    widths = len(start[4].split()), len(start[5].split())
    # A plain table of three whole numbers a row starts alike, but goes on in threes.
    if widths == (inputs, outputs) == (3, 3):
        is_fann = source.lower().endswith((".train", ".test", ".fann"))
    else:
        is_fann = widths == (inputs, outputs) or widths[0] == inputs + outputs != 3
    if not is_fann or not inputs or not outputs:
        return None
    return Examples(*_split(str(data, "utf-8"), start.start(4), count, inputs, outputs, source))


def examples_table(examples: Examples, source: str, na: tuple[str, ...]) -> Table:
    """Inputs x1, x2, ... and outputs y1, y2, ...; one-hot outputs become one column, "class"."""
    outputs, notes = examples.outputs, []
    columns = {f"x{at + 1}": column for at, column in enumerate(examples.inputs.T)}
    flags = outputs == 1
    if outputs.shape[1] > 1 and (flags.sum(axis=1) == 1).all() and len(np.unique(outputs)) == 2:
        targets = {"class": flags.argmax(axis=1) + 1}
        notes.append(f"Read the {outputs.shape[1]} outputs as one column, 'class', counted from 1.")
    else:
        targets = {f"y{at + 1}": column for at, column in enumerate(outputs.T)}
    if sum(map(bool, examples.parts)) > 1:
        training, validation, test = examples.parts
        notes.append(
            f"Read all examples: {training} training, {validation} validation, {test} test."
        )
    frame = pd.DataFrame(columns | targets, index=pd.RangeIndex(1, len(outputs) + 1))
    return Table(frame, source, na=na, targets=tuple(targets), notes=tuple(notes))


def _parse_proben1(text: str, source: str) -> Examples:
    sizes, offset = {}, 0
    while line := _PROBEN_LINE.match(text, offset):
        sizes[line[1]], offset = int(line[2]), line.end()
    for key in _PROBEN_KEYS:
        if key not in sizes:
            raise InputError(f"{source} starts like a PROBEN1 file but has no line '{key}=NUMBER'")
    parts = tuple(sizes[key] for key in _PROBEN_PARTS)
    inputs, outputs = sizes["bool_in"] + sizes["real_in"], sizes["bool_out"] + sizes["real_out"]
    return Examples(*_split(text, offset, sum(parts), inputs, outputs, source), parts)


def _split(
    text: str, offset: int, count: int, inputs: int, outputs: int, source: str
) -> tuple[np.ndarray, np.ndarray]:
    check_limit(inputs + outputs, MAX_COLUMNS, source, "inputs and outputs")
    words = text[offset:].split()
    if not words or not inputs or not outputs or len(words) != count * (inputs + outputs):
        raise InputError(
            f"{source} announces {count:,} examples of {inputs} inputs and {outputs} outputs, "
            f"but holds {len(words):,} numbers"
        )
    numbers = pd.to_numeric(np.array(words, dtype=object), errors="coerce")
    if (bad := pd.isna(numbers)).any():
        example = int(bad.argmax()) // (inputs + outputs) + 1
        raise InputError(
            f"{source}, example {example}: {quoted(words[bad.argmax()])} is not a number"
        )
    values = np.asarray(numbers, dtype=np.float64).reshape(count, -1)
    return values[:, :inputs], values[:, inputs:]
