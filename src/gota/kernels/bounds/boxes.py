"""Bounds a batch of boxes by affine residuals, and says how to split each."""

import math

import numpy as np

from gota.kernels.bounds.affine import (
    GAIN_HIGH,
    GAIN_LOW,
    MOMENT_HIGH,
    MOMENT_LOW,
    affine_bound,
    interval_bound,
    loss_at,
    narrow_outputs,
)
from gota.kernels.bounds.forms import Forms, enclose
from gota.kernels.bounds.intervals import pass_blame
from gota.kernels.bounds.layout import SIGMOID_SQUARED, Net, clip, source_of
from gota.kernels.bounds.relaxation import (
    FIRST,
    LAST,
    LIFT,
    Fit,
    X,
    descend,
    loosened_objective,
    set_envelopes,
)
from gota.kernels.jit import inner, rigorous
from gota.network import Array

WASTE = GAIN_HIGH + 1  # one more row of the bound's scratch table

_MAX_STEPS = 8
# Shares of each cause of a weak bound that count when a weight is chosen for splitting. Only a
# split of its own weight cures waste for certain, so that share must be the larger.
_ENVELOPE_BLAME, _FITTED_ROW_BLAME, _WEIGHT_BLAME, _SOURCE_BLAME = 0.6, 0.3, 0.6, 0.4


@inner
def _envelope_gap(net: Net, row: int, output: int, fit: Fit) -> float:
    """How far the loss lies above its envelope at the present point."""
    unit, y = net.units[net.first_output + output], net.Y[row, output]
    entry = fit.outputs[row, output]
    touch = clip(entry[X], entry[FIRST], entry[LAST])
    if touch == entry[X]:
        return 0.0
    value, slope = loss_at(net.loss, y, unit["first"], unit["second"], touch)
    actual = loss_at(net.loss, y, unit["first"], unit["second"], entry[X])[0]
    return net.weight[row] * abs(actual - value - slope * (entry[X] - touch) - entry[LIFT])


@inner
def _set_waste(net: Net, point: Array, table: Array, matters: bool) -> None:
    """What the bound loses because each output weight might be elsewhere than at the point.

    It `matters` only if the loosened network is bad enough for a better witness to close the box.
    """
    for k in range(net.units[net.first_output]["weights"], len(point)):
        v = point[k]
        at_low = table[GAIN_LOW, k] - v * table[MOMENT_LOW, k]
        at_high = table[GAIN_HIGH, k] - v * table[MOMENT_HIGH, k]
        table[WASTE, k] = max(at_low, at_high) + 0.5 * net.decay[k] * v * v if matters else 0.0


@inner
def _blame_units(
    net: Net,
    lower: Array,
    upper: Array,
    forms: Forms,
    point: Array,
    fit: Fit,
    u: Array,
    table: Array,
    blame: Array,
    scores: Array,
) -> float:
    """Score each weight by what it costs the bound. Returns about what loosening has gained."""
    gained, typical, constant = 0.0, 0.0, len(blame) - 1
    for row in range(len(u)):
        for output in range(net.Y.shape[1]):
            typical += abs(u[row, output]) / (net.weight[row] * u.size)
    for row in range(len(u)):
        for j in range(len(blame)):
            blame[j] = 0.0
        for output in range(net.Y.shape[1]):
            unit = net.units[net.first_output + output]
            gap = _envelope_gap(net, row, output, fit)
            blame[net.first_output + output] = _ENVELOPE_BLAME * gap
            gained += gap
            pull = abs(u[row, output]) + _FITTED_ROW_BLAME * net.weight[row] * typical
            for link in range(unit["fan_in"] + 1):
                source, own = source_of(unit, link, constant), unit["weights"] + link
                cost = unit["rate"] * abs(point[own]) * pull * forms.error[row, source]
                blame[source] += cost + _SOURCE_BLAME * table[WASTE, own] / len(u)
                scores[own] += _WEIGHT_BLAME * table[WASTE, own] / len(u)
                gained += cost
        pass_blame(net, lower, upper, forms.ranges[row], blame, scores)
    return gained


@rigorous
def bound_boxes(
    net: Net, lower: Array, upper: Array, points: Array, cutoff: float, forms: Forms, fit: Fit
) -> tuple[Array, np.ndarray, Array, Array, int]:
    """For [boxes, weights]: (bounds, witnesses, splitting scores, estimates, steps taken).

    `points` are the parents' best points on entry and the boxes' own on return. An estimate is of
    the objective at that point.
    """
    n_boxes, size = lower.shape
    bounds, estimates = np.empty(n_boxes), np.full(n_boxes, math.inf)
    witnesses = np.zeros((n_boxes, len(net.X), net.Y.shape[1]), dtype=np.float32)
    scores, table = np.zeros((n_boxes, size)), np.zeros((WASTE + 1, size))
    u, blame = np.zeros(net.Y.shape), np.zeros(len(net.units))
    steps = 0
    for box in range(n_boxes):
        low, high, point = lower[box], upper[box], points[box]
        enclose(net, low, high, forms)
        bound = bounds[box] = interval_bound(net, low, high, forms)
        if bound >= cutoff:
            continue
        if net.loss == SIGMOID_SQUARED:
            narrow_outputs(net, cutoff - bound + 4 * net.slop * cutoff, forms)
            set_envelopes(net, forms, fit)
        for k in range(size):
            point[k] = clip(point[k], low[k], high[k])
        value = loosened_objective(net, forms, point, fit)
        for step in range(_MAX_STEPS):
            steps += 1
            previous, value = value, descend(net, low, high, forms, point, value, fit)
            proved = affine_bound(net, low, high, forms, fit.witness, u, table)
            if proved > bound:
                bound = proved
                for row in range(len(u)):
                    for output in range(net.Y.shape[1]):
                        witnesses[box, row, output] = fit.witness[row, output]
            hopeless = value < cutoff and (step > 0 or value - bound < cutoff - value)
            if bound >= cutoff or hopeless or not value < previous:
                break
        # A bound on narrowed outputs holds only for weights that would beat the cutoff.
        bounds[box] = min(bound, cutoff) if net.loss == SIGMOID_SQUARED else bound
        if bound < cutoff:
            _set_waste(net, point, table, value >= cutoff)
            gained = _blame_units(net, low, high, forms, point, fit, u, table, blame, scores[box])
            estimates[box] = value + gained
    return bounds, witnesses, scores, estimates, steps
