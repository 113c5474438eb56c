"""Stopping, resuming, the proof's memory cap, and Dask.

python benchmarks/long_runs.py stops|compiling|saving|kills|memory|dask [options]
"""

import argparse
import logging
import math
import multiprocessing
import os
import random
import resource
import signal
import subprocess
import sys
import tempfile
import threading
import time
import zipfile
from pathlib import Path
from unittest import mock

import numpy as np
from common import DATA, print_row, table, timed
from proof_problems import PROBLEMS

import gota
from gota.checker.verification import verify
from gota.io.atomic import remove_drafts
from gota.problem import Budget, Job, checkpoint, drive
from gota.problem.dask_cluster import DaskCluster
from gota.proof import engine, rounds
from gota.proof.certification import certify
from gota.selection.choice import select
from gota.solving.names import SOLVERS


def synthetic(rows, solver="auto"):
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (rows, 10))
    y = np.sin(3 * X[:, 0]) * X[:, 1] + 0.1 * rng.normal(size=rows)
    if solver == "perceptron":
        return gota.Problem(gota.Network.mlp(10, (), output_activation="step"), X, 1.0 * (y > 0))
    return gota.Problem(gota.Network.mlp(10, (20,)), X, y, alpha=0.01, bounds=10.0)


def searching(name, problem, budget):
    return lambda job: drive(gota.make_solver(name), problem, job, budget)


def proving(problem, **options):
    problem = PROBLEMS[problem][1]() if isinstance(problem, str) else problem
    weights = gota.solve(problem, effort=0.3).weights
    return lambda job: certify(problem, weights, job, **options)[0]


def within(work, **options):
    with Job(**options) as job:
        return work(job)


def outcome(result):
    return result.weights.tobytes(), result.lower_bound, result.iterations, result.work


def stops(options):
    """Seconds from Ctrl-C to the result, and past max_time."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would ignore it
    endless, rng = Budget(max_work=math.inf), random.Random(0)
    print_row("run", "after Ctrl-C", "past max_time", header=True)
    problems = {name: synthetic(options.rows, name) for name in ("auto", "perceptron")}
    for name in options.only or [*SOLVERS, "C", "G", "I"]:
        if name in PROBLEMS:
            work, label = proving(name), f"proof, {PROBLEMS[name][0]}"
        else:
            work, label = searching(name, problems.get(name, problems["auto"]), endless), name
        limit = options.seconds * rng.uniform(1, 1.3)
        with Job(max_time=limit) as job:
            limited, overrun = work(job), job.seconds - limit
        with Job() as job:
            timer = threading.Timer(limit, os.kill, (os.getpid(), signal.SIGINT))
            timer.start()
            interrupted, seconds = timed(work, job)
            timer.cancel()
        print_row(
            label,
            round(seconds - limit, 2) if interrupted.status == "interrupted" else "ended sooner",
            round(overrun, 2) if limited.status == "time_limit" else "ended sooner",
        )


def compiling(options):
    """Seconds from Ctrl-C to the exit of `gota fit`, with no kernel in the cache."""
    print_row("Ctrl-C after", "seconds to exit", "exit code", "model saved", header=True)
    for delay in map(float, options.only or (3, 5, 8)):
        with tempfile.TemporaryDirectory() as folder:
            model = Path(folder, "model.json")
            command = "-m", "gota", "fit", DATA / "tabular/concrete.csv", "-o", model
            environment = os.environ | {"NUMBA_CACHE_DIR": folder}
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            process = subprocess.Popen([sys.executable, *command], env=environment, **quiet)
            time.sleep(delay)
            process.send_signal(signal.SIGINT)
            code, seconds = timed(process.wait)
            print_row(delay, round(seconds, 2), code, model.exists())


def saving(options):
    """The share of the time that checkpoints take."""
    print_row("run", "saves", "last size, MB", "share of the time", header=True)
    problem = gota.Problem(gota.Network.mlp(8, (8,)), *table("concrete"), standardize=True)
    works = {"auto, concrete 8-8-1": searching("auto", problem, Budget(effort=1e3))}
    works |= {f"proof, {PROBLEMS[key][0]}": proving(key) for key in "CG"}
    save, costs = checkpoint.Checkpoint.save, []
    checkpoint.Checkpoint.save = lambda *arguments: costs.append(timed(save, *arguments)[1])
    for label, work in works.items():
        costs.clear()
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "run")
            seconds = within(work, checkpoint=path, max_time=options.seconds).seconds
            print_row(label, len(costs), path.stat().st_size / 1e6, f"{sum(costs) / seconds:.2%}")


def _whole_fit(folder, **options):
    """Selection, search and a proof file: (weights, bound, the proof's contents)."""
    X, y = table("mcycle")
    proof = Path(folder, "proof")
    with Job(n_jobs=1, **options) as job:
        problem = select(PROBLEMS["F"][1](), job, choose_width=False).problem
        weights = drive(gota.make_solver("auto"), problem, job).weights
        result = certify(problem, weights, job, gap=1e-5, proof_path=proof)[0]
    with zipfile.ZipFile(proof) as archive:
        return outcome(result), [archive.read(name) for name in archive.namelist()], (proof, X, y)


def kills(options):
    """SIGKILL at random moments. Saves come all the time, so that many kills hit one."""
    checkpoint.INTERVAL, checkpoint.MAX_SHARE = 0.0, 0.75
    logging.getLogger("gota").setLevel(logging.ERROR)
    rng, killed, in_a_save, fits = random.Random(0), 0, 0, 0
    with tempfile.TemporaryDirectory() as folder:
        verify(*_whole_fit(folder)[2])
        expected, seconds = timed(_whole_fit, folder)
    while killed < options.kills:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "run")
            while True:
                child = multiprocessing.get_context("fork").Process(
                    target=_whole_fit, args=[folder], kwargs={"checkpoint": path}
                )
                child.start()
                child.join(rng.uniform(0, 0.6 * seconds))
                child.kill()
                child.join()
                if child.exitcode == 0:
                    break
                assert child.exitcode == -signal.SIGKILL, "a resume failed"
                killed += 1
                in_a_save += _clear_drafts(path)
            assert _whole_fit(folder, checkpoint=path)[:2] == expected[:2], "the result differs"
            fits += 1
    print(f"{killed} kills, {in_a_save} of them during a save, in {fits} fits of {seconds:.2f} s:")
    print("all ended with the weights, bound, work and proof file of an uninterrupted fit")


def _clear_drafts(path):
    """Whether the checkpoint had a draft."""
    before = len(list(path.parent.iterdir()))
    remove_drafts(path)
    return len(list(path.parent.iterdir())) < before


def memory(options):
    """Peak memory of a proof beyond that of a process which has just begun one."""
    cap, peaks = options.megabytes * 1e6, []
    network = gota.Network.mlp(1, (2, 2))  # too many weights ever to close
    problem = gota.Problem(network, *table("mcycle"), alpha=0.1, standardize=True)
    work = proving(problem, max_memory=cap)
    within(work, max_time=0.3)
    base = _peak_bytes()
    with tempfile.TemporaryDirectory() as folder:
        result = within(
            work,
            max_time=options.seconds,
            checkpoint=Path(folder, "run"),
            progress=lambda progress: peaks.append((progress.seconds, _peak_bytes() - base)),
        )
    print_row("seconds", "peak, MB", f"of a cap of {options.megabytes:g} MB", header=True)
    for share in (0.1, 0.25, 0.5, 1):
        seconds, peak = min(peaks, key=lambda pair: abs(pair[0] - share * options.seconds))
        print_row(round(seconds), round(peak / 1e6), f"{peak / cap:.0%}")
    print(f"{result.iterations:,} splits; {base / 1e6:.0f} MB before the proof")


def _peak_bytes():
    return 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


class Measured(Job):
    """Counts the tasks, and the time spent waiting for them."""

    tasks, waited = 0, 0.0

    def map(self, function, shared, tasks, light=False):
        outcomes, seconds = timed(super().map, function, shared, tasks, light)
        self.tasks, self.waited = self.tasks + len(tasks), self.waited + seconds
        return outcomes


def dask(options):
    """One worker process against two, and what the measurements predict for more."""
    from distributed import LocalCluster

    problem = gota.Problem(
        gota.Network.mlp(5, (10,)), *table("airfoil"), alpha=0.01, standardize=True
    )
    works = {
        "search": searching("auto", problem, Budget(effort=options.seconds / 2)),
        "C": proving("C", effort=options.seconds / 40),
        "G": proving("G", effort=options.seconds / 40, gap=1e-5),
    }
    works = {name: works[name] for name in options.only or works}
    results, threads, widths = {name: [] for name in works}, {}, {}
    for name, work in works.items():
        within(work, max_time=0.2)
        if name in PROBLEMS:
            widths[name] = _widths(work)
        with Measured(n_jobs=1) as threads[name]:
            results[name].append(work(threads[name]))
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    settings |= {"scheduler_kwargs": {"dashboard": False}, "silence_logs": logging.ERROR}
    for count in (1, 2):
        with LocalCluster(n_workers=count, **settings) as servers, servers.get_client() as client:
            for name, work in works.items():
                _warm_up(work, client)
                results[name].append(within(work, executor=client, n_jobs=1))
            cost = _bundle_cost(client)
    print_row("run", "1 thread", "1 worker", "2 workers", "ratio", "same result", header=True)
    for name, runs in results.items():
        same = len(set(map(outcome, runs))) == 1
        print_row(name, *(run.seconds for run in runs), runs[1].seconds / runs[2].seconds, same)
    print(
        f"\nClient and scheduler: {cost[0] * 1e3:.1f} ms a map, {cost[1] * 1e3:.2f} ms a bundle\n"
    )
    titles = "task, ms", "serial share", "tasks at hand", "64, round by round", "64", "1,000"
    print_row("run", *titles, header=True)
    for name, job in threads.items():
        task, serial = job.waited / job.tasks, results[name][0].seconds / job.waited - 1
        a_round, at_hand = widths.get(name, (64, 1024))
        cases = (64, a_round), (64, at_hand if name in widths else 64), (1000, at_hand)
        projected = (f"{_efficiency(*case, task, serial, *cost):.0%}" for case in cases)
        print_row(name, task * 1e3, f"{serial / (1 + serial):.2%}", at_hand, *projected)


def _widths(work):
    """A proof's tasks in one round, and in one plan once the queue has reached its default cap."""
    with mock.patch.object(engine, "plan", wraps=engine.plan) as plan:
        within(work, max_time=0.5)
    queue, strategy, *_, max_memory = plan.call_args.args
    room = queue.size * rounds._QUEUE_SHARE * max_memory / queue.peak_bytes
    return strategy.tasks, int(room / rounds._PLANNED_SHARE / strategy.batch)


def _warm_up(work, client):
    """Until the workers have imported gota and loaded the kernels."""
    client.run(lambda: gota.solve(synthetic(100), max_iterations=3).objective)
    within(work, executor=client, max_time=1.5)


def _bundle_cost(client):
    """(seconds a map, seconds a bundle), from tasks that do nothing."""
    with Job(executor=client) as job:
        job.cluster.count_bundles = lambda n_tasks: n_tasks
        few, many = (
            np.median([timed(job.map, max, 0, range(count))[1] for _ in range(repeats)])
            for count, repeats in ((2, 21), (302, 3))
        )
    return few, (many - few) / 300


def _efficiency(workers, at_hand, task, serial, map_cost, bundle_cost):
    """With equal tasks, a free network, and no overlap of scheduling with work."""
    model = DaskCluster(mock.Mock(nthreads=lambda: {"all": workers}))
    model.task_seconds = task
    tasks = min(at_hand, model.capacity(math.inf))
    overhead = map_cost + model.count_bundles(tasks) * bundle_cost + serial * tasks * task
    return tasks * task * (1 + serial) / workers / (math.ceil(tasks / workers) * task + overhead)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (stops, compiling, saving, kills, memory, dask)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--only", nargs="+", help="solvers, proof problems or delays")
    parser.add_argument("--seconds", type=float, default=10.0, help="of each run")
    parser.add_argument("--rows", type=int, default=20_000)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--megabytes", type=float, default=1000.0)
    arguments = parser.parse_args()
    parts[arguments.part](arguments)
