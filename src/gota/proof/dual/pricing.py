"""Look for units of low score by local search, which is far cheaper than the inner search."""

import numpy as np

from gota.kernels.dual.mixture import Mixture, descend_all
from gota.network import Array
from gota.proof.dual.form import Form
from gota.proof.dual.node import Node

_MOST_FOUND = 6


def descended(
    form: Form, node: Node, dual: Array, starts: Mixture, accuracy: float
) -> tuple[Mixture, Array]:
    """The units that descents reach within their regions, and their scores."""
    ends, regions = starts._replace(units=starts.units.copy()), node.packed_regions()
    return ends, descend_all(form.values, regions, form.alpha, form.padded(dual), ends, accuracy)


def least_scores(form: Form, node: Node, dual: Array, accuracy: float) -> tuple[Mixture, Array]:
    """Per group, the unit of least score near any of the node's candidates, and that score."""
    ends, scores = descended(form, node, dual, node.mixture, accuracy)
    least = np.full(len(node.regions), np.inf)
    np.minimum.at(least, ends.group, scores)
    best = ends.take(scores == least[ends.group])
    return best._replace(mass=np.zeros(len(best.mass))), least


def probe(form: Form, node: Node, dual: Array, max_cost: float) -> tuple[Mixture, float]:
    """Units that the relaxation has missed, from random starts, and the cost of looking.

    Each one that the inner search found instead would make it start again.
    """
    each = 600.0 * form.values.shape[1] + 30_000.0
    count = int(max_cost / each)
    if count < len(node.mixture.mass):
        return node.mixture.take(slice(0)), 0.0
    tolerance = 0.03 * max(abs(node.cutoff - node.value), node.cutoff - node.lower) / node.counts
    bar = least_scores(form, node, dual, 0.1 * tolerance.min())[1] - tolerance
    starts = _random_units(form, node, count)
    ends, scores = descended(form, node, dual, starts, 0.1 * tolerance.min())
    shortfall = (scores - bar[starts.group]) / tolerance[starts.group]
    # Descents to the same unit end with nearly the same score.
    levels, index = np.unique(np.floor(shortfall), return_index=True)
    missed = index[levels < 0][:_MOST_FOUND]
    return ends.take(missed), count * each


def _random_units(form: Form, node: Node, count: int) -> Mixture:
    """Often shallow, and with the transition near a data row, as far as their piece allows."""
    rng, regions = np.random.default_rng([node.depth, node.retries]), node.packed_regions()
    group = rng.integers(len(regions.counts), size=count)
    boxes = regions.pieces[rng.integers(regions.first[group], regions.first[group + 1])]
    low, high = boxes[:, 0], boxes[:, 1]
    shallowest = np.clip(0.0, low, high)
    units = shallowest + (rng.uniform(low, high) - shallowest) * rng.random((count, 1)) ** 2
    rows = form.values[:-1, rng.integers(form.n_rows, size=count)].T
    units[:, -2] = rng.normal(-(units[:, :-2] * rows).sum(axis=1))
    return Mixture(np.clip(units, low, high), group, np.zeros(count))
