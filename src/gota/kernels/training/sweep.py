"""One pass over the table: the objective, its gradient and its Gauss-Newton matrix.

Rows go through in blocks that stay in the cache, a vector of rows at a time. The table is
[inputs + outputs + 1, rows], the sample weights last, and padded with rows of weight 0.
"""

import numpy as np

from gota.kernels.jit import fast, inlined, inner
from gota.kernels.training.algebra import add_gram, clear
from gota.kernels.training.criteria import curvature_root, is_separate, joint_loss, separate_loss
from gota.kernels.training.layout import (
    DECAY,
    END_READER,
    END_SOURCE,
    FIRST_READER,
    FIRST_SOURCE,
    FIRST_WEIGHT,
    GAUSS_NEWTON,
    GRADIENT,
    KIND,
    SOURCE,
    TARGET,
    WEIGHT,
    Circuit,
    Scratch,
)
from gota.kernels.training.simd import (
    Lanes,
    filled,
    lanes,
    load,
    load_narrow,
    load_register,
    sqrt,
    store,
    total,
    totals,
)
from gota.kernels.training.units import activate
from gota.network.activations import Array


@fast
def evaluate(
    circuit: Circuit, table: np.ndarray, scratch: Scratch, weights: Array, order: int, system: Array
) -> float:
    """F. From `order` on, system[0] gets the gradient and system[1:] the matrix's upper half."""
    return sweep(circuit, table, scratch, weights, order, system)


@inner
def sweep(
    circuit: Circuit, table: np.ndarray, scratch: Scratch, weights: Array, order: int, system: Array
) -> float:
    links, decay = circuit.links, circuit.limits[DECAY]
    value = 0.0
    for unit in range(circuit.n_inputs, len(circuit.units)):
        first = circuit.units[unit, FIRST_WEIGHT]
        fan_in = circuit.units[unit, END_SOURCE] - circuit.units[unit, FIRST_SOURCE]
        for index in range(first, first + fan_in + 1):
            scratch.weights[index] = circuit.gains[unit] * weights[index]
            value += 0.5 * decay[index] * weights[index] * weights[index]
    clear(system, len(system) if order == GAUSS_NEWTON else 1)

    block = scratch.values.shape[1]
    for start in range(0, table.shape[1], block):
        count = min(block, table.shape[1] - start)
        _forward(circuit, table, scratch, start, count)
        value += _loss(circuit, table, scratch, start, count)
        if order >= GRADIENT:
            _backward(circuit, scratch, count)
            _add_gradient(links, scratch.deltas, scratch.values, count, system)
        if order == GAUSS_NEWTON and start % (block * circuit.matrix_stride) == 0:
            for output in range(len(circuit.units) - circuit.n_outputs, len(circuit.units)):
                _seed_direction(circuit, table, scratch, start, count, output)
                _backward(circuit, scratch, count)
                _fill_jacobian(links, scratch, count)
                add_gram(scratch.jacobian, len(links), count, system)

    for link in range(len(links) if order >= GRADIENT else 0):
        index = links[link, WEIGHT]
        system[0, link] += decay[index] * weights[index]
        if order == GAUSS_NEWTON:
            system[1 + link, link] += decay[index]
    return value


@inlined
def _forward(circuit: Circuit, table: np.ndarray, scratch: Scratch, start: int, count: int) -> None:
    units, values, weights = circuit.units, scratch.values, scratch.weights
    like = load(values, 0, 0)
    for unit in range(circuit.n_inputs):
        for at in range(0, count, lanes(like)):
            store(values, unit, at, load(table, unit, start + at))
    for unit in range(circuit.n_inputs, len(units)):
        first, end, kind = units[unit, FIRST_SOURCE], units[unit, END_SOURCE], units[unit, KIND]
        to_weight, gain = units[unit, FIRST_WEIGHT] - first, circuit.gains[unit]
        for at in range(0, count, lanes(like)):
            z = filled(like, weights[end + to_weight])
            for source in range(first, end):
                z += weights[np.uintp(source + to_weight)] * load(values, source, at)
            value, slope = activate(kind, z)
            store(values, unit, at, value)
            store(scratch.slopes, unit, at, gain * slope)


@inlined
def _loss(circuit: Circuit, table: np.ndarray, scratch: Scratch, start: int, count: int) -> float:
    """The block's weighted loss. The outputs' deltas go to the scratch."""
    values, deltas, end = scratch.values, scratch.deltas, len(circuit.units)
    first, weight_row = end - circuit.n_outputs, len(table) - 1
    separate = is_separate(circuit.loss)
    result = filled(load(values, 0, 0), 0.0)
    for at in range(0, count, lanes(result)):
        weight = load(table, weight_row, start + at)
        if not separate:
            result += weight * joint_loss(
                circuit.loss, values, table, deltas, first, at, start + at
            )
        for unit in range(first, end):
            if separate:
                target = load(table, weight_row + unit - end, start + at)
                loss, slope, _ = separate_loss(circuit.loss, load(values, unit, at), target)
                result += weight * loss
            else:
                slope = load(deltas, unit, at)
            store(deltas, unit, at, weight * slope * load(scratch.slopes, unit, at))
    return total(result)


@inner
def _backward(circuit: Circuit, scratch: Scratch, count: int) -> None:
    """From the outputs' deltas to those of the hidden units."""
    units, weights, deltas = circuit.units, scratch.weights, scratch.deltas
    outgoing = len(weights) - len(units)
    like = load(deltas, 0, 0)
    for unit in range(len(units) - circuit.n_outputs - 1, circuit.n_inputs - 1, -1):
        first, end = units[unit, FIRST_READER], units[unit, END_READER]
        for reader in range(first, end):
            weights[outgoing + reader] = 0.0
            if units[reader, FIRST_SOURCE] <= unit < units[reader, END_SOURCE]:
                index = units[reader, FIRST_WEIGHT] + unit - units[reader, FIRST_SOURCE]
                weights[outgoing + reader] = weights[index] / circuit.gains[reader]
        for at in range(0, count, lanes(like)):
            delta = filled(like, 0.0)
            for reader in range(first, end):
                delta += weights[np.uintp(outgoing + reader)] * load(deltas, reader, at)
            store(deltas, unit, at, delta * load(scratch.slopes, unit, at))


@inner
def _add_gradient(
    links: np.ndarray, deltas: np.ndarray, values: np.ndarray, count: int, system: Array
) -> None:
    zero, last = filled(load_register(values, 0, 0), 0.0), len(links) - 1
    for i in range(0, len(links), 4):
        j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
        a = b = c = d = zero
        for at in range(0, count, lanes(zero)):
            a += _product(links, deltas, values, i, at)
            b += _product(links, deltas, values, j, at)
            c += _product(links, deltas, values, k, at)
            d += _product(links, deltas, values, m, at)
        store(system, 0, i, load_narrow(system, 0, i) + totals(a, b, c, d))


@inlined
def _product(
    links: np.ndarray, deltas: np.ndarray, values: np.ndarray, link: int, at: int
) -> Lanes:
    target, source = links[link, TARGET], links[link, SOURCE]
    return load_register(deltas, target, at) * load_register(values, source, at)


@inlined
def _seed_direction(
    circuit: Circuit, table: np.ndarray, scratch: Scratch, start: int, count: int, direction: int
) -> None:
    """Set the outputs' deltas to one column of the root of the weighted loss's curvature."""
    end, weight_row = len(circuit.units), len(table) - 1
    for at in range(0, count, lanes(load(table, 0, 0))):
        root_weight = sqrt(circuit.matrix_stride * load(table, weight_row, start + at))
        for unit in range(end - circuit.n_outputs, end):
            target = load(table, weight_row + unit - end, start + at)
            root = curvature_root(circuit.loss, scratch.values, target, unit, direction, at)
            store(scratch.deltas, unit, at, root_weight * root * load(scratch.slopes, unit, at))


@inlined
def _fill_jacobian(links: np.ndarray, scratch: Scratch, count: int) -> None:
    for link in range(len(links)):
        target, source = links[link, TARGET], links[link, SOURCE]
        for at in range(0, count, lanes(load(scratch.values, 0, 0))):
            entry = load(scratch.deltas, target, at) * load(scratch.values, source, at)
            store(scratch.jacobian, link, at, entry)
