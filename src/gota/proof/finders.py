"""Ways to find good weights during a branch and bound."""

import math
from dataclasses import dataclass

import numpy as np

from gota.kernels.training.evaluator import MAX_MATRIX_WEIGHTS
from gota.local.descender import Descender, Descent
from gota.network import Array
from gota.problem import Budget, Problem, Run, Solver, drive
from gota.proof.boxes import SHIFT, corners
from gota.proof.parts import Evaluation

_TRIAL_SHARE = 0.1  # of the bound's work
_LEAST_CYCLES, _FINAL_CYCLES = 2, 500
_RANDOM_POINTS = 4


class NoFinder:
    """Keeps the incumbent as it is."""

    def improve(self, run: Run, evaluation: Evaluation) -> None:
        return None


class Polisher:
    """Descends from the best of the points that the bound proposes."""

    def __init__(self, problem: Problem) -> None:
        can_descend = problem.has_gradient and problem.size <= MAX_MATRIX_WEIGHTS
        can_descend = can_descend and bool((problem.lower < problem.upper).any())
        self.descender = Descender(problem) if can_descend else None

    def improve(self, run: Run, evaluation: Evaluation) -> None:
        if evaluation.points is None or len(evaluation.points) == 0:
            return
        incumbent = run.tally.objective
        points = [run.problem.clip(point) for point in evaluation.points]
        values = np.nan_to_num([run.value(point) for point in points], nan=math.inf)
        if self.descender is None:
            return
        descent = Descent(points[values.argmin()])
        allowed = _TRIAL_SHARE * evaluation.work + _LEAST_CYCLES * self.descender.cycle_work
        self.descender.advance(descent, tolerance=1e-6, to_beat=incumbent, max_work=allowed)
        if descent.value < incumbent * (1 - 1e-9):
            self.descender.complete(descent, run.job, _FINAL_CYCLES, tolerance=1e-11)
            run.value(descent.weights)
        run.spend(descent.work)


class Vertices:
    """Tries each box's two extreme corners, and the point between them where it will be cut."""

    def improve(self, run: Run, evaluation: Evaluation) -> Array:
        lower, upper, _ = corners(evaluation.nodes)
        between = lower + (0.5 + evaluation.nodes[:, [SHIFT]]) * (upper - lower)
        return _best_values(run, np.stack([lower, upper, between], axis=1))


class RandomPoints:
    """Tries four uniform points of each box."""

    def improve(self, run: Run, evaluation: Evaluation) -> Array:
        lower, upper, _ = corners(evaluation.nodes)
        shape = len(lower), _RANDOM_POINTS, lower.shape[1]
        return _best_values(run, run.rng.uniform(lower[:, None], upper[:, None], shape))


@dataclass(frozen=True)
class LocalSearch:
    """Runs a solver from a uniform point of each box, if the objective there is below `threshold`.

    The search may leave the box, but not the problem's bounds.
    """

    solver: Solver
    threshold: float
    max_iterations: int | None

    def improve(self, run: Run, evaluation: Evaluation) -> Array:
        lower, upper, _ = corners(evaluation.nodes)
        values = [self._search(run, start) for start in run.rng.uniform(lower, upper)]
        run.count("local_iterations", 0)
        return np.nan_to_num(values, nan=math.inf)

    def _search(self, run: Run, start: Array) -> float:
        value = run.value(start)
        if not value < self.threshold or run.work_left <= 0 or run.tally.objective <= run.target:
            return value
        work = run.work_left if self.max_iterations else self.solver.default_work(run.problem)
        budget = Budget(
            1.0, run.budget.target_objective, self.max_iterations, min(work, run.work_left)
        )
        result = drive(
            self.solver, run.problem, run.job, budget, seed=run.rng, start=start, nested=True
        )
        run.spend(result.work)
        run.offer(result.weights, result.objective)
        run.count("local_iterations", result.iterations)
        return result.objective


def _best_values(run: Run, points: Array) -> Array:
    """The least objective in each row of [boxes, points, weights]."""
    values = [[run.value(point) for point in box] for box in points]
    return np.nan_to_num(values, nan=math.inf).min(axis=1)
