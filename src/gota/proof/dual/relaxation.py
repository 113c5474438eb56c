"""Solve a node's relaxation, for its dual vector and an estimate of what that can prove."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gota.kernels.dual.least_squares import new_columns
from gota.kernels.dual.mixture import Mixture, relax
from gota.network import Array
from gota.proof.dual.form import Form
from gota.proof.dual.losses import Squared
from gota.proof.dual.node import Node

_ACCURACY = 0.02  # of the value, as a share of its distance from the cutoff
_MAX_NEWTON_STEPS = 8
_MAX_COLUMNS = 400


class Relaxed(NamedTuple):
    node: Node
    dual: Array
    cost: float
    converged: bool


def relaxed(form: Form, node: Node, sweeps: int) -> Relaxed:
    """The node with a better mixture and its value."""
    loss = form.loss
    if isinstance(loss, Squared):
        return _solve(form, node, loss.floor, sweeps)
    cost = 0.0
    for _ in range(min(sweeps, _MAX_NEWTON_STEPS)):
        outputs = node.outputs
        assert outputs is not None
        offset = loss.excess(outputs)
        node, dual, spent, converged = _solve(form, node, offset, sweeps)
        correction, cost = loss.excess(outputs, dual) - offset, cost + spent
        outputs = loss.next_outputs(outputs, dual)
        node = replace(node, outputs=outputs, value=node.value + correction)
        if abs(correction) < 0.1 * _ACCURACY * (node.cutoff - node.lower):
            return Relaxed(node, dual, cost, converged)
    return Relaxed(node, dual, cost, False)


def _solve(form: Form, node: Node, offset: float, sweeps: int) -> Relaxed:
    """Column generation on a least-squares loss that lies `offset` below the real one."""
    start, model = node.mixture, form.least_squares(node.outputs)
    room = max(len(node.regions) + min(form.n_rows + 8, _MAX_COLUMNS), len(start.mass))
    columns = new_columns(model, room, form.n_inputs + 2, len(node.regions))
    used, dual, value, cost, converged = relax(
        form.values,
        model,
        node.packed_regions(),
        form.alpha,
        start,
        columns,
        node.cutoff - offset,
        _ACCURACY,
        0.2 * _ACCURACY * (node.cutoff - node.lower),
        sweeps,
    )
    found = Mixture(columns.units[:used], columns.group[:used], columns.mass[:used] + 1e-100)
    if not (math.isfinite(value) and len(set(found.group.tolist())) == len(node.regions)):
        return Relaxed(_restarted(node), np.zeros(form.n_rows), cost, False)
    mixture = found.joined(start.take(start.mass == 0))
    node = replace(node, mixture=mixture, value=value + offset)
    return Relaxed(node, dual[: form.n_rows], cost, converged)


def _restarted(node: Node) -> Node:
    """After a numerical breakdown, each group starts again from its heaviest candidate."""
    units, group, mass = node.mixture
    heaviest = [np.where(group == g, mass, -1.0).argmax() for g in range(len(node.regions))]
    mixture = Mixture(units[heaviest], group[heaviest], node.counts)
    return replace(node, mixture=mixture, value=node.lower)
