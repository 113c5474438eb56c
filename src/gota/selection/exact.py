"""Tables that are to be learnt by heart, since no held-out row could say anything about them."""

import numpy as np

from gota.network import Array
from gota.problem import Job, Problem
from gota.selection.alphas import stepped
from gota.selection.errors import constant_loss
from gota.selection.folds import is_classes, shares_inputs
from gota.selection.growth import Grown, grow
from gota.selection.route import WIDTHS
from gota.selection.shapes import variant


def is_for_learning_by_heart(problem: Problem) -> bool:
    return len(problem.rows) < 3 or _is_truth_table(problem)


def _is_truth_table(problem: Problem) -> bool:
    """Two-valued inputs and targets, with one answer to every combination of the inputs."""
    rows = problem.rows
    if len(rows) & (len(rows) - 1) or shares_inputs(rows).any():
        return False
    levels = [len(np.unique(column)) for column in (*rows.X.T, *rows.Y.T)]
    if max(levels) > 2:
        return False
    # A column that repeats another, or its opposite, adds no combinations.
    patterns = {(column == column[0]).tobytes() for column in rows.X.T if np.ptp(column)}
    return 2 ** len(patterns) == len(rows)


def learn_by_heart(
    problem: Problem, job: Job, choose_alpha: bool, choose_width: bool, effort: float, seed: int
) -> tuple[Problem, Array]:
    """A slight decay, and the fewest units that get every row right, or else come closest."""
    rng, weight = np.random.default_rng(seed), float(problem.rows.weight.mean())
    slight = 1e-4 if is_classes(problem) else 1e-8 * constant_loss(problem)
    alpha = stepped(slight * weight, 0) if choose_alpha else problem.alpha
    widths = [(width,) for width in WIDTHS if width <= max(2, len(problem.rows))]
    tried: list[Grown] = []
    for hidden in [(), *widths] if choose_width else [problem.network.hidden]:
        grown = grow(
            variant(problem, hidden, alpha), tried[-1] if tried else None, job, effort / 4, rng
        )
        if _is_learnt(grown.problem, grown.weights):
            return grown.problem, grown.weights
        tried.append(grown)
        has_stalled = len(tried) > 6 and grown.objective > 0.99 * tried[-3].objective
        if has_stalled or job.stop_reason():
            break
    close_enough = 1.01 * min(grown.objective for grown in tried)
    grown = next(grown for grown in tried if grown.objective <= close_enough)
    return grown.problem, grown.weights


def _is_learnt(problem: Problem, weights: Array) -> bool:
    rows = problem.rows
    miss = np.abs(problem.network.predict(weights, rows.X) - rows.Y)
    share = 1e-3 if problem.network.layers[-1].activation == "identity" else 0.05
    return bool((miss <= share * (np.ptp(rows.Y, axis=0).max() or 1.0)).all())
