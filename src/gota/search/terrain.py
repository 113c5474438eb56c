"""The tools that the global search needs for one problem, each built when it is first used."""

from collections.abc import Callable
from typing import Any, TypeVar

from gota.local.descender import Descender
from gota.local.large import descender_for
from gota.problem import Problem
from gota.search.surgery import Pruner, Scout
from gota.search.widening import Widening, is_exchangeable

Tool = TypeVar("Tool")


class Terrain:
    """Shared by all tasks. Two threads may build the same tool at once, which does no harm."""

    def __init__(self, problem: Problem, single: bool | None = None) -> None:
        self.problem = problem
        self.single = suits_single_precision(problem) if single is None else single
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

    def widened(self, layer: int, extra: int) -> "tuple[Widening, Terrain]":
        return self._tool(_widened, layer, extra, self.single)


def _widened(problem: Problem, layer: int, extra: int, single: bool) -> tuple[Widening, Terrain]:
    widening = Widening(problem, layer, extra)
    return widening, Terrain(widening.problem, single)


def suits_single_precision(problem: Problem) -> bool:
    """Whether the decay keeps the Gauss-Newton matrix within what 24 bits resolve."""
    rows = problem.rows
    largest = max(1.0, rows.X.max(), -rows.X.min(), rows.Y.max(), -rows.Y.min())
    total = rows.weight.sum()
    return bool(problem.alpha > 1e-7 * total and largest < 100 and 1e-6 < total < 1e12)
