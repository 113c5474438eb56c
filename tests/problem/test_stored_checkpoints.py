"""Checkpoints of format version 1. Each is its function below, killed after a few steps."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from resuming import with_kills
from support import XOR_X, XOR_Y

from gota import Network, Problem, certify, make_solver
from gota.problem import Budget, Job, drive
from gota.selection.choice import select


def descent(job):
    problem = Problem(Network.mlp(2, (2,), 1), XOR_X, XOR_Y, alpha=0.01)
    start = np.arange(9) / 8 - 0.25
    return drive(make_solver("rprop"), problem, job, Budget(max_iterations=40), start=start)


def search(job):
    x = np.arange(-8, 8) / 4
    problem = Problem(Network.mlp(1, (2,)), x[:, None], np.abs(x) + np.arange(16) % 3 / 8)
    chosen = select(problem, job, choose_width=False)
    return drive(make_solver("auto"), chosen.problem, job, start=chosen.weights)


def proof(job):
    network = Network.mlp(2, (1,), activation="logistic", output_activation="logistic")
    return certify(Problem(network, XOR_X, XOR_Y, bounds=10.0), np.ones(5), job)[0]


@pytest.mark.parametrize("work", [descent, search, proof])
def test_a_stored_checkpoint_still_resumes(work, tmp_path, caplog):
    path = shutil.copy(Path(__file__).with_name(f"{work.__name__}.v1.checkpoint"), tmp_path)
    with Job(checkpoint=path) as job:
        resumed = work(job)
    assert "Resuming" in caplog.text
    with Job() as job:
        fresh = work(job)
    tolerance = 1e-6 if work is descent else 2e-3
    assert resumed.status == fresh.status
    assert resumed.objective == pytest.approx(fresh.objective, rel=tolerance)


def test_a_stored_descent_goes_on_from_its_thirtieth_step(tmp_path):
    path = shutil.copy(Path(__file__).with_name("descent.v1.checkpoint"), tmp_path)
    result, lives = with_kills(descent, path, 10)
    assert (lives, result.iterations) == (1, 40)
