"""The grid of weight decays, and its landmarks. All scale with the sample weights."""

import math

from gota.problem import Problem
from gota.selection.errors import constant_loss
from gota.selection.folds import is_classes


def stepped(alpha: float, steps: int) -> float:
    """Alpha moves on the grid 1, 3, 10, 30, ..."""
    decade, half = divmod(round(2 * math.log10(alpha)) + steps, 2)
    return float(f"{3 if half else 1}e{decade}")


def least_alpha(problem: Problem) -> float:
    """Less would be lost in rounding, or would make separable classes overconfident."""
    weight = problem.rows.weight
    if is_classes(problem):
        return stepped(1e-4 * weight.mean(), 0)
    return stepped(1e-14 * constant_loss(problem) * weight.sum(), 0)


def opening_alpha(problem: Problem) -> float:
    """A decay strong enough that few networks overfit under it."""
    return stepped(0.01 * problem.rows.weight.sum() * min(2 * constant_loss(problem), 1.0), 0)


def crushing_alpha(problem: Problem) -> float:
    """A decay under which the network is all but constant."""
    rows = problem.rows
    return stepped(30 * rows.weight.sum() * max(1.0, rows.X.var(axis=0).max()), 0)
