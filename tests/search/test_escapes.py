"""The stochastic and escape methods, against steps worked out from the same random numbers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from stepping import CURVATURE, START, bowl, classic, state_after

from gota import datasets, make_solver, minimize, solve
from gota.solving.minimize import Function

value = bowl().value


def test_random_search():
    rng, w = np.random.default_rng(0), START
    for _ in range(30):
        w = min(w, w + 0.5 * rng.standard_normal(3), key=value)
    assert_allclose(state_after(30, "random_search", bowl()).weights, w)


def test_mrom():
    rng, w, b = np.random.default_rng(0), START, np.zeros(3)
    for _ in range(30):
        x = b + 0.5 * rng.standard_normal(3)
        if value(w + x) < value(w):
            w, b = w + x, 0.4 * x + 0.2 * b
        elif value(w - x) < value(w):
            w, b = w - x, b - 0.4 * x
        else:
            b = b / 2
    state = state_after(30, "mrom", bowl())
    assert_allclose([state.weights, state.drift], [w, b])


@pytest.mark.parametrize("distribution", ["cauchy", "gaussian", "uniform"])
def test_annealing(distribution):
    rng, w, rises = np.random.default_rng(0), START, 0
    draw = {
        "cauchy": rng.standard_cauchy,
        "gaussian": rng.standard_normal,
        "uniform": lambda size: rng.uniform(-1, 1, size),
    }[distribution]
    for n in range(40):
        temperature = 2 / (1 + n / 3 if distribution == "cauchy" else 1 + 3 * np.log(n + 1))
        trial = w + 0.3 * draw(3)
        rise = value(trial) - value(w)
        if -rng.standard_exponential() < -rise / temperature:  # the logarithm of a uniform draw
            w, rises = trial, rises + (rise > 0)
    options = {"distribution": distribution, "temperature": 2, "cooling": 3}
    assert rises
    assert_allclose(state_after(40, "annealing", bowl(), **options).weights, w)


def test_gaabp_mutates_only_inert_weights():
    gradient = CURVATURE @ START  # 1, -2.25, -0.55
    expected = START - 0.1 * gradient
    expected[2] = START[2] + value(START) * np.random.default_rng(0).standard_normal()
    local = make_solver("backprop", learning_rate=0.1)
    state = state_after(1, "gaabp", bowl(), local=local, inert_below=0.6)
    assert_allclose(state.path.point.weights, expected)


def test_saabp_jumps_when_all_weights_are_inert():
    local, outcomes = make_solver("backprop", learning_rate=0.1), set()
    for seed in range(12):
        rng = np.random.default_rng(seed)
        jump = START + 2 * rng.standard_normal(3)
        passes = -rng.standard_exponential() < -10 * (value(jump) - value(START)) / value(START)
        w = jump if passes else START
        state = state_after(1, "saabp", bowl(), seed=seed, local=local, inert_below=9)
        assert_allclose(state.path.point.weights, w - 0.1 * CURVATURE @ w)
        outcomes.add(passes)
    assert outcomes == {True, False}


def test_a_child_is_a_cut_of_two_parents_with_one_weight_changed():
    visited = []
    best, *children = state_after(1, "genetic", bowl(visited), population=8).members
    parents = visited[-8:]
    assert_allclose(best, min(parents, key=value))
    cuts = [np.r_[a[:cut], b[cut:]] for a in parents for b in parents for cut in (1, 2)]
    assert [(child != cuts).sum(axis=1).min() for child in children] == [1] * 7


def test_genetic_can_seed_a_local_solver():
    problem = classic(datasets.majority(), [2], alpha=0.01)
    alone, seeded = (solve(problem, "genetic", effort=0.05, local=local) for local in (None, "lm"))
    assert seeded.status == "converged" and seeded.objective < alone.objective


def test_clustering_separates_the_basins_and_recursion_refines_them():
    wells = Function(lambda w: (w[0] ** 2 - 4) ** 2, None, None, (), np.ones(1), [(-5, 5)])
    queue = state_after(1, "clustering", wells, [1.0], clusters=2).queue
    assert sorted(round(members.mean()) for *_, members in queue) == [-2, 2]
    assert sum(len(members) for *_, members in queue) == 20
    assert solve(wells, "clustering", recurse=True, max_iterations=10).objective < 1e-10


EPS = 2 / np.linalg.cond(CURVATURE) ** 2


@pytest.mark.parametrize(
    ("options", "shrink", "case"),
    [
        ({"final_below": 9}, 1, 1),
        ({"repulsion": 4, "max_jump": 9}, 1, 2),
        ({"repel_below": 0}, 1, 3),
        ({"repel_below": 0, "final_below": 0}, 0.01, 4),
        ({"repel_below": 0, "final_below": 0, "max_uphill": 0}, 0.01, 5),
    ],
)
def test_the_five_cases_of_nonsuspicious(options, shrink, case):
    w = shrink * START
    g, visited = CURVATURE @ w, []
    new = state_after(1, "nonsuspicious", bowl(visited), w, **options).line.point.weights
    result = solve(bowl(), "nonsuspicious", start=w, max_iterations=1, **options)
    notes = {
        "value": value(w),
        "slope": np.linalg.norm(g),
        "eps": EPS,
        "case": case,
        "suspicious": 0,
    }
    assert result.history[-1].notes == pytest.approx(notes)
    if case == 5:
        assert value(new) < value(w)
    else:
        reach = 4 * value(w) if case == 2 else EPS
        assert_allclose(new, 0 if case == 1 else w - reach / (g @ g) * g, atol=1e-7)


def test_nonsuspicious_flags_a_minimum_far_above_zero():
    quartic = datasets.quartic(1)
    result = minimize(
        quartic.fun, [2.75], quartic.jac, method="nonsuspicious", options={"maxiter": 1}
    )
    assert result.history[-1].notes["suspicious"] == 1


def test_over_a_thousand_weights_lqn_goes_first_and_no_hessian_is_formed():
    quartic = datasets.quartic(1001)
    start = quartic.minimizer + 0.1
    start[0] = 2.7

    def forbidden(_):
        raise AssertionError

    result = minimize(
        quartic.fun, start, quartic.jac, forbidden, method="nonsuspicious", options={"maxiter": 60}
    )
    cases = [snapshot.notes["case"] for snapshot in result.history[1:]]
    assert cases[0] == 0 and max(cases) > 1
    assert result.fun < 14.14


def test_one_tunnelling_step_of_trust():
    w = START + 0.01
    rise = value(w) - value(START)
    assert rise < 0
    down = w - 0.01 * CURVATURE @ w / (1 + np.exp(rise + 2))
    assert_allclose(state_after(2, "trust", bowl(), euler_descent=True).point.weights, down)
    w = -START + 0.01
    pull = -CURVATURE @ w / (1 + np.exp(value(w) - value(START) + 2))
    up = w + 0.01 * (pull + 10 * 0.01 ** (1 / 3))
    assert_allclose(state_after(2, "trust", bowl(), -START, euler_descent=True).point.weights, up)


def test_trust_tries_the_other_direction():
    quartic = datasets.quartic(1)
    one, both = (
        minimize(
            quartic.fun,
            [2.7],
            quartic.jac,
            bounds=[(-5, 50)],
            method="trust",
            options={"directions": count},
        )
        for count in (1, 2)
    )
    assert one.fun == pytest.approx(14.1367, abs=1e-4) and both.fun < 1e-9


@pytest.mark.parametrize("method", ["nonsuspicious", "trust"])
@pytest.mark.parametrize("start", [(-2, -1), (3, 2), (-3, -2)])
def test_the_camelback_from_the_published_starts(method, start):
    camel = datasets.camelback()
    options = {"final_below": 0.5} if method == "nonsuspicious" else {}
    result = minimize(
        camel.fun, start, camel.jac, bounds=camel.bounds, method=method, options=options
    )
    assert result.success and result.fun == pytest.approx(0.068372, abs=1e-6)


def test_gaabp_crosses_with_its_mate_when_all_weights_are_inert():
    local, visited = make_solver("backprop", learning_rate=0.1), []
    first = state_after(1, "gaabp", bowl(), local=local, inert_below=1e3).path.point.weights
    mate = state_after(2, "gaabp", bowl(visited), local=local, inert_below=1e3).mate
    children = [
        np.r_[a[:cut], b[cut:]] for cut in (1, 2) for a, b in ((first, START), (START, first))
    ]
    pair = next(
        pair for pair in (children[:2], children[2:]) if any((mate == c).all() for c in pair)
    )
    assert_allclose([visited[-2], mate], sorted(pair, key=value))
