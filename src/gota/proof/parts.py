"""The replaceable parts of a branch and bound.

Nodes are one array whose first axis is the node: rows of floats where nodes are many and cheap,
or objects with an `nbytes` attribute where they are few and heavy. The engine never looks inside.
"""

from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from gota.network import Array
from gota.problem import Problem, Run

Nodes = NDArray[Any]
# What a proof records. Each value has one entry a node: an array's row, or a 1-D array of any
# length in an array of objects.
Evidence = dict[str, NDArray[Any]]


@dataclass(frozen=True, eq=False)
class Evaluation:
    nodes: Nodes  # as given, plus whatever their split and their children will need
    lower: Array  # no weights in the node have a lower objective; NaN or -inf for no bound
    work: float  # in evaluations of the objective: see `evaluations_per_second`
    points: Array | None = None  # [any, weights]: promising networks
    evidence: Evidence = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Division:
    children: Nodes  # together they cover their parent
    counts: NDArray[np.int64]  # per parent: 0 if it cannot be split, 1 to go on with it unsplit
    evidence: Evidence = field(default_factory=dict)  # per parent


class Bound(Protocol):
    def root(self) -> Nodes:
        """One node, not yet evaluated, that covers the domain."""

    def evaluate(self, nodes: Nodes, cutoff: float, record: bool) -> Evaluation:
        """Pure. A node whose bound reaches `cutoff` is closed, so work on it may stop there."""

    def describe(self) -> dict[str, Any]:
        """For the proof's header, as JSON: "kind", and what else the checker needs."""


class Split(Protocol):
    def divide(self, nodes: Nodes) -> Division:
        """Pure: the nodes stay as they are."""


class Finder(Protocol):
    def improve(self, run: Run, evaluation: Evaluation) -> Array | None:
        """Offer points to the run. May return the best objective found for each node."""


@dataclass(frozen=True, eq=False)
class Strategy:
    bound: Bound
    split: Split
    finder: Finder
    batch: int  # parents in one task
    tasks: int = 16  # tasks in one round, whatever the number of workers
    rounds: int = 1  # rounds in one step of the driver
    order: str = "lowest_bound"
    floor: float = 0.0  # a lower bound known without any search
    covers_domain: bool = True  # if not, only the floor bounds the problem


def evaluations_per_second(problem: Problem) -> float:
    """The nominal speed of one core. It turns a bound's cost into work, and never reads a clock."""
    return 2e9 / (len(problem.rows) * problem.size + 100)
