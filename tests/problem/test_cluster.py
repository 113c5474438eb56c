import logging
import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass, field

import pytest
from resuming import proving, timeless, wavy
from support import XOR_X, XOR_Y

from gota import make_solver
from gota.checker.verification import verify
from gota.errors import InputError
from gota.problem import Budget, Job, Solver, Status, TaskJob, cluster, dask_cluster, drive
from gota.proof.certification import certify

distributed = pytest.importorskip("distributed")


def local_cluster(workers, processes):
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        processes=processes,
        host="127.0.0.1",
        protocol="tcp",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.CRITICAL,
    )


@pytest.fixture(scope="module")
def client():
    with local_cluster(2, processes=True) as servers, servers.get_client() as client:
        yield client


def restarts(**options):
    with Job(**options) as job:
        return drive(make_solver("multistart", starts=24), wavy(), job)


@dataclass(frozen=True)
class OneMap(Solver):
    name = "one map"
    function: object
    outcomes: list = field(default_factory=list)

    def start(self, run):
        return None

    def step(self, run, state):
        self.outcomes.extend(run.map(self.function, range(4)))
        return run.job.stop_reason() or Status.EXHAUSTED


@pytest.mark.parametrize("name", ["auto", "multistart"])
def test_dask_gives_the_result_of_the_threads(client, name, caplog):
    def search(**options):
        with Job(**options) as job:
            return timeless(drive(make_solver(name), wavy(600), job, Budget(max_work=30_000)))

    with distributed.get_task_stream(client) as stream:
        assert search(executor=client) == search(n_jobs=2)
    assert len({task["worker"] for task in stream.data}) == 2
    assert "The cluster" not in caplog.text
    assert client.status == "running"


def test_an_address_works_and_the_shared_value_travels_once(client):
    sent = []

    class Table:
        def __reduce__(self):
            sent.append(1)
            return os.urandom, (16,)  # differs each time that it is unpickled

    def work(shared, task):
        time.sleep(0.02)
        return os.getpid(), shared[0]

    table = Table()
    with Job(executor=client.scheduler.address) as job:
        seen = {each for _ in range(4) for each in job.map(work, (table, None), range(8))}
    assert len(sent) == 1
    assert len(seen) == len(dict(seen))
    assert os.getpid() not in dict(seen)


@pytest.mark.parametrize("reason", [Status.INTERRUPTED, Status.TIME_LIMIT])
def test_tasks_on_workers_hand_in_their_work_when_the_job_stops(client, reason, monkeypatch):
    def patient(_, task):
        job, began = TaskJob(), time.monotonic()
        while not job.stop_reason() and time.monotonic() < began + 20:
            time.sleep(0.005)
        return job.stop_reason() is not None

    monkeypatch.setattr(cluster, "_GRACE_SECONDS", 5.0)  # a busy machine must not fail the test
    solver, problem = OneMap(patient), wavy()
    with Job(executor=client, max_time=0.5 if reason is Status.TIME_LIMIT else None) as job:
        if reason is Status.INTERRUPTED:
            threading.Timer(0.5, setattr, (job, "interrupted", True)).start()
        assert drive(solver, problem, job).status is reason
    assert solver.outcomes == [True] * 4


def test_an_error_in_a_task_reaches_the_caller(client):
    with Job(executor=client) as job, pytest.raises(ZeroDivisionError):
        job.map(lambda _, task: 1 / task, None, [1, 0])


def test_a_worker_killed_in_the_middle_of_a_proof_costs_time_only(client, tmp_path, caplog):
    problem, weights = proving("weight_boxes")
    victim, steps = min(client.run(os.getpid).values()), []

    def kill_soon(progress):
        steps.append(progress)
        if len(steps) == 17:
            threading.Timer(0.02, os.kill, (victim, signal.SIGKILL)).start()

    with Job(executor=client, progress=kill_soon) as job:
        result, _ = certify(problem, weights, job, effort=0.02, proof_path=tmp_path / "proof")
    assert len(steps) > 18
    assert victim not in client.run(os.getpid).values()
    assert "The cluster" not in caplog.text
    expected, _ = certify(problem, weights, effort=0.02)
    assert (result.lower_bound, result.iterations) == (expected.lower_bound, expected.iterations)
    assert verify(tmp_path / "proof", XOR_X, XOR_Y).lower_bound == result.lower_bound > 0


def test_a_cluster_without_workers_keeps_max_time_and_a_lost_scheduler_costs_time_only(caplog):
    servers = local_cluster(0, processes=False)
    with servers, Job(executor=servers.scheduler_address) as lasting:
        result = restarts(executor=servers.scheduler_address, max_time=0.5)
        assert result.status is Status.TIME_LIMIT
        assert result.iterations == 2  # single tasks run here
        closer = threading.Timer(0.3, servers.close)
        closer.start()
        result = drive(make_solver("multistart", starts=24), wavy(), lasting)
        closer.join()
    assert timeless(result) == timeless(restarts())
    assert "goes on alone" in caplog.text
    assert servers.status.name == "closed"


def test_a_scheduler_that_is_gone_is_named(monkeypatch):
    with local_cluster(0, processes=False) as servers:
        address = servers.scheduler_address
    monkeypatch.setattr(dask_cluster, "_CONNECT_SECONDS", 0.2)
    with pytest.raises(InputError, match="cannot reach a Dask scheduler"), Job(executor=address):
        pass


@pytest.mark.parametrize("executor", [3, "", object()])
def test_anything_else_is_refused(executor):
    with pytest.raises(InputError, match="executor must be"), Job(executor=executor):
        pass


def test_any_executor_works_and_a_broken_one_costs_time_only(caplog):
    expected = timeless(restarts())
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert timeless(restarts(executor=pool)) == expected
        assert "The cluster" not in caplog.text
        os.kill(pool.submit(os.getpid).result(), signal.SIGKILL)
        assert timeless(restarts(executor=pool)) == expected
    assert "The cluster failed" in caplog.text


def test_a_worker_with_other_code_does_no_work(monkeypatch, caplog):
    monkeypatch.setattr(cluster, "code_fingerprint", lambda: "other")
    with ThreadPoolExecutor(1) as pool:
        assert timeless(restarts(executor=pool)) == timeless(restarts())
    assert "another release of gota" in caplog.text
