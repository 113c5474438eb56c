"""Parts of a network. A hidden unit is in use when it has a nonzero weight to a unit in use."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from gota.errors import InputError
from gota.network import Array, Network
from gota.problem import Problem, Run, Solver
from gota.search.nesting import descend_on


def hidden_units(network: Network) -> range:
    return range(network.n_inputs, network.n_units - network.n_outputs)


def checked_weights(network: Network, weights: ArrayLike) -> Array:
    vector = np.array(weights, dtype=float)
    if vector.shape != (network.n_weights,) or not np.isfinite(vector).all():
        raise InputError(f"weights must be {network.n_weights} finite numbers")
    return vector


def units_in_use(network: Network, weights: Array) -> np.ndarray:
    """Per unit. Inputs and outputs always are."""
    used = np.ones(network.n_units, dtype=bool)
    used[hidden_units(network)] = False
    for span, matrix in zip(network.spans[::-1], network.matrices(weights)[::-1], strict=True):
        used[span.sources] |= matrix[used[span.units], :-1].any(axis=0)
    return used


def weights_among(network: Network, units: np.ndarray) -> np.ndarray:
    """Per weight: whether both of its ends are among the units."""
    blocks = (
        np.outer(units[span.units], np.r_[units[span.sources], True]) for span in network.spans
    )
    return np.concatenate([block.ravel() for block in blocks])


def check_removable(name: str, problem: Problem) -> None:
    """An absent unit is one whose weights are all 0, so the box must allow that."""
    visible = np.ones(problem.network.n_units, dtype=bool)
    visible[hidden_units(problem.network)] = False
    if problem.clip(np.zeros(problem.size))[~weights_among(problem.network, visible)].any():
        raise InputError(f"{name} needs bounds that let every weight of a hidden unit be 0")


def subnetwork(network: Network, units: np.ndarray) -> tuple[Network, np.ndarray]:
    """The network of the chosen units, and the place of each of its weights in the whole.

    A layer that would be left with nothing to read keeps its first source.
    """
    units = units.copy()
    for span in network.spans[::-1]:
        if units[span.units].any() and not units[span.sources].any():
            units[span.sources.start] = True
    before = np.r_[0, np.cumsum(units)].tolist()
    layers = [
        replace(layer, size=size, reads=(before[span.sources.start], before[span.sources.stop]))
        for layer, span in zip(network.layers, network.spans, strict=True)
        if (size := before[span.units.stop] - before[span.units.start])
    ]
    places = np.flatnonzero(weights_among(network, units))
    missing = np.flatnonzero(np.isin(places, network.missing)).tolist()
    return Network(network.n_inputs, tuple(layers), tuple(missing)), places


def compact(network: Network, weights: ArrayLike) -> tuple[Network, Array]:
    """The same function, without the hidden units that are not in use."""
    vector = checked_weights(network, weights)
    smaller, places = subnetwork(network, units_in_use(network, vector))
    return smaller, vector[places]


def train_units(
    run: Run,
    local: Solver | None,
    weights: Array,
    units: np.ndarray,
    target: float,
    max_iterations: int | None,
) -> tuple[Array, float]:
    """Train the chosen units alone. Returns the whole vector, zero elsewhere, and its F."""
    problem = run.problem
    network, places = subnetwork(problem.network, units)
    part = problem.replace(network=network, bounds=(problem.lower[places], problem.upper[places]))
    result = descend_on(run, part, local, weights[places], target, max_iterations)
    trained = np.zeros_like(weights)
    trained[places] = result.weights
    return trained, problem.value(trained)
