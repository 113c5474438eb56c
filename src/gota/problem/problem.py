"""The objective of a network on a table."""

import copy
import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gota.errors import InputError, check_number
from gota.kernels.training.evaluator import Evaluator, Table
from gota.model.certificate import LARGEST_FACTOR
from gota.network import Array, Network, Rows, Scaling
from gota.network.losses import check_loss
from gota.problem.objective import Objective

Bounds = float | tuple[ArrayLike, ArrayLike] | None


class Problem(Objective):
    """F(w) = sum_i s_i loss(y_i, net(x_i; w)) + alpha / 2 * sum of squared connection weights.

    `y` is [rows] or [rows, outputs]: numbers, or class probabilities for the cross-entropy.
    `bounds` is B, for every weight and bias in [-B, B], or a pair (lower, upper) of numbers or
    per-weight vectors. `standardize` is True, False, or a Scaling to reuse.

    F is defined on `rows`: sorted, merged and scaled. `given_rows` are in the user's order.
    """

    def __init__(
        self,
        network: Network,
        X: ArrayLike,
        y: ArrayLike,
        *,
        loss: str = "squared",
        alpha: float = 0.0,
        sample_weight: ArrayLike | None = None,
        bounds: Bounds = None,
        standardize: bool | Scaling = False,
    ) -> None:
        self.given_rows = Rows.checked(X, y, sample_weight)
        self.loss = loss
        merged = self.given_rows.merged()
        if isinstance(standardize, Scaling):
            self.scaling = standardize
        elif standardize:
            self.scaling = Scaling.standard(merged, network.layers[-1].activation == "identity")
        else:
            self.scaling = Scaling.identity(merged.X.shape[1], merged.Y.shape[1])
        self.rows = self.scaling.apply(merged)
        for name, values in zip(("X", "y", "sample_weight"), vars(self.rows).values(), strict=True):
            if not max(values.max(), -values.min()) <= LARGEST_FACTOR:
                raise InputError(f"{name} holds values too large to square; rescale or standardize")
        self._define(network, alpha, bounds)

    def _define(self, network: Network, alpha: float, bounds: Bounds) -> None:
        check_number("alpha", alpha, at_least=0)
        shape = self.rows.X.shape[1], self.rows.Y.shape[1]
        if shape != (network.n_inputs, network.n_outputs):
            raise InputError(
                f"The network has {network.n_inputs} inputs and {network.n_outputs} outputs, "
                f"but the data have {shape[0]} and {shape[1]}"
            )
        check_loss(self.loss, network, self.rows.Y)
        self.network, self.alpha, self.bounds = network, float(alpha), bounds
        self.lower, self.upper = _box(network, bounds)
        self.decay: Array = np.where(network.is_connection, self.alpha, 0.0)

    def replace(
        self,
        *,
        network: Network | None = None,
        alpha: float | None = None,
        bounds: Bounds = None,
        rows: Rows | None = None,
    ) -> "Problem":
        """A cheap variant that keeps the scaling. `rows`, if given, are already scaled."""
        other = copy.copy(self)
        if rows is not None:
            other.rows = rows
            X = rows.X * self.scaling.x_scale + self.scaling.x_mean
            other.given_rows = Rows(X, self.scaling.raw_outputs(rows.Y), rows.weight)
        other._define(
            network or self.network,
            self.alpha if alpha is None else alpha,
            self.bounds if bounds is None else bounds,
        )
        other.evaluator = other._build_evaluator(
            self.evaluator.table if rows is None else Table(rows)
        )
        return other

    @cached_property
    def evaluator(self) -> Evaluator:
        """The compiled view of this problem."""
        return self._build_evaluator(Table(self.rows))

    def _build_evaluator(self, table: Table) -> Evaluator:
        return Evaluator(self.network, table, self.loss, self.decay, self.lower, self.upper)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "evaluator"}

    @property
    def has_gradient(self) -> bool:
        return all(layer.activation != "step" for layer in self.network.layers)

    def value(self, weights: Array) -> float:
        return self.evaluator.value(weights)

    def value_and_gradient(self, weights: Array) -> tuple[float, Array]:
        return self.evaluator.value_and_gradient(weights)

    def gauss_newton(self, weights: Array) -> tuple[float, Array, Array]:
        """F, its gradient, and the Gauss-Newton matrix with the weight decay on its diagonal."""
        return self.evaluator.gauss_newton(weights)

    def random_start(self, rng: np.random.Generator) -> Array:
        """Glorot's uniform range, widened for flatter units and cut to the box."""
        reach = np.empty(self.size)
        for layer, span in zip(self.network.layers, self.network.spans, strict=True):
            flatness = 2.0 if "logistic" in layer.activation else 1.0
            reach[span.weights] = flatness * math.sqrt(6 / (span.fan_in + layer.size)) / layer.gain
        centre = self.clip(np.zeros(self.size))
        return rng.uniform(self.clip(centre - reach), self.clip(centre + reach))


def _box(network: Network, bounds: Bounds) -> tuple[Array, Array]:
    if bounds is None:
        bounds = (-math.inf, math.inf)
    elif not isinstance(bounds, tuple | list):
        check_number("The weight bound", bounds, above=0)
        bounds = (-bounds, bounds)
    try:
        lower, upper = (np.full(network.n_weights, side, dtype=float) for side in bounds)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"bounds must be (lower, upper), each a number or {network.n_weights} numbers"
        ) from error
    if network.missing:
        lower[list(network.missing)] = upper[list(network.missing)] = 0.0
    valid = (lower <= upper) & (lower < math.inf) & (upper > -math.inf)
    if not valid.all():
        index = valid.argmin()
        raise InputError(
            f"The bounds of weight {index} are empty: {lower[index]} to {upper[index]}"
        )
    return lower, upper
