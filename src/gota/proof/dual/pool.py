"""Branch and price: units share a region, and leave it only where the relaxation needs them to."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from gota.kernels.dual.enclosure import Inputs
from gota.kernels.dual.mixture import Mixture
from gota.kernels.dual.polynomial import Monomials
from gota.network import Array
from gota.proof.dual.attempts import advance
from gota.proof.dual.branching import branch, clusters
from gota.proof.dual.form import Form
from gota.proof.dual.losses import Squared
from gota.proof.dual.node import Node
from gota.proof.parts import Division, Evaluation

_DEGREE = 4
_OWN_VARIANCE = 0.05  # a guess at the variance of a unit's output that no other unit explains
_STEP_COST = 6e8  # multiplications: under a tenth of a second


@dataclass(frozen=True, eq=False)
class UnitPool:
    """The bound and the split for a hidden layer of any width."""

    form: Form
    start: Array  # good weights, whose units are the first candidates

    @cached_property
    def _models(self) -> tuple[Inputs, Monomials]:
        return self.form.models(_DEGREE)

    def describe(self) -> dict[str, Any]:
        return {"kind": "dual", "tree": "pool", "degree": _DEGREE, **self.form.describe()}

    def root(self) -> np.ndarray:
        form = self.form
        units = form.units_of(self.start)
        units[units[:, 0] < 0] *= -1
        group = np.zeros(form.width, dtype=np.int64)
        outputs = None if isinstance(form.loss, Squared) else np.zeros(form.n_rows)
        mixture = Mixture(units, group, np.ones(form.width))
        return _objects([Node((form.root(0)[None],), group, mixture, outputs, form.loss.floor)])

    def evaluate(self, nodes: np.ndarray, cutoff: float, record: bool) -> Evaluation:
        """A node that proves nothing new reports the floor, which the zero vector proves."""
        form, cost, points = self.form, 0.0, []
        nodes, lower = nodes.copy(), np.full(len(nodes), form.loss.floor)
        duals = np.zeros((len(nodes), form.n_rows), dtype=np.float32)
        scores = np.zeros((len(nodes), form.width))
        for index, node in enumerate(nodes):
            cost += node.debt
            if node.lower >= cutoff:
                continue
            node = replace(node, cutoff=cutoff, debt=0.0)
            node, proof, spent = advance(form, self._models, node, _STEP_COST)
            nodes[index], cost = node, cost + spent
            if proof:
                lower[index], duals[index] = node.lower, proof.dual
                scores[index] = proof.thresholds[node.group_of_unit]
            if node.settled and node.value < cutoff:
                points.append(form.network_of(_whole_units(form, node)))
        return Evaluation(
            nodes,
            lower,
            form.work(cost),
            np.array(points) if points else None,
            {"dual": duals, "scores": scores} if record else {},
        )

    def divide(self, nodes: np.ndarray) -> Division:
        children, counts = [], np.zeros(len(nodes), dtype=np.int64)
        unit, around = np.full(len(nodes), -1), np.zeros(len(nodes), dtype=bool)
        box = np.zeros((len(nodes), 2, self.form.n_inputs + 2))
        for index, node in enumerate(nodes):
            if not node.settled:
                children.append(node)
                counts[index] = 1
            elif chosen := branch(self.form, node):
                cut, counts[index] = chosen.cut, 2
                children += [replace(child, debt=chosen.cost / 2) for child in chosen.children]
                unit[index], box[index], around[index] = node.unit_of(cut.group), *cut[1:]
        return Division(_objects(children), counts, {"unit": unit, "box": box, "around": around})


def _objects(nodes: list[Node]) -> np.ndarray:
    return np.fromiter(nodes, dtype=object, count=len(nodes))


def _whole_units(form: Form, node: Node) -> Array:
    """Round the mixture to a network: each group's places go to the clusters that gain most."""
    units, group, mass = node.mixture.take(node.mixture.mass > 0)
    chosen = []
    for number, count in enumerate(np.bincount(node.group_of_unit)):
        own = group == number
        if not own.any():
            chosen += [np.zeros(units.shape[1])] * count
            continue
        members, centres = clusters(units[own], mass[own])
        output_weight = members @ units[own, -1]
        penalty = form.alpha * (centres[:, :-2] ** 2).sum(axis=1)
        worth = _OWN_VARIANCE * form.loss.weight.sum() * output_weight**2
        copies = np.zeros(len(centres), dtype=int)
        for _ in range(count):
            sharing = form.alpha * output_weight**2 / np.maximum(copies * (copies + 1), 1)
            gains = np.where(copies > 0, sharing, worth) - penalty
            copies[gains.argmax()] += 1
        centres[:, -1] = output_weight / np.maximum(copies, 1)
        chosen += list(np.repeat(centres, copies, axis=0))
    return np.array(chosen)
