"""Whole proofs: they close on the true minimum, never pass it, and the checker agrees."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from dual_support import SETTINGS, centre_only, solved

from gota.network import Network
from gota.problem import Budget, Job, Problem, Status, drive
from gota.proof.certification import certify
from gota.proof.dual import attempts, boxes_strategy, dual_strategy, pool_strategy
from gota.proof.dual.form import Form
from gota.proof.finders import NoFinder
from gota.proof.prover import Prover, general_strategy

POOLS = [("pool", setting, 3) for setting in SETTINGS]
BOXES = [("boxes", setting, 1) for setting in SETTINGS if setting != "classes"]
CASES = [*POOLS, *BOXES, ("boxes", "tanh", 2), ("boxes", "no penalty", 1), ("pool", "tanh", 1)]


def strategy(tree, problem, weights):
    form = Form.of(problem, problem.value(weights) * (1 + 1e-12))
    if tree == "pool":
        return pool_strategy(form, weights, NoFinder())
    return boxes_strategy(form, NoFinder())


def prove(plan, problem, weights, gap, nodes=20_000, n_jobs=1):
    budget = Budget(max_work=np.inf, max_iterations=nodes)
    with Job(n_jobs=n_jobs) as job:
        return drive(Prover(plan=plan, gap=gap), problem, job, budget, start=weights)


@pytest.mark.parametrize(("tree", "setting", "width"), CASES)
def test_the_gap_closes(tree, setting, width):
    problem, best = solved(setting, width)
    result = prove(strategy(tree, problem, best.weights), problem, best.weights, 1e-3)
    assert result.status == Status.OPTIMAL
    assert 0.999 * best.value <= result.lower_bound <= best.value


def bound_from_a_poor_start(plan_for, setting, width, nodes):
    """The bound, over the minimum, when asked to prove a little more and nothing can find less."""
    problem, best = solved(setting, width)
    poor, near = np.r_[np.zeros(problem.size - 1), problem.rows.Y.mean()], best.weights.copy()
    near[-1] -= 0.005
    assert 1 + 1e-6 < problem.value(near) / best.value < 1 + 1e-3
    return prove(plan_for(problem, poor), problem, near, 0.0, nodes).lower_bound / best.value


@pytest.mark.parametrize(("tree", "setting", "width"), CASES)
def test_a_value_just_above_the_minimum_is_never_proved(tree, setting, width):
    nodes = 80 if tree == "pool" else 1000 * width**5
    ratio = bound_from_a_poor_start(partial(strategy, tree), setting, width, nodes)
    assert 0.995 < ratio <= 1


@pytest.mark.parametrize("setting", ["tanh", "classes"])
def test_the_inner_search_objects_when_local_search_reports_a_node_as_closed(setting, monkeypatch):
    priced, least_scores = attempts._priced, attempts.least_scores

    def inflated_value(*arguments):
        solved = priced(*arguments)
        return solved._replace(node=replace(solved.node, value=1.05 * solved.node.cutoff, depth=1))

    def inflated_scores(*arguments):
        found, least = least_scores(*arguments)
        return found, least + 20

    monkeypatch.setattr(attempts, "_priced", inflated_value)
    monkeypatch.setattr(attempts, "least_scores", inflated_scores)
    assert bound_from_a_poor_start(partial(strategy, "pool"), setting, 2, 5) <= 1


def test_too_much_is_proved_once_the_models_are_cut_down():
    def cut_down(problem, weights):
        plan = strategy("boxes", problem, weights)
        vars(plan.bound)["_models"] = centre_only(*plan.bound._models)
        return plan

    assert bound_from_a_poor_start(cut_down, "tanh", 1, 20) > 1


@pytest.mark.parametrize("setting", ["tanh", "logistic", "box"])
def test_every_kind_of_proof_closes_on_the_same_value(setting):
    problem, best = solved(setting, 1)
    plans = [strategy(tree, problem, best.weights) for tree in ("pool", "boxes")]
    plans.append(general_strategy(problem, best.value * (1 + 1e-12), NoFinder()))
    for plan in plans:
        result = prove(plan, problem, best.weights, 1e-4, nodes=200_000)
        assert (1 - 1e-4) * best.value <= result.lower_bound <= best.value


@pytest.mark.parametrize("width", [1, 3])
@pytest.mark.parametrize("setting", ["tanh", "logistic", "off centre"])
def test_the_proof_finds_the_minimum_from_weights_of_zero(setting, width):
    problem, best = solved(setting, width)
    start = np.r_[np.zeros(problem.size - 1), problem.rows.Y.mean()]
    result, certificate = certify(problem, start)
    assert (certificate.status, certificate.method) == ("optimal", "dual")
    assert result.objective == pytest.approx(best.value, rel=1e-3)


@pytest.mark.parametrize("setting", SETTINGS)
def test_restating_a_network_keeps_its_penalty_and_its_outputs_up_to_the_linear_terms(setting):
    problem, best = solved(setting, 3)
    form = Form.of(problem, best.value)
    units = form.units_of(best.weights)
    assert (np.abs(units) <= form.limits).all()
    first, second = problem.network.matrices(best.weights)
    own = (first[:, :-1] ** 2).sum() + (second[0, -4:-1] ** 2).sum()
    restated = (units[:, :-2] ** 2).sum() + (units[:, -1] ** 2).sum()
    assert form.alpha * restated == pytest.approx(problem.alpha * own)
    hidden = problem.network.unit_values(best.weights, form.X)[:, -4:-1] @ second[0, -4:-1]
    outputs = units[:, -1] @ np.tanh(units[:, :-1] @ form.values[:, : form.n_rows])
    assert np.ptp(outputs - hidden) < 1e-9
    assert problem.network.matrices(form.network_of(units))[0] == pytest.approx(first)
    assert np.array_equal(form.rotation, np.eye(form.n_inputs)) == (setting != "collinear")


def test_a_flipped_logistic_unit_may_need_a_bias_outside_the_box():
    x = np.linspace(-2, 2, 15)[:, None]
    network = Network.mlp(1, (1,), activation="logistic")
    problem = Problem(network, x, -5 - 8 / (1 + np.exp(-4 * x[:, 0])), alpha=1e-3, bounds=10.0)
    poor = np.array([1.0, 0.0, -1.0, -8.0])
    result = prove(strategy("boxes", problem, poor), problem, poor, 1e-3, nodes=500)
    assert 0 < result.lower_bound <= problem.value(np.array([4.0, 0.0, -8.0, -5.0]))


def test_workers_do_not_change_the_proof():
    problem, best = solved("tanh", 3)
    plan = strategy("pool", problem, best.weights)
    one, two = (prove(plan, problem, best.weights, 1e-6, 12, n_jobs) for n_jobs in (1, 2))
    assert (one.lower_bound, one.work) == (two.lower_bound, two.work)


@pytest.mark.parametrize(
    ("network", "options"),
    [
        (Network.mlp(1, (2, 2)), {}),
        (Network.mlp(1, (2,), activation="relu"), {}),
        (Network.mlp(1, (2,), output_activation="logistic"), {}),
        (Network.mlp(1, (2,)), {"alpha": 0.0}),
        (Network.mlp(1, (2,)), {"alpha": 1e-30}),
        (Network.mlp(1, (2,)), {"bounds": (-1.0, 2.0)}),
    ],
)
def test_problems_that_it_cannot_close_are_left_to_the_general_bound(network, options):
    x = np.linspace(0, 1, 9)[:, None]
    problem = Problem(network, x, x**2, **{"alpha": 0.1} | options)
    assert dual_strategy(problem, np.zeros(problem.size), 10.0, NoFinder()) is None
