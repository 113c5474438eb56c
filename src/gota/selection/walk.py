"""The solver that runs cross-validation trials until the route or the budget ends."""

from dataclasses import dataclass, field

import numpy as np

from gota.local.descender import evaluation_size
from gota.problem import Budget, Job, Objective, Problem, Run, Solver, Status, drive_with_state
from gota.selection.folds import split
from gota.selection.route import FixedRoute, Route, Rung
from gota.selection.shapes import Hidden
from gota.selection.trials import run_trial

SECOND = 8e9  # multiply-adds that one core manages in about a second


def allowance(problem: Problem) -> float:
    """The multiply-adds that the choice may take at effort 1. More data can use more weights."""
    rows, inputs = problem.rows.X.shape
    breadth = min(max(inputs / 5, 1.0), 8.0) ** 0.5
    return SECOND * min(max(breadth * rows / 400, 1.5), 30.0)


@dataclass(eq=False)
class Walked:
    seed: int
    rungs: list[Rung] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Walk(Solver[Walked]):
    """Cross-validation over sizes and decays. A step is one trial, with a task for each fold."""

    name = "selection"
    needs_network = True

    choose_alpha: bool = True
    choose_width: bool = True
    max_depth: int = 2
    stops: tuple[tuple[Hidden, float], ...] = ()  # if given: just these sizes and alphas, in turn

    def rungs(self, problem: Problem, job: Job, effort: float, seed: int) -> list[Rung]:
        """The trials of each size. There are none if no row can be held out."""
        return drive_with_state(self, problem, job, Budget(effort), seed=seed)[1].rungs

    def default_work(self, objective: Objective) -> float:
        assert isinstance(objective, Problem)
        return allowance(objective) / evaluation_size(objective)

    def start(self, run: Run) -> Walked:
        return Walked(int(run.rng.integers(2**62)))

    def step(self, run: Run, state: Walked) -> Status | None:
        route = run.prepared(lambda: self._route(run, state.seed))
        proposal = route.next(state.rungs) if route.folds else None
        if proposal is None:
            return Status.EXHAUSTED
        trial = run_trial(route.folds, proposal, (state.seed, run.tally.iterations), run.job)
        if run.job.stop_reason() and state.rungs:
            return None  # its descents were cut short
        if not state.rungs or state.rungs[-1][0].hidden != trial.hidden:
            state.rungs.append([])
        state.rungs[-1].append(trial)
        # The route keeps to the budget itself, and always finishes the scan of a rung.
        run.spend(min(trial.cost / evaluation_size(run.problem), run.work_left / 2), 1)
        return None

    def _route(self, run: Run, seed: int) -> Route | FixedRoute:
        problem = run.problem
        budget = run.max_work * evaluation_size(problem)
        heaviest = max(budget / 4, run.budget.effort * SECOND * len(problem.rows) / 40_000)
        folds = split(problem, np.random.default_rng(seed))
        if self.stops:
            return FixedRoute(folds, self.stops, budget)
        return Route(
            problem, folds, self.choose_alpha, self.choose_width, self.max_depth, budget, heaviest
        )
