"""Bounds from the residual dual, for one hidden layer. docs/wide-proofs.md explains them."""

import numpy as np

from gota.network import Array
from gota.problem import Problem
from gota.proof.dual.boxes import UnitBoxes
from gota.proof.dual.form import Form
from gota.proof.dual.losses import Squared
from gota.proof.dual.pool import UnitPool
from gota.proof.parts import Finder, Strategy

_MAX_GENERAL_WEIGHTS = 12  # above this, branching on every weight proves next to nothing


def dual_strategy(
    problem: Problem, weights: Array, ceiling: float, finder: Finder
) -> Strategy | None:
    """A proof for networks with F <= ceiling, such as `weights`. None where this bound is unfit."""
    form = Form.of(problem, ceiling)
    if form is None or (problem.size <= _MAX_GENERAL_WEIGHTS and not _tight(form, weights)):
        return None
    return boxes_strategy(form, finder) if _narrow(form) else pool_strategy(form, weights, finder)


def boxes_strategy(form: Form, finder: Finder) -> Strategy:
    method = UnitBoxes(form)
    return Strategy(method, method, finder, batch=method.batch, tasks=8, floor=form.loss.floor)


def pool_strategy(form: Form, weights: Array, finder: Finder) -> Strategy:
    method = UnitPool(form, weights)
    return Strategy(method, method, finder, batch=1, tasks=8, floor=form.loss.floor)


def _narrow(form: Form) -> bool:
    """From two units on, the pool is faster, but only a penalty keeps it from fitting anything."""
    return isinstance(form.loss, Squared) and form.width <= (1 if form.alpha > 0 else 4)


def _tight(form: Form, weights: Array) -> bool:
    """Whether the limits that the form drops leave these weights alone, so the gap can close."""
    problem = form.problem
    first, second = problem.network.matrices(np.arange(problem.size))
    shared = np.c_[first, second[0, -1 - form.width : -1]]
    lower, upper = problem.lower, problem.upper
    on_face = (weights <= lower) | (weights >= upper)
    if np.array_equal(form.rotation, np.eye(form.n_inputs)):
        on_face[shared] = False
    else:
        on_face[shared[:, -2:]] = False
    alike = (upper[shared] == upper[shared[0]]).all() and (lower == -upper)[shared].all()
    return bool(alike and not on_face.any())
