"""The regions, splits and leaves of the two kinds of dual proof."""

import numpy as np

from gota.checker.dual.responses import ROUNDING
from gota.checker.dual.restated import Restated
from gota.checker.statement import Evidence, demand
from gota.network import Array


def _duals(evidence: Evidence, count: int, restated: Restated) -> Array:
    """Single precision leaves room to scale the entries to whole numbers without underflow."""
    return evidence["dual"].astype(np.float32).astype(float).reshape(count, restated.n_rows)


def _total(base: Array, scores: Array) -> Array:
    error = (scores.shape[1] + 2) * ROUNDING * (np.abs(base) + np.abs(scores).sum(axis=1))
    return base + scores.sum(axis=1) - error


class BoxesCheck:
    """A region is one box for each unit, [units, 2, inputs + 2], and the units' order is free."""

    def __init__(self, restated: Restated, claim: float) -> None:
        self.restated, self.claim = restated, claim

    def root(self) -> Array:
        return np.tile(self.restated.root(-1), (1, self.restated.width, 1, 1))

    def divide(self, regions: Array, evidence: Evidence) -> tuple[Array, np.ndarray]:
        """The m units that share a box are halved together: child k has k in the upper half."""
        unit, axis = (evidence[name].astype(np.int64) for name in ("unit", "axis"))
        demand((axis >= 0) & (axis < regions.shape[3] - 1), "A split has no such axis")
        chosen = regions[np.arange(len(regions)), unit]
        twins = (regions == chosen[:, None]).all(axis=(2, 3))
        counts = np.where(unit < 0, 0, twins.sum(axis=1) + 1)
        parent = np.repeat(np.arange(len(regions)), counts)
        birth_order = np.arange(len(parent)) - (np.cumsum(counts) - counts)[parent]
        children, rank = regions[parent], np.cumsum(twins, axis=1)[parent]
        ends = chosen[parent, :, axis[parent]]
        middle = 0.5 * (ends[:, 0] + ends[:, 1])
        child, twin = np.nonzero(twins[parent])
        side = np.where(rank[child, twin] <= birth_order[child], 0, 1)
        children[child, twin, side, axis[parent][child]] = middle[child]
        return children, counts

    def proves(self, regions: Array, evidence: Evidence) -> np.ndarray:
        duals = _duals(evidence, len(regions), self.restated)
        owner = np.repeat(np.arange(len(regions)), self.restated.width)
        scores = self.restated.scores.least(duals, owner, np.concatenate(regions))
        return _total(self.restated.value(duals), scores.reshape(len(regions), -1)) >= self.claim


class PoolCheck:
    """A region is a list with, for each unit, the half-open boxes that it may lie in.

    Leaving out the root's upper faces loses nothing, because F is continuous.
    """

    def __init__(self, restated: Restated, claim: float) -> None:
        self.restated, self.claim = restated, claim

    def root(self) -> np.ndarray:
        return _objects([[self.restated.root(0)[None]] * self.restated.width])

    def divide(self, regions: np.ndarray, evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
        """Either none of the units that share a unit's boxes is in a set, or that unit is."""
        children, counts = [], []
        cuts = zip(regions, evidence["unit"], evidence["box"], evidence["around"], strict=True)
        for region, unit, box, around in cuts:
            counts.append(1 if unit < 0 else 2)
            if unit < 0:
                children.append(region)
                continue
            demand(
                box.shape == region[0].shape[1:] and (box[0] < box[1]).all(), "A cut is not a box"
            )
            within, without = _divided(region[unit], box)[:: -1 if around else 1]
            same = [np.array_equal(pieces, region[unit]) for pieces in region]
            children.append(
                [without if twin else pieces for twin, pieces in zip(same, region, strict=True)]
            )
            children.append([within if j == unit else pieces for j, pieces in enumerate(region)])
        return _objects(children), np.array(counts)

    def proves(self, regions: np.ndarray, evidence: Evidence) -> np.ndarray:
        restated = self.restated
        duals = _duals(evidence, len(regions), restated)
        base, scores = (
            restated.value(duals),
            evidence["scores"].reshape(len(regions), restated.width),
        )
        # What a leaf has to spare makes its search shorter.
        spare = np.maximum(_total(base, scores) - self.claim, 0.0)
        scores = scores - 0.99 * spare[:, None] / restated.width
        holds = _total(base, scores) >= self.claim
        tasks = []
        for leaf in np.flatnonzero(holds):
            distinct = {
                (pieces.tobytes(), score): pieces
                for pieces, score in zip(regions[leaf], scores[leaf], strict=True)
            }
            tasks += [(leaf, pieces, score) for (_, score), pieces in distinct.items()]
        if not tasks:
            return holds
        leaves, boxes, thresholds = zip(*tasks, strict=True)
        sizes = [len(pieces) for pieces in boxes]
        owner = np.repeat(leaves, sizes)
        return holds & restated.scores.reach(
            duals, owner, np.concatenate(boxes), np.repeat(thresholds, sizes)
        )


def _objects(items: list) -> np.ndarray:
    return np.fromiter(items, dtype=object, count=len(items))


def _divided(pieces: Array, box: Array) -> tuple[Array, Array]:
    """The parts inside and outside a box. A piece that meets it sheds, along each axis in turn,
    what lies below it and then what lies above."""
    inside: list[Array] = []
    outside: list[Array] = []
    meets = (np.maximum(pieces[:, 0], box[0]) < np.minimum(pieces[:, 1], box[1])).all(axis=1)
    for piece, met in zip(pieces.copy(), meets, strict=True):
        crossing = (piece[0] < box) & (box < piece[1]) & met
        for axis, end in np.argwhere(crossing.T):
            outside.append(piece.copy())
            outside[-1][1 - end, axis] = piece[end, axis] = box[end, axis]
        (inside if met else outside).append(piece)
    shape = (-1, *box.shape)
    return np.reshape(inside, shape), np.reshape(outside, shape)
