"""A problem as the bound kernels see it.

Each unit computes f(x) with x = rate * (weighted sources + bias). Units are numbered as in the
network, and one more, the last, is the constant 1 that the biases multiply.
"""

from typing import NamedTuple

import numpy as np

from gota.kernels.jit import rigorous_inner
from gota.network import Array, Network, Rows

# f(x) is clip(x, first, second), or first + second * tanh(x), or 1 for x > 0 and 0 otherwise.
CLIP, SIGMOID, STEP = range(3)
# Half the squared error of a linear, a sigmoid or another output; the two cross-entropies.
LINEAR_SQUARED, SIGMOID_SQUARED, OTHER_SQUARED, BINARY, SOFTMAX = range(5)
# Columns of a table of ranges: of x, and of f(x).
X_LOW, X_HIGH, LOW, HIGH = range(4)

# activation: (shape, rate at gain 1, first, second)
UNITS = {
    "identity": (CLIP, 1.0, -np.inf, np.inf),
    "relu": (CLIP, 1.0, 0.0, np.inf),
    "ramp": (CLIP, 1.0, 0.0, 1.0),
    "tanh": (SIGMOID, 1.0, 0.0, 1.0),
    "logistic": (SIGMOID, 0.5, 0.5, 0.5),
    "centred_logistic": (SIGMOID, 0.5, 0.0, 0.5),
    "step": (STEP, 1.0, 0.0, 0.0),
    "softmax": (CLIP, 1.0, -np.inf, np.inf),  # the loss reads the logits
}

_UNIT = np.dtype(
    [(name, np.int64) for name in ("shape", "first_source", "fan_in", "weights", "support")]
    + [(name, np.float64) for name in ("rate", "first", "second")]
)


class Net(NamedTuple):
    X: Array
    Y: Array
    weight: Array
    decay: Array  # per weight: alpha, or 0 for a bias
    # Per unit. Its fan_in + 1 weights start at `weights`; it depends on none before `support`.
    units: np.ndarray
    first_output: int
    loss: int
    # Bounds the relative error of any one sum, plus that of a few elementary functions. The
    # kernels widen each result by this much of the sum of its terms' magnitudes.
    slop: float


def lay_out(network: Network, rows: Rows, loss: str, decay: Array) -> Net:
    units = np.zeros(network.n_units + 1, dtype=_UNIT)
    units["fan_in"] = -1  # inputs and the constant have no weights
    for layer, span in zip(network.layers, network.spans, strict=True):
        reads_logits = loss == "cross_entropy" and span is network.spans[-1]
        shape, rate, first, second = UNITS["identity" if reads_logits else layer.activation]
        hidden = units[max(span.sources.start, network.n_inputs) : span.sources.stop]
        starts = range(span.weights.start, span.weights.stop, span.fan_in + 1)
        for unit, start in enumerate(starts, span.units.start):
            wiring = span.sources.start, span.fan_in, start, hidden["support"].min(initial=start)
            units[unit] = (shape, *wiring, rate * layer.gain, first, second)
    output = network.layers[-1].activation
    if loss == "cross_entropy":
        code = SOFTMAX if output == "softmax" else BINARY
    elif output == "identity":
        code = LINEAR_SQUARED
    else:
        code = SIGMOID_SQUARED if UNITS[output][0] == SIGMOID else OTHER_SQUARED
    X, Y, weight = (np.array(a, dtype=float, order="C") for a in (rows.X, rows.Y, rows.weight))
    slop = 2.0**-43 + (Y.size + 4 * network.n_weights) * 2.0**-51
    first_output = network.n_units - network.n_outputs
    return Net(X, Y, weight, decay, units, first_output, code, slop)


@rigorous_inner
def source_of(unit: np.void, link: int, constant: int) -> int:
    """The unit that this unit's weight number `link` multiplies."""
    return unit["first_source"] + link if link < unit["fan_in"] else constant


@rigorous_inner
def clip(x: float, low: float, high: float) -> float:
    return min(max(x, low), high)
