"""The checker accepts the dual's proofs, and refuses each way of cheating in one."""

import copy
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from dual_support import SETTINGS, solved

from gota.checker import ProofRefused, verify
from gota.checker.dual import DualCheck
from gota.checker.statement import Statement
from gota.proof.certification import certify
from gota.proof.dual import dual_strategy
from gota.proof.finders import NoFinder


@pytest.mark.parametrize("width", [1, 3])
@pytest.mark.parametrize("setting", SETTINGS)
def test_proofs_are_accepted(setting, width, tmp_path):
    problem, best = solved(setting, width)
    _, made = certify(problem, best.weights, proof_path=tmp_path / "proof", gap=0.01)
    checked = verify(tmp_path / "proof", *vars(problem.given_rows).values())
    assert (checked.status, checked.lower_bound) == ("optimal", made.lower_bound)


def test_an_open_proof_is_accepted(tmp_path):
    problem, best = solved("collinear", 3)
    _, made = certify(problem, best.weights, proof_path=tmp_path / "proof", effort=1e-3, gap=1e-8)
    checked = verify(tmp_path / "proof", *vars(problem.given_rows).values())
    assert (checked.status, checked.method) == ("open", "dual")
    assert checked.lower_bound == made.lower_bound > 0.5 * best.value


def statement_for(problem, bound, claim):
    box = problem.lower, problem.upper
    method = bound.describe()
    return Statement(
        problem.network, problem.rows, problem.loss, problem.alpha, *box, claim, method
    )


@cache
def tightest_leaf(setting, width):
    """(statement, region, evidence) for the open node of highest bound, some levels down."""
    problem, best = solved(setting, width)
    bound = dual_strategy(problem, best.weights, best.value, NoFinder()).bound
    check = DualCheck(statement_for(problem, bound, best.value))
    nodes, regions, found = bound.root(), check.root(), []
    for _ in range(12 if width == 1 else 9):
        evaluation = bound.evaluate(nodes, best.value, True)
        is_open = evaluation.lower < best.value
        best_open = np.where(is_open, evaluation.lower, 0.0).argmax(keepdims=True)
        evidence = {name: values[best_open] for name, values in evaluation.evidence.items()}
        found.append((evaluation.lower[best_open[0]], regions[best_open], evidence))
        division = bound.divide(evaluation.nodes[is_open])
        nodes, regions = division.children, check.divide(regions[is_open], division.evidence)[0]
    lower, region, evidence = max(found, key=lambda leaf: leaf[0])
    return statement_for(problem, bound, lower * (1 - 1e-10)), region, evidence


LEAVES = pytest.mark.parametrize(
    ("setting", "width"), [("tanh", 1), ("tanh", 3), ("skip", 3), ("classes", 3)]
)


@LEAVES
def test_a_leaf_proves_its_own_bound_and_not_the_minimum(setting, width):
    statement, region, evidence = tightest_leaf(setting, width)
    assert DualCheck(statement).proves(region, evidence).all()
    raised = replace(statement, claim=solved(setting, width)[1].value)
    assert not DualCheck(raised).proves(region, evidence).any()


@LEAVES
def test_a_dual_vector_must_add_up_to_zero(setting, width):
    statement, region, evidence = copy.deepcopy(tightest_leaf(setting, width))
    largest = np.abs(evidence["dual"]).argmax()
    evidence["dual"][0, largest] = np.nextafter(evidence["dual"][0, largest], np.float32(0))
    lowered = replace(statement, claim=0.9 * statement.claim)
    assert not DualCheck(lowered).proves(region, evidence).any()


@pytest.mark.parametrize("change", [1.0, np.inf, np.nan])
def test_recorded_scores_are_not_trusted(change):
    statement, region, evidence = copy.deepcopy(tightest_leaf("tanh", 3))
    evidence["scores"][0, 0] += change
    raised = replace(statement, claim=solved("tanh", 3)[1].value)
    assert not DualCheck(raised).proves(region, evidence).any()


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("limits", [0.5, 1.0, 1.0], "does not cover"),
        ("limits", [1.0, 0.4, 1.0], "does not cover"),
        ("limits", [1.0, 1.0, 0.5], "does not cover"),
        ("limits", [1.0, np.nan, 1.0], "too large"),
        ("rotation", 1.001, "not orthogonal"),
        ("degree", 3, "unknown degree"),
    ],
)
def test_the_described_domain_is_not_trusted(name, value, reason):
    statement = tightest_leaf("tanh", 3)[0]
    method = statement.method | {name: np.multiply(statement.method[name], value).tolist()}
    with pytest.raises(ProofRefused, match=reason):
        DualCheck(replace(statement, method=method))


def test_shifting_the_inputs_gives_up_the_box_on_the_bias():
    problem, best = solved("box", 3)
    bound = dual_strategy(problem, best.weights, best.value, NoFinder()).bound
    statement = statement_for(problem, bound, best.value)
    DualCheck(statement)
    with pytest.raises(ProofRefused, match="does not cover"):
        DualCheck(replace(statement, method=statement.method | {"shift": [0.5]}))


SAVED_X = np.c_[np.arange(12.0), np.arange(12.0) + np.arange(12) % 2]
SAVED_Y = np.abs(np.arange(12.0) - 4)


@pytest.mark.parametrize(("tree", "width"), [("boxes", 1), ("pool", 3)])
def test_saved_proofs_of_version_1_are_accepted(tree, width):
    certificate = verify(Path(__file__).with_name(f"{tree}.v1.proof"), SAVED_X, SAVED_Y)
    assert (certificate.status, certificate.method) == ("optimal", "dual")
    assert certificate.network.hidden == (width,)
