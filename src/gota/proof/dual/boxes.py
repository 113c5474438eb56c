"""Branch and bound on the hidden weights of a narrow network, with one box for each unit."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gota.kernels.dual.boxes import Batch, bound_boxes
from gota.kernels.dual.enclosure import Inputs
from gota.kernels.dual.least_squares import new_columns
from gota.kernels.dual.polynomial import Monomials
from gota.network import Array
from gota.proof.dual.form import Form
from gota.proof.dual.losses import EPSILON
from gota.proof.parts import Division, Evaluation

_DEGREE = 2
_MAX_COLUMNS = 64
_BATCH_COST = 4e6  # of one round over a batch of parents, in multiplications


@dataclass(frozen=True, eq=False)
class UnitBoxes:
    """The bound and the split for the squared loss and a few units.

    A node is a row: the boxes, the relaxed network, its residual, and the side to split.
    """

    form: Form

    @cached_property
    def _models(self) -> tuple[Inputs, Monomials]:
        return self.form.models(_DEGREE)

    @property
    def _round_cost(self) -> float:
        terms = len(self._models[1].degree)
        return self.form.width * (self.form.values.shape[1] * (2.0 * terms + 80) + 12_000)

    @property
    def batch(self) -> int:
        return max(1, min(256, int(_BATCH_COST / self._round_cost)))

    def describe(self) -> dict[str, Any]:
        return {"kind": "dual", "tree": "boxes", "degree": _DEGREE, **self.form.describe()}

    def root(self) -> Array:
        form = self.form
        boxes = np.tile(form.root(-1).ravel(), form.width)
        return np.r_[boxes, np.ones(len(boxes) // 2), form.least_squares(None).target[0], -1][None]

    def _parts(self, nodes: Array) -> list[Array]:
        size = self.form.width * (self.form.n_inputs + 2)
        return [nodes[:, : 2 * size], nodes[:, 2 * size : 3 * size], nodes[:, 3 * size : -1]]

    def evaluate(self, nodes: Array, cutoff: float, record: bool) -> Evaluation:
        form, count, size = self.form, len(nodes), self.form.n_inputs + 2
        boxes, guess, residual = (part.copy() for part in self._parts(nodes))
        batch = Batch(
            boxes.reshape(-1, 2, size),
            residual,
            guess.reshape(-1, size),
            np.empty_like(residual),
            np.empty(count * form.width),
            np.empty(count),
            np.empty(count, dtype=np.int64),
        )
        loss = form.least_squares(None)
        columns = new_columns(loss, _MAX_COLUMNS, size, form.width)
        goal = cutoff - form.loss.floor
        rounds = bound_boxes(*self._models, loss, form.alpha, goal, batch, columns)

        duals, scores = batch.dual[:, : form.n_rows], batch.scores.reshape(count, -1)
        base = form.dual_value(duals)
        error = (form.width + 4) * EPSILON * (np.abs(base) + np.abs(scores).sum(axis=1))
        lower = base + scores.sum(axis=1) - error
        weak = ~(lower > form.loss.floor)
        lower[weak], duals[weak] = form.loss.floor, 0.0
        points = None
        if (lower < cutoff).any():
            best = np.where(lower < cutoff, batch.value, np.inf).argmin()
            points = form.network_of(guess[best].reshape(-1, size))[None]
        return Evaluation(
            np.hstack([boxes, guess, residual, batch.split[:, None]]),
            lower,
            form.work(rounds * self._round_cost),
            points,
            {"dual": duals.astype(np.float32)} if record else {},
        )

    def divide(self, nodes: Array) -> Division:
        """m units with the same box are halved together, into m + 1 children: child k has the
        first k of them in the upper half."""
        size, index = self.form.n_inputs + 2, np.arange(len(nodes))
        boxes = self._parts(nodes)[0].reshape(len(nodes), -1, 2, size)
        unit, axis = np.divmod(nodes[:, -1].astype(np.int64), size - 1)
        twins = (boxes == boxes[index, unit][:, None]).all(axis=(2, 3))
        counts = np.where(unit < 0, 0, twins.sum(axis=1) + 1)
        parent = np.repeat(index, counts)
        in_upper_half = np.arange(len(parent)) - (np.cumsum(counts) - counts)[parent]
        middle = 0.5 * (boxes[index, unit, 0, axis] + boxes[index, unit, 1, axis])
        children = nodes[parent]
        child, twin = np.nonzero(twins[parent])
        source = parent[child]
        end = np.cumsum(twins, axis=1)[source, twin] > in_upper_half[child]
        children[child, (2 * twin + end) * size + axis[source]] = middle[source]
        return Division(
            children, counts, {"unit": unit.astype(np.int8), "axis": axis.astype(np.int8)}
        )
