"""The interface of every solver."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from gota.errors import InputError
from gota.model.result import Status
from gota.network import Array
from gota.problem.objective import Objective
from gota.problem.problem import Problem
from gota.problem.run import Run

State = TypeVar("State")


class Solver(ABC, Generic[State]):
    """Subclasses are frozen dataclasses of options, whose docstring's first line is their summary.

    All that changes during a run lives in the state: gota's dataclasses, arrays, lists, dicts and
    scalars, so that a checkpoint can hold it. Random numbers come from `run.rng`.
    """

    name: ClassVar[str]
    needs_network: ClassVar[bool] = False
    needs_gradient: ClassVar[bool] = True

    def check(self, objective: Objective) -> None:
        """Refuse, before any work, an objective that this solver cannot handle."""
        if self.needs_network and not isinstance(objective, Problem):
            raise InputError(f"The solver {self.name} works on networks only")
        if self.needs_gradient and not objective.has_gradient:
            raise InputError(
                f"The solver {self.name} needs a gradient, which step units do not have; "
                "try annealing, genetic or gota"
            )

    def default_work(self, objective: Objective) -> float:
        """The budget at effort 1, in evaluations of the objective. A gradient counts as two."""
        return 20_000.0

    def random_start(self, objective: Objective, rng: np.random.Generator) -> Array:
        """Where to begin when the caller gives no start."""
        return objective.random_start(rng)

    @abstractmethod
    def start(self, run: Run) -> State:
        """The first state, at `run.start`. Cheap: the work belongs in the steps."""

    @abstractmethod
    def step(self, run: Run, state: State) -> Status | None:
        """Advance the state in place by a fraction of a second, and report to `run`.

        Count work and iterations with `run.spend`. Return a status to stop.
        """

    def resume(self, run: Run, state: State, log: Iterator[Any]) -> None:
        """Called in place of `start` when a checkpoint gives the state, with all of `run.log`."""

    def finish(self, run: Run, state: State) -> None:
        """Report anything that is left, however the run ended."""
