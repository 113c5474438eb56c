"""The part of the loss that no network can remove, because rows with equal inputs disagree."""

import numpy as np

from gota.kernels.bounds.rounding import logs
from gota.problem import Problem


def equal_inputs_floor(problem: Problem) -> float:
    """A rigorous lower bound on the objective: the loss of predicting each group's mean."""
    rows = problem.rows
    is_new = np.r_[True, (rows.X[1:] != rows.X[:-1]).any(axis=1)]
    if is_new.all() and problem.loss == "squared":
        return 0.0
    starts, group = np.flatnonzero(is_new), np.cumsum(is_new) - 1
    weight, Y = rows.weight[:, None], rows.Y
    slop = 2.0**-43 + Y.size * 2.0**-51
    if problem.loss == "squared":
        # Measured from a group's first row, so that the mean's error is small beside the scatter.
        shifted = Y - Y[starts][group]
        means = np.add.reduceat(weight * shifted, starts) / np.add.reduceat(weight, starts)
        scatter, size = np.sum(weight * (shifted - means[group]) ** 2), np.sum(weight * shifted**2)
        return max(0.0, 0.5 * float(scatter - 2 * slop * size))
    is_softmax = problem.network.layers[-1].activation == "softmax"
    classes = Y[:, None, :] if is_softmax else np.stack([Y, 1 - Y], axis=2)
    mass = np.add.reduceat(weight[:, :, None] * classes, starts)
    share = np.maximum(mass / mass.sum(axis=2, keepdims=True), 1e-300)
    entropy = -float(np.sum(mass.ravel() * logs(share.ravel())))
    return max(0.0, entropy * (1 - slop) - slop * float(mass.sum()))
