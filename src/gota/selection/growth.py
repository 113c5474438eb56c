"""A global search on all the rows that starts from the optimum of a narrower network."""

from dataclasses import dataclass

import numpy as np

from gota.local.descender import evaluation_size
from gota.network import Array
from gota.problem import Budget, Job, Problem, drive
from gota.search.auto import Auto
from gota.selection.refit import refit, refit_cost
from gota.selection.shapes import widened
from gota.selection.walk import allowance

_SEARCH_SHARE = 0.25  # of the allowance for a choice
_LONG_DESCENT = 8_000  # evaluations


@dataclass(frozen=True, eq=False)
class Grown:
    problem: Problem
    weights: Array
    objective: float


def descent_work(problem: Problem) -> float:
    """Enough for the default search to descend to a minimum, and for few moves after that."""
    size = evaluation_size(problem)
    affordable = max(2 * _SEARCH_SHARE * allowance(problem) / size, _LONG_DESCENT)
    return min(Auto().default_work(problem), 4 * refit_cost(problem) / size, affordable)


def search_work(problem: Problem) -> float:
    """A tiny network gets the whole default search, and a large one at least a descent."""
    share = _SEARCH_SHARE * allowance(problem) / evaluation_size(problem)
    return max(min(Auto().default_work(problem), share), descent_work(problem))


def grow(
    problem: Problem,
    narrower: Grown | None,
    job: Job,
    effort: float,
    rng: np.random.Generator,
    target: float | None = None,
) -> Grown:
    """The objective ends no higher than that of `narrower`, if that is as deep."""
    start = None
    if narrower and len(narrower.problem.network.hidden) == len(problem.network.hidden):
        silent = widened(narrower.problem.network, narrower.weights, problem.network)
        start = min(silent, refit(problem, silent, rng, job).weights, key=problem.value)
    budget = Budget(target_objective=target, max_work=effort * search_work(problem))
    result = drive(Auto(), problem, job, budget, seed=int(rng.integers(2**63)), start=start)
    return Grown(problem, result.weights, result.objective)
