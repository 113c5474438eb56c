"""Operations on the units of one hidden layer: draw them, pick the useful, fold them away."""

import numpy as np

from gota.kernels.training.layout import GAUSS_NEWTON
from gota.kernels.training.surgery import choose, draw, fold
from gota.local.descender import matrix_work
from gota.network import Array
from gota.problem import Problem
from gota.search.widening import UnitMap, Widening

_CANDIDATES = 16
_GENTLEST, _STEEPEST, _STEEPEST_ON_A_LINE = 0.4, 8.0, 25.0
_SAMPLED_READERS = 3
_MAX_PROJECTED = 500  # with more weights, a candidate competes with its own layer only


def draw_units(
    problem: Problem, layer: int, weights: Array, count: int, rng: np.random.Generator
) -> Array:
    """Incoming weights of random units, each with its transition on a row of the table."""
    network, sources = problem.network, problem.rows.X
    span, gain = network.spans[layer], network.layers[layer].gain
    if span.sources != slice(0, network.n_inputs):
        sample = sources[rng.integers(len(sources), size=32)]
        sources = network.unit_values(weights, sample)[:, span.sources].copy()
    steepest = _STEEPEST_ON_A_LINE if span.fan_in == 1 else _STEEPEST
    return draw(
        sources, rng.random((count, 2 * span.fan_in + 3)), _GENTLEST / gain, steepest / gain
    )


class Scout:
    """Scores drawn units by how far they would lower the Gauss-Newton model of the objective."""

    def __init__(self, problem: Problem, layer: int, single: bool) -> None:
        self.layer, self.narrow = layer, problem
        self.wide = wide = Widening(problem, layer, _CANDIDATES)
        self.incoming = wide.units.incoming[wide.size :]
        is_free = wide.problem.lower < wide.problem.upper
        readers = wide.units.readers[is_free[wide.units.outgoing[0]]]
        present = wide.kept
        if problem.size > _MAX_PROJECTED:
            readers = readers[:_SAMPLED_READERS]
            present = np.intersect1d(present, readers)
        present = present[is_free[present]]
        # Each candidate is tried on one reader, in turn.
        candidates = np.arange(len(self.incoming))
        tried = readers[candidates % len(readers), wide.size + candidates]
        self.n_present = len(present)
        self.kernel = wide.problem.evaluator.kernel(np.concatenate([present, tried]), single)
        self.work = matrix_work(problem, self.kernel.size) + wide.problem.size / problem.size

    def best_units(self, weights: Array, count: int, rng: np.random.Generator) -> Array:
        """Incoming weights of the candidates that help most together."""
        wide = self.wide.widen(weights)
        wide[self.incoming] = draw_units(self.narrow, self.layer, weights, len(self.incoming), rng)
        wide = self.wide.problem.clip(wide)
        _, system = self.kernel.evaluate(wide, GAUSS_NEWTON)
        return choose(system, self.n_present, wide[self.incoming], self.narrow.alpha, count)


class Pruner:
    """Silences units, and lets their readers make up for each from the layer's other units."""

    def __init__(self, problem: Problem, layer: int, single: bool) -> None:
        self.problem, self.units = problem, UnitMap(problem.network, layer)
        readers = self.units.readers
        is_free = (problem.lower < problem.upper)[readers[:, 0]]
        self.readers = np.ascontiguousarray(readers[is_free])
        self.sampled = self.readers[:_SAMPLED_READERS]
        self.kernel = problem.evaluator.kernel(self.sampled.ravel(), single)
        self.work = matrix_work(problem, self.sampled.size)

    def prune(self, weights: Array, count: int, handicap: Array) -> tuple[Array, np.ndarray]:
        """Remove `count` units, each time the one whose cost times its handicap is least.

        Returns the new weights and the units that are left.
        """
        _, system = self.kernel.evaluate(weights, GAUSS_NEWTON)
        weights, links = weights.copy(), weights[self.readers]
        order = fold(system, len(self.sampled), links, handicap, count)
        weights[self.readers] = links
        return self.problem.clip(weights), order[: len(order) - count]
