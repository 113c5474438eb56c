"""Choose the cut that raises both children's relaxations most, by trying several."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice, zip_longest
from typing import NamedTuple

import numpy as np

from gota.network import Array
from gota.proof.dual.form import Form
from gota.proof.dual.node import Cut, Node
from gota.proof.dual.relaxation import relaxed

_LEAST_TRIALS, _MOST_TRIALS = 8, 40
_TRIAL_SHARE = 0.3  # of the cost of the last inner search, for first looks at cuts
_SWEEPS = (2, 4, 12)  # of a child's first, second and last round
_MOST_GAIN = 1.1  # of the gap: the child is closed
_LEAST_GAIN = 0.003  # of the gap: counted for a child that gains nothing
_LARGEST_HALVED_GROUP = 3
_MAX_COST = 1e9

# Boxes around a unit: the least steepness, and the half-width of the other sides, both relative.
_SHAPES = ((0.75, 0.3), (0.5, np.inf), (0.5, 0.3), (0.75, 0.7), (0.5, 0.7), (0.75, np.inf))


class Branching(NamedTuple):
    cut: Cut
    children: list[Node]
    cost: float


class _Group(NamedTuple):
    """The part of a mixture that stands for one group's units."""

    number: int
    size: float
    units: Array
    mass: Array
    columns: Array  # each candidate's outputs, as the loss sees them


@dataclass(eq=False)
class _Trial:
    """A cut whose children are solved a few sweeps at a time. Their values only fall."""

    cut: Cut
    unsolved: Iterator[Node]
    children: list[Node] = field(default_factory=list)
    rounds: list[int] = field(default_factory=list)  # that each child may still be given
    merit: float = math.inf

    def refine(self, form: Form, parent: Node) -> float:
        """Work on the child that has had least, and return the cost."""
        if (child := next(self.unsolved, None)) is not None:
            self.children.append(child)
            self.rounds.append(len(_SWEEPS))
        if not self.children:
            self.merit = -math.inf
            return 0.0
        side = int(np.argmax(self.rounds))
        solved = relaxed(form, self.children[side], _SWEEPS[-self.rounds[side]])
        self.children[side] = solved.node
        self.rounds[side] = 0 if solved.converged else self.rounds[side] - 1
        gap = max(parent.cutoff - parent.value, 0.05 * (parent.cutoff - parent.lower))
        gains = [(child.value - parent.value) / gap for child in self.children] + [math.inf]
        less, more = sorted(min(max(0.0, gain), _MOST_GAIN) + _LEAST_GAIN for gain in gains[:2])
        self.merit = less * math.sqrt(more)  # the weaker child sets the bound
        return solved.cost

    @property
    def finished(self) -> bool:
        return self.merit < 0 or (len(self.children) == 2 and not any(self.rounds))


def branch(form: Form, node: Node) -> Branching | None:
    """None if no region can be cut. The trials cost about as much as the last inner search."""
    trials: list[_Trial] = []
    cost, allowed = 0.0, min(_TRIAL_SHARE * node.last_cost, _MAX_COST)
    for cut in islice(_candidates(form, node), _MOST_TRIALS):
        trials.append(_Trial(cut, node.children(cut)))
        cost += trials[-1].refine(form, node)
        if cost > (allowed if len(trials) >= _LEAST_TRIALS else _MAX_COST):
            break
    if not any(trial.children for trial in trials):
        cut = _bisection(node)
        children = list(node.children(cut))
        return Branching(cut, children, cost) if children else None
    while True:
        leader = max(trials, key=lambda trial: trial.merit)
        if leader.finished or (cost > 3 * _MAX_COST and len(leader.children) == 2):
            return Branching(leader.cut, leader.children, cost)
        cost += leader.refine(form, node)


def _candidates(form: Form, node: Node) -> Iterator[Cut]:
    """Cuts of each family in turn, the most promising of each first."""
    units, group, mass = node.mixture.take(node.mixture.mass > 0)
    model = form.least_squares(node.outputs)
    columns = np.tanh(units[:, :-1] @ form.values) * units[:, -1:] * model.root_weight
    columns -= (columns @ model.basis.T * model.shrink) @ model.basis
    groups = [
        _Group(number, count, units[own], mass[own], columns[own])
        for number, count in enumerate(node.counts)
        if (own := group == number).any()
    ]
    pools = [group for group in groups if group.size > 1]
    halves = sorted(
        chain.from_iterable(
            _halves(group) for group in groups if group.size <= _LARGEST_HALVED_GROUP
        ),
        key=lambda pair: -pair[0],
    )
    centres = sorted(chain.from_iterable(map(_fractional_units, pools)), key=lambda row: -row[0])
    boxes = (
        Cut(number, _box_around(centre, *_SHAPES[(turn + rank + node.depth) % len(_SHAPES)]), False)
        for turn in range(len(_SHAPES))
        for rank, (_, number, centre) in enumerate(centres[:6])
    )
    families = boxes, (cut for _, cut in halves), chain.from_iterable(map(_shells, pools))
    return (cut for cuts in zip_longest(*families) for cut in cuts if cut is not None)


def _whole_space(size: int) -> Array:
    return np.array([[-np.inf] * size, [np.inf] * size])


def _halves(group: _Group) -> Iterator[tuple[float, Cut]]:
    """Cuts across one axis, with how much the outputs on their two sides differ."""
    units, share = group.units, group.mass / group.mass.sum()
    low, high = units.min(axis=0), units.max(axis=0)
    places = 0.7 * (share @ units) + 0.15 * (low + high)
    places[-1] = 0.0  # v needs only its sign fixed
    above = share[:, None] * (units > places)
    share_above = above.sum(axis=0)
    contrast = above.T @ (group.columns - share @ group.columns)
    spread = (contrast**2).sum(axis=1) / np.maximum(share_above * (1 - share_above), 1e-9)
    for axis in np.flatnonzero((low + 1e-8 < places) & (places < high - 1e-8)):
        box = _whole_space(len(places))
        box[0 if share_above[axis] < 0.5 else 1, axis] = places[axis]
        yield group.size**2 * spread[axis], Cut(group.number, box, False)


def _shells(group: _Group) -> Iterator[Cut]:
    """Either no unit is steeper than a level, or one is."""
    steepness = np.abs(group.units[:, :-2]).max(axis=1)
    order = np.argsort(-steepness)
    half_a_unit = order[:-1][np.cumsum(group.mass[order])[:-1] < 0.5].size
    for level in (0.9 * steepness[order[half_a_unit]], 0.7 * steepness[order[0]]):
        if level > 1e-3:
            box = _whole_space(group.units.shape[1])
            box[0, :-2], box[1, :-2] = -level, level
            yield Cut(group.number, box, True)


def clusters(units: Array, mass: Array) -> tuple[Array, Array]:
    """Which candidates stand for the same unit: their masses as [clusters, candidates], and the
    clusters' centres."""
    place, v = units[:, :-1], units[:, -1]
    distance = np.abs(place[:, None] - place).sum(axis=2)
    near = (distance < 0.5 + 0.15 * np.abs(place).sum(axis=1)) & (v[:, None] * v >= 0)
    leader = near.argmax(axis=1)
    members = (np.unique(leader)[:, None] == leader) * mass
    return members, members @ units / members.sum(axis=1, keepdims=True)


def _fractional_units(group: _Group) -> Iterator[tuple[float, int, Array]]:
    """Steep units used in part, with the penalty that they save times the output that they give."""
    members, centres = clusters(group.units, group.mass)
    squared_norm = (centres[:, :-2] ** 2).sum(axis=1)
    unpaid = squared_norm * (1 - members.sum(axis=1) % 1)
    merits = unpaid * np.linalg.norm(members @ group.columns, axis=1)
    for cluster in np.flatnonzero(squared_norm > 1e-4):
        yield merits[cluster], group.number, centres[cluster]


def _box_around(centre: Array, steepness: float, width: float) -> Array:
    """Units like this one, or steeper, with the same sign of v."""
    reach = width * (0.5 + np.linalg.norm(centre[:-1]))
    box = np.array([centre - reach, centre + reach])
    main = np.abs(centre[:-2]).argmax()
    for axis, end in ((main, steepness * centre[main]), (-1, 0.0)):
        box[:, axis] = (end, np.inf) if centre[axis] > 0 else (-np.inf, end)
    return box


def _bisection(node: Node) -> Cut:
    """Halve the longest side of any region."""
    ends = np.array(
        [[pieces[:, 0].min(axis=0), pieces[:, 1].max(axis=0)] for pieces in node.regions]
    )
    sides = ends[:, 1] - ends[:, 0]
    group, axis = np.unravel_index(sides.argmax(), sides.shape)
    box = _whole_space(sides.shape[1])
    box[0, axis] = ends[group, :, axis].mean()
    return Cut(int(group), box, False)
