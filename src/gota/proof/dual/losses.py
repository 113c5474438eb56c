"""The loss's share of the dual bound: for any u, loss(f) + u.f >= value(u) for every output f.

Rows with equal inputs have equal outputs, so they are merged; value(0) is the floor that they set.
"""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from gota.kernels.dual.entropy import least_cross_entropy
from gota.network import Array
from gota.network.activations import logistic

EPSILON = 2.0**-52  # twice the relative error of one operation

_LARGEST_LOGIT = 20.0
_LONGEST_NEWTON_STEP = 4.0


def _sums(row: np.ndarray, values: Array) -> Array:
    return np.bincount(row, values).astype(float, copy=False)


@dataclass(frozen=True, eq=False)
class Squared:
    """value(u) = floor + u.mean - sum u^2 / (2 weight)."""

    weight: Array
    mean: Array
    mean_error: Array
    floor: float

    curvature: ClassVar[float] = 1.0  # of -value along u_i, times the row's weight, at least

    @classmethod
    def merge(cls, y: Array, weight: Array, row: np.ndarray) -> Self:
        """`row` numbers each row's merged row."""
        slack = (np.bincount(row) + 4) * EPSILON
        total = _sums(row, weight)
        mean = _sums(row, weight * y) / total
        error = 2 * slack * _sums(row, weight * np.abs(y)) / total
        # The sum of squares about any centre exceeds the least by weight (centre - mean)^2.
        scatter = _sums(row, weight * (y - mean[row]) ** 2)
        floors = np.maximum(scatter * (1 - slack) - 2 * total * error**2 - 1e-300, 0.0)
        floor = 0.5 * floors.sum() * (1 - (len(total) + 2) * EPSILON)
        return cls(total * (1 - slack), mean, error, float(floor))

    def value(self, dual: Array) -> Array:
        """For one dual vector, or for each row of a matrix of them."""
        size, cost = np.abs(dual), 0.5 * np.vecdot(dual / self.weight, dual)
        error = (len(self.mean) + 8) * EPSILON * (self.floor + size @ np.abs(self.mean) + cost)
        return self.floor + dual @ self.mean - cost - error - 2 * (size @ self.mean_error)

    def feasible(self, dual: Array) -> Array:
        return dual

    def model(self, outputs: Array) -> tuple[Array, Array]:
        """Targets and weights of the least-squares problem that matches the loss at `outputs`."""
        return self.mean, self.weight


@dataclass(frozen=True, eq=False)
class CrossEntropy:
    """Outputs are logits. Adding u.f moves the weight u_i from the positive class to the other."""

    positive: Array  # lower bounds on the weight of each class in each merged row
    negative: Array
    weight: Array
    floor: float

    curvature: ClassVar[float] = 4.0

    @classmethod
    def merge(cls, y: Array, weight: Array, row: np.ndarray) -> Self:
        keep = 1 - (np.bincount(row) + 4) * EPSILON
        positive, negative = keep * _sums(row, weight * y), keep * _sums(row, weight * (1 - y))
        floor = max(least_cross_entropy(positive, negative), 0.0)
        return cls(positive, negative, positive + negative, floor)

    def value(self, dual: Array) -> Array:
        positive, negative = self.positive - dual, self.negative + dual
        feasible = min(positive.min(), negative.min()) >= 0
        return np.array(least_cross_entropy(positive, negative) if feasible else -np.inf)

    def feasible(self, dual: Array) -> Array:
        return np.clip(dual, -self.negative, self.positive)

    def model(self, outputs: Array) -> tuple[Array, Array]:
        yes, no = logistic(outputs), logistic(-outputs)
        downhill = self.positive * no - self.negative * yes
        weight = np.maximum(self.weight * yes * no, np.abs(downhill) / _LONGEST_NEWTON_STEP)
        return outputs + downhill / weight, weight

    def excess(self, outputs: Array, dual: Array | None = None) -> float:
        """How far `value` lies above its quadratic model; by default at the model's own centre."""
        target, weight = self.model(outputs)
        dual = weight * (target - outputs) if dual is None else dual
        modelled = dual @ (target - 0.5 * dual / weight)
        return float(self.value(self.feasible(dual)) - modelled)

    def next_outputs(self, outputs: Array, dual: Array) -> Array:
        """A Newton step towards the outputs of the least-squares fit whose residual is `dual`."""
        target, weight = self.model(outputs)
        fitted = target - dual / weight
        # Far from 0 the loss is nearly linear, so only an inward step can overshoot.
        inward = np.clip(fitted, outputs - _LONGEST_NEWTON_STEP, outputs + _LONGEST_NEWTON_STEP)
        stepped = np.where((fitted - outputs) * outputs > 0, fitted, inward)
        return np.clip(stepped, -_LARGEST_LOGIT, _LARGEST_LOGIT)


Loss = Squared | CrossEntropy
