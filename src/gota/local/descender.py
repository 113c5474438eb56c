"""Compiled Levenberg-Marquardt descents on a network, for solvers to call."""

import math
import sys
from dataclasses import dataclass

import numpy as np

from gota.kernels.training.descent import CONVERGED, REACHED, SPENT, Plan
from gota.network import Array
from gota.problem import Job, Problem

_SLICE = 4e8  # rows x weights x evaluations in one call of the kernel: about 50 ms
_SECANT_STEPS = 12


@dataclass(eq=False)
class Descent:
    """A descent, which may be taken further."""

    weights: Array
    damping: float = 1.0
    value: float = math.inf
    work: float = 0.0
    cycles: int = 0
    ending: int = SPENT

    @property
    def finished(self) -> bool:
        return self.ending != SPENT

    @property
    def at_minimum(self) -> bool:
        return self.ending in (CONVERGED, REACHED)


class Descender:
    """Descents on the free weights of one problem. `single` precision is twice as fast."""

    def __init__(self, problem: Problem, single: bool = False, secant_steps: int = _SECANT_STEPS):
        free = np.flatnonzero(problem.lower < problem.upper)
        self.kernel = problem.evaluator.kernel(free, single)
        self.secant_steps = min(secant_steps, len(free))
        self.matrix_work = matrix_work(problem, len(free))
        self.slice_work = _SLICE / evaluation_size(problem)

    def advance(
        self,
        descent: Descent,
        *,
        tolerance: float,
        target: float = -math.inf,
        to_beat: float = math.inf,
        patience: float = 1.0,
        max_work: float = math.inf,
        max_cycles: int = sys.maxsize,
    ) -> tuple[float, int]:
        """Descend for one slice of time at most. Returns the work and the cycles that it took."""
        plan = Plan(
            min(float(max_work), self.slice_work),
            self.matrix_work,
            self.secant_steps,
            float(tolerance),
            float(target),
            float(to_beat),
            float(patience),
            int(max_cycles),
        )
        descent.value, descent.damping, work, cycles, descent.ending = self.kernel.descend(
            descent.weights, float(descent.damping), plan
        )
        descent.work += work
        descent.cycles += cycles
        return work, cycles

    def complete(self, descent: Descent, job: Job, max_cycles: int, **limits: float) -> Descent:
        """Descend to the end, or until the job stops."""
        descent.ending = SPENT
        max_cycles += descent.cycles
        while True:
            self.advance(descent, max_cycles=max_cycles - descent.cycles, **limits)
            if descent.finished or descent.cycles >= max_cycles or job.stop_reason():
                return descent


def evaluation_size(problem: Problem) -> float:
    """About how many multiply-adds one unit of work takes, the fixed costs included."""
    return float((len(problem.rows) + 64) * (problem.size + 8))


def matrix_work(problem: Problem, size: int) -> float:
    """The cost of a Gauss-Newton matrix of this order and its factor, in evaluations."""
    products = size**2 * (problem.network.n_outputs * len(problem.rows) + 2 * size)
    return 2 + products / (8 * evaluation_size(problem))
