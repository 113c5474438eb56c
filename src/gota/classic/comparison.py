"""Runs several solvers on one problem, several times each."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gota.problem import Budget, Job, Problem, Solver, Status, drive


@dataclass(frozen=True)
class Trial:
    objective: float
    seconds: float


@dataclass(frozen=True)
class Standing:
    solver: str
    objectives: list[float]  # one for each run
    seconds: list[float]
    successes: int


@dataclass(frozen=True)
class Comparison:
    goal: float  # a run succeeds if its objective is at most this
    standings: list[Standing]  # best first


def compare_solvers(
    problem: Problem,
    solvers: Sequence[Solver],
    job: Job,
    budget: Budget,
    *,
    runs: int,
    seed: int = 0,
    seconds: float | None = None,
    tolerance: float = 0.01,
) -> Comparison:
    """Run number k of every solver has the same seed. With `seconds`, every run gets that long.

    A success is a run that reaches the budget's target, or without one comes within the share
    `tolerance` of the best of all runs. If the job stops, only the complete rounds count.
    """
    for solver in solvers:
        solver.check(problem)
    rounds = []
    for number in range(runs):
        trials = []
        for solver in solvers:
            rng = np.random.default_rng([seed, number])
            trials.append(_trial(problem, solver, job, budget, rng, seconds))
            if job.stop_reason():
                break
        if job.stop_reason():
            break
        rounds.append(trials)
    goal = budget.target_objective
    if goal is None:
        best = min((trial.objective for trials in rounds for trial in trials), default=math.inf)
        exact = 1e-9 * float(problem.rows.weight.sum() * problem.rows.Y.var(axis=0).sum())
        goal = best * (1 + tolerance) + exact  # exact fits differ by rounding, not by a share
    standings = []
    for solver, column in zip(solvers, zip(*rounds, strict=True), strict=False):
        objectives = [trial.objective for trial in column]
        successes = sum(objective <= goal for objective in objectives)
        standings.append(Standing(solver.name, objectives, [t.seconds for t in column], successes))
    standings.sort(key=_rank)
    return Comparison(goal, standings)


def _rank(standing: Standing) -> tuple[float, ...]:
    """Objectives that agree to five digits are one minimum, so the faster solver comes first."""
    objective = float(f"{np.median(standing.objectives):.5g}")
    return -standing.successes, objective, float(np.median(standing.seconds))


def _trial(
    problem: Problem,
    solver: Solver,
    job: Job,
    budget: Budget,
    rng: np.random.Generator,
    seconds: float | None,
) -> Trial:
    """One run. Against the clock, a solver that ends early starts afresh until the time is up."""
    if seconds is None:
        result = drive(solver, problem, job, budget, seed=rng)
        return Trial(result.objective, result.seconds)
    began, deadline, best = job.seconds, job.deadline, math.inf
    job.deadline = min(deadline, began + seconds)
    try:
        while True:
            result = drive(solver, problem, job, replace(budget, max_work=math.inf), seed=rng)
            best = min(best, result.objective)
            if job.stop_reason() or result.status in (Status.TARGET_REACHED, Status.OPTIMAL):
                return Trial(best, job.seconds - began)
    finally:
        job.deadline = deadline
