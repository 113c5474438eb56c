"""Descents for networks so large that a Gauss-Newton matrix costs more than it saves."""

import math
from dataclasses import dataclass

import numpy as np

from gota.kernels.training.descent import ABANDONED, CONVERGED, REACHED, SPENT, Plan
from gota.kernels.training.layout import GRADIENT
from gota.local.descender import Descender, Descent
from gota.local.kronecker import LayerCurvature, apply_inverse, layer_curvatures
from gota.local.lbfgs import LBFGS
from gota.network import Array
from gota.problem import Budget, Objective, Problem, Run, TaskJob

_MAX_LM_WEIGHTS = 1_000
_CYCLE = 50  # iterations between new preconditioners, and tests for convergence


def descender_for(problem: Problem, single: bool = False) -> Descender:
    """Levenberg-Marquardt while it pays, and L-BFGS beyond."""
    is_large = np.count_nonzero(problem.lower < problem.upper) > _MAX_LM_WEIGHTS
    return LargeDescender(problem, single) if is_large else Descender(problem, single)


@dataclass(frozen=True, kw_only=True)
class _Preconditioned(LBFGS):
    problem: Problem
    curvatures: list

    def precondition(self, vector: Array) -> Array:
        # A weight that is held at a bound has no part in the vector, and must get none.
        return np.where(vector == 0, 0.0, apply_inverse(self.problem, self.curvatures, vector))


class LargeDescender(Descender, Objective):
    """Preconditioned L-BFGS behind the same interface. It is its own objective."""

    def __init__(self, problem: Problem, single: bool) -> None:
        super().__init__(problem, single)
        self.lower, self.upper = problem.lower, problem.upper
        self.single = single
        self.cycle_work = 2.0 * _CYCLE

    def value(self, weights: Array) -> float:
        return math.inf  # a Run asks at its start, and the answer is not used

    def value_and_gradient(self, weights: Array) -> tuple[float, Array]:
        value, system = self.kernel.evaluate(weights, GRADIENT)
        gradient = np.zeros(len(weights))
        gradient[self.free] = system[0, : len(self.free)]
        return value, gradient

    def random_start(self, rng: np.random.Generator) -> Array:
        return self.problem.random_start(rng)

    def _follow(self, descent: Descent, plan: Plan) -> tuple[float, float, float, int, int]:
        rng = np.random.default_rng(0)
        run = Run(self, TaskJob(), Budget(), math.inf, rng, descent.weights.copy(), warm=True)
        curvatures: list[LayerCurvature]
        line, curvatures, before, steps = descent.memory or (LBFGS().start(run), [], math.inf, 0)
        cycles, ending = 0, SPENT
        while ending == SPENT and run.tally.work <= max(plan.max_work, 4):
            if steps % _CYCLE == 0:
                curvatures = layer_curvatures(self.problem, line.point.weights, self.single)
                run.spend(6 * len(curvatures))
            stopped = _Preconditioned(problem=self.problem, curvatures=curvatures).step(run, line)
            value, steps = line.point.value, steps + 1
            if value <= plan.target:
                ending = REACHED
            elif stopped:
                ending = CONVERGED
            elif steps % _CYCLE == 0:
                gain, before, cycles = before - value, value, cycles + 1
                if gain <= plan.tolerance * value:
                    ending = CONVERGED
                elif value - plan.patience * gain > plan.to_beat:
                    ending = ABANDONED
                elif cycles >= plan.max_cycles:
                    break
        descent.weights[:] = line.point.weights
        descent.memory = [line, curvatures, before, steps]
        return line.point.value, descent.damping, run.tally.work, cycles, ending
