"""Prove a bound for a node: choose what to aim for, then run the inner search towards it."""

import math
from dataclasses import replace

import numpy as np

from gota.kernels.dual.digits import balance
from gota.kernels.dual.enclosure import Inputs
from gota.kernels.dual.mixture import Mixture
from gota.kernels.dual.polynomial import Monomials
from gota.kernels.dual.search import search
from gota.network import Array
from gota.proof.dual.form import Form
from gota.proof.dual.losses import EPSILON
from gota.proof.dual.node import Attempt, Node
from gota.proof.dual.pricing import descended, least_scores, probe
from gota.proof.dual.relaxation import Relaxed, relaxed

_MAX_RETRIES = 40  # of one node, before it settles for what it has
_MAX_SWEEPS = 40
_SLACK = 0.05  # given away by a node that stays open, as a share of the gap that it cannot close
_LEAST_SLACK = 0.02  # as a share of the gap that it has
_TOLERANCE_SHARE = 0.4  # of the slack; the rest pays for a shorter dual vector
_OVERHEAD = 5e5  # multiplications that take as long as the Python around a kernel
_ROOT_PROBE = 5e6  # multiplications: the first candidates may be poor
_PROBE_SHARE = 0.1  # of the cost of the last inner search


def advance(
    form: Form, models: tuple[Inputs, Monomials], node: Node, max_cost: float
) -> tuple[Node, Attempt | None, float]:
    """Work on a node. Returns it, the attempt that raised its bound if one did, and the cost."""
    spent = 0.0
    while spent < max_cost:
        if node.attempt is None:
            node, dual, cost, converged = _priced(form, node, max_cost)
            spent, patient = spent + cost + _OVERHEAD, node.retries < _MAX_RETRIES // 2
            if converged or not patient:
                node, converged = _planned(form, node, dual)
            if not converged and patient:
                node = replace(node, attempt=None, retries=node.retries + 1)
                continue
        if node.attempt is None:
            return replace(node, settled=True), None, spent
        attempt, violated = _continued(form, models, node.attempt, max_cost - spent)
        spent += attempt.cost - node.attempt.cost + _OVERHEAD
        if len(attempt.cells) == 0:
            return (*_concluded(node, attempt), spent)
        node = _admit(form, node, attempt) if violated else replace(node, attempt=attempt)
    return node, None, spent


def _priced(form: Form, node: Node, max_cost: float) -> Relaxed:
    """The relaxation, which has converged only if random starts find nothing more."""
    sweep_cost = 400.0 * form.values.shape[1] * (len(node.mixture.mass) + 8)
    solved = relaxed(form, node, min(math.ceil(max_cost / sweep_cost), _MAX_SWEEPS))
    if not solved.converged:
        return solved
    allowed = min(_PROBE_SHARE * node.last_cost + (node.depth == 0) * _ROOT_PROBE, max_cost)
    missed, cost = probe(form, solved.node, solved.dual, allowed)
    node = solved.node.with_spares(missed)
    return Relaxed(node, solved.dual, solved.cost + cost, converged=len(missed.mass) == 0)


def _continued(
    form: Form, models: tuple[Inputs, Monomials], attempt: Attempt, max_cost: float
) -> tuple[Attempt, bool]:
    thresholds = attempt.thresholds.copy()
    cells, groups, violated, cost = search(
        *models,
        form.padded(attempt.dual),
        form.alpha,
        form.norm_limit(attempt.aim),
        attempt.cells,
        attempt.cell_groups,
        thresholds,
        attempt.tolerances,
        max(max_cost, 1.0),
    )
    attempt = replace(
        attempt,
        thresholds=thresholds,
        cells=cells.copy(),
        cell_groups=groups.copy(),
        cost=attempt.cost + cost,
    )
    return attempt, violated


def _concluded(node: Node, attempt: Attempt) -> tuple[Node, Attempt | None]:
    """A node is settled, and ready to be cut, once its bound is near its relaxation's value."""
    lower = _proved(attempt, node.counts)
    raised = lower > node.lower
    lower = lower if raised else node.lower
    near = min(node.value, node.cutoff) - lower < 2.5 * _SLACK * (node.cutoff - lower)
    settled = near or not raised or node.retries >= _MAX_RETRIES
    node = replace(node, attempt=None, lower=lower, last_cost=attempt.cost, settled=settled)
    return node, attempt if raised else None


def _proved(attempt: Attempt, counts: Array) -> float:
    scores = counts * attempt.thresholds
    error = (len(scores) + 4) * EPSILON * (abs(attempt.base) + np.abs(scores).sum())
    return min(float(attempt.base + scores.sum() - error), attempt.aim)


def _aim(node: Node, floor: float) -> float:
    """The cutoff if the relaxation clears it, and otherwise somewhat less than its value."""
    least_slack = _LEAST_SLACK * (node.cutoff - node.lower)
    if node.value >= node.cutoff + least_slack:
        aim = node.cutoff
    else:
        slack = max(_SLACK * (node.cutoff - node.value), least_slack)
        aim = min(node.value, node.cutoff) - slack
    if node.depth > 0:
        return aim
    # Nobody knows yet what the root will cost, so it climbs in steps, shorter as they get dearer.
    growth = 3.0 if node.last_cost < 3e7 else 0.6 if node.last_cost < 3e9 else 0.2
    climbed, left = node.lower - floor, node.value - node.lower
    return min(aim, node.lower + min(max(growth * climbed, 0.01 * left), min(growth, 0.7) * left))


def _planned(form: Form, node: Node, dual: Array) -> tuple[Node, bool]:
    """The node with an attempt, if one is worth making, and whether its value has held up.

    The slack is spent partly on a shorter dual vector, and partly on each group's tolerance.
    """
    aim = _aim(node, form.loss.floor)
    if not aim > node.lower:
        return node, True
    slack, regions = node.value - aim, node.packed_regions()
    allowance = _TOLERANCE_SHARE * min(slack, aim - form.loss.floor)
    dual = form.loss.feasible(dual)
    dual = dual * _damping(form, node, dual, slack - allowance)
    balance(dual[None], 0)
    base = float(form.dual_value(dual))
    shares = 1 / (np.sqrt(regions.counts) * np.sqrt(regions.counts).sum())
    found, least = least_scores(form, node, dual, 0.02 * allowance * shares.min())
    spare = base + regions.counts @ least - aim
    if not math.isfinite(spare):
        return node, True
    tolerances = max(0.999 * spare, 0.25 * allowance) * shares
    groups = np.repeat(np.arange(len(shares)), np.diff(regions.first))
    attempt = Attempt(
        dual, base, aim, slack, least - tolerances, tolerances, regions.pieces, groups
    )
    held = spare > 0.25 * allowance
    return replace(node if held else node.with_spares(found), attempt=attempt), bool(held)


def _damping(form: Form, node: Node, dual: Array, loss: float) -> float:
    """The least factor on the dual vector that costs the bound at most `loss`.

    A shorter vector leaves most scores further above their threshold, so the search needs far
    fewer cells. The bound is concave in the factor, and at 0 it is at least the floor.
    """
    bend = 0.5 * form.loss.curvature * float(dual @ (dual / form.loss.weight))
    slope = max(node.value - form.loss.floor - bend, 0.0)
    return max(1 - 2 * loss / (slope + math.sqrt(slope**2 + 4 * bend * loss) + 1e-300), 0.0)


def _admit(form: Form, node: Node, attempt: Attempt) -> Node:
    """Take in a unit that scores too low: lower its threshold, or start again with it."""
    group = attempt.cell_groups[-1:]
    start = Mixture(attempt.cells[-1:].mean(axis=1), group, np.zeros(1))
    tolerance = attempt.tolerances[group[0]]
    found, score = descended(form, node, attempt.dual, start, 0.01 * tolerance)
    thresholds = attempt.thresholds.copy()
    thresholds[group] = np.fmin(score - tolerance, thresholds[group] - 0.5 * tolerance)
    attempt = replace(attempt, thresholds=thresholds)

    node = node.with_spares(found)
    give = 0.0 if attempt.aim >= node.cutoff else 0.5 * min(attempt.slack, attempt.aim - node.lower)
    if _proved(attempt, node.counts) >= attempt.aim - give or node.retries >= _MAX_RETRIES:
        return replace(node, attempt=attempt)
    return replace(node, attempt=None, retries=node.retries + 1)
