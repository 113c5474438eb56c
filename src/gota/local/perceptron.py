"""Rosenblatt's perceptron rule, for networks without hidden units."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

from gota.errors import InputError
from gota.kernels.patterns.perceptron import FIXED, NORMALISED, RELAXATION, perceptron_epoch
from gota.local.options import Checked, within
from gota.network import Array
from gota.problem import Objective, Problem, Run, Solver, Status

_RULES = {"fixed": FIXED, "normalised": NORMALISED, "relaxation": RELAXATION}
_MULTIPLES = 2.0 ** np.arange(-12, 13)


@dataclass(eq=False)
class Corrections:
    X: Array  # [rows, sources + 1], in the order given and ending in ones
    signs: Array  # [rows, outputs]
    weights: Array
    fewest_mistakes: int


@dataclass(frozen=True, kw_only=True)
class Perceptron(Checked, Solver[Corrections]):
    """Adds each misclassified pattern to the weights, until there is none."""

    name = "perceptron"
    needs_network = True
    needs_gradient = False

    rule: Literal["fixed", "normalised", "relaxation"] = "fixed"
    relaxation: Annotated[float, within(above=0, at_most=2)] = 1.5

    def check(self, objective: Objective) -> None:
        super().check(objective)
        assert isinstance(objective, Problem)
        output = objective.network.layers[-1].activation
        if objective.network.hidden:
            raise InputError("perceptron cannot train hidden units; use a network without them")
        if output in ("sine", "cosine", "gaussian"):
            raise InputError(f"perceptron needs outputs that rise with their input, not {output}")
        if len(np.unique(objective.given_rows.Y)) != 2:
            raise InputError("perceptron learns classes, so the targets must take just two values")

    def start(self, run: Run) -> Corrections:
        problem = run.problem
        rows = problem.given_rows
        X = problem.scaling.inputs(rows.X)[:, problem.network.spans[0].sources]
        X = np.ascontiguousarray(np.c_[X, np.ones(len(X))])
        signs = np.where(rows.Y.max() == rows.Y, 1.0, -1.0)
        return Corrections(X, signs, run.start.copy(), signs.size + 1)

    def step(self, run: Run, state: Corrections) -> Status | None:
        problem, network = run.problem, run.problem.network
        weights, lower, upper = (
            network.matrices(vector)[0] for vector in (state.weights, problem.lower, problem.upper)
        )
        rule, rivals = _RULES[self.rule], network.layers[0].activation == "softmax"
        mistakes = perceptron_epoch(
            state.X, state.signs, weights, lower, upper, rule, float(self.relaxation), rivals
        )
        run.spend(1, iterations=1)
        run.notes["mistakes"] = mistakes
        run.value(state.weights)
        if mistakes < state.fewest_mistakes and problem.has_gradient:
            # The rule finds a boundary; F also depends on how steep it is.
            for multiple in _MULTIPLES:
                scaled = multiple * state.weights
                if (scaled == problem.clip(scaled)).all():
                    run.value(scaled)
        state.fewest_mistakes = min(state.fewest_mistakes, mistakes)
        if mistakes:
            return None
        run.message = "The classes are separated."
        return Status.EXHAUSTED
