"""Compiled Levenberg-Marquardt descents on a network, for solvers to call."""

import math
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

from gota.kernels.training.descent import SPENT, Plan
from gota.network import Array
from gota.problem import Job, Problem

SLICE = 4e8  # rows x weights x evaluations: about 50 ms

_LONGEST_CYCLE = 6 * SLICE
_MATRIX_ROWS_A_WEIGHT = 200  # enough to estimate the Gauss-Newton matrix


@dataclass(eq=False)
class Descent:
    """A descent, which may be taken further."""

    weights: Array
    damping: float = 1.0
    value: float = math.inf
    work: float = 0.0
    cycles: int = 0
    ending: int = SPENT
    memory: Any = None  # of a descender that keeps more than the damping

    @property
    def finished(self) -> bool:
        return self.ending != SPENT


class Descender:
    """Descents on the free weights of one problem. `single` precision is twice as fast."""

    def __init__(self, problem: Problem, single: bool = False, secant_steps: int | None = None):
        self.problem = problem
        self.free = np.flatnonzero(problem.lower < problem.upper)
        size = len(self.free)
        stride = max(1, len(problem.rows) // max(32_768, _MATRIX_ROWS_A_WEIGHT * size))
        self.kernel = problem.evaluator.kernel(self.free, single, stride)
        self.matrix_work = 2 + (matrix_work(problem, size) - 2) / stride
        if secant_steps is None:
            # The steps should cost about as much as the matrix, but leave time for Ctrl-C.
            affordable = max(3.0, _LONGEST_CYCLE / evaluation_size(problem) / 2)
            secant_steps = int(min(max(8.0, self.matrix_work / 2), affordable))
        self.secant_steps = min(int(secant_steps), size)
        self.cycle_work = self.matrix_work + 2 * (1 + self.secant_steps)
        self.slice_work = SLICE / evaluation_size(problem)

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
        descent.value, descent.damping, work, cycles, descent.ending = self._follow(descent, plan)
        descent.work += work
        descent.cycles += cycles
        return work, cycles

    def _follow(self, descent: Descent, plan: Plan) -> tuple[float, float, float, int, int]:
        return self.kernel.descend(descent.weights, float(descent.damping), plan)

    def complete(self, descent: Descent, job: Job, max_cycles: int, **limits: float) -> Descent:
        """Descend to the end, or until the job stops."""
        max_cycles += descent.cycles
        while True:
            self.advance(descent, max_cycles=max_cycles - descent.cycles, **limits)
            if descent.finished or descent.cycles >= max_cycles or job.stop_reason():
                return descent


def evaluation_size(problem: Problem, n_rows: int | None = None) -> float:
    """About how many multiply-adds one unit of work takes, the fixed costs included."""
    return float(((n_rows or len(problem.rows)) + 64) * (problem.size + 8))


def matrix_work(problem: Problem, size: int) -> float:
    """The cost of a Gauss-Newton matrix of this order and its factor, in evaluations."""
    products = size**2 * (problem.network.n_outputs * len(problem.rows) + 2 * size)
    return 2 + products / (8 * evaluation_size(problem))
