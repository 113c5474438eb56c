"""An epoch of backpropagation, with the changes to the gradient that the literature offers."""

import numpy as np

from gota.kernels.jit import fast, inlined
from gota.kernels.patterns.passes import (
    BACKWARD,
    DECAY,
    END_UNIT,
    FIRST_SLOT,
    FIRST_UNIT,
    LANES,
    LOWER,
    OTHER,
    OWN,
    RESULT,
    UPPER,
    WEIGHTS,
    WIDTH,
    Mesh,
    Sheet,
    accumulate,
    backward,
    forward,
    seed_loss,
)
from gota.kernels.training.simd import above, load_narrow, store
from gota.network.activations import Array


@fast
def batch_gradient(mesh: Mesh, sheet: Sheet, prime_offset: float, dead_zone: float) -> None:
    """The result is the loss's gradient, with the deltas passed down the backward weights."""
    for row in range(len(mesh.table)):
        forward(mesh, sheet, row, prime_offset)
        seed_loss(mesh, sheet, row, dead_zone)
        backward(mesh, sheet, BACKWARD, OWN)
        for layer in range(len(mesh.layers)):
            accumulate(mesh, sheet, layer, OWN, 1.0)


@fast
def pattern_epoch(
    mesh: Mesh,
    sheet: Sheet,
    order: np.ndarray,
    rates: Array,
    momentum: float,
    look_ahead: float,
    prime_offset: float,
    dead_zone: float,
) -> None:
    """Update the weights after each pattern. `rates` is per unit; the result is the last step."""
    last, deltas = len(mesh.layers) - 1, sheet.deltas
    first_output = mesh.layers[last, FIRST_UNIT]
    for row in order:
        forward(mesh, sheet, row, prime_offset)
        seed_loss(mesh, sheet, row, dead_zone)
        backward(mesh, sheet, WEIGHTS, OWN)
        for layer in range(last, -1, -1):
            _update(mesh, sheet, layer, rates, momentum, mesh.table[row, -1])
            if look_ahead and layer == last:
                for unit in range(first_output, len(rates)):
                    deltas[OTHER, unit] = deltas[OWN, unit]
                backward(mesh, sheet, WEIGHTS, OTHER)
                for unit in range(first_output):
                    deltas[OWN, unit] += look_ahead * deltas[OTHER, unit]


@inlined
def _update(
    mesh: Mesh, sheet: Sheet, layer: int, rates: Array, momentum: float, sample_weight: float
) -> None:
    slots, limits = sheet.slots, mesh.limits
    first, width = mesh.layers[layer, FIRST_SLOT], mesh.layers[layer, WIDTH]
    for unit in range(mesh.layers[layer, FIRST_UNIT], mesh.layers[layer, END_UNIT]):
        pull, shrink = rates[unit] * sheet.deltas[OWN, unit], rates[unit] * sample_weight
        for slot in range(first, first + width, LANES):
            old = load_narrow(slots, WEIGHTS, slot)
            step = momentum * load_narrow(slots, RESULT, slot)
            step -= pull * load_narrow(sheet.sources, layer, slot - first)
            new = old + step
            if not mesh.is_plain:
                new -= shrink * load_narrow(limits, DECAY, slot) * old
                lower, upper = load_narrow(limits, LOWER, slot), load_narrow(limits, UPPER, slot)
                new = above(lower, new, lower, new)
                new = above(new, upper, upper, new)
                step = new - old
            store(slots, WEIGHTS, slot, new)
            store(slots, RESULT, slot, step)
        first += width
