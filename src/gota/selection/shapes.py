"""Networks that differ from a given one in their hidden layers alone."""

import numpy as np

from gota.network import Array, Network
from gota.problem import Problem

Hidden = tuple[int, ...]


def network_like(model: Network, hidden: Hidden) -> Network:
    """The units and skip links of `model`, with other hidden layers."""
    if hidden == model.hidden:
        return model
    first, last = model.layers[0], model.layers[-1]
    return Network.mlp(
        model.n_inputs,
        hidden,
        model.n_outputs,
        activation=first.activation,
        output_activation=last.activation,
        skip_connections=model.spans[-1].sources.start == 0,
        gain=first.gain,
    )


def variant(problem: Problem, hidden: Hidden, alpha: float) -> Problem:
    return problem.replace(network=network_like(problem.network, hidden), alpha=alpha)


def widened(narrow: Network, weights: Array, wide: Network) -> Array:
    """The same function on a network of the same depth with wider layers. New units are silent."""
    if narrow == wide:
        return weights.copy()
    places = [np.arange(narrow.n_inputs)]
    for layer, span in zip(narrow.layers, wide.spans, strict=True):
        places.append(span.units.start + np.arange(layer.size))
    place = np.concatenate(places)
    result = np.zeros(wide.n_weights)
    layers = narrow.spans, narrow.matrices(weights), wide.spans, wide.matrices(result)
    for old_span, old, span, new in zip(*layers, strict=True):
        new[: len(old), np.r_[place[old_span.sources] - span.sources.start, -1]] = old
    return result
