"""Each loss and its derivatives, for one vector of rows.

`values[first:]` and `slopes[first:]` hold the outputs, less the last row of `values`. The table
ends with the targets and then the sample weights. `at` is the place in the block, `row` in the
table. For the cross-entropy the outputs arrive as logits and leave as probabilities.
"""

import math

import numpy as np

from gota.kernels.jit import inlined, inner
from gota.kernels.training.elementary import exp, log1p
from gota.kernels.training.simd import Lanes, above, filled, load, sqrt, store
from gota.kernels.training.units import activate
from gota.network.activations import LOGISTIC
from gota.network.losses import (
    CROSS_ENTROPY,
    FIGURE_OF_MERIT,
    LOG_RESIDUAL,
    LOG_RESIDUAL_LIMIT,
    MIN_MAX,
    SQUARED,
)

SOFTMAX_ENTROPY = -1  # the cross-entropy of softmax outputs

_LARGEST_DIFFERENCE = math.tanh(LOG_RESIDUAL_LIMIT / 2)


@inlined
def separate_loss(loss: int, output: Lanes, target: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """For a loss that treats each output alone: (loss, derivative, Gauss-Newton curvature)."""
    residual = output - target
    if loss == SQUARED:
        return 0.5 * residual * residual, residual, filled(output, 1.0)
    return _separate_loss_other(loss, output, target)


@inner
def _separate_loss_other(loss: int, output: Lanes, target: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    if loss == CROSS_ENTROPY:
        small = exp(-abs(output))
        likelier = 1.0 / (1.0 + small)
        # Measured from the likelier class, so a confident and right answer keeps its digits.
        miss = above(output, 0.0, 1.0 - target, target)
        slope = above(output, 0.0, 1.0, -1.0) * (miss - small * likelier)
        return miss * abs(output) + log1p(small), slope, small * likelier * likelier
    size = abs(output - target)
    held = above(size, _LARGEST_DIFFERENCE, _LARGEST_DIFFERENCE, size)
    stretched = log1p(2.0 * held / (1.0 - held))
    stretch = above(size, _LARGEST_DIFFERENCE, 0.0, 2.0 / (1.0 - held * held))
    slope = above(output, target, stretched, -stretched) * stretch
    return 0.5 * stretched * stretched, slope, stretch * stretch


@inlined
def is_separate(loss: int) -> bool:
    return loss == SQUARED or loss == CROSS_ENTROPY or loss == LOG_RESIDUAL


@inner
def joint_loss(
    loss: int,
    values: np.ndarray,
    table: np.ndarray,
    deltas: np.ndarray,
    first: int,
    at: int,
    row: int,
) -> Lanes:
    """A loss that couples the outputs. Its derivatives by them go to `deltas`."""
    end = len(deltas)
    to_target = len(table) - 1 - end
    zero = filled(load(values, first, at), 0.0)
    # The output that leads: by its logit, by its error, or as the true class.
    lead, leader, leading_output = zero - math.inf, zero, zero
    for unit in range(first, end):
        output, target = load(values, unit, at), load(table, unit + to_target, row)
        score = target if loss == FIGURE_OF_MERIT else output
        score = abs(output - target) if loss == MIN_MAX else score
        leader = above(score, lead, unit, leader)
        leading_output = above(score, lead, output, leading_output)
        lead = above(score, lead, score, lead)

    result, others = zero, zero
    for unit in range(first, end):
        output, target = load(values, unit, at), load(table, unit + to_target, row)
        is_other = above(abs(leader - unit), 0.5, 1.0, 0.0)
        if loss == SOFTMAX_ENTROPY:
            slope = is_other * exp(output - leading_output)
            result += target * (leading_output - output)
        elif loss == FIGURE_OF_MERIT:
            rivalry, slope = activate(LOGISTIC, output - leading_output)
            result += is_other * rivalry
            slope *= is_other
        else:
            slope = (1.0 - is_other) * above(output, target, 1.0, -1.0)
        others += slope
        store(deltas, unit, at, slope)
    if loss == MIN_MAX:
        return lead

    for unit in range(first, end):
        is_leader = above(abs(leader - unit), 0.5, 0.0, 1.0)
        if loss == SOFTMAX_ENTROPY:
            probability = (load(deltas, unit, at) + is_leader) / (1.0 + others)
            store(values, unit, at, probability)
            store(deltas, unit, at, probability - load(table, unit + to_target, row))
        else:
            store(deltas, unit, at, load(deltas, unit, at) - is_leader * others)
    return result + log1p(others) if loss == SOFTMAX_ENTROPY else result


@inlined
def curvature_root(
    loss: int, values: np.ndarray, target: Lanes, unit: int, direction: int, at: int
) -> Lanes:
    """Entry (unit, direction) of R, where R R' is the loss's curvature in the outputs.

    The min-max and the figure of merit have none to offer, and borrow that of the squared error.
    """
    output = load(values, unit, at)
    if loss == SOFTMAX_ENTROPY:
        return sqrt(load(values, direction, at)) * ((1.0 if unit == direction else 0.0) - output)
    if unit != direction:
        return filled(output, 0.0)
    return sqrt(separate_loss(loss if is_separate(loss) else SQUARED, output, target)[2])
