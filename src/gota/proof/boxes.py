"""Bounds and splits for boxes of weights, for any wiring.

A node is a row: the box's lower ends, its upper ends, a good point in it, and two hints for the
split: the weight to blame (-1 to drop the box), and Piyavskii's shift along the diagonal.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from gota.errors import InputError
from gota.kernels.bounds.boxes import bound_boxes
from gota.kernels.bounds.forms import empty_forms
from gota.kernels.bounds.intervals import gradient_bounds, objective_ranges
from gota.kernels.bounds.layout import OTHER_SQUARED, UNITS, Net, lay_out
from gota.kernels.bounds.relaxation import empty_fit
from gota.model.certificate import LEAST_BOUND, is_provable_alpha
from gota.network import Array
from gota.problem import Problem
from gota.proof.domain import Symmetry
from gota.proof.parts import Division, Evaluation, Nodes, evaluations_per_second

AXIS, SHIFT = -2, -1

_TASK_SECONDS, _CALL_SECONDS = 0.012, 1e-4
_MAX_AFFINE_WEIGHTS = 100
_MAX_AFFINE_SLOPES = 1e7
_LARGEST_SHIFT = 0.4  # keeps a cut away from the ends, so that boxes shrink
_OFF_CENTRE = 0.618034  # data in whole numbers puts step units' jumps through boxes' centres


def check_supported(problem: Problem) -> None:
    """Refuse units and losses for which there is no rigorous bound."""
    if problem.loss not in ("squared", "cross_entropy"):
        raise InputError(f"Bounds need the loss squared or cross_entropy, not {problem.loss}")
    if not is_provable_alpha(problem.alpha):
        raise InputError(f"Bounds need an alpha of 0, or from 1e-100 to 1e100; got {problem.alpha}")
    for layer in problem.network.layers:
        if layer.activation not in UNITS:
            raise InputError(
                f"There is no bound for the activation {layer.activation}; "
                f"choose from {', '.join(name for name in UNITS if name != 'softmax')}"
            )


def net_of(problem: Problem) -> Net:
    check_supported(problem)
    return lay_out(problem.network, problem.rows, problem.loss, problem.decay)


def upper_bound(problem: Problem, weights: Array) -> float:
    """The objective at these weights, rounded up."""
    point = np.array([weights], dtype=float)
    value = float(objective_ranges(net_of(problem), point, point)[1][0])
    return max(value, LEAST_BOUND) if value < np.inf else np.inf


def lipschitz_constant(problem: Problem, lower: ArrayLike, upper: ArrayLike) -> float:
    """A bound on the Euclidean norm of the objective's gradient throughout a box."""
    low, high = (np.full((1, problem.size), end, dtype=float) for end in (lower, upper))
    net = net_of(problem)
    return float(_norms(gradient_bounds(net, low, high), net.slop)[0])


def corners(nodes: Nodes) -> tuple[Array, Array, Array]:
    """Copies of the lower ends, the upper ends and the points."""
    size = (nodes.shape[1] - 2) // 3
    lower, upper, points = (nodes[:, k * size : (k + 1) * size].copy() for k in range(3))
    return lower, upper, points


class BoxBound(ABC):
    """What the bounds on boxes share. `symmetry`, if given, closes the boxes that it excludes."""

    name: ClassVar[str]

    def __init__(
        self, problem: Problem, lower: Array, upper: Array, symmetry: Symmetry | None = None
    ) -> None:
        self.net, self.lower, self.upper, self.symmetry = net_of(problem), lower, upper, symmetry
        self.speed = evaluations_per_second(problem)
        hidden = problem.network.n_units - problem.network.n_inputs
        self.pass_seconds = 2e-9 * (200 + len(problem.rows) * (4 * problem.size + 20 * hidden))

    @property
    def batch(self) -> int:
        return max(1, int(_TASK_SECONDS / (2 * self._box_seconds())))

    def root(self) -> Nodes:
        lower = self.lower.copy()
        if self.symmetry:
            lower[self.symmetry.positive] = 0.0
        point = lower + _OFF_CENTRE * (self.upper - lower)
        return np.r_[lower, self.upper, point, 0.0, 0.0][None]

    def describe(self) -> dict[str, Any]:
        box = {"lower": self.lower.tolist(), "upper": self.upper.tolist()}
        return {"kind": "weight_boxes", "bound": self.name, **box}

    def evaluate(self, nodes: Nodes, cutoff: float, record: bool) -> Evaluation:
        lower, upper, points = corners(nodes)
        needed = np.ones(len(nodes), dtype=bool)
        if self.symmetry:
            needed = ~self.symmetry.excludes(lower, upper)
        found = self._bound(lower[needed], upper[needed], points[needed], cutoff)
        nodes, bounds = nodes.copy(), np.full(len(nodes), np.inf)
        bounds[needed] = found.lower
        nodes[needed, 2 * lower.shape[1] :] = found.nodes
        evidence = {}
        for name, values in found.evidence.items() if record else ():
            evidence[name] = np.zeros((len(nodes), *values.shape[1:]), dtype=values.dtype)
            evidence[name][needed] = values
        return Evaluation(nodes, bounds, found.work, found.points, evidence)

    @abstractmethod
    def _box_seconds(self) -> float:
        """The nominal cost of one box."""

    @abstractmethod
    def _bound(self, lower: Array, upper: Array, points: Array, cutoff: float) -> Evaluation:
        """As `evaluate`, but its nodes hold only the columns after the box."""


class IntervalBound(BoxBound):
    """Plain interval arithmetic. It is weak, but cheap, and covers step outputs."""

    name = "interval"

    def _box_seconds(self) -> float:
        return 2 * self.pass_seconds

    def _bound(self, lower: Array, upper: Array, points: Array, cutoff: float) -> Evaluation:
        least, most, scores = objective_ranges(self.net, lower, upper)
        points = lower + _OFF_CENTRE * (upper - lower)
        hints = np.c_[points, _blamed(scores, lower, upper), np.zeros(len(lower))]
        work = (_CALL_SECONDS + len(lower) * self._box_seconds()) * self.speed
        return Evaluation(hints, least, work, _best(points, least + most))


class AffineBound(BoxBound):
    """Affine residuals: its error falls with the square of a box's size."""

    name = "affine"

    @staticmethod
    def suits(problem: Problem) -> bool:
        slopes = len(problem.rows) * problem.network.n_units * problem.size
        is_small = problem.size <= _MAX_AFFINE_WEIGHTS and slopes <= _MAX_AFFINE_SLOPES
        return is_small and net_of(problem).loss != OTHER_SQUARED

    def _step_seconds(self) -> float:
        size = len(self.lower)
        return 1.5 * self.pass_seconds + 1.5e-9 * size**2 * (0.5 * self.net.Y.size + size)

    def _box_seconds(self) -> float:
        return 2 * self.pass_seconds + 2 * self._step_seconds()

    def _bound(self, lower: Array, upper: Array, points: Array, cutoff: float) -> Evaluation:
        net = self.net
        bounds, witnesses, scores, estimates, steps = bound_boxes(
            net, lower, upper, points, float(cutoff), empty_forms(net), empty_fit(net)
        )
        hints = np.c_[points, _blamed(scores, lower, upper), np.zeros(len(lower))]
        seconds = 2 * len(lower) * self.pass_seconds + steps * self._step_seconds()
        work = (_CALL_SECONDS + seconds) * self.speed
        return Evaluation(hints, bounds, work, _best(points, estimates), {"witness": witnesses})


class LipschitzBound(BoxBound):
    """Tang's bound F(p) - L |w - p|, with a sound local constant L.

    `combined` adds the same bound weight by weight, and the interval bound. Boxes whose L is below
    `threshold` are marked to be dropped.
    """

    name = "lipschitz"

    def __init__(
        self, problem: Problem, lower: Array, upper: Array, combined: bool, threshold: float = 0.0
    ) -> None:
        super().__init__(problem, lower, upper)
        self.combined, self.threshold = combined, threshold

    def _box_seconds(self) -> float:
        return 10 * self.pass_seconds

    def _bound(self, lower: Array, upper: Array, points: Array, cutoff: float) -> Evaluation:
        net, middle = self.net, 0.5 * (lower + upper)
        least, _, scores = objective_ranges(
            net, np.vstack([lower, upper, middle, lower]), np.vstack([lower, upper, middle, upper])
        )
        at_lower, at_upper, at_middle, interval = least.reshape(4, -1)
        sizes = gradient_bounds(net, lower, upper)
        radii = np.maximum(upper - middle, middle - lower)
        constant, radius = _norms(sizes, net.slop), _norms(radii, net.slop)
        with np.errstate(invalid="ignore", divide="ignore"):  # a step unit's constant is infinite
            fall = constant * radius
            bounds = np.fmax(np.maximum(at_lower, at_upper) - 2 * fall, at_middle - fall)
            if self.combined:
                by_weight = at_middle - np.sum(sizes * radii, axis=1) * (1 + net.slop)
                bounds = np.fmax(np.fmax(bounds, by_weight), interval)
            shift = np.nan_to_num((at_lower - at_upper) / (4 * fall))
        axis = np.where(constant < self.threshold, -1, _blamed(scores[-len(lower) :], lower, upper))
        hints = np.c_[middle, axis, np.clip(shift, -_LARGEST_SHIFT, _LARGEST_SHIFT)]
        return Evaluation(hints, bounds - net.slop * np.abs(bounds), 6.0 * len(lower))


def strongest_bound(
    problem: Problem, lower: Array, upper: Array, symmetry: Symmetry | None = None
) -> BoxBound:
    kind = AffineBound if AffineBound.suits(problem) else IntervalBound
    return kind(problem, lower, upper, symmetry)


@dataclass(frozen=True)
class BoxSplit:
    """Cuts a box in two.

    "blame" halves the weight that costs the bound most, "midpoint" halves the longest edge, and
    "piyavskii" cuts the longest edge nearer to the better of the two extreme corners.
    """

    rule: str = "blame"

    def divide(self, nodes: Nodes) -> Division:
        size, index = (nodes.shape[1] - 2) // 3, np.arange(len(nodes))
        if self.rule == "blame":
            axis = np.maximum(nodes[:, AXIS], 0).astype(np.int32)
        else:
            axis = np.argmax(nodes[:, size : 2 * size] - nodes[:, :size], axis=1).astype(np.int32)
        low, high = nodes[index, axis], nodes[index, size + axis]
        cut = 0.5 * (low + high)
        if self.rule == "piyavskii":
            cut += nodes[:, SHIFT] * (high - low)
        splits = (low < cut) & (cut < high) & (nodes[:, AXIS] >= 0)
        children = np.repeat(nodes, 2 * splits, axis=0)
        left = np.arange(0, len(children), 2)
        children[left, size + axis[splits]] = children[left + 1, axis[splits]] = cut[splits]
        return Division(children, 2 * splits.astype(np.int64), {"axis": axis, "cut": cut})


def _norms(vectors: Array, slop: float) -> Array:
    """Euclidean norms, rounded up; infinite for NaN."""
    norms = np.hypot.reduce(vectors, axis=1) * (1 + 4 * slop)
    return np.where(norms < np.inf, norms, np.inf)


def _blamed(scores: Array, lower: Array, upper: Array) -> Array:
    """The weight with the highest score, or the widest where no weight has one."""
    width = upper - lower
    scores = np.where((scores > 0) & (width > 1e-13 * np.abs(upper)), scores, 1e-300 * width)
    return np.argmax(scores, axis=1)


def _best(points: Array, estimates: Array) -> Array:
    return points[[estimates.argmin()]] if len(points) else points
