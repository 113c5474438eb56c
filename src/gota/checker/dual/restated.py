"""The problem as a sum of interchangeable tanh units, and the part of the bound that is not theirs.

For a dual vector u that adds up to 0, F >= value(u) + the sum of the units' scores.
"""

import math

import numpy as np

from gota.checker.dual.responses import FUNCTION_ERROR, ROUNDING, Responses
from gota.checker.dual.scores import Scores
from gota.checker.statement import Statement, demand
from gota.network import Array, Rows

_TANH_SCALE = {"tanh": 1.0, "logistic": 0.5, "centred_logistic": 0.5}
_LOSSES = ("squared", "identity"), ("cross_entropy", "logistic")
_ABOVE = 1 + 2.0**-41
_TAIL = 20.0  # tanh is within 1e-17 of +-1 beyond this
_LARGEST = 1e11
_MAX_INPUTS = 8


class Restated:
    """Refuses a statement unless its box of units holds a copy of each network with F < claim."""

    def __init__(self, statement: Statement) -> None:
        _demand_covered(statement)
        network, rows, method = statement.network, statement.rows, statement.method
        hidden, size = network.layers[0], network.n_inputs
        self.width, self.alpha = hidden.size, statement.alpha
        self.squared = statement.loss == "squared"
        new = np.r_[True, (rows.X[1:] != rows.X[:-1]).any(axis=1)]
        X = rows.X[new]
        self._merge(rows, np.cumsum(new) - 1)
        self.n_rows, self.skip = len(X), X[:, : network.spans[1].fan_in - hidden.size]

        shift = np.array(method["shift"], dtype=float).reshape(size)
        rotation = np.array(method["rotation"], dtype=float).reshape(size, size)
        self.limits = np.array(method["limits"], dtype=float).reshape(size + 2)
        inputs = hidden.gain * ((X - shift) @ rotation)
        spread = hidden.gain * (np.abs(X - shift) @ np.abs(rotation)).max(axis=0)
        magnitudes = np.r_[spread, self.limits, spread @ self.limits[:-2]]
        deviation = np.abs(rotation.T @ rotation - np.eye(size))
        demand(method["degree"] in (2, 4), "The proof's models have an unknown degree")
        demand(deviation < 2.0**-45, "The proof's axes are not orthogonal")
        demand(magnitudes < _LARGEST, "The proof's box of units is too large")

        # The factor allows for a rotation that is orthogonal only to rounding.
        decay = self.alpha / _TANH_SCALE[hidden.activation] ** 2 / _ABOVE
        room = max(statement.claim - float(self._loss_value(np.zeros((1, len(X))))[0]), 0.0)
        norm_limit = 2 * room / decay * _ABOVE if decay > 0 else math.inf
        moved = bool(shift.any()), not np.array_equal(rotation, np.eye(size))
        needed = _needed_limits(statement, inputs, spread, math.sqrt(norm_limit), *moved)
        covers = (self.limits >= needed) & (self.limits > 0)
        demand(covers, "The proof's box of units does not cover the domain")

        columns = np.vstack([inputs.T, np.ones(len(X))])
        responses = Responses(columns, np.r_[spread, 1.0], int(method["degree"]))
        self.scores = Scores(responses, decay, norm_limit)

    def _merge(self, rows: Rows, row: np.ndarray) -> None:
        """Rows with equal inputs have equal outputs."""
        y, weight, slack = rows.Y[:, 0], rows.weight, (np.bincount(row) + 4) * ROUNDING
        if not self.squared:
            demand((y >= 0) & (y <= 1), "The targets are not probabilities")
            self.classes = [(1 - slack) * np.bincount(row, weight * part) for part in (y, 1 - y)]
            return
        total = np.bincount(row, weight)
        self.weight, self.mean = total * (1 - slack), np.bincount(row, weight * y) / total
        self.mean_error = 2 * slack * np.bincount(row, weight * np.abs(y)) / total
        scatter = (1 - slack) * np.bincount(row, weight * (y - self.mean[row]) ** 2)
        scatter = np.maximum(scatter - 2 * total * self.mean_error**2 - 1e-300, 0.0)
        self.scatter = 0.5 * scatter.sum() * (1 - (len(total) + 2) * ROUNDING)

    def _loss_value(self, duals: Array) -> Array:
        """For each u, a lower bound on the minimum over all outputs f of loss(f) + u.f."""
        slack = (2 * duals.shape[1] + 8) * ROUNDING
        if self.squared:
            size, cost = np.abs(duals), 0.5 * np.vecdot(duals / self.weight, duals)
            error = 0.6 * slack * (self.scatter + size @ np.abs(self.mean) + cost)
            return self.scatter + duals @ self.mean - cost - error - 2 * (size @ self.mean_error)
        parts = np.array([self.classes[0] - duals, self.classes[1] + duals])
        both = parts.sum(axis=0)
        counted = parts > 1e-200 * np.abs(both)
        ratio = np.divide(both, parts, out=np.ones_like(parts), where=counted)
        total = (parts * np.log(ratio)).sum(axis=(0, 2))
        value = total * (1 - 2 * FUNCTION_ERROR) - slack * (total + both.sum(axis=1))
        return np.where(parts.min(axis=(0, 2)) >= 0, value, -np.inf)

    def value(self, duals: Array) -> Array:
        """Minus infinity where a vector's sum is not exactly 0, as the output bias is free."""
        value = self._loss_value(duals)
        if self.skip.size:
            error = (self.n_rows + 2) * ROUNDING * (np.abs(duals) @ np.abs(self.skip))
            gain = ((np.abs(duals @ self.skip) + error) ** 2).sum(axis=1) / (2 * self.alpha)
            value -= gain * _ABOVE + ROUNDING * np.abs(value)
        # Whole multiples of one power of two, below 2^30 each, are added without rounding.
        digits = np.ldexp(duals, 30 - np.frexp(np.abs(duals).max(axis=1, keepdims=True))[1])
        balanced = (digits == np.rint(digits)).all(axis=1) & (digits.sum(axis=1) == 0)
        return np.where(balanced & (self.n_rows < 2**23), value, -np.inf)

    def root(self, halved_axis: int) -> Array:
        """A unit equals its copy with every sign flipped, so one sign is fixed."""
        box = np.array([-self.limits, self.limits])
        box[0, halved_axis] = 0.0
        return box


def _needed_limits(
    statement: Statement, inputs: Array, spread: Array, norm: float, shifted: bool, rotated: bool
) -> Array:
    """Limits on |w|, |b| and |v|. A change of axes gives up the domain's limits on what it moves.

    A bias beyond its limit leaves the unit constant to within the tail that the models allow for.
    """
    hidden = statement.network.layers[0]
    reach = _TANH_SCALE[hidden.activation] * np.maximum(-statement.lower, statement.upper)
    first, second = statement.network.matrices(reach)
    weights = np.minimum(
        np.inf if rotated else first[:, :-1].max(axis=0), np.full(len(spread), norm)
    )
    length = np.linalg.norm(inputs, axis=1).max() + 1e-160
    argument = min(norm * length, (np.abs(inputs) @ weights).max())
    bias = (argument + _TAIL) * (1 + 1e-7) + (len(spread) + 4) * ROUNDING * (spread @ weights)
    if not shifted:
        bias = min(bias, first[:, -1].max() * (1.0 if hidden.gain == 1 else hidden.gain * _ABOVE))
    return np.r_[weights, bias, min(second[0, -1 - hidden.size : -1].max(), norm)]


def _demand_covered(statement: Statement) -> None:
    network, reason = statement.network, "The dual bound does not apply to this network"
    demand(len(network.layers) == 2 and network.n_outputs == 1, reason)
    (hidden, output), (first, second) = network.layers, network.spans
    skips = second.sources == slice(0, first.units.stop) and statement.alpha > 0
    demand(
        hidden.activation in _TANH_SCALE
        and (statement.loss, output.activation) in _LOSSES
        and output.gain == 1
        and statement.alpha >= 0
        and first.fan_in == network.n_inputs <= _MAX_INPUTS
        and (skips or second.sources == first.units),
        reason,
    )
