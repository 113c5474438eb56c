"""A problem restated as a sum of interchangeable tanh units, which is what the dual bounds.

The restated problem allows every network of the original, and perhaps more: the output bias and
the skip links are free, and all units share the smallest symmetric box that holds each one's own.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from gota.kernels.dual.enclosure import TAIL, Inputs
from gota.kernels.dual.least_squares import LeastSquares
from gota.kernels.dual.polynomial import MAX_DEGREE, Monomials, input_powers, monomials
from gota.kernels.dual.rows import padded_length
from gota.network import Array
from gota.problem import Problem
from gota.proof.dual.losses import EPSILON, CrossEntropy, Loss, Squared
from gota.proof.parts import evaluations_per_second

MAX_INPUTS = 8
MAX_UNITS = 1_000
MAX_POWERS = 2**22  # distinct rows times the monomials of a row
_COST_PER_SECOND = 7e9
_LARGEST = 1e9  # of an input, a weight or an argument: keeps tenth powers finite
_LEAST_LIMIT = 1e-6  # half-open boxes need some width
_ABOVE = 1 + 2.0**-40

# Each unit is k tanh(k z), plus a constant that the output bias absorbs.
_TANH_SCALE = {"tanh": 1.0, "logistic": 0.5, "centred_logistic": 0.5}
_LOSSES: dict[tuple[str, str], type[Loss]] = {
    ("squared", "identity"): Squared,
    ("cross_entropy", "logistic"): CrossEntropy,
}


@dataclass(frozen=True, eq=False)
class Form:
    """A unit (w, b, v) adds v tanh(w.x + b) to the output and alpha (|w|^2 + v^2) / 2 to F.

    Here x is gain * (a distinct input row - shift) @ rotation.
    """

    problem: Problem
    X: Array  # the distinct input rows
    shift: Array
    rotation: Array
    loss: Loss
    alpha: float
    limits: Array  # on |w|, |b| and |v|: they hold a copy of each network below the ceiling

    @classmethod
    def of(cls, problem: Problem, ceiling: float) -> Self | None:
        """None if the dual does not cover the problem."""
        if not _covered(problem):
            return None
        (hidden, output), rows = problem.network.layers, problem.rows
        # The rows are sorted, so equal inputs are neighbours.
        new = np.r_[True, (rows.X[1:] != rows.X[:-1]).any(axis=1)]
        X = rows.X[new]
        if len(X) * math.comb(X.shape[1] + MAX_DEGREE, MAX_DEGREE) > MAX_POWERS:
            return None
        merge = _LOSSES[problem.loss, output.activation].merge
        loss = merge(rows.Y[:, 0], rows.weight, np.cumsum(new) - 1)
        scale = _TANH_SCALE[hidden.activation]
        alpha = problem.alpha / scale**2 / _ABOVE  # a rotation is orthogonal only to rounding
        norm = math.sqrt(_norm_limit(ceiling, loss.floor, alpha)) * _ABOVE
        first, second = problem.network.matrices(scale * np.maximum(-problem.lower, problem.upper))
        weights = np.minimum(first[:, :-1].max(axis=0), norm)
        bias = first[:, -1].max() * (1.0 if hidden.gain == 1 else hidden.gain * _ABOVE)
        output_weight = min(second[0, -1 - hidden.size : -1].max(), norm)
        if not max(weights.max(), output_weight, hidden.gain * np.abs(X).max()) < _LARGEST:
            return None

        shift = X.mean(axis=0) if bias == np.inf else np.zeros(X.shape[1])
        # Turning the axes gives up the box on w, so it must hardly matter beside the penalty.
        rotation = _principal_axes(X - shift) if norm <= 1.5 * weights.min() else None
        if rotation is None:
            rotation = np.eye(X.shape[1])
        else:
            weights[:] = norm
        values = hidden.gain * ((X - shift) @ rotation)
        by_norm = norm * (np.linalg.norm(values, axis=1).max() + 1e-150)
        argument = min(by_norm, (np.abs(values) @ weights).max())
        if not argument < _LARGEST:
            return None
        limits = np.r_[weights, min(bias, (argument + TAIL) * (1 + 1e-6)), output_weight]
        return cls(problem, X, shift, rotation, loss, alpha, np.maximum(limits, _LEAST_LIMIT))

    @property
    def width(self) -> int:
        return self.problem.network.layers[0].size

    @property
    def n_inputs(self) -> int:
        return len(self.shift)

    @property
    def n_rows(self) -> int:
        return len(self.X)

    @cached_property
    def values(self) -> Array:
        """[inputs + 1, padded rows]. The padding has no weight, and is at least 4 rows."""
        values = np.zeros((self.n_inputs + 1, padded_length(self.n_rows + 4)))
        gain = self.problem.network.layers[0].gain
        values[:-1, : self.n_rows] = gain * ((self.X - self.shift) @ self.rotation).T
        values[-1] = 1.0
        return values

    @cached_property
    def skip(self) -> Array:
        """[rows, skip links]: their inputs."""
        return self.X[:, : self.problem.network.spans[1].fan_in - self.width]

    def models(self, degree: int) -> tuple[Inputs, Monomials]:
        """What the kernels need to model a response by polynomials of this degree."""
        gain = self.problem.network.layers[0].gain
        largest = gain * (np.abs(self.X - self.shift) @ np.abs(self.rotation)).max(axis=0)
        powers = input_powers(self.values[:-1], degree)
        inputs = Inputs(self.values, np.abs(self.values), np.r_[largest, 1.0], powers)
        return inputs, monomials(self.n_inputs + 1, degree)

    def root(self, halved_axis: int) -> Array:
        """The box of one unit. Flipping all its signs changes nothing, so one sign is fixed."""
        box = np.array([-self.limits, self.limits])
        box[0, halved_axis] = 0.0
        return box

    def describe(self) -> dict[str, Any]:
        return {name: getattr(self, name).tolist() for name in ("shift", "rotation", "limits")}

    def work(self, cost: float) -> float:
        """The kernels count their cost in multiplications; budgets count evaluations."""
        return cost / _COST_PER_SECOND * evaluations_per_second(self.problem)

    def norm_limit(self, value: float) -> float:
        """No unit of a network with F <= value has |w|^2 + v^2 above this."""
        return _norm_limit(value, self.loss.floor, self.alpha)

    def dual_value(self, dual: Array) -> Array:
        """What a dual vector that adds up to 0 proves, before the units' scores are added."""
        value = self.loss.value(dual)
        if self.skip.size == 0:
            return value
        error = (self.n_rows + 2) * EPSILON * (np.abs(dual) @ np.abs(self.skip))
        gain = ((np.abs(dual @ self.skip) + error) ** 2).sum(axis=-1) / (2 * self.problem.alpha)
        return value - gain * _ABOVE - EPSILON * np.abs(value)

    def padded(self, values: Array) -> Array:
        result = np.zeros((*values.shape[:-1], self.values.shape[1]))
        result[..., : self.n_rows] = values
        return result

    def least_squares(self, outputs: Array | None) -> LeastSquares:
        """The squared loss, or another's quadratic model at these outputs."""
        return self._squared_loss if outputs is None else self._least_squares(outputs)

    @cached_property
    def _squared_loss(self) -> LeastSquares:
        return self._least_squares(np.zeros(self.n_rows))

    def _least_squares(self, outputs: Array) -> LeastSquares:
        target, weight = self.loss.model(outputs)
        root = np.sqrt(weight)
        basis, shrink = root[None] / np.linalg.norm(root), np.ones(1)
        if self.skip.size:
            centred = root * (self.skip - weight @ self.skip / weight.sum()).T
            _, singular, directions = np.linalg.svd(centred, full_matrices=False)
            basis = np.vstack([basis, directions])
            shrink = np.r_[1.0, 1 - (1 + singular**2 / self.problem.alpha) ** -0.5]
        target = root * target
        target -= (shrink * (basis @ target)) @ basis
        return LeastSquares(
            self.padded(target[None]), self.padded(root[None]), self.padded(basis), shrink
        )

    def units_of(self, weights: Array) -> Array:
        """A network's hidden units, [units, inputs + 2]."""
        hidden = self.problem.network.layers[0]
        first, second = self.problem.network.matrices(_TANH_SCALE[hidden.activation] * weights)
        bias = hidden.gain * (first[:, -1] + first[:, :-1] @ self.shift)
        return np.c_[first[:, :-1] @ self.rotation, bias, second[0, -1 - self.width : -1]]

    def network_of(self, units: Array) -> Array:
        """Weights with these hidden units and an output bias to match: a start for a descent."""
        network, weights = self.problem.network, np.zeros(self.problem.size)
        hidden, (first, second) = network.layers[0], network.matrices(weights)
        first[:, :-1] = units[:, :-2] @ self.rotation.T
        first[:, -1] = units[:, -2] / hidden.gain - first[:, :-1] @ self.shift
        second[0, -1 - self.width : -1] = units[:, -1]
        weights /= _TANH_SCALE[hidden.activation]
        outputs = units[:, -1] @ np.tanh(units[:, :-1] @ self.values[:, : self.n_rows])
        target, weight = self.loss.model(np.zeros(self.n_rows))
        constant = units[:, -1].sum() if hidden.activation == "logistic" else 0.0
        second[0, -1] = weight @ (target - outputs) / weight.sum() - constant
        return self.problem.clip(weights)


def _covered(problem: Problem) -> bool:
    network = problem.network
    if len(network.layers) != 2 or network.n_outputs != 1 or network.n_inputs > MAX_INPUTS:
        return False
    (hidden, output), (first, second) = network.layers, network.spans
    skips = second.sources.start == 0 and problem.alpha > 0
    return (
        hidden.activation in _TANH_SCALE
        and hidden.size <= MAX_UNITS
        and (problem.loss, output.activation) in _LOSSES
        and output.gain == 1
        and first.fan_in == network.n_inputs
        and second.sources.stop == first.units.stop
        and (skips or second.sources == first.units)
    )


def _norm_limit(value: float, floor: float, alpha: float) -> float:
    return 2 * max(value - floor, 0.0) / alpha * _ABOVE if alpha > 0 else math.inf


def _principal_axes(X: Array) -> Array | None:
    """The rotation to uncorrelated inputs, if it makes boxes much more efficient."""
    moments = X.T @ X
    variances, axes = np.linalg.eigh(moments)
    floor = 1e-4 * variances[-1] + 1e-300
    saving = np.log(np.diag(moments) + floor).sum() - np.log(np.abs(variances) + floor).sum()
    orthogonal = np.abs(axes.T @ axes - np.eye(len(axes))).max() < 2.0**-46
    return np.ascontiguousarray(axes[:, ::-1]) if saving > 1.5 and orthogonal else None
