"""The one loop that runs every solver."""

import numpy as np
from numpy.typing import ArrayLike

from gota.errors import InputError
from gota.model.result import MESSAGES, Result, Status
from gota.network import Array
from gota.problem.job import Job, Progress
from gota.problem.objective import Objective
from gota.problem.run import Budget, Run
from gota.problem.solver import Solver, State

Seed = int | np.random.Generator | None


def drive(
    solver: Solver[State],
    objective: Objective,
    job: Job,
    budget: Budget | None = None,
    *,
    seed: Seed = 0,
    start: ArrayLike | None = None,
    nested: bool = False,
) -> Result:
    """Run a solver to its end. A `nested` run is part of another's step and reports no progress."""
    return drive_with_state(solver, objective, job, budget, seed=seed, start=start, nested=nested)[
        0
    ]


def drive_with_state(
    solver: Solver[State],
    objective: Objective,
    job: Job,
    budget: Budget | None = None,
    *,
    seed: Seed = 0,
    start: ArrayLike | None = None,
    nested: bool = False,
) -> tuple[Result, State]:
    """As `drive`, and also return the solver's last state."""
    solver.check(objective)
    budget = budget or Budget()
    max_work = budget.max_work or budget.effort * solver.default_work(objective)
    rng = np.random.default_rng(seed)
    point = solver.random_start(objective, rng) if start is None else _checked(objective, start)
    began = job.seconds
    run = Run(objective, job, budget, max_work, rng, point, warm=start is not None)
    state = solver.start(run)
    run.record()
    status = run.stop_reason()
    while status is None:
        status = solver.step(run, state) or run.stop_reason()
        run.tally.steps += 1
        if status is None:
            run.record()
        if job.progress and not nested:
            job.progress(_progress(solver, run, began))
    solver.finish(run, state)
    run.record(always=True)
    return _result(solver, run, status, job.seconds - began), state


def _checked(objective: Objective, start: ArrayLike) -> Array:
    point = np.asarray(start, dtype=float)
    if point.shape != (objective.size,) or not np.isfinite(point).all():
        raise InputError(f"The start must be {objective.size} finite numbers")
    return objective.clip(point)


def _progress(solver: Solver, run: Run, began: float) -> Progress:
    seconds = run.job.seconds - began
    fraction = max(run.tally.work / run.max_work, seconds / max(run.job.deadline - began, 1e-9))
    tally = run.tally
    return Progress(solver.name, min(fraction, 1.0), seconds, tally.objective, tally.lower_bound)


def _result(solver: Solver, run: Run, status: Status, seconds: float) -> Result:
    tally = run.tally
    if tally.objective <= run.target and status not in (Status.OPTIMAL, Status.INTERRUPTED):
        status = Status.TARGET_REACHED
    return Result(
        solver=solver.name,
        weights=tally.weights,
        objective=tally.objective,
        status=status,
        message=f"{MESSAGES[status]} {run.message}".strip(),
        iterations=tally.iterations,
        work=tally.work,
        seconds=seconds,
        history=tally.history,
        times_found=tally.times_found,
        lower_bound=tally.lower_bound,
    )
