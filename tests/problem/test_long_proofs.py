import tracemalloc
import zipfile

import numpy as np
import pytest
from resuming import Killed, kill_after, proving, save_after_every_step, timeless, with_kills
from support import XOR_X, XOR_Y

from gota.checker.verification import verify
from gota.errors import InputError
from gota.problem import Job, Status, TaskJob
from gota.proof import boxes, prover, rounds
from gota.proof.certification import certify


@pytest.fixture(autouse=True)
def _small_tasks_and_frequent_saves(monkeypatch):
    save_after_every_step(monkeypatch)
    monkeypatch.setattr(boxes, "_TASK_SECONDS", 1e-4)


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def outcome(result):
    return result.weights.tolist(), result.lower_bound, result.iterations, result.work


@pytest.mark.parametrize("kind", ["weight_boxes", "dual"])
def test_a_resumed_proof_writes_the_same_file(kind, tmp_path):
    problem, weights = proving(kind)

    def work(job, name="resumed"):
        result, certificate = certify(
            problem, weights, job, effort=3e-3, proof_path=tmp_path / name
        )
        assert certificate.method == kind
        return timeless(result)

    with Job(n_jobs=2) as job:
        expected = work(job, "whole")
    for steps_a_life in (4, 0):  # the second time, the proof has ended
        result, lives = with_kills(work, tmp_path / "run", steps_a_life)
        assert (lives > 1) == (steps_a_life > 0)
        assert result == expected
        assert members(tmp_path / "resumed") == members(tmp_path / "whole")


def test_a_checkpoint_without_the_proofs_rounds_or_with_another_root_is_refused(
    tmp_path, monkeypatch
):
    path, arguments = tmp_path / "run", proving("weight_boxes")
    with pytest.raises(Killed), Job(checkpoint=path, progress=kill_after(3)) as job:
        certify(*arguments, job)
    before = path.read_bytes()
    with pytest.raises(InputError, match="without a proof file"), Job(checkpoint=path) as job:
        certify(*arguments, job, proof_path=tmp_path / "proof")
    monkeypatch.setattr(prover, "finite_box", lambda *_: (np.full(9, -9.0), np.full(9, 9.0)))
    with pytest.raises(InputError, match="another root"), Job(checkpoint=path) as job:
        certify(*arguments, job)
    assert path.read_bytes() == before


def test_the_tree_does_not_depend_on_how_far_the_workers_run_ahead(tmp_path):
    problem, weights = proving("weight_boxes")
    results = {}
    for count in (1, 64):
        with Job(n_jobs=count) as job:
            path = tmp_path / str(count)
            results[count] = certify(problem, weights, job, effort=6e-3, proof_path=path)[0]
    assert outcome(results[1]) == outcome(results[64])
    assert len(results[64].history) < len(results[1].history)
    assert members(tmp_path / "1") == members(tmp_path / "64")
    assert verify(tmp_path / "1", XOR_X, XOR_Y).lower_bound == results[1].lower_bound > 0


@pytest.mark.parametrize("n_tasks", [150, 300, 451, 600])
def test_a_proof_that_stops_inside_a_round_is_valid(tmp_path, monkeypatch, n_tasks):
    problem, weights = proving("weight_boxes")
    job, left = Job(n_jobs=1), iter(range(n_tasks, -10_000, -1))

    def task_job():
        job.interrupted = next(left) <= 0
        return TaskJob()

    monkeypatch.setattr(rounds, "TaskJob", task_job)
    with job:
        result, _ = certify(problem, weights, job, proof_path=tmp_path / "proof")
    assert result.status is Status.INTERRUPTED
    assert verify(tmp_path / "proof", XOR_X, XOR_Y).lower_bound == result.lower_bound > 0


def test_a_proof_stays_under_its_memory_cap(monkeypatch):
    monkeypatch.setattr(boxes, "_TASK_SECONDS", 0.012)
    problem, weights = proving("weight_boxes")
    certify(problem, weights, effort=1e-4)  # loads the kernels
    peaks = {}
    for cap in (3e6, 1e9):
        tracemalloc.start()
        with Job(n_jobs=1) as job:
            certify(problem, weights, job, effort=0.012, max_memory=cap)
        peaks[cap] = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peaks[3e6] < 3e6 < peaks[1e9]
