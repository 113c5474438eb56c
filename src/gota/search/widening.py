"""A problem with spare units in one hidden layer, and the way to it and back."""

from dataclasses import replace

import numpy as np

from gota.network import Array, Network
from gota.problem import Problem


class UnitMap:
    """Where the weights of one hidden layer's units lie. Every reader must read the whole layer."""

    def __init__(self, network: Network, layer: int) -> None:
        units = network.spans[layer].units
        matrices = network.matrices(np.arange(network.n_weights))
        self.incoming = matrices[layer]  # [units, sources + 1]
        blocks = [
            matrix[
                :, [*range(units.start - span.sources.start, units.stop - span.sources.start), -1]
            ]
            for span, matrix in zip(network.spans, matrices, strict=True)
            if span.sources.start <= units.start and units.stop <= span.sources.stop
        ]
        self.readers = np.concatenate(blocks)  # [readers, units + 1]: their weights, then the bias
        self.outgoing = self.readers[:, :-1].T  # [units, readers]
        self.whole = np.concatenate([self.incoming, self.outgoing], axis=1)


def is_exchangeable(problem: Problem, layer: int) -> bool:
    """Whether the units share their readers and bounds, so any can take another's place."""
    units = problem.network.spans[layer].units
    overlaps = [
        min(span.sources.stop, units.stop) - max(span.sources.start, units.start)
        for span in problem.network.spans
    ]
    if {overlap for overlap in overlaps if overlap > 0} != {units.stop - units.start}:
        return False
    where = UnitMap(problem.network, layer)
    lower, upper = problem.lower[where.whole], problem.upper[where.whole]
    silent = where.outgoing[0]
    can_be_silent = (problem.lower[silent] <= 0).all() and (problem.upper[silent] >= 0).all()
    return bool((lower == lower[0]).all() and (upper == upper[0]).all() and can_be_silent)


class Widening:
    """`extra` more units at the end of an exchangeable layer."""

    def __init__(self, narrow: Problem, layer: int, extra: int) -> None:
        old, self.size = narrow.network, narrow.network.layers[layer].size
        end = old.spans[layer].units.stop
        layers = []
        for index, (each, span) in enumerate(zip(old.layers, old.spans, strict=True)):
            start, stop = (
                edge + extra * (edge >= end) for edge in (span.sources.start, span.sources.stop)
            )
            layers.append(
                replace(each, size=each.size + extra * (index == layer), reads=(start, stop))
            )
        network = Network(old.n_inputs, tuple(layers))
        self.units = UnitMap(network, layer)
        self.spare = self.units.whole[self.size :]
        is_kept = np.ones(network.n_weights, dtype=bool)
        is_kept[self.spare] = False
        self.kept = np.flatnonzero(is_kept)
        lower, upper = self.widen(narrow.lower), self.widen(narrow.upper)
        for side in (lower, upper):
            side[self.spare] = side[self.units.whole[0]]
        self.problem = narrow.replace(network=network, bounds=(lower, upper))

    def widen(self, weights: Array) -> Array:
        """The same function: the spare units are silent."""
        wide = np.zeros(len(self.kept) + self.spare.size)
        wide[self.kept] = weights
        return wide

    def narrow(self, wide: Array, survivors: np.ndarray) -> Array:
        """The original shape, from the units that are to stay."""
        wide = wide.copy()
        wide[self.units.whole[: self.size]] = wide[self.units.whole[survivors]]
        return wide[self.kept]
