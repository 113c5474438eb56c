"""The change between the user's units and the scale on which the objective is defined."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gota.network.activations import Array
from gota.network.rows import Rows
from gota.network.wiring import Network


@dataclass(frozen=True, eq=False)
class Scaling:
    """scaled = (raw - mean) / scale, for each input and each target."""

    x_mean: Array
    x_scale: Array
    y_mean: Array
    y_scale: Array

    @classmethod
    def identity(cls, n_inputs: int, n_outputs: int) -> Self:
        return cls(np.zeros(n_inputs), np.ones(n_inputs), np.zeros(n_outputs), np.ones(n_outputs))

    @classmethod
    def standard(cls, rows: Rows, scale_targets: bool) -> Self:
        """Weighted mean 0 and population standard deviation 1. A constant column becomes 0."""
        n_outputs = rows.Y.shape[1]
        unscaled = np.zeros(n_outputs), np.ones(n_outputs)
        y_mean, y_scale = _moments(rows.Y, rows.weight) if scale_targets else unscaled
        return cls(*_moments(rows.X, rows.weight), y_mean, y_scale)

    def inputs(self, X: Array) -> Array:
        scaled = X - self.x_mean
        scaled /= self.x_scale
        return scaled

    def apply(self, rows: Rows) -> Rows:
        return Rows(self.inputs(rows.X), (rows.Y - self.y_mean) / self.y_scale, rows.weight)

    def raw_outputs(self, outputs: Array) -> Array:
        return outputs * self.y_scale + self.y_mean

    def raw_weights(self, network: Network, weights: Array) -> Array:
        """Weights with the scaling folded in, for inputs and outputs in the user's units."""
        raw = weights.copy()
        matrices = network.matrices(raw)
        for span, matrix in zip(network.spans, matrices, strict=True):
            means, scales = self.x_mean[span.sources], self.x_scale[span.sources]
            matrix[:, : len(scales)] /= scales
            matrix[:, -1] -= matrix[:, : len(means)] @ means
        matrices[-1] *= self.y_scale[:, None]
        matrices[-1][:, -1] += self.y_mean / network.layers[-1].gain
        return raw


def _moments(columns: Array, weight: Array) -> tuple[Array, Array]:
    # Dividing by a power of two is exact, and keeps the squares of values like 1e200 finite.
    unit = np.ldexp(1.0, np.frexp(np.abs(columns).max(axis=0))[1] - 1)
    share = weight / weight.sum()
    centred = columns / unit
    origin = centred[0].copy()  # makes a constant column exactly 0
    centred -= origin
    mean = np.einsum("i,ij->j", share, centred)
    centred -= mean
    deviation = np.sqrt(np.einsum("i,ij,ij->j", share, centred, centred)) * unit
    return (origin + mean) * unit, np.where(deviation > 0, deviation, 1.0)
