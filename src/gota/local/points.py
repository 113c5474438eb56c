"""An evaluated point of the box, and the Wolfe line search from it."""

import math
from dataclasses import dataclass

import numpy as np

from gota.network import Array
from gota.problem import Objective, Run

SUFFICIENT_DECREASE, FLATTENING = 1e-4, 0.9
_MAX_TRIALS = 50


@dataclass(frozen=True, eq=False)
class Point:
    weights: Array
    value: float
    gradient: Array
    downhill: Array  # minus the gradient, and zero where that would leave the box

    @property
    def slope(self) -> float:
        return norm(self.downhill)


def norm(vector: Array) -> float:
    return math.sqrt(vector @ vector)


def evaluate(run: Run, weights: Array) -> Point:
    return point_at(run, weights, *run.value_and_gradient(weights))


def point_at(run: Run, weights: Array, value: float, gradient: Array) -> Point:
    return Point(weights, value, gradient, feasible(run.objective, weights, -gradient))


def feasible(objective: Objective, weights: Array, direction: Array) -> Array:
    """The direction, less the components that point out of the box from one of its faces."""
    return np.where(
        weights == np.where(direction < 0, objective.lower, objective.upper), 0.0, direction
    )


def wolfe_step(
    run: Run, origin: Point, direction: Array, first: float = 1.0, longest: float = math.inf
) -> Point | None:
    """A lower point where the slope has flattened, or None if none was found in time.

    The length doubles until it brackets such a point and is then bisected. Where the ray meets a
    face of the box, it slides along it.
    """
    slope = origin.gradient @ direction
    short, long, length = 0.0, math.inf, min(first, longest)
    accepted = None
    for _ in range(_MAX_TRIALS):
        if run.job.stop_reason():
            break
        trial = evaluate(run, run.objective.clip(origin.weights + length * direction))
        promised = min(float(origin.gradient @ (trial.weights - origin.weights)), 0.0)
        if trial.value - origin.value < SUFFICIENT_DECREASE * promised:
            accepted, short = trial, length
            onward = feasible(run.objective, trial.weights, direction)
            if length == longest or trial.gradient @ onward >= FLATTENING * slope:
                break
        else:
            long = length
        length = min(2 * length, longest) if long == math.inf else (short + long) / 2
        if origin.value + length * slope == origin.value:
            break  # any decrease would be lost in rounding
    return accepted
