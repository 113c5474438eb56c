"""Derivatives of a network's outputs, row by row, in NumPy."""

import numpy as np

from gota.network import ACTIVATIONS, Array, Network


def input_jacobian(network: Network, weights: Array, X: Array) -> Array:
    """d output / d input: [rows, outputs, inputs]."""
    jacobian = np.empty((len(X), network.n_outputs, network.n_inputs))
    block = max(1, 2**18 // (network.n_units * network.n_outputs))
    for start in range(0, len(X), block):
        rows = slice(start, start + block)
        by_unit, _ = _backward(network, weights, network.unit_values(weights, X[rows]))
        jacobian[rows] = by_unit[:, :, : network.n_inputs]
    return jacobian


def weight_jacobian(network: Network, weights: Array, X: Array) -> Array:
    """d output / d weight: [rows, outputs, weights]. Pass many rows in blocks."""
    values = network.unit_values(weights, X)
    _, by_sum = _backward(network, weights, values)
    parts = []
    for span, delta in zip(network.spans, by_sum, strict=True):
        sources = np.c_[values[:, span.sources], np.ones(len(X))]
        part = delta[:, :, :, None] * sources[:, None, None, :]
        parts.append(part.reshape(len(X), network.n_outputs, -1))
    return np.concatenate(parts, axis=2)


def _backward(network: Network, weights: Array, values: Array) -> tuple[Array, list[Array]]:
    """The outputs' derivatives by each unit's value, and by each layer's weighted sums."""
    by_unit = np.zeros((len(values), network.n_outputs, network.n_units))
    by_unit[:, :, -network.n_outputs :] = np.eye(network.n_outputs)
    by_sum: list[Array] = []
    layers = zip(network.layers, network.spans, network.matrices(weights), strict=True)
    for layer, span, matrix in reversed(list(layers)):
        incoming = by_unit[:, :, span.units]
        slope = ACTIVATIONS[layer.activation].slope
        if layer.activation == "softmax":
            shares = values[:, None, span.units]
            delta = shares * (incoming - (incoming * shares).sum(axis=2, keepdims=True))
        elif slope is None:  # a step is flat wherever it has a derivative
            delta = np.zeros_like(incoming)
        else:
            sums = values[:, span.sources] @ matrix[:, :-1].T + matrix[:, -1]
            delta = incoming * slope(layer.gain * sums)[:, None, :]
        by_sum.insert(0, layer.gain * delta)
        by_unit[:, :, span.sources] += by_sum[0] @ matrix[:, :-1]
    return by_unit, by_sum
