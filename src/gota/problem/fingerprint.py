"""Digests that tell whether two runs, or two installations, are the same."""

import dataclasses
import hashlib
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from gota.problem.encoding import Encoder
from gota.problem.objective import Objective
from gota.problem.problem import Problem


def fingerprint(value: Any) -> str:
    digest = hashlib.sha256()
    _ByValue(digest.update).encode(value)
    return digest.hexdigest()


@cache
def code_fingerprint() -> str:
    package = Path(__file__).parents[1]
    sources = sorted(package.rglob("*.py"), key=lambda source: source.parts)
    return fingerprint([source.read_text(encoding="utf-8") for source in sources])


class _ByValue(Encoder):
    """Blind to what equal values may differ in: identity, memory order and uncompared fields."""

    def value(self, value: Any) -> None:
        if isinstance(value, np.ndarray):
            value = np.ascontiguousarray(value)
            value = value.tolist() if value.dtype.kind in "SUT" else value
        elif dataclasses.is_dataclass(type(value)):
            value = type(value).__qualname__, _chosen_fields(value)
        super().value(value)

    def is_repeat(self, value: Any) -> bool:
        return False

    def other(self, value: Any) -> None:
        if isinstance(value, Problem):
            definition = value.network, value.loss, value.alpha, value.lower, value.upper
            self.value((type(value).__name__, definition, value.given_rows, value.scaling))
        elif isinstance(value, Objective):
            # A function cannot be read, but its value at a fixed point tells most of them apart.
            probe = value.value(value.random_start(np.random.default_rng(0)))
            self.value((type(value).__name__, value.lower, value.upper, float(probe)))
        else:
            self.value(getattr(value, "__qualname__", None) or repr(value))


def _chosen_fields(record: Any) -> dict[str, Any]:
    """Defaults are left out, so that a release with one more option knows older checkpoints."""
    given = [(field, getattr(record, field.name)) for field in dataclasses.fields(record)]
    return {
        field.name: value
        for field, value in given
        if field.compare and not (type(value) is type(field.default) and value == field.default)
    }
