"""Conjugate gradients, with a line search and without."""

import math
from dataclasses import dataclass

from gota.local.curvature import hessian_product
from gota.local.line_search import Line, LineSearch
from gota.local.options import Checked, NonNegative
from gota.local.points import Point, evaluate, feasible
from gota.network import Array
from gota.problem import Run, Solver, Status


def conjugate_direction(run: Run, point: Point, last_downhill: Array, last: Array) -> Array:
    """Polak and Ribiere's direction, or the steepest where that would not descend."""
    beta = point.downhill @ (point.downhill - last_downhill) / (last_downhill @ last_downhill)
    direction = feasible(
        run.objective, point.weights, point.downhill + max(float(beta), 0.0) * last
    )
    return direction if direction @ point.downhill > 0 else point.downhill


@dataclass(frozen=True, kw_only=True)
class ConjugateGradient(LineSearch):
    """Conjugate gradients, each step to the minimum of the parabola along its direction."""

    name = "cg"

    def direction(self, run: Run, line: Line) -> Array:
        point = line.point
        direction = (
            conjugate_direction(run, point, **line.memory) if line.memory else point.downhill
        )
        line.memory.update(last_downhill=point.downhill, last=direction)
        curvature = direction @ hessian_product(run, point, direction)
        return direction * (point.downhill @ direction / curvature if curvature > 0 else 1.0)


@dataclass(eq=False)
class Scaled:
    point: Point
    direction: Array
    damping: float = 1e-6
    curvature: float | None = None  # along the direction, per squared length


@dataclass(frozen=True, kw_only=True)
class ScaledConjugateGradient(Checked, Solver[Scaled]):
    """Moller's scaled conjugate gradients: damping takes the place of a line search."""

    name = "scg"

    min_slope: NonNegative = 1e-8

    def start(self, run: Run) -> Scaled:
        point = evaluate(run, run.start)
        return Scaled(point, point.downhill)

    def step(self, run: Run, state: Scaled) -> Status | None:
        old, direction = state.point, state.direction
        if not math.isfinite(old.value + old.slope) or abs(old.weights).max() > 1e50:
            return Status.DIVERGED
        if old.slope <= self.min_slope:
            return Status.CONVERGED
        squared_length, descent = float(direction @ direction), float(old.downhill @ direction)
        if state.curvature is None:
            state.curvature = (
                float(direction @ hessian_product(run, old, direction)) / squared_length
            )
        if state.curvature + state.damping <= 0:
            state.damping = -2 * state.curvature
        length = descent / ((state.curvature + state.damping) * squared_length)
        new = evaluate(run, run.objective.clip(old.weights + length * direction))
        run.spend(0, iterations=1)
        promised = old.downhill @ (new.weights - old.weights) / 2
        agreement = (old.value - new.value) / promised if promised > 0 else 0.0
        if agreement >= 0.75:
            state.damping = max(state.damping / 4, 1e-15)
        elif not agreement >= 0.25:
            state.damping = max(4 * state.damping, state.curvature + 2 * state.damping)
        if agreement > 0:
            state.point, state.curvature = new, None
            state.direction = conjugate_direction(run, new, old.downhill, direction)
        elif not old.value - length * descent < old.value:
            if (direction == old.downhill).all():
                return Status.CONVERGED  # any decrease would be lost in rounding
            state.direction, state.curvature, state.damping = old.downhill, None, 1e-6
        return None
