"""A table of numbers, checked and brought to the one form that the objective is defined on."""

import hashlib
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from gota.errors import InputError
from gota.network.activations import Array


@dataclass(frozen=True, eq=False)
class Rows:
    X: Array  # [rows, inputs]
    Y: Array  # [rows, outputs]
    weight: Array  # [rows], positive

    @classmethod
    def checked(cls, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """A copy of the rows in their given order, less those of weight 0."""
        inputs, targets = _finite("X", X), _finite("y", y)
        if inputs.ndim != 2 or 0 in inputs.shape:
            raise InputError(f"X must be a non-empty [rows, inputs] array; got {inputs.shape}")
        count = len(inputs)
        if targets.ndim not in (1, 2) or len(targets) != count:
            raise InputError(f"y must have {count} rows, as X has; got the shape {targets.shape}")
        weight = (
            np.ones(count) if sample_weight is None else _finite("sample_weight", sample_weight)
        )
        if weight.shape != (count,):
            raise InputError(f"sample_weight must have the shape ({count},); got {weight.shape}")
        if weight.min() < 0:
            raise InputError(f"sample_weight is negative in row {weight.argmin()}")
        if not weight.any():
            raise InputError("sample_weight is zero in every row: all weights cannot be zero")
        used = weight > 0 if weight.min() == 0 else slice(None)
        return cls(inputs[used], targets.reshape(count, -1)[used], weight[used])

    def __len__(self) -> int:
        return len(self.weight)

    def take(self, index: np.ndarray | slice) -> "Rows":
        return Rows(self.X[index], self.Y[index], self.weight[index])

    def merged(self) -> "Rows":
        """Sorted by inputs and then targets, with equal rows merged and their weights added."""
        order = np.argsort(self.X[:, 0])
        first_column = self.X[order, 0]
        tied = first_column[1:] == first_column[:-1]
        if not tied.any():
            return self.take(order)
        # Only rows that tie in the first column need the much slower sort on every column.
        tied = np.r_[tied, False] | np.r_[False, tied]
        ties = self.take(order[tied])
        order[tied] = order[tied][np.lexsort((ties.weight, *ties.Y.T[::-1], *ties.X.T[::-1]))]
        rows = self.take(order)
        differs = (rows.X[1:] != rows.X[:-1]).any(axis=1) | (rows.Y[1:] != rows.Y[:-1]).any(axis=1)
        if differs.all():
            return rows
        starts = np.flatnonzero(np.r_[True, differs])
        return Rows(rows.X[starts], rows.Y[starts], np.add.reduceat(rows.weight, starts))

    def digest(self) -> str:
        """SHA-256 of the three counts, then X, Y and the weights, row by row, little-endian."""
        digest = hashlib.sha256(np.array([*self.X.shape, self.Y.shape[1]], dtype="<i8").tobytes())
        for values in (self.X, self.Y, self.weight):
            digest.update(np.ascontiguousarray(values, dtype="<f8").data)
        return digest.hexdigest()


def _finite(name: str, values: ArrayLike) -> Array:
    try:
        # Adding zero copies the array and turns -0.0 into 0.0, so equal rows have equal bytes.
        array = np.add(np.asarray(values, dtype=float), 0.0, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a rectangular array of numbers: {error}") from error
    finite = np.isfinite(array)
    if not finite.all():
        place = np.argwhere(~finite)[0]
        kind = "NaN" if np.isnan(array[tuple(place)]) else "infinity"
        raise InputError(f"{name} contains {kind} at {place.tolist()}")
    return array
