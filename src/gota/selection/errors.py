"""The errors of a network on a problem's rows, in the terms that users read."""

import numpy as np

from gota.network import Array, Rows
from gota.problem import Problem
from gota.selection.folds import is_classes

_LEAST_PROBABILITY = 1e-15


def output_losses(problem: Problem, rows: Rows, weights: Array) -> Array:
    """Weighted sums over scaled rows: each output's squared error, or (log loss, rows right)."""
    outputs = problem.network.predict(weights, rows.X)
    if not is_classes(problem):
        return rows.weight @ (outputs - rows.Y) ** 2
    targets = rows.Y
    if outputs.shape[1] == 1:
        outputs, targets = np.c_[1 - outputs, outputs], np.c_[1 - targets, targets]
    surprise = -(targets * np.log(np.maximum(outputs, _LEAST_PROBABILITY))).sum(axis=1)
    return rows.weight @ np.c_[surprise, outputs.argmax(axis=1) == targets.argmax(axis=1)]


def rmse_by_output(problem: Problem, mean_losses: Array) -> Array:
    return np.sqrt(mean_losses) * problem.scaling.y_scale


def pooled_error(problem: Problem, mean_losses: Array) -> float:
    """The log loss, or the RMSE over all outputs in the user's units."""
    if is_classes(problem):
        return float(mean_losses[0])
    errors = rmse_by_output(problem, mean_losses)
    return float(np.hypot.reduce(errors) / np.sqrt(len(errors)))


def training_error(problem: Problem, weights: Array) -> float:
    rows = problem.rows
    return pooled_error(problem, output_losses(problem, rows, weights) / rows.weight.sum())


def constant_loss(problem: Problem) -> float:
    """The mean loss of the best constant, which is the scale of all losses; 1 where that is 0."""
    rows = problem.rows
    mean = np.average(rows.Y, axis=0, weights=rows.weight)
    if is_classes(problem):
        shares = np.r_[mean, 1 - mean] if len(mean) == 1 else mean
        loss = -shares @ np.log(np.maximum(shares, _LEAST_PROBABILITY))
    else:
        loss = 0.5 * np.average((rows.Y - mean) ** 2, axis=0, weights=rows.weight).sum()
    return float(loss) if np.ptp(rows.Y, axis=0).any() else 1.0
