"""Tang's GOTA and LGOTA (1992) as strategies for the engine, with a sound Lipschitz constant."""

import math
from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from gota.errors import InputError, check_choice, check_number
from gota.network import Array
from gota.problem import Objective, Problem, Run, Solver
from gota.proof.boxes import (
    BoxBound,
    BoxSplit,
    LipschitzBound,
    check_supported,
    strongest_bound,
)
from gota.proof.engine import BranchAndBound, Tree
from gota.proof.finders import LocalSearch, RandomPoints, Vertices
from gota.proof.floor import equal_inputs_floor
from gota.proof.parts import Finder, Strategy, evaluations_per_second
from gota.proof.queue import ORDERS
from gota.search.multistart import default_local

_ROUNDS_A_STEP = 20


@dataclass(frozen=True, kw_only=True)
class _Tang(BranchAndBound):
    order: str = "lowest_bound"
    split: str = "midpoint"
    bound: str = "combined"
    lipschitz_threshold: float = 0.0
    weight_range: float | tuple[float, float] = 10.0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("order", self.order, ORDERS)
        check_choice("split", self.split, ("midpoint", "piyavskii", "blame"))
        check_choice("bound", self.bound, ("lipschitz", "combined", "affine"))
        check_number("lipschitz_threshold", self.lipschitz_threshold, at_least=0)
        if self.bound == "affine" and (self.lipschitz_threshold or self.split == "piyavskii"):
            raise InputError(
                "The affine bound has no Lipschitz constant for lipschitz_threshold or piyavskii"
            )
        self._range()

    def _range(self) -> tuple[float, float]:
        if isinstance(self.weight_range, tuple | list) and len(self.weight_range) == 2:
            low, high = self.weight_range
            check_number("The start of weight_range", low)
            check_number("The end of weight_range", high, above=low)
            return low, high
        check_number("weight_range", self.weight_range, above=0)
        return -self.weight_range, self.weight_range

    def check(self, objective: Objective) -> None:
        super().check(objective)
        assert isinstance(objective, Problem)
        check_supported(objective)

    def default_work(self, objective: Objective) -> float:
        assert isinstance(objective, Problem)
        return 10 * evaluations_per_second(objective) if self.bound == "affine" else 200_000.0

    def _root(self, problem: Problem) -> tuple[Array, Array]:
        low, high = (problem.clip(np.full(problem.size, end)) for end in self._range())
        return (
            np.where(np.isfinite(problem.lower), problem.lower, low),
            np.where(np.isfinite(problem.upper), problem.upper, high),
        )

    @abstractmethod
    def _finder(self, problem: Problem) -> Finder: ...

    def strategy(self, run: Run) -> Strategy:
        problem = run.problem
        lower, upper = self._root(problem)
        bound: BoxBound
        if self.bound == "affine":
            bound = strongest_bound(problem, lower, upper)
        else:
            combined = self.bound == "combined"
            bound = LipschitzBound(problem, lower, upper, combined, self.lipschitz_threshold)
        return Strategy(
            bound,
            BoxSplit(self.split),
            self._finder(problem),
            batch=1,
            tasks=1,
            rounds=min(_ROUNDS_A_STEP, bound.batch),
            order=self.order,
            floor=equal_inputs_floor(problem),
            covers_domain=bool(np.isfinite([problem.lower, problem.upper]).all()),
        )

    def finish(self, run: Run, state: Tree) -> None:
        notes = []
        if not run.prepared(lambda: self.strategy(run)).covers_domain:
            notes.append("Only weight_range was searched; set weight_bound for a lower bound.")
        if self.lipschitz_threshold:
            notes.append(
                f"lipschitz_threshold dropped {state.unsplit:,} boxes unsearched, "
                "which voids the guarantee of finding the global minimum."
            )
        run.message = " ".join(notes)


@dataclass(frozen=True, kw_only=True)
class Gota(_Tang):
    """Tang's branch and bound over the weights, with a sound Lipschitz constant.

    An iteration splits one box, taken in this `order`. `points` says where each new box is
    sampled: at "vertices" or at "random". `weight_range`, B or (low, high), is the box searched
    where the problem has no bounds.
    """

    name = "gota"

    points: str = "random"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("points", self.points, ("vertices", "random"))

    def _finder(self, problem: Problem) -> Finder:
        return Vertices() if self.points == "vertices" else RandomPoints()


@dataclass(frozen=True, kw_only=True)
class LocalGota(_Tang):
    """Tang's branch and bound with a local search from each new box.

    `local` runs for at most `local_iterations`, and only from points whose objective is below
    `start_threshold`. The other options are those of gota.
    """

    name = "lgota"

    order: str = "breadth_first"
    local: Solver | None = None
    start_threshold: float | None = None
    local_iterations: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.local, Solver | None):
            raise InputError(f"local must be a solver object; got {self.local!r}")
        if self.start_threshold is not None:
            check_number("start_threshold", self.start_threshold)
        if self.local_iterations is not None:
            check_number("local_iterations", self.local_iterations, at_least=1, whole=True)

    def check(self, objective: Objective) -> None:
        super().check(objective)
        (self.local or default_local(objective)).check(objective)

    def _finder(self, problem: Problem) -> Finder:
        threshold = math.inf if self.start_threshold is None else self.start_threshold
        return LocalSearch(self.local or default_local(problem), threshold, self.local_iterations)
