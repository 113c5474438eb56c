"""Lower bounds on a unit's score, alpha (|w|^2 + v^2) / 2 - v m, on boxes of (w, b, v)."""

from typing import NamedTuple

import numpy as np

from gota.checker.dual.responses import ROUNDING, Responses
from gota.network import Array

_CHUNK = 2**16  # cells times terms at a time
_LEAST_RADIUS = 1e-10  # relative to 1 + |centre|


class _Cells(NamedTuple):
    boxes: Array  # [cells, 2, inputs + 2]
    task: np.ndarray
    polynomial: Array
    error: Array  # infinite until the cell has a model
    blame: Array

    def take(self, index: np.ndarray | slice) -> "_Cells":
        return _Cells(*(part[index] for part in self))


class Scores:
    def __init__(self, responses: Responses, alpha: float, norm_limit: float) -> None:
        """Units with |w|^2 + v^2 > norm_limit do not count."""
        self.responses, self.alpha, self.norm_limit = responses, alpha, norm_limit

    def least(self, duals: Array, owner: np.ndarray, boxes: Array) -> Array:
        """A bound for each box from one model, with the dual vector duals[owner]."""
        polynomial, error, _ = self.responses.model(duals, owner, *_centre_and_radius(boxes))
        return self._bound(boxes, polynomial, error, boxes[:, :, -1].T)[0]

    def reach(self, duals: Array, owner: np.ndarray, boxes: Array, thresholds: Array) -> np.ndarray:
        """For each dual vector, whether subdivision shows that its boxes reach their thresholds."""
        holds, terms = np.ones(len(duals), dtype=bool), len(self.responses.parents)
        count, axes, chunk = len(boxes), boxes.shape[2] - 1, max(_CHUNK // terms, 64)
        unmodelled = np.zeros((count, terms)), np.full(count, np.inf), np.zeros((count, axes))
        stack = [_Cells(boxes, np.arange(count), *unmodelled)]
        while stack:
            cells = stack.pop()
            while stack and len(cells.task) < chunk // 2:
                cells = _Cells(*map(np.concatenate, zip(stack.pop(), cells, strict=True)))
            if len(cells.task) > chunk:
                stack.append(cells.take(slice(-chunk)))
                cells = cells.take(slice(-chunk, None))
            cells = cells.take(holds[owner[cells.task]])
            left, failed = self._refine(duals, owner, cells, thresholds)
            holds[owner[failed]] = False
            if len(left.task):
                stack.append(left)
        return holds

    def _refine(
        self, duals: Array, owner: np.ndarray, cells: _Cells, thresholds: Array
    ) -> tuple[_Cells, np.ndarray]:
        """One round. Returns the cells that replace those not yet proved, and the failed tasks."""
        nearest = np.maximum(np.maximum(cells.boxes[:, 0], -cells.boxes[:, 1]), 0.0)
        squares = nearest * nearest * (1 - 32 * ROUNDING)
        room = self.norm_limit - squares[:, :-2].sum(axis=1)
        inside = ~(room < squares[:, -1])
        cells, limit = cells.take(inside), np.sqrt(room[inside]) * (1 + 32 * ROUNDING)
        ends = np.clip(cells.boxes[:, :, -1].T, -limit, limit)
        centre, radius = _centre_and_radius(cells.boxes)
        fresh = cells.error == np.inf
        cells.polynomial[fresh], cells.error[fresh], cells.blame[fresh] = self.responses.model(
            duals, owner[cells.task[fresh]], centre[fresh], radius[fresh]
        )
        bound, sizes, magnitude, v = self._bound(cells.boxes, cells.polynomial, cells.error, ends)
        unproved = ~(bound >= thresholds[cells.task])

        # The rest only steers the search, or gives up on it.
        response, error = cells.polynomial[:, 0], cells.error
        penalty = 0.5 * self.alpha * (centre[:, :-1] ** 2).sum(axis=1) - thresholds[cells.task]
        faintest = np.clip(0.0, response - error, response + error)
        trials = np.array([response, response - error, response + error, faintest])
        margins = penalty - self._gain(trials, ends)[0]
        in_ball = (centre[:, :-1] ** 2).sum(axis=1) + v * v <= self.norm_limit
        inexact = (margins.min(axis=0) < 0.6 * margins[0]) | (margins[0] <= 0)
        looseness = sizes @ self.responses.exponents.T + 5 * inexact[:, None] * cells.blame * radius
        looseness *= v[:, None]
        looseness[:, :-1] += self.alpha * radius[:, :-1] ** 2
        looseness[radius < _LEAST_RADIUS * (1 + np.abs(centre))] = -1.0
        hopeless = (in_ball & (margins.max(axis=0) < 0)) | ~(looseness.max(axis=1) >= 0)

        again = cells.take(unproved & inexact & ~fresh)
        again.error[:] = np.inf
        cut = unproved & (fresh | ~inexact)
        error = np.where(inexact, np.inf, error + 32 * ROUNDING * magnitude)
        halves = self._halves(cells._replace(error=error).take(cut), looseness[cut].argmax(axis=1))
        left = _Cells(*map(np.concatenate, zip(again, *halves, strict=True)))
        return left, cells.task[unproved & hopeless]

    def _halves(self, cells: _Cells, axis: np.ndarray) -> list[_Cells]:
        index = np.arange(len(axis))
        low, high = cells.boxes[index, :, axis].T
        middle = 0.5 * (low + high)
        offsets = np.array([0.5 * (low + middle), 0.5 * (middle + high)]) - middle
        halves = []
        for side, polynomial in enumerate(self.responses.shifted(cells.polynomial, axis, offsets)):
            boxes = cells.boxes.copy()
            boxes[index, 1 - side, axis] = middle
            halves.append(cells._replace(boxes=boxes, polynomial=polynomial))
        return halves

    def _gain(self, response: Array, ends: Array) -> tuple[Array, Array]:
        """psi(m), the maximum of v m - alpha v^2 / 2 for v between the ends, and that v."""
        if self.alpha > 0:
            v = np.clip(response / self.alpha, *ends)
        else:
            v = np.where(response > 0, ends[1], ends[0])
        return v * (response - 0.5 * self.alpha * v), v

    def _bound(
        self, boxes: Array, polynomial: Array, error: Array, ends: Array
    ) -> tuple[Array, Array, Array, Array]:
        """The bound, each term's magnitude, their sum with the error, and the largest best |v|.

        psi is convex, so on the range of m it lies below a line, whose slope is called sigma.
        """
        terms, alpha, (centre, radius) = self.responses, self.alpha, _centre_and_radius(boxes)
        values = polynomial * terms.monomials(radius)
        sizes = np.abs(values)
        magnitude, either = sizes.sum(axis=1) + error, sizes @ terms.odd + error
        above = either + np.maximum(values, 0.0) @ terms.even
        below = either - np.minimum(values, 0.0) @ terms.even
        slope, bend = values[:, terms.linear], values[:, terms.squares]
        slack = (values.shape[1] + 16) * ROUNDING * magnitude
        low = values[:, 0] - below + _least_quadratics(slope, bend) - slack
        high = values[:, 0] + above - _least_quadratics(-slope, -bend) + slack
        (gain_low, v_low), (gain_high, v_high) = self._gain(low, ends), self._gain(high, ends)
        sigma = np.clip((gain_high - gain_low) / (high - low), v_low, v_high)
        offset = np.maximum(gain_low - sigma * low, gain_high - sigma * high)

        w, reach = centre[:, :-1], radius[:, :-1]
        slope, bend = -sigma[:, None] * slope, -sigma[:, None] * bend
        slope[:, :-1] += alpha * w * reach
        bend[:, :-1] += 0.5 * alpha * reach * reach
        joint = 0.5 * alpha * (w * w).sum(axis=1) + _least_quadratics(slope, bend) - offset
        joint -= sigma * values[:, 0] + np.abs(sigma) * np.where(sigma > 0, above, below)
        separate = 0.5 * alpha * (np.maximum(np.abs(w) - reach, 0.0) ** 2).sum(axis=1)
        separate -= np.maximum(gain_low, gain_high)
        v = np.maximum(np.abs(v_low), np.abs(v_high))
        scale = v * (4 * magnitude + alpha * v) + alpha * ((np.abs(w) + reach) ** 2).sum(axis=1)
        slack = (values.shape[1] + 32) * ROUNDING * scale + 1e-305
        return np.maximum(joint, separate) - slack, sizes, magnitude, v


def _centre_and_radius(boxes: Array) -> tuple[Array, Array]:
    low, high = boxes[:, 0, :-1], boxes[:, 1, :-1]
    centre = 0.5 * (low + high)
    return centre, np.maximum(high - centre, centre - low) * (1 + 2 * ROUNDING)


def _least_quadratics(slope: Array, bend: Array) -> Array:
    """The sum over axes of the minimum of slope s + bend s^2 for |s| <= 1."""
    size = np.abs(slope)
    interior = size < 2 * bend
    vertex = -0.25 * size * (size / np.where(interior, bend, 1.0))
    return np.where(interior, vertex, bend - size).sum(axis=1)
