"""What an estimator's `size_path` returns."""

from dataclasses import dataclass, field
from typing import Generic, TypeVar

from gota.model.size import Size

Estimator = TypeVar("Estimator")


@dataclass(frozen=True, eq=False)
class SizedEstimators(Generic[Estimator]):
    sizes: tuple[Size, ...]  # each width's objective, errors, lower bound and verdict
    estimators: tuple[Estimator, ...] = field(repr=False)  # fitted, one for each size
    best: Estimator | None  # the smallest that reaches `max_rmse`, or else that predicts best
    domain: str | None  # the weights that the lower bounds cover
