"""Sums over J_k, the gradient of one output for one pattern, without storing it."""

from gota.kernels.jit import fast, inner
from gota.kernels.patterns.passes import (
    END_UNIT,
    FAN_IN,
    FIRST_UNIT,
    OTHER,
    OWN,
    WEIGHTS,
    Mesh,
    Sheet,
    accumulate,
    backward,
    fill_lanes,
    forward,
)
from gota.kernels.training.criteria import SOFTMAX_ENTROPY, curvature_root
from gota.kernels.training.simd import load, store


@fast
def guided_gradient(
    mesh: Mesh, sheet: Sheet, damping: float, prime_offset: float, summed: bool
) -> float:
    """The result is sum (o_k - t_k) J_k / (|J_k|^2 + damping), over patterns and outputs.

    If `summed`, the hidden weights instead move along S = sum_k J_k, far enough to make the change
    that the output layer leaves to them. Returns the sum of the factors 1 / (|J_k|^2 + damping).
    """
    last, count, deltas = len(mesh.layers) - 1, len(sheet.lane_outputs), sheet.deltas
    first_output, outputs = mesh.layers[last, FIRST_UNIT], sheet.lane_outputs
    factors = 0.0
    for row in range(len(mesh.table)):
        forward(mesh, sheet, row, prime_offset)
        fill_lanes(mesh, sheet, row)
        for unit in range(first_output):
            deltas[OTHER, unit] = 0.0
        left_over = 0.0
        for output in range(count):
            for other in range(count):
                slope = 1.0 if other == output else 0.0
                if mesh.loss == SOFTMAX_ENTROPY:
                    slope = outputs[output, 0] * (slope - outputs[other, 0])
                deltas[OWN, first_output + other] = slope * sheet.slopes[0, first_output + other]
            backward(mesh, sheet, WEIGHTS, OWN)
            hidden = _squared_length(mesh, sheet, OWN, 0, last) + damping
            whole = hidden + _squared_length(mesh, sheet, OWN, last, last + 1)
            factor = mesh.table[row, -1] / whole if whole > 0 else 0.0
            factors += factor
            factor *= outputs[output, 0] - sheet.lane_targets[output, 0]
            for layer in range(last if summed else 0, last + 1):
                accumulate(mesh, sheet, layer, OWN, factor)
            left_over += factor * hidden
            for unit in range(first_output):
                deltas[OTHER, unit] += deltas[OWN, unit]
        length = _squared_length(mesh, sheet, OTHER, 0, last) + damping if summed else 0.0
        for layer in range(last if length > 0 else 0):
            accumulate(mesh, sheet, layer, OTHER, left_over / length)
    return factors


@inner
def _squared_length(mesh: Mesh, sheet: Sheet, deltas: int, first: int, end: int) -> float:
    """Of the gradient that the deltas imply, over a range of layers."""
    result = 0.0
    for layer in range(first, end):
        by_unit = by_source = 0.0
        for unit in range(mesh.layers[layer, FIRST_UNIT], mesh.layers[layer, END_UNIT]):
            by_unit += sheet.deltas[deltas, unit] * sheet.deltas[deltas, unit]
        for source in range(mesh.layers[layer, FAN_IN] + 1):
            by_source += sheet.sources[layer, source] * sheet.sources[layer, source]
        result += by_unit * by_source
    return result


@fast
def curvature_diagonal(mesh: Mesh, sheet: Sheet) -> None:
    """The result is the diagonal of the loss's Gauss-Newton matrix."""
    count, first_output = len(sheet.lane_outputs), mesh.layers[-1, FIRST_UNIT]
    for row in range(len(mesh.table)):
        forward(mesh, sheet, row, 0.0)
        fill_lanes(mesh, sheet, row)
        for direction in range(count):
            for output in range(count):
                target = load(sheet.lane_targets, output, 0)
                root = curvature_root(mesh.loss, sheet.lane_outputs, target, output, direction, 0)
                store(sheet.lane_deltas, output, 0, root)
                unit = first_output + output
                sheet.deltas[OWN, unit] = sheet.lane_deltas[output, 0] * sheet.slopes[0, unit]
            backward(mesh, sheet, WEIGHTS, OWN)
            for layer in range(len(mesh.layers)):
                accumulate(mesh, sheet, layer, OWN, mesh.table[row, -1], True)
