"""The forward and backward pass for one pattern.

Vectors run along a unit's weights, so each unit's block, bias included, is padded with zeros to a
whole number of them. Three spare blocks follow the last.
"""

from typing import NamedTuple, cast

import numpy as np

from gota.kernels.jit import inlined, inner
from gota.kernels.training.criteria import SOFTMAX_ENTROPY, is_separate, joint_loss, separate_loss
from gota.kernels.training.simd import NARROW_BYTES, above, filled, load_narrow, store, totals
from gota.kernels.training.units import activate
from gota.network.activations import IDENTITY, Array
from gota.network.losses import CROSS_ENTROPY

LANES = NARROW_BYTES // 8

# Columns of Mesh.layers. WIDTH is the padded length of a unit's block.
FIRST_SOURCE, FAN_IN, FIRST_UNIT, END_UNIT, KIND, FIRST_SLOT, WIDTH = range(7)
# Rows of Mesh.limits.
DECAY, LOWER, UPPER = range(3)
# Rows of Sheet.slots. RESULT is what a kernel adds up; BACKWARD weights may carry the deltas.
# These are NumPy integers, because Numba compiles a function again for each literal it is passed.
WEIGHTS, RESULT, BACKWARD = cast(list[int], np.arange(3))
# Rows of Sheet.deltas.
OWN, OTHER = cast(list[int], np.arange(2))


class Mesh(NamedTuple):
    """A network, its criterion and its patterns, in the order given."""

    layers: np.ndarray  # [layers, 7] integers
    gains: Array  # [layers]
    templates: Array  # [layers, widest]: -1 for each source, 1 for the bias, then 0
    limits: Array  # [3, slots]; the decay is per unit of sample weight
    is_plain: bool  # no decay and no bounds, so the limits need not be read
    loss: int
    table: Array  # each row: the inputs, padded to whole vectors; the targets; the sample weight


class Sheet(NamedTuple):
    """The memory of one call."""

    slots: Array  # [3, slots]
    sources: Array  # [layers + 1, widest]: what each layer reads, then 1; the last row is spare
    values: Array  # [1, units + LANES]
    slopes: Array  # [1, units + LANES]
    deltas: Array  # [2, units]: derivatives by the units' weighted inputs
    # The shared losses work on vectors of rows, of which only the first lane is used here.
    lane_outputs: Array  # [outputs, lanes]
    lane_targets: Array  # [outputs + 1, lanes]
    lane_deltas: Array  # [outputs, lanes]


@inlined
def forward(mesh: Mesh, sheet: Sheet, row: int, prime_offset: float) -> None:
    """Four units at a time. What spills past a layer's end is overwritten or never read."""
    layers, slots, values, sources = mesh.layers, sheet.slots, sheet.values, sheet.sources
    for unit in range(0, layers[0, FIRST_UNIT], LANES):
        store(values, 0, unit, load_narrow(mesh.table, row, unit))
    for layer in range(len(layers)):
        width, kind = layers[layer, WIDTH], layers[layer, KIND]
        first_source = layers[layer, FIRST_SOURCE]
        for at in range(0, width, LANES):
            read = load_narrow(values, 0, first_source + at)
            template = load_narrow(mesh.templates, layer, at)
            store(sources, layer, at, above(0.0, template, read, template))
        first, gain = layers[layer, FIRST_SLOT], mesh.gains[layer]
        offset = 0.0 if kind == IDENTITY else prime_offset
        for unit in range(layers[layer, FIRST_UNIT], layers[layer, END_UNIT], LANES):
            a = b = c = d = filled(load_narrow(sources, 0, 0), 0.0)
            for slot in range(first, first + width, LANES):
                source = load_narrow(sources, layer, slot - first)
                a += source * load_narrow(slots, WEIGHTS, slot)
                b += source * load_narrow(slots, WEIGHTS, slot + width)
                c += source * load_narrow(slots, WEIGHTS, slot + 2 * width)
                d += source * load_narrow(slots, WEIGHTS, slot + 3 * width)
            value, slope = activate(kind, gain * totals(a, b, c, d))
            store(values, 0, unit, value)
            store(sheet.slopes, 0, unit, gain * slope + offset)
            first += LANES * width


@inner
def fill_lanes(mesh: Mesh, sheet: Sheet, row: int) -> None:
    """Copy the outputs to their lanes. A loss that couples them leaves its derivatives there."""
    count = len(sheet.lane_outputs)
    for output in range(count):
        sheet.lane_outputs[output, 0] = sheet.values[0, mesh.layers[-1, FIRST_UNIT] + output]
        sheet.lane_targets[output, 0] = mesh.table[row, output - count - 1]
    if not is_separate(mesh.loss):
        joint_loss(mesh.loss, sheet.lane_outputs, sheet.lane_targets, sheet.lane_deltas, 0, 0, 0)


@inlined
def seed_loss(mesh: Mesh, sheet: Sheet, row: int, dead_zone: float) -> None:
    """Set the outputs' deltas. An output within `dead_zone` of its target gets none."""
    separate, count = is_separate(mesh.loss), len(sheet.lane_outputs)
    if not separate:
        fill_lanes(mesh, sheet, row)
    for output in range(count):
        unit = mesh.layers[-1, FIRST_UNIT] + output
        value, target = sheet.values[0, unit], mesh.table[row, output - count - 1]
        if separate:
            slope = separate_loss(mesh.loss, value, target)[1]
        else:
            slope = sheet.lane_deltas[output, 0]
        # Under a cross-entropy the value is a logit, and the slope is the residual.
        residual = slope if _is_entropy(mesh.loss) else value - target
        weight = 0.0 if abs(residual) < dead_zone else mesh.table[row, -1]
        sheet.deltas[OWN, unit] = weight * slope * sheet.slopes[0, unit]


@inlined
def _is_entropy(loss: int) -> bool:
    return loss == CROSS_ENTROPY or loss == SOFTMAX_ENTROPY


@inlined
def backward(mesh: Mesh, sheet: Sheet, weights: int, into: int) -> None:
    """From the outputs' deltas in row `into` to the hidden units', through the row `weights`."""
    layers, deltas, spare = mesh.layers, sheet.deltas, len(mesh.layers)
    n_inputs = layers[0, FIRST_UNIT]
    for unit in range(n_inputs, layers[-1, FIRST_UNIT]):
        deltas[into, unit] = 0.0
    for layer in range(len(layers) - 1, -1, -1):
        first, end = layers[layer, FIRST_UNIT], layers[layer, END_UNIT]
        for unit in range(first, end if layer < spare - 1 else first):
            deltas[into, unit] *= sheet.slopes[0, unit]
        first_source, width = layers[layer, FIRST_SOURCE], layers[layer, WIDTH]
        first_hidden, fan_in = max(n_inputs - first_source, 0), layers[layer, FAN_IN]
        if first_hidden >= fan_in:
            continue
        for at in range(first_hidden - first_hidden % LANES, fan_in, LANES):
            share, slot = filled(load_narrow(sheet.slots, 0, 0), 0.0), layers[layer, FIRST_SLOT]
            for unit in range(first, end):
                share += deltas[into, unit] * load_narrow(sheet.slots, weights, slot + at)
                slot += width
            store(sheet.sources, spare, at, share)
        for source in range(first_hidden, fan_in):
            deltas[into, first_source + source] += sheet.sources[spare, source]


@inner
def accumulate(
    mesh: Mesh, sheet: Sheet, layer: int, deltas: int, factor: float, square: bool = False
) -> None:
    """Add factor * delta * source, or factor * its square, to one layer's part of the result."""
    slot, width = mesh.layers[layer, FIRST_SLOT], mesh.layers[layer, WIDTH]
    for unit in range(mesh.layers[layer, FIRST_UNIT], mesh.layers[layer, END_UNIT]):
        for at in range(0, width, LANES):
            term = sheet.deltas[deltas, unit] * load_narrow(sheet.sources, layer, at)
            if square:
                term *= term
            before = load_narrow(sheet.slots, RESULT, slot + at)
            store(sheet.slots, RESULT, slot + at, before + factor * term)
        slot += width
