"""A local solver run as one part of another solver's step."""

import math

from gota.local.lbfgs import LBFGS
from gota.local.lm import LevenbergMarquardt
from gota.network import Array
from gota.problem import Budget, Objective, Problem, Result, Run, Solver, drive

_LM_WEIGHTS = 500  # past this, the Gauss-Newton matrix costs more than it saves


def default_local(objective: Objective) -> Solver:
    is_small = isinstance(objective, Problem) and objective.size <= _LM_WEIGHTS
    return LevenbergMarquardt() if is_small else LBFGS()


def descend(run: Run, local: Solver | None, start: Array) -> Result:
    """Descend on the run's own objective, and keep the result if it is the best."""
    result = descend_on(run, run.objective, local, start, run.target)
    run.offer(result.weights, result.objective)
    return result


def descend_on(
    run: Run,
    objective: Objective,
    local: Solver | None,
    start: Array,
    target: float = -math.inf,
    max_iterations: int | None = None,
) -> Result:
    """Descend on any objective, at the run's expense."""
    local = local or default_local(objective)
    max_work = max(1.0, min(run.work_left, local.default_work(objective)))
    budget = Budget(1.0, target if math.isfinite(target) else None, max_iterations, max_work)
    result = drive(local, objective, run.job, budget, seed=run.rng, start=start, nested=True)
    run.spend(result.work)
    return result
