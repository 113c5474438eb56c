"""The finite box that a search starts from, and the parts of it that symmetry makes redundant."""

import itertools
import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gota.kernels.bounds.layout import CLIP, SIGMOID, UNITS
from gota.network import Array, Layer, Network
from gota.problem import Problem

_SATURATED = 42.0  # a logit, or twice a tanh's input, beyond which less than 2^-58 changes
_WIDER = 1 + 2.0**-20  # far above any rounding here, the checker's included
_LARGEST = 1e30  # past this, products of the box's ends may overflow


def finite_box(problem: Problem, ceiling: float) -> tuple[Array, Array] | None:
    """A box in the domain that holds a match for any weights with F <= ceiling, if there is one.

    The penalty bounds the connections. A bias beyond the reach of its unit's connections can be
    moved back: a saturated unit does not change, a linear one changes by a constant that later
    biases absorb, and an output only gets better. docs/certificates.md has the details.
    """
    network, lower, upper = problem.network, problem.lower.copy(), problem.upper.copy()
    is_bias = ~network.is_connection
    if problem.alpha > 0:
        limit = np.where(is_bias, np.inf, math.sqrt(2 * ceiling / problem.alpha) * _WIDER)
        lower, upper = np.clip(-limit, lower, upper), np.clip(limit, lower, upper)
    if not np.maximum(upper, -lower)[~is_bias].max() < _LARGEST:
        return None
    biases_are_free = bool(np.isinf([lower[is_bias], upper[is_bias]]).all())
    sizes = np.empty(network.n_units)
    sizes[: network.n_inputs] = np.abs(problem.rows.X).max(axis=0)
    parts = network.layers, network.spans, network.matrices(lower), network.matrices(upper)
    for layer, span, low, high in zip(*parts, strict=True):
        reach = np.maximum(high, -low)[:, :-1] @ sizes[span.sources] * _WIDER
        limit = _bias_limit(problem, span is network.spans[-1], layer, reach, biases_are_free)
        ends = low[:, -1].copy(), high[:, -1].copy()
        low[:, -1], high[:, -1] = np.clip(-limit, *ends), np.clip(limit, *ends)
        largest = layer.gain * (reach + np.maximum(high, -low)[:, -1]) * _WIDER
        if not largest.max() < _LARGEST:
            return None
        sizes[span.units] = largest if layer.activation in ("identity", "relu") else 1.0
    return lower, upper


def _bias_limit(
    problem: Problem, is_output: bool, layer: Layer, reach: Array, biases_are_free: bool
) -> Array:
    shape, _, _, top = UNITS[layer.activation]
    if layer.activation == "softmax":
        beyond = reach.max() + _SATURATED / layer.gain if biases_are_free else np.inf
    elif shape != CLIP or top < np.inf:
        beyond = _SATURATED / layer.gain
    elif is_output:
        beyond = np.abs(problem.rows.Y).max(axis=0) / layer.gain
    else:
        beyond = 0.0 if biases_are_free else np.inf
    return (reach + beyond) * _WIDER


@dataclass(frozen=True, eq=False)
class Symmetry:
    """Conditions that some equivalent of every network meets. Each field lists weights."""

    positive: NDArray[np.int64]  # >= 0, by flipping the signs of an odd unit
    ordered: NDArray[np.int64]  # [pairs, 2]: first <= second, by sorting a layer's units
    scaled: list[NDArray[np.int64]]  # a step unit's own: one lies on a face, by scaling them up
    reach: Array  # per weight: where the faces are

    @classmethod
    def of(cls, problem: Problem, lower: Array, upper: Array) -> Self:
        """The symmetries that map the box onto itself."""
        network, index = problem.network, np.arange(problem.size)
        positive, scaled = [], []
        ordered: list[tuple[int, int]] = []
        for number, (layer, own) in enumerate(
            zip(network.layers, network.matrices(index), strict=True)
        ):
            if layer.activation == "step" and problem.alpha == 0:
                centred = (lower[own] == -upper[own]).all(axis=1) & (upper[own[:, -1]] > 0)
                scaled += [unit[upper[unit] > 0] for unit in own[centred]]
            outgoing = _outgoing(network, number)
            if outgoing is None:
                continue
            linked = np.c_[own, outgoing]
            shape, _, centre, _ = UNITS[layer.activation]
            if shape == SIGMOID and centre == 0 and (lower[linked] == -upper[linked]).all():
                positive += outgoing[:, 0].tolist()
            alike = all((ends[linked] == ends[linked[0]]).all() for ends in (lower, upper))
            # By bias, because rearranging the layers below leaves the biases alone.
            if alike and lower[own[0, -1]] < upper[own[0, -1]]:
                ordered += itertools.pairwise(own[:, -1].tolist())
        pairs = np.array(ordered, dtype=np.int64).reshape(-1, 2)
        return cls(np.array(positive, dtype=np.int64), pairs, scaled, upper.copy())

    def excludes(self, lower: Array, upper: Array) -> NDArray[np.bool_]:
        """Per box. A point on a cut belongs to the lower child, so touching is not enough."""
        excluded = (lower[:, self.ordered[:, 0]] >= upper[:, self.ordered[:, 1]]).any(axis=1)
        for unit in self.scaled:
            excluded |= (np.maximum(upper[:, unit], -lower[:, unit]) < self.reach[unit]).all(axis=1)
        return np.asarray(excluded)


def _outgoing(network: Network, number: int) -> NDArray[np.int64] | None:
    """[units, readers]: the weights that leave a layer, if all its units have the same readers."""
    units, columns = network.spans[number].units, []
    matrices = network.matrices(np.arange(network.n_weights))
    for span, matrix in zip(network.spans, matrices, strict=True):
        first, last = units.start - span.sources.start, units.stop - span.sources.start
        if first >= 0 and last <= span.fan_in:
            columns.append(matrix[:, first:last].T)
        elif last > 0 and first < span.fan_in:
            return None
    return np.hstack(columns) if columns else None
