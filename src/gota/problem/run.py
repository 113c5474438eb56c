"""One solver at work on one objective: its budget, its best point and its history."""

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gota.errors import check_number
from gota.model.result import Snapshot, Status
from gota.network import Array
from gota.problem.job import Job
from gota.problem.objective import Objective
from gota.problem.problem import Problem
from gota.problem.workers import Outcome, Task

_MAX_HISTORY = 10_000


@dataclass(frozen=True)
class Budget:
    """Work is counted in evaluations of the objective, so a budget gives the same result anywhere.

    `effort` scales the solver's default work. `max_work` replaces it, and may be infinite.
    """

    effort: float = 1.0
    target_objective: float | None = None
    max_iterations: int | None = None
    max_work: float | None = None

    def __post_init__(self) -> None:
        check_number("effort", self.effort, above=0)
        if self.target_objective is not None:
            check_number("target_objective", self.target_objective)
        if self.max_iterations is not None:
            check_number("max_iterations", self.max_iterations, at_least=1, whole=True)
        if self.max_work not in (None, math.inf):
            check_number("max_work", self.max_work, above=0)


@dataclass(eq=False)
class Tally:
    """What the driver remembers of a run, beside the solver's own state."""

    weights: Array
    objective: float
    lower_bound: float | None = None
    times_found: int = 1
    iterations: int = 0
    work: float = 0.0
    steps: int = 0
    history: list[Snapshot] = field(default_factory=list)
    history_stride: int = 1
    counts: dict[str, int] = field(default_factory=dict)


class Run:
    """A solver's view of the driver."""

    def __init__(
        self,
        objective: Objective,
        job: Job,
        budget: Budget,
        max_work: float,
        rng: np.random.Generator,
        start: Array,
        warm: bool,
    ) -> None:
        self.objective, self.job, self.budget, self.rng = objective, job, budget, rng
        self.max_work = max_work
        self.began = job.seconds
        self.target = -math.inf if budget.target_objective is None else budget.target_objective
        self.start = start  # inside the box
        self.warm = warm  # whether the caller chose the start
        value = objective.value(start)
        self.tally = Tally(start.copy(), math.inf if math.isnan(value) else value, work=1.0)
        self.notes: dict[str, float] = {}  # diagnostics for the next snapshot
        self.message = ""  # added to the result's message
        self.journal: Callable[[Any], None] | None = None
        self._prepared: Any = None

    @property
    def problem(self) -> Problem:
        """The objective, for solvers that need a network."""
        assert isinstance(self.objective, Problem)
        return self.objective

    @property
    def work_left(self) -> float:
        return self.max_work - self.tally.work

    @property
    def iterations_left(self) -> int:
        return (self.budget.max_iterations or sys.maxsize) - self.tally.iterations

    def prepared(self, build: Callable[[], Outcome]) -> Outcome:
        """The solver's tools: built once a process, since a checkpoint cannot hold them."""
        if self._prepared is None:
            self._prepared = build()
        return self._prepared

    def log(self, entry: Any) -> None:
        """Keep output that is too large for the state, for `Solver.resume` to write again."""
        if self.journal:
            self.journal(entry)

    def spend(self, work: float, iterations: int = 0) -> None:
        self.tally.work += float(work)
        self.tally.iterations += int(iterations)

    def count(self, name: str, amount: int) -> None:
        """Add to a running total, which survives a resume, and note it in the next snapshot."""
        self.notes[name] = self.tally.counts[name] = self.tally.counts.get(name, 0) + amount

    def offer(self, weights: Array, value: float) -> bool:
        """Keep a point of the box if it is the best so far."""
        if not value < self.tally.objective:
            return False
        self.tally.weights, self.tally.objective = weights.copy(), float(value)
        return True

    def value(self, weights: Array) -> float:
        """Evaluate a point of the box, count the work, and keep the point if it is the best."""
        value = self.objective.value(weights)
        self.spend(1)
        self.offer(weights, value)
        return value

    def value_and_gradient(self, weights: Array) -> tuple[float, Array]:
        value, gradient = self.objective.value_and_gradient(weights)
        self.spend(2)
        self.offer(weights, value)
        return value, gradient

    def map(
        self,
        function: Callable[[Any, Task], Outcome],
        tasks: Sequence[Task],
        shared: Any = None,
        light: bool = False,
    ) -> list[Outcome]:
        """Run `function(shared, task)` on the workers. `shared` is the objective by default.

        `light` tasks spend their time in the interpreter, so they gain from processes only.
        """
        return self.job.map(function, self.objective if shared is None else shared, tasks, light)

    def stop_reason(self) -> Status | None:
        if self.tally.objective <= self.target:
            return Status.TARGET_REACHED
        if reason := self.job.stop_reason():
            return reason
        if self.iterations_left <= 0:
            return Status.ITERATION_LIMIT
        return Status.WORK_LIMIT if self.work_left <= 0 else None

    def record(self, always: bool = False) -> None:
        """Add a snapshot. A long history is thinned evenly, so its size is bounded."""
        tally = self.tally
        if always or tally.steps % tally.history_stride == 0:
            point = (tally.iterations, tally.work, self.job.seconds, tally.objective)
            tally.history.append(Snapshot(*point, tally.lower_bound, self.notes))
        self.notes = {}
        if len(tally.history) > _MAX_HISTORY and not always:
            tally.history, tally.history_stride = tally.history[::2], 2 * tally.history_stride
