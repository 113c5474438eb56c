"""What must hold for every solver in the table."""

import dataclasses
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from stepping import classic

from gota import (
    GlobalMLPClassifier,
    InputError,
    Network,
    Problem,
    datasets,
    make_solver,
    minimize,
    solve,
)
from gota.solving.names import SOLVERS

TRAINERS = [name for name in SOLVERS if name != "perceptron"]


@pytest.mark.parametrize("name", TRAINERS)
def test_it_learns_majority_with_its_defaults(name):
    X, y = datasets.majority()
    result = solve(classic((X, y), [2], bounds=10), name, target_objective=0.02)
    assert result.status == "target_reached" and result.solver == name
    model = GlobalMLPClassifier(
        (2,), activation="logistic", alpha=0.0, weight_bound=10, solver=name, target_objective=0.2
    )
    assert model.fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("name", TRAINERS)
def test_it_improves_within_the_box_and_reports_truly(name):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 2))
    lower, upper = np.full(13, -0.8), np.full(13, 0.9)
    lower[-1] = upper[-1] = 0.25
    y = np.tanh(3 * X[:, 0]) + X[:, 1] / 2
    problem = Problem(Network.mlp(2, [3]), X, y, alpha=0.01, bounds=(lower, upper))
    result, again = (solve(problem, name, max_work=600, random_state=3) for _ in range(2))
    assert (lower <= result.weights).all() and (result.weights <= upper).all()
    assert result.objective == pytest.approx(problem.value(result.weights), rel=1e-12)
    assert (result.weights == again.weights).all()
    objectives = [snapshot.objective for snapshot in result.history]
    assert objectives == sorted(objectives, reverse=True)
    assert result.objective < 0.25 * 300 * y.var() / 2
    warm = solve(problem, name, max_work=50, start=result.weights)
    assert warm.objective <= result.objective * (1 + 1e-12)


@pytest.mark.parametrize("name", SOLVERS)
def test_a_bad_value_of_any_option_is_refused(name):
    for field in dataclasses.fields(make_solver(name)):
        with pytest.raises(InputError):
            make_solver(name, **{field.name: "nonsense"})


@pytest.mark.parametrize(
    ("solver", "options", "message"),
    [
        ("quikprop", {}, "did you mean quickprop"),
        ("rprop", {"momentum": 0.5}, "rprop has no option 'momentum'; its options are"),
        ("backprop", {"momentum": 2}, "momentum must be"),
        ("gaabp", {"local": "lm"}, "local must be"),
        (3, {}, "a name or a solver object"),
        ("lm", {"random_state": -1}, "random_state"),
    ],
)
def test_mistakes_are_named(solver, options, message):
    with pytest.raises(InputError, match=message):
        solve(classic(datasets.xor(), [2]), solver, **options)


def test_a_solver_object_can_be_changed():
    changed = make_solver(make_solver("backprop", momentum=0.1), mode="shuffled")
    assert (changed.momentum, changed.mode) == (0.1, "shuffled")


def test_listing_the_names_loads_no_solver():
    code = "import sys, gota.solving.names; assert 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_manual_names_every_solver_and_option():
    manual = (Path(__file__).parents[2] / "docs" / "solvers.md").read_text()
    for name in SOLVERS:
        assert f"`{name}`" in manual
        for field in dataclasses.fields(make_solver(name)):
            assert f"`{field.name}" in manual, (name, field.name)


@pytest.mark.parametrize("name", ["newton", "bfgs", "nonsuspicious"])
def test_a_line_search_cut_short_is_not_convergence(name):
    def slow(w):
        time.sleep(0.01)
        return 1e9 * w @ w

    result = minimize(slow, [1.0], lambda w: 2e9 * w, method=name, options={"max_time": 0.025})
    assert result.status == "time_limit" and result.nfev < 10
