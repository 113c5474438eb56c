import math
from dataclasses import replace

import numpy as np
import pytest
from support import XOR_X, XOR_Y

from gota import Network, Problem, make_solver
from gota.problem import Budget, Job, checkpoint, drive
from gota.solving.names import SOLVERS


class Killed(Exception):
    pass


@pytest.fixture(autouse=True)
def save_after_every_step(monkeypatch):
    monkeypatch.setattr(checkpoint, "INTERVAL", 0.0)
    monkeypatch.setattr(checkpoint, "MAX_SHARE", math.inf)
    monkeypatch.setattr("os.fsync", lambda _: None)


def problem_for(name):
    rng = np.random.default_rng(0)
    if name == "perceptron":
        return Problem(Network.mlp(2, (), 1, output_activation="step"), XOR_X, XOR_Y)
    X = rng.uniform(-2, 2, (24, 2))
    y = 0.5 + 0.3 * np.sin(2 * X[:, 0]) * X[:, 1] + 0.05 * rng.normal(size=24)
    return Problem(Network.mlp(2, (3,), 1), X, y, alpha=1e-3, bounds=6.0)


def timeless(result):
    history = [replace(snapshot, seconds=0.0) for snapshot in result.history]
    facts = result.objective, result.lower_bound, result.status, result.message, result.times_found
    return repr((result.weights.tolist(), facts, result.iterations, result.work, history))


def with_kills(work, path, steps_a_life):
    """Run `work(job)` to its end, though each life is killed after a few steps."""
    for lives in range(1, 1000):
        steps = iter(range(steps_a_life, -1, -1))

        def kill(_, steps=steps):
            if not next(steps):
                raise Killed

        try:
            with Job(checkpoint=path, progress=kill, n_jobs=1) as job:
                return work(job), lives
        except Killed:
            continue
    raise AssertionError("the run makes no progress")


@pytest.mark.parametrize("name", SOLVERS)
def test_every_solver_resumes_to_the_same_result(name, tmp_path):
    problem, solver, steps = problem_for(name), make_solver(name), []
    budget = Budget(max_work=30_000, max_iterations=300)

    def work(job):
        return drive(solver, problem, job, budget, seed=3)

    with Job(n_jobs=1, progress=steps.append) as job:
        expected = work(job)
    result, lives = with_kills(work, tmp_path / "run", max(1, len(steps) // 8))
    assert lives > 1 or len(steps) == 1
    assert timeless(result) == timeless(expected)
    again, lives = with_kills(work, tmp_path / "run", 0)
    assert (timeless(again), lives) == (timeless(expected), 1)
