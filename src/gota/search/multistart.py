"""Local descents from random starts."""

import math
from dataclasses import dataclass, field

import numpy as np

from gota.errors import InputError, check_number
from gota.network import Array
from gota.problem import Budget, Objective, Result, Run, Solver, Status, TaskJob, drive
from gota.search.minima import Minimum, admitted
from gota.search.nesting import default_local

_BATCH = 8


@dataclass(eq=False)
class Restarts:
    begun: int = 0
    best: list[Minimum] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Multistart(Solver[Restarts]):
    """Local descents from random starts.

    `local` is lm for a network of up to 500 weights, and otherwise lbfgs. There are `starts`
    descents, or as many as the budget allows. Each begins at the best of `samples` random points,
    so `starts=1, samples=1000` is the single-start method.
    """

    name = "multistart"
    needs_gradient = False  # the local solver decides

    local: Solver | None = None
    starts: int | None = None
    samples: int = 1

    def __post_init__(self) -> None:
        if not isinstance(self.local, Solver | None):
            raise InputError(f"local must be a solver object; got {self.local!r}")
        if self.starts is not None:
            check_number("starts", self.starts, at_least=1, whole=True)
        check_number("samples", self.samples, at_least=1, whole=True)

    def _local(self, objective: Objective) -> Solver:
        return self.local or default_local(objective)

    def check(self, objective: Objective) -> None:
        self._local(objective).check(objective)

    def default_work(self, objective: Objective) -> float:
        return (self.starts or 3) * (self._local(objective).default_work(objective) + self.samples)

    def start(self, run: Run) -> Restarts:
        return Restarts()

    def step(self, run: Run, state: Restarts) -> Status | None:
        """One batch of descents. The batches grow, so an easy target costs few of them."""
        left = min(run.iterations_left, (self.starts or math.inf) - state.begun)
        local_work = self._local(run.objective).default_work(run.objective)
        count = int(min(_BATCH, max(1, state.begun), left, 1 + run.work_left / local_work))
        target = run.budget.target_objective
        budget = Budget(target_objective=target, max_work=min(run.work_left, local_work))
        seeds = run.rng.integers(2**63, size=count).tolist()
        starts: list[Array | None] = [None] * count
        if run.warm and not state.begun:
            starts[0] = run.start
        tasks = [(self, budget, *pair) for pair in zip(seeds, starts, strict=True)]
        for result in run.map(_descend, tasks):
            run.spend(result.work + self.samples - 1, iterations=1)
            run.offer(result.weights, result.objective)
            state.best = admitted(state.best, Minimum(result.objective, result.weights), 1, 1e-4)
        run.tally.times_found = state.best[0].times_found
        state.begun += count
        return run.job.stop_reason() or (Status.EXHAUSTED if state.begun == self.starts else None)

    def finish(self, run: Run, state: Restarts) -> None:
        run.message = f"{run.tally.times_found} of {state.begun} descents ended at this minimum."


def _descend(objective: Objective, task: tuple[Multistart, Budget, int, Array | None]) -> Result:
    solver, budget, seed, start = task
    local, rng, job = solver._local(objective), np.random.default_rng(seed), TaskJob()
    if start is None:
        more = (number for number in range(solver.samples) if not (number and job.stop_reason()))
        start = min((local.random_start(objective, rng) for _ in more), key=objective.value)
    return drive(local, objective, job, budget, seed=rng, start=start, nested=True)
