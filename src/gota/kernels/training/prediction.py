"""The forward pass alone, for large batches of raw rows."""

import numpy as np

from gota.kernels.jit import fast
from gota.kernels.training.simd import WIDE_BYTES, filled, lanes, load, store
from gota.kernels.training.units import activate
from gota.network.activations import ACTIVATIONS, IDENTITY, Array, softmax
from gota.network.scaling import Scaling
from gota.network.wiring import Network

_BLOCK_ROWS = 9 * WIDE_BYTES // 8  # whole vectors, and few enough to stay in the cache
_CHUNK_ROWS = 2**15  # bounds the copy of an array in another order, and the wait for Ctrl-C


def scaled_outputs(network: Network, weights: Array, scaling: Scaling, X: Array) -> Array:
    """What `network.predict(weights, scaling.inputs(X))` gives, to rounding."""
    layers, with_gains = [], weights.copy()
    for layer, span in zip(network.layers, network.spans, strict=True):
        kind = IDENTITY if layer.activation == "softmax" else ACTIVATIONS[layer.activation].code
        layers.append((span.sources.start, span.sources.stop, span.units.stop, kind))
        with_gains[span.weights] *= layer.gain
    wiring, shift = np.array(layers, dtype=np.int64), np.array([scaling.x_mean, scaling.x_scale])
    values = np.zeros((network.n_units, _BLOCK_ROWS))
    outputs = np.empty((len(X), network.n_outputs))
    for start in range(0, len(X), _CHUNK_ROWS):
        rows = np.ascontiguousarray(X[start : start + _CHUNK_ROWS])
        rows.flags.writeable = False  # one array flavour, so one compilation
        chunk = outputs[start : start + _CHUNK_ROWS]
        _forward(wiring, with_gains, shift, rows, values, chunk)
        if network.layers[-1].activation == "softmax":
            chunk[:] = softmax(np.asfortranarray(chunk))  # NumPy is slow along short rows
    return outputs


@fast
def _forward(
    layers: np.ndarray, weights: Array, shift: Array, X: Array, values: Array, outputs: Array
) -> None:
    """`shift` is the inputs' means and scales; `values` is [units, block] of scratch memory."""
    n_inputs, first_output = X.shape[1], len(values) - outputs.shape[1]
    like = load(values, 0, 0)
    for start in range(0, len(X), _BLOCK_ROWS):
        count = min(_BLOCK_ROWS, len(X) - start)
        for column in range(n_inputs):
            mean, scale = shift[0, column], shift[1, column]
            for row in range(count):
                values[column, row] = (X[np.uintp(start + row), column] - mean) / scale
        unit, offset = n_inputs, 0
        for layer in range(len(layers)):
            first, end = layers[layer, 0], layers[layer, 1]
            while unit < layers[layer, 2]:
                for at in range(0, count, lanes(like)):
                    z = filled(like, weights[offset + end - first])
                    for source in range(first, end):
                        z += weights[np.uintp(offset + source - first)] * load(values, source, at)
                    store(values, unit, at, activate(layers[layer, 3], z)[0])
                unit, offset = unit + 1, offset + end - first + 1
        for column in range(outputs.shape[1]):
            for row in range(count):
                outputs[np.uintp(start + row), column] = values[first_output + column, row]
