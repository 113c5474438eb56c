"""Each rule against the same rule written for one weight at a time, or with dense matrices."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from stepping import CURVATURE, START, bowl, state_after

from gota import minimize
from gota.local.newton import hartley


def backprop(g, m):
    return -m.rate * g + 0.9 * m.step


def quickprop(g, m):
    s, old = -g, -m.g
    if m.step == 0:
        return m.rate * s
    sign = math.copysign(1, m.step)
    step = 1.75 * m.step if s * sign > 1.75 / 2.75 * old * sign else m.step * s / (old - s)
    return step + m.rate * s if s * sign > 0 else step


def pseudo_newton(g, m):
    return -m.rate * g / (CURVATURE[m.index, m.index] + 0.02)


def delta_bar_delta(g, m):
    q, m.mean = m.mean * g, 0.3 * g + 0.7 * m.mean
    m.rate = m.rate + 0.1 if q > 0 else m.rate * 0.8 if q < 0 else m.rate
    return -m.rate * g + 0.5 * m.step


def extended_delta_bar_delta(g, m):
    q, m.mean = m.mean * g, 0.3 * g + 0.7 * m.mean
    gain = 0.1 * math.exp(-abs(m.mean))
    if q > 0:
        m.rate, m.momentum = min(m.rate + gain, 10), min(m.momentum + gain, 0.9)
    elif q < 0:
        m.rate, m.momentum = m.rate * 0.8, m.momentum * 0.5
    return -m.rate * g + m.momentum * m.step


def supersab(g, m):
    if g * m.g < 0:
        m.rate, m.forget = m.rate / 2, True
        return 0.0
    m.rate *= 1.05 if g * m.g > 0 else 1
    return -m.rate * g + 0.9 * m.step


def silva_almeida(g, m):
    m.rate *= 1.2 if g * m.g > 0 else 0.7 if g * m.g < 0 else 1
    return -m.rate * g + 0.5 * m.step


def rprop(g, m):
    if g * m.g < 0:
        m.rate, m.forget = m.rate / 2, True
        return 0.0
    m.rate *= 1.2 if g * m.g > 0 else 1
    return -math.copysign(m.rate, g)


@pytest.mark.parametrize(
    "rule",
    [
        backprop,
        quickprop,
        pseudo_newton,
        delta_bar_delta,
        extended_delta_bar_delta,
        supersab,
        silva_almeida,
        rprop,
    ],
)
def test_per_weight_rules(rule):
    w = START.copy()
    memories = [
        SimpleNamespace(index=i, rate=0.4, step=0, g=0, mean=0, momentum=0) for i in range(3)
    ]
    for _ in range(12):
        for g, m in zip(CURVATURE @ w, memories, strict=True):
            m.forget = False
            m.step = rule(g, m)
            m.g = 0 if m.forget else g
            w[m.index] += m.step
    state = state_after(12, rule.__name__, bowl(), learning_rate=0.4)
    assert_allclose(state.point.weights, w, rtol=1e-7)


def test_angle_adaptive():
    norm, value = np.linalg.norm, bowl().value
    rate, step = 0.9, -0.9 * CURVATURE @ START
    old, w, halvings = START, START + step, 0
    for _ in range(7):
        g, last = CURVATURE @ w, CURVATURE @ old
        rate *= 1 + g @ last / norm(g) / norm(last) / 2
        if value(w) > 1.01 * value(old):
            rate, halvings = rate / 2, halvings + 1
        step = -rate * g + 0.9 * rate * norm(g) / norm(step) * step
        old, w = w, w + step
    assert halvings
    assert_allclose(state_after(8, "angle_adaptive", bowl(), learning_rate=0.9).point.weights, w)


def test_recovery_returns_to_the_best_point_with_halved_rates():
    state = state_after(2, "extended_delta_bar_delta", bowl(), learning_rate=3.0, recovery=1.5)
    assert_allclose(state.point.weights, START - 1.5 * CURVATURE @ START)


@pytest.mark.parametrize(("name", "iterations"), [("newton", 1), ("cg", 3), ("scg", 3)])
def test_a_quadratic_takes_the_textbook_number_of_steps(name, iterations):
    assert_allclose(state_after(iterations, name, bowl()).point.weights, 0, atol=1e-3)


@pytest.mark.parametrize("name", ["cg", "scg"])
def test_the_first_conjugate_step_is_exact_steepest_descent(name):
    g = CURVATURE @ START
    expected = START - g @ g / (g @ CURVATURE @ g) * g
    assert_allclose(state_after(1, name, bowl()).point.weights, expected, rtol=1e-5)


def bfgs_update(model, step):
    change, image = CURVATURE @ step, model @ step
    return (
        model + np.outer(change, change) / (change @ step) - np.outer(image, image) / (step @ image)
    )


def test_bfgs_holds_the_inverse_of_the_direct_update():
    first, second = (state_after(count, "bfgs", bowl()) for count in (1, 2))
    model = bfgs_update(np.eye(3), first.point.weights - START)
    model = bfgs_update(model, second.point.weights - first.point.weights)
    assert_allclose(second.memory["inverse"], np.linalg.inv(model), atol=1e-12)


@pytest.mark.parametrize("secant", [True, False])
def test_lqn_against_dense_matrices(secant):
    angles = 2 * np.pi * np.outer(range(3), range(3)) / 3
    U = (np.cos(angles) + np.sin(angles)) / np.sqrt(3)
    assert_allclose(hartley(START), U @ START)
    model, w = np.eye(3), START
    for count in (1, 2, 3):
        state = state_after(count, "lqn", bowl(), secant=secant)
        updated, w = bfgs_update(model, state.point.weights - w), state.point.weights
        model = U @ np.diag(np.diag(U @ updated @ U)) @ U
        expected = -np.linalg.solve(updated if secant else model, CURVATURE @ w)
        assert_allclose(state.memory["direction"], expected)


def test_a_given_rate_is_literal_and_an_automatic_one_suits_the_scale():
    def run(**options):
        steep = 1e6 * CURVATURE
        return minimize(
            lambda w: w @ steep @ w / 2,
            START,
            lambda w: steep @ w,
            method="backprop",
            options=options,
        )

    assert run().fun < 1e-12
    diverged = run(learning_rate=0.5)
    assert diverged.status == "diverged" and not diverged.success
    assert_allclose(diverged.x, START)
