"""The tools that the global search needs for one problem, each built when it is first used."""

from collections.abc import Callable
from typing import Any, TypeVar

from gota.local.descender import Descender
from gota.local.large import descender_for
from gota.problem import Problem
from gota.search.surgery import Pruner, Scout
from gota.search.widening import Widening, is_exchangeable

Tool = TypeVar("Tool")

# The decay of the smoothed problem, for each unit of sample weight.
_SMOOTH_CLASSES, _SMOOTH_NUMBERS = 5e-5, 2e-6


class Terrain:
    """Shared by all tasks. Two threads may build the same tool at once, which does no harm."""

    def __init__(self, problem: Problem, single: bool | None = None) -> None:
        self.problem = problem
        self.single = suits_single_precision(problem) if single is None else single
        self.damping = min(1.0, max(100 * problem.alpha, 1e-3))  # for a descent after a move
        self._tools: dict[tuple[Any, ...], Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Terrain, (self.problem, self.single)

    def _tool(self, build: Callable[..., Tool], *details: Any) -> Tool:
        key = (build, *details)
        if key not in self._tools:
            self._tools[key] = build(self.problem, *details)
        return self._tools[key]

    def descender(self) -> Descender:
        return self._tool(descender_for, self.single)

    def exact_descender(self) -> Descender:
        return self._tool(descender_for, False)

    def is_exchangeable(self, layer: int) -> bool:
        return self._tool(is_exchangeable, layer)

    def scout(self, layer: int) -> Scout:
        return self._tool(Scout, layer, self.single)

    def pruner(self, layer: int) -> Pruner:
        return self._tool(Pruner, layer, self.single)

    def smoothed(self) -> "Terrain":
        """The same problem with more weight decay, or this one if it has plenty.

        With little decay, units saturate and trap a descent. A stronger decay has fewer and wider
        valleys, and its best one mostly leads on to a very good minimum of the real problem.
        """
        return self._tool(_smoothed) or self

    def widened(self, layer: int, extra: int) -> "tuple[Widening, Terrain]":
        return self._tool(_widened, layer, extra, self.single)


def _smoothed(problem: Problem) -> Terrain | None:
    is_linear = problem.network.layers[-1].activation == "identity"
    share = _SMOOTH_CLASSES if problem.loss == "cross_entropy" else _SMOOTH_NUMBERS
    alpha = share * float(problem.rows.weight.sum())
    is_worth_it = problem.network.hidden and problem.alpha < alpha / (10 if is_linear else 3)
    return Terrain(problem.replace(alpha=alpha)) if is_worth_it else None


def _widened(problem: Problem, layer: int, extra: int, single: bool) -> tuple[Widening, Terrain]:
    widening = Widening(problem, layer, extra)
    return widening, Terrain(widening.problem, single)


def suits_single_precision(problem: Problem) -> bool:
    """Whether the decay keeps the Gauss-Newton matrix within what 24 bits resolve."""
    rows = problem.rows
    largest = max(1.0, rows.X.max(), -rows.X.min(), rows.Y.max(), -rows.Y.min())
    total = rows.weight.sum()
    return bool(problem.alpha > 1e-7 * total and largest < 100 and 1e-6 < total < 1e12)
