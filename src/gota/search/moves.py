"""The moves of the global search. Each turns known minima into the start of a new descent."""

from bisect import bisect
from itertools import accumulate

import numpy as np

from gota.local.descender import Descent
from gota.network import Array
from gota.problem import Job
from gota.search.surgery import draw_units
from gota.search.terrain import Terrain

_SHARES = {
    "insert": 2.0,
    "redraw": 1.0,
    "replace": 0.6,
    "cross": 0.4,
    "split": 1.0,
    "jitter": 0.25,
    "shrink": 0.4,
}
_TWO_UNITS = 0.5  # the chance that a move changes two units, not one
_PRUNE_AT_RANDOM = 0.65  # otherwise the search would mostly undo what it has just done
_RELAXING_CYCLES = 2
_JITTER = 0.3


class Mover:
    """Makes the moves of one task, and counts their work."""

    def __init__(self, terrain: Terrain, rng: np.random.Generator, job: Job) -> None:
        self.terrain, self.rng, self.job = terrain, rng, job
        self.problem = terrain.problem
        self.hidden = self.problem.network.hidden
        self.work = 0.0
        self._kinds, self._odds = list(_SHARES), list(accumulate(_SHARES.values()))

    def move(self, parent: Array, mate: Array | None) -> Array:
        """A random move on a random hidden layer."""
        if not self.hidden:
            return self.problem.random_start(self.rng)
        kind = self._kinds[bisect(self._odds, self.rng.random() * self._odds[-1])]
        layer = int(self.rng.random() * len(self.hidden))
        count = min(2 if self.rng.random() < _TWO_UNITS else 1, self.hidden[layer])
        if kind == "jitter":
            return self.jitter(parent)
        if kind == "shrink":
            return self.shrink(parent)
        if not self.terrain.is_exchangeable(layer):
            return self.redraw_in_place(parent, layer, count)
        if kind == "cross" and mate is not None and self.can_cross():
            return self.cross(parent, mate)
        if kind == "split":
            return self.split(parent, layer)
        if kind in ("redraw", "replace"):
            return self.redraw(parent, layer, count, scouted=kind == "replace")
        return self.insert(parent, layer, count)

    def can_cross(self) -> bool:
        """In deeper networks a unit means nothing outside its own parent."""
        return len(self.hidden) == 1 and self.terrain.is_exchangeable(0)

    def jitter(self, parent: Array) -> Array:
        noise = self.rng.standard_normal(len(parent))
        return self.problem.clip(parent + _JITTER * noise * (np.abs(parent) + _JITTER))

    def shrink(self, parent: Array) -> Array:
        """Bring the units out of saturation, so that they can sharpen somewhere else."""
        return self.problem.clip(self.rng.uniform(0.2, 0.7) * parent)

    def insert(self, parent: Array, layer: int, count: int) -> Array:
        """Add the most promising units, let all settle a little, and prune back."""
        widening, _ = self.terrain.widened(layer, count)
        wide = widening.widen(parent)
        wide[widening.units.incoming[-count:]] = self._scouted(parent, layer, count)
        return self._relax_and_prune(wide, layer, count)

    def split(self, parent: Array, layer: int) -> Array:
        """Add a near copy of a unit. Their difference is a bump, which no one unit makes."""
        widening, _ = self.terrain.widened(layer, 1)
        wide, incoming = widening.widen(parent), widening.units.incoming
        original = wide[incoming[int(self.rng.random() * widening.size)]]
        noise = self.rng.standard_normal(len(original) + 1)
        wide[incoming[-1]] = original * np.exp(_JITTER * (noise[1:] + noise[0]))
        return self._relax_and_prune(widening.problem.clip(wide), layer, 1)

    def redraw(self, parent: Array, layer: int, count: int, scouted: bool) -> Array:
        """Fold random units into the others, and put new ones in their place."""
        pruner = self.terrain.pruner(layer)
        gone = self.rng.permutation(self.hidden[layer])[:count]
        handicap = np.ones(self.hidden[layer])
        handicap[gone] = 0.0
        weights, _ = pruner.prune(parent, count, handicap)
        self.work += pruner.work
        places = pruner.units.incoming[gone]
        if scouted:
            weights[places] = 0.0
            weights[places] = self._scouted(weights, layer, count)
        else:
            weights[places] = draw_units(self.problem, layer, weights, count, self.rng)
        return self.problem.clip(weights)

    def redraw_in_place(self, parent: Array, layer: int, count: int) -> Array:
        """For units with wiring or bounds of their own: new incoming weights, nothing else."""
        weights = parent.copy()
        gone = self.rng.permutation(self.hidden[layer])[:count]
        units = draw_units(self.problem, layer, parent, count, self.rng)
        self.problem.network.matrices(weights)[layer][gone] = units
        return self.problem.clip(weights)

    def cross(self, parent: Array, mate: Array) -> Array:
        """Pool both parents' units, which gives their average, and prune back."""
        widening, _ = self.terrain.widened(0, self.hidden[0])
        units = self.terrain.pruner(0).units.whole
        wide = widening.widen((parent + mate) / 2)
        wide[widening.units.whole] = np.concatenate([parent[units], mate[units]])
        wide[widening.units.outgoing] /= 2
        return self._prune_back(wide, 0, self.hidden[0])

    def _scouted(self, weights: Array, layer: int, count: int) -> Array:
        scout = self.terrain.scout(layer)
        self.work += scout.work
        return scout.best_units(weights, count, self.rng)

    def _relax_and_prune(self, wide: Array, layer: int, count: int) -> Array:
        _, wide_terrain = self.terrain.widened(layer, count)
        relaxed = Descent(wide, self.terrain.damping)
        wide_terrain.descender().complete(relaxed, self.job, _RELAXING_CYCLES, tolerance=1e-3)
        self.work += relaxed.work * len(wide) / self.problem.size
        return self._prune_back(wide, layer, count)

    def _prune_back(self, wide: Array, layer: int, count: int) -> Array:
        widening, wide_terrain = self.terrain.widened(layer, count)
        handicap = np.ones(widening.size + count)
        if self.rng.random() < _PRUNE_AT_RANDOM:
            handicap[int(self.rng.random() * widening.size)] = 0.0
        pruner = wide_terrain.pruner(layer)
        self.work += pruner.work
        return widening.narrow(*pruner.prune(wide, count, handicap))
