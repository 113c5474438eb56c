"""What a solver returns."""

from dataclasses import dataclass, field
from enum import StrEnum

from gota.network import Array


class Status(StrEnum):
    """Why a solver stopped."""

    OPTIMAL = "optimal"
    EXACT_FIT = "exact_fit"
    TARGET_REACHED = "target_reached"
    REPEATED_MINIMUM = "repeated_minimum"
    CONVERGED = "converged"
    EXHAUSTED = "exhausted"
    STALLED = "stalled"
    DIVERGED = "diverged"
    WORK_LIMIT = "work_limit"
    ITERATION_LIMIT = "iteration_limit"
    TIME_LIMIT = "time_limit"
    INTERRUPTED = "interrupted"


MESSAGES = {
    Status.OPTIMAL: "The gap to the proved lower bound is closed.",
    Status.EXACT_FIT: "The fit is exact.",
    Status.TARGET_REACHED: "The target objective was reached.",
    Status.REPEATED_MINIMUM: "The search kept finding the same minimum.",
    Status.CONVERGED: "A local minimum was reached.",
    Status.EXHAUSTED: "The method has nothing left to try.",
    Status.STALLED: "The method stopped making progress; try another solver or seed.",
    Status.DIVERGED: "The steps grew without limit; try a smaller learning rate.",
    Status.WORK_LIMIT: "The work budget was spent; a higher effort searches longer.",
    Status.ITERATION_LIMIT: "The iteration limit was reached.",
    Status.TIME_LIMIT: "The time limit was reached; a higher max_time searches longer.",
    Status.INTERRUPTED: "Interrupted; this is the best point found so far.",
}


@dataclass(frozen=True)
class Snapshot:
    """The state of a run after one step. `notes` holds the solver's own diagnostics."""

    iteration: int
    work: float
    seconds: float
    objective: float  # the best so far
    lower_bound: float | None = None
    notes: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Result:
    solver: str
    weights: Array = field(repr=False)
    objective: float
    status: Status
    message: str
    iterations: int
    work: float  # in evaluations of the objective
    seconds: float  # compilation excluded
    history: list[Snapshot] = field(repr=False)
    times_found: int = 1  # how many separate descents ended at this minimum
    lower_bound: float | None = None
