"""The solver behind a certificate, and its choice of bound."""

import math
from bisect import bisect
from dataclasses import dataclass, field, replace

import numpy as np

from gota.errors import InputError
from gota.model.certificate import gap_status
from gota.network import Array
from gota.problem import Objective, Problem, Run, Status
from gota.proof.boxes import BoxSplit, IntervalBound, strongest_bound, upper_bound
from gota.proof.domain import Symmetry, finite_box
from gota.proof.dual import dual_strategy
from gota.proof.engine import BranchAndBound, Tree
from gota.proof.finders import NoFinder, Polisher
from gota.proof.floor import equal_inputs_floor
from gota.proof.parts import Finder, Strategy, evaluations_per_second
from gota.proof.writer import ProofWriter

_DEFAULT_SECONDS = 40.0  # nominal, on one core
# Branching on more weights than this proves next to nothing, so by default it is tried briefly.
_MAX_HOPEFUL_WEIGHTS, _HOPELESS_SHARE = 16, 0.05
_MAX_RIVAL_WEIGHTS = 12
_PATIENCE_SECONDS, _STALLED_GAIN = 1.0, 0.005
_MAX_QUICK_WEIGHTS = 7  # with more, a bound may take long to leave the floor


@dataclass(frozen=True, kw_only=True)
class Prover(BranchAndBound):
    """A branch and bound with a given strategy."""

    name = "proof"

    plan: Strategy = field(repr=False, compare=False)
    proof: ProofWriter | None = field(default=None, repr=False, compare=False)
    impatient: bool = False  # whether to stop once the bound has stalled

    def step(self, run: Run, state: Tree) -> Status | None:
        status = super().step(run, state)
        return status or (
            Status.STALLED if self.impatient and _has_stalled(run, self.plan.floor) else None
        )

    def strategy(self, run: Run) -> Strategy:
        return self.plan

    def writer(self) -> ProofWriter | None:
        return self.proof

    def default_work(self, objective: Objective) -> float:
        assert isinstance(objective, Problem)
        work = _DEFAULT_SECONDS * evaluations_per_second(objective)
        is_large = (objective.lower < objective.upper).sum() > _MAX_HOPEFUL_WEIGHTS
        return work * (_HOPELESS_SHARE if is_large and isinstance(self.plan.split, BoxSplit) else 1)


def _has_stalled(run: Run, floor: float) -> bool:
    """Whether the last three quarters of the work have hardly narrowed the gap."""
    tally = run.tally
    if tally.work < _PATIENCE_SECONDS * evaluations_per_second(run.problem):
        return False
    earlier = tally.history[bisect(tally.history, tally.work / 4, key=lambda past: past.work) - 1]
    bound = tally.lower_bound or 0.0
    if bound <= floor and run.problem.size > _MAX_QUICK_WEIGHTS:
        return False
    return bound - (earlier.lower_bound or 0.0) < _STALLED_GAIN * (tally.objective - bound)


def general_strategy(problem: Problem, ceiling: float, finder: Finder) -> Strategy:
    """Branching on weights, for any network with F <= ceiling."""
    box = finite_box(problem, ceiling)
    if box is None:
        raise InputError(
            "The fit is not exact, and nothing keeps the weights below 1e30, so no proof can "
            "cover them: set weight_bound, or a larger alpha"
        )
    bound = strongest_bound(problem, *box, Symmetry.of(problem, *box))
    return Strategy(bound, BoxSplit(), finder, bound.batch, floor=equal_inputs_floor(problem))


def choose_strategy(
    problem: Problem, weights: Array, gap: float, abs_gap: float, dual: bool
) -> Strategy:
    ceiling, floor = upper_bound(problem, weights), equal_inputs_floor(problem)
    if ceiling == math.inf:
        raise InputError("The objective overflows at these weights, so they cannot be certified")
    if gap_status(floor, ceiling, 0.97 * gap, abs_gap) == "optimal":
        point = IntervalBound(problem, weights, weights)
        return Strategy(point, BoxSplit(), NoFinder(), 1, floor=floor, covers_domain=False)
    finder = Polisher(problem)
    plan = dual_strategy(problem, weights, ceiling, finder) if dual else None
    return replace(plan or general_strategy(problem, ceiling, finder), floor=floor)


def has_rival(problem: Problem, plan: Strategy) -> bool:
    """Whether branching on weights might close a gap that the dual's looser box leaves open."""
    is_boxed = bool(np.isfinite([problem.lower, problem.upper]).any())
    return is_boxed and problem.size <= _MAX_RIVAL_WEIGHTS and not isinstance(plan.split, BoxSplit)
