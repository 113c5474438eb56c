import signal
import time
from dataclasses import dataclass

import numba
import pytest
from resuming import wavy

from gota import make_solver
from gota.problem import Budget, Job, Solver, Status, drive
from gota.problem import job as jobs


@dataclass(frozen=True)
class Scripted(Solver):
    name = "scripted"
    action: object

    def start(self, run):
        return None

    def step(self, run, state):
        self.action(run)
        run.spend(1, 1)


def scripted(job, action):
    return drive(Scripted(action), wavy(), job, Budget(max_iterations=100))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_that_arrives_twice_at_once_keeps_the_result(number):
    def signal_twice(_):
        signal.raise_signal(number)
        signal.raise_signal(number)

    before = signal.getsignal(number)
    with Job(progress=signal_twice) as job:
        result = drive(make_solver("rprop"), wavy(), job)
    assert (result.status, result.iterations) == (Status.INTERRUPTED, 1)
    assert signal.getsignal(number) is before


def test_a_later_second_signal_does_not_wait(monkeypatch):
    monkeypatch.setattr(jobs, "_ECHO_SECONDS", -1.0)
    with Job() as job:
        signal.raise_signal(signal.SIGINT)
        assert job.interrupted
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)


def interrupted_compilation(kernel, at_step):
    def action(run):
        if run.tally.steps == at_step:
            signal.raise_signal(signal.SIGINT)
            run.map(lambda _, task: kernel(task), [1, 2])

    return action


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_an_interrupt_ends_a_compilation_and_keeps_the_result(n_jobs):
    kernel = numba.njit(lambda x: x + 1)
    with Job(n_jobs=n_jobs) as job:
        result = scripted(job, interrupted_compilation(kernel, at_step=3))
        assert (result.status, result.iterations, kernel.signatures) == (Status.INTERRUPTED, 3, [])
        assert kernel(1) == 2  # what saving the result needs is still compiled


def test_an_interrupt_also_ends_the_compilation_of_a_later_task():
    kernel = numba.njit(lambda x: x + 1)

    def action(run):
        if run.tally.steps:
            signal.raise_signal(signal.SIGINT)
            run.map(lambda _, delay: (time.sleep(delay), kernel(1)), [0.0, 0.3])

    with Job(n_jobs=2) as job:
        assert scripted(job, action).status is Status.INTERRUPTED
    assert kernel.signatures == []


def test_an_interrupt_before_any_step_is_done_gives_no_result():
    kernel = numba.njit(lambda x: x + 1)
    with pytest.raises(KeyboardInterrupt), Job() as job:
        scripted(job, interrupted_compilation(kernel, at_step=0))
    assert kernel(1) == 2


@pytest.mark.parametrize(
    ("steps", "end"),
    [([0.0625] * 100, 5.0625), ([2.0] * 100, 4.0), ([4.0] + [0.0625] * 99, 5.0625)],
)
def test_max_time_is_kept_even_where_steps_are_long(monkeypatch, steps, end):
    taken = []
    monkeypatch.setattr(jobs, "_clock", lambda: sum(taken))
    with Job(max_time=5.01) as job:
        result = scripted(job, lambda run: taken.append(steps[run.tally.steps]))
    assert (result.status, result.seconds) == (Status.TIME_LIMIT, end)
