"""Run any solver on a problem."""

import numbers
import os
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gota.errors import InputError
from gota.problem import Budget, Job, Objective, Progress, Result, Solver, drive
from gota.solving.names import make_solver


def solve(
    problem: Objective,
    solver: str | Solver = "auto",
    *,
    effort: float = 1.0,
    target_objective: float | None = None,
    max_iterations: int | None = None,
    max_work: float | None = None,
    max_time: float | None = None,
    random_state: int | np.random.Generator | None = 0,
    start: ArrayLike | None = None,
    n_jobs: int | None = None,
    executor: Any = None,
    checkpoint: str | os.PathLike | None = None,
    progress: Callable[[Progress], None] | None = None,
    **options: Any,
) -> Result:
    """Minimise the problem's objective, and return the best weights found.

    `solver` is a name from `gota solvers` or a solver object; further keywords are its options.
    `effort` scales the solver's default budget, which counts evaluations; `max_work` replaces that
    budget. The run also ends at `target_objective`, `max_iterations`, `max_time` or Ctrl-C.
    With `checkpoint`, the same call resumes from that file. `executor` is a Dask address or
    client, or a `concurrent.futures` executor.
    """
    if not isinstance(problem, Objective):
        raise InputError(f"solve needs a gota.Problem; got {type(problem).__name__}")
    is_seed = isinstance(random_state, numbers.Integral) and random_state >= 0
    if not (is_seed or random_state is None or isinstance(random_state, np.random.Generator)):
        raise InputError(
            "random_state must be a whole number from 0, a NumPy Generator or None; "
            f"got {random_state!r}"
        )
    chosen = make_solver(solver, **options)
    budget = Budget(effort, target_objective, max_iterations, max_work)
    with Job(
        max_time=max_time,
        n_jobs=n_jobs,
        executor=executor,
        checkpoint=checkpoint,
        progress=progress,
    ) as job:
        return drive(chosen, problem, job, budget, seed=random_state, start=start)
