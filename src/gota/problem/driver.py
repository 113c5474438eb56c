"""The one loop that runs every solver."""

import numpy as np
from numpy.typing import ArrayLike

from gota.errors import InputError
from gota.model.result import MESSAGES, Result, Status
from gota.network import Array
from gota.problem.abandoning import StepAbandoned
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
    run = Run(objective, job, budget, max_work, rng, point, warm=start is not None)
    stage = job.checkpoint.stage(solver, run, seed) if job.checkpoint and not nested else None
    if stage and stage.is_resumed:
        state, status = stage.state, stage.status
    else:
        state, status = solver.start(run), None
        run.record()
    status = status or run.stop_reason()
    while status is None:
        if stage:
            stage.reached(state)
        status = solver.step(run, state) if nested else _top_step(solver, run, state)
        run.tally.steps += 1
        if job.progress and not nested:
            job.progress(_progress(solver, run))
        status = status or run.stop_reason()
        if status is None:
            run.record()
    if stage:
        stage.ended(state, status)
    solver.finish(run, state)
    run.record(always=True)
    return _result(solver, run, status), state


def _top_step(solver: Solver[State], run: Run, state: State) -> Status | None:
    """A step that a stopped job may leave half done. The tally stays true all the same."""
    job = run.job
    job.is_stepping = True
    try:
        status = solver.step(run, state)
    except StepAbandoned as abandoned:
        if abandoned.while_compiling and not job.has_advanced:
            raise  # a random start is no model, and must not replace the user's last one
        return job.stop_reason()
    finally:
        job.is_stepping = False
    job.has_advanced = True
    return status


def _checked(objective: Objective, start: ArrayLike) -> Array:
    point = np.asarray(start, dtype=float)
    if point.shape != (objective.size,) or not np.isfinite(point).all():
        raise InputError(f"The start must be {objective.size} finite numbers")
    return objective.clip(point)


def _progress(solver: Solver, run: Run) -> Progress:
    began = run.began
    seconds = run.job.seconds - began
    fraction = max(run.tally.work / run.max_work, seconds / max(run.job.deadline - began, 1e-9))
    tally = run.tally
    return Progress(solver.name, min(fraction, 1.0), seconds, tally.objective, tally.lower_bound)


def _result(solver: Solver, run: Run, status: Status) -> Result:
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
        seconds=run.job.seconds - run.began,
        history=tally.history,
        times_found=tally.times_found,
        lower_bound=tally.lower_bound,
    )
