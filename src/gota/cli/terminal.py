"""Results go to standard output; notes and errors to standard error. Users' text stays text."""

import json
import math
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from typing import Any, TextIO

from gota.errors import InputError
from gota.tables.names import tidy

_FLAGS = {
    "abs_gap": "--abs-gap",
    "certify=True": "--certify",
    "class_weight": "--balance",
    "hidden_layer_sizes": "--hidden",
    "log_target": "--log-target",
    "max_rmse": "--max-rmse",
    "max_width": "--max-width",
    "max_time": "--max-time",
    "n_jobs": "--jobs",
    "output_activation": "--output-activation",
    "random_state": "--seed",
    "skip_connections": "--skip-connections",
    "target_objective": "--target-objective",
    "warm_start": "--warm-start",
    "weight_bound": "--weight-bound",
}
_PARAMETER = re.compile(rf"(?<![\w'/])({'|'.join(_FLAGS)})(?![\w'/])")


class ExitCode(IntEnum):
    PROOF_REFUSED = 1
    BAD_INPUT = 2
    INTERRUPTED = 130
    OUTPUT_CLOSED = 141  # what a shell reports for SIGPIPE


def say(line: str) -> None:
    _write(line, sys.stdout)


def note(*lines: str) -> None:
    for line in lines:
        _write(tidy(line), sys.stderr)


def print_json(record: Any) -> None:
    """Strict JSON, in which a number that is not finite is null."""
    say(json.dumps(_finite(record), allow_nan=False))


def print_table(rows: Iterable[Sequence[object]], header: Sequence[str] = ()) -> None:
    """Aligned columns of plain text."""
    cells = [[tidy(figure(cell)) for cell in row] for row in [*([header] if header else []), *rows]]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        say("  ".join(map(str.ljust, row, widths)).rstrip())


def figure(value: object, digits: int = 4) -> str:
    """A value as a person would like to read it."""
    if isinstance(value, list | tuple):
        return ", ".join(figure(item, digits) for item in value)
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "-"
    return f"{value:.{digits}g}" if isinstance(value, float) else str(value)


def in_flags(message: str) -> str:
    """A message of the library's, with its Python parameters spelt as options."""
    return _PARAMETER.sub(lambda match: _FLAGS[match[0]], message)


@contextmanager
def errors_in_flags() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(in_flags(str(error))) from error


def _write(line: str, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"
    print(line.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
