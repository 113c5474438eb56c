"""A small problem, and ways to kill and compare runs."""

import math
from dataclasses import replace

import numpy as np
from support import XOR_X, XOR_Y

from gota import Network, Problem, solve
from gota.problem import Job, checkpoint


class Killed(Exception):
    pass


def save_after_every_step(monkeypatch):
    monkeypatch.setattr(checkpoint, "INTERVAL", 0.0)
    monkeypatch.setattr(checkpoint, "MAX_SHARE", math.inf)
    monkeypatch.setattr("os.fsync", lambda _: None)


def wavy_table(rows=24, inputs=2):
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (rows, inputs))
    return X, 0.5 + 0.3 * np.sin(2 * X[:, 0]) * X[:, -1] + 0.05 * rng.normal(size=rows)


def wavy(rows=24, inputs=2, units=3, alpha=1e-3, bounds=6.0):
    network = Network.mlp(inputs, (units,), 1)
    return Problem(network, *wavy_table(rows, inputs), alpha=alpha, bounds=bounds)


def timeless(result):
    """All of a result but its clock, to the last bit."""
    history = [replace(snapshot, seconds=0.0) for snapshot in result.history]
    facts = result.objective, result.lower_bound, result.status, result.message, result.times_found
    return repr((result.weights.tolist(), facts, result.iterations, result.work, history))


def kill_after(steps):
    """A progress listener that lets so many steps be saved."""
    left = iter(range(steps, -1, -1))

    def listen(_):
        if not next(left):
            raise Killed

    return listen


def with_kills(work, path, steps_a_life):
    """Run `work(job)` to its end, though each life is short: (its result, the lives it took)."""
    for lives in range(1, 1000):
        try:
            with Job(checkpoint=path, progress=kill_after(steps_a_life), n_jobs=1) as job:
                return work(job), lives
        except Killed:
            continue
    raise AssertionError("the run makes no progress")


def proving(kind):
    """(problem, weights) for the bound of this kind, whose gap takes a while to close."""
    if kind == "weight_boxes":
        network = Network.mlp(2, (2,), 1, activation="logistic", output_activation="logistic")
        problem = Problem(network, XOR_X, XOR_Y, alpha=0.01, bounds=10.0)
    else:
        X = np.linspace(-2, 2, 24)[:, None]
        problem = Problem(Network.mlp(1, (3,), 1), X, np.sin(4 * X[:, 0]), alpha=0.01)
    return problem, solve(problem, "lm", n_jobs=1).weights
