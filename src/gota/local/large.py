"""Descents for networks so large that a Gauss-Newton matrix costs more than it saves."""

import math

import numpy as np

from gota.kernels.training.descent import ABANDONED, CONVERGED, REACHED, SPENT, Plan
from gota.kernels.training.layout import GRADIENT
from gota.local.descender import Descender, Descent
from gota.local.lbfgs import LBFGS
from gota.network import Array
from gota.problem import Budget, Objective, Problem, Run, TaskJob

_MAX_LM_WEIGHTS = 1_000
_CYCLE = 50  # iterations between tests for convergence


def descender_for(problem: Problem, single: bool = False) -> Descender:
    """Levenberg-Marquardt while it pays, and L-BFGS beyond."""
    is_large = np.count_nonzero(problem.lower < problem.upper) > _MAX_LM_WEIGHTS
    return LargeDescender(problem, single) if is_large else Descender(problem, single)


class LargeDescender(Descender, Objective):
    """L-BFGS behind the same interface. It is its own objective, in its own precision."""

    def __init__(self, problem: Problem, single: bool) -> None:
        super().__init__(problem, single)
        self.lower, self.upper = problem.lower, problem.upper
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
        solver, rng = LBFGS(), np.random.default_rng(0)
        run = Run(self, TaskJob(), Budget(), math.inf, rng, descent.weights.copy(), warm=True)
        line, before, steps = descent.memory or (solver.start(run), math.inf, 0)
        cycles, ending = 0, SPENT
        while ending == SPENT and run.tally.work <= max(plan.max_work, 4):
            stopped = solver.step(run, line)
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
        descent.memory = [line, before, steps]
        return line.point.value, descent.damping, run.tally.work, cycles, ending
