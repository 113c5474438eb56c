"""Two rules that give each weight its own estimate of the curvature."""

from dataclasses import dataclass

import numpy as np

from gota.local.backprop import modified_point
from gota.local.curvature import hessian
from gota.local.descent import Descent, Path
from gota.local.options import NonNegative, Positive
from gota.local.patterns import patterns_of
from gota.local.points import Point
from gota.network import Array
from gota.problem import Objective, Problem, Run


def _has_flat_spots(objective: Objective) -> bool:
    """Two-valued targets saturate logistic outputs, where the squared error has no gradient."""
    return (
        isinstance(objective, Problem)
        and objective.loss == "squared"
        and "logistic" in objective.network.layers[-1].activation
        and len(np.unique(objective.rows.Y)) <= 2
    )


@dataclass(frozen=True, kw_only=True)
class Quickprop(Descent):
    """Fahlman's Quickprop: each weight jumps to the minimum of a parabola through two slopes."""

    name = "quickprop"
    default_rate = 2.0

    max_growth: Positive = 1.75  # of a step over the one before
    prime_offset: NonNegative | None = None  # None: 0.1 where outputs have flat spots, else 0
    dead_zone: NonNegative = 0.0
    split_by_fan_in: bool = False  # divide the rate by the number of a unit's weights

    def check(self, objective: Objective) -> None:
        super().check(objective)
        self.check_network_options(objective, "prime_offset", "dead_zone", "split_by_fan_in")

    def offset(self, run: Run) -> float:
        if self.prime_offset is None:
            return run.prepared(lambda: 0.1 * _has_flat_spots(run.objective))
        return self.prime_offset

    def evaluate(self, run: Run, weights: Array) -> Point:
        return modified_point(run, weights, self.offset(run), self.dead_zone)

    def update(self, run: Run, path: Path) -> Array:
        slope, last_slope, last = -path.gradient, -path.last_gradient, path.last_step
        way, growth = np.sign(last), self.max_growth
        is_steep = (way * slope > growth / (1 + growth) * way * last_slope) | (slope == last_slope)
        jump = np.divide(slope, last_slope - slope, np.full_like(slope, growth), where=~is_steep)
        rate = self.rate
        if self.split_by_fan_in:
            owner = patterns_of(run.problem).unit_of_weight
            rate = (
                rate / np.bincount(owner, run.objective.lower < run.objective.upper).clip(1)[owner]
            )
        return jump * last + (way * slope >= 0) * rate * slope


@dataclass(frozen=True, kw_only=True)
class PseudoNewton(Descent):
    """Newton's method on the diagonal: of the Gauss-Newton matrix, or of a function's Hessian."""

    name = "pseudo_newton"

    damping: Positive = 0.02

    def automatic_scale(self, run: Run, point: Point) -> float:
        return 1.0  # the curvature grows with the rows as the gradient does

    def update(self, run: Run, path: Path) -> Array:
        if isinstance(run.objective, Problem):
            curvatures = patterns_of(run.objective).curvatures(path.point.weights)
            run.spend(1 + run.objective.network.n_outputs)
        else:
            curvatures = np.abs(hessian(run, path.point.weights).diagonal())
        return -self.rate * path.gradient / (curvatures + self.damping)
