"""A cheap guess at the inverse Gauss-Newton matrix of a large network.

A layer's block is about G (x) A, where A is the mean product of the layer's sources and G is the
Gauss-Newton matrix of its biases. Both are small, and their eigenvectors invert the product.
"""

from dataclasses import dataclass

import numpy as np

from gota.kernels.training.layout import GAUSS_NEWTON
from gota.network import Array
from gota.problem import Problem

_MAX_ORDER = 1_000
_SAMPLED_ROWS = 2_000
_DAMPING = 1e-2  # of a layer's mean curvature


@dataclass(frozen=True, eq=False)
class LayerCurvature:
    unit_axes: Array
    source_axes: Array
    inverse: Array  # [units, sources + 1], along those axes


def layer_curvatures(problem: Problem, weights: Array, single: bool) -> list[LayerCurvature]:
    """Empty if a layer is too wide for it to pay, or the weights are too large for it to work."""
    network = problem.network
    places = network.matrices(np.arange(problem.size))
    if max(max(place.shape) for place in places) > _MAX_ORDER:
        return []
    sample = problem.rows.take(slice(None, None, 1 + len(problem.rows) // _SAMPLED_ROWS))
    values, curvatures = network.unit_values(weights, sample.X), []
    for span, place in zip(network.spans, places, strict=True):
        sources = np.column_stack([values[:, span.sources], np.ones(len(values))])
        products = (sources.T * sample.weight) @ sources / sample.weight.sum()
        _, system = problem.evaluator.kernel(place[:, -1], single).evaluate(weights, GAUSS_NEWTON)
        biases = system[1 : len(place) + 1, : len(place)]
        if not (np.isfinite(products).all() and np.isfinite(biases).all()):
            return []
        unit_sizes, unit_axes = np.linalg.eigh(biases, UPLO="U")
        source_sizes, source_axes = np.linalg.eigh(products)
        sizes = np.abs(np.outer(unit_sizes, source_sizes))
        inverse = 1 / (sizes + problem.alpha + _DAMPING * sizes.mean() + 1e-100)
        curvatures.append(LayerCurvature(unit_axes, source_axes, inverse))
    return curvatures


def apply_inverse(problem: Problem, curvatures: list[LayerCurvature], vector: Array) -> Array:
    result = vector.copy()
    for matrix, layer in zip(problem.network.matrices(result), curvatures, strict=False):
        along_axes = layer.unit_axes.T @ matrix @ layer.source_axes
        matrix[:] = layer.unit_axes @ (along_axes * layer.inverse) @ layer.source_axes.T
    return result
