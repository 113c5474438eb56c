import errno
import os
from dataclasses import dataclass, field

import numpy as np
import pytest
from resuming import Killed, kill_after, save_after_every_step, timeless, wavy, with_kills

from gota import make_solver
from gota.errors import InputError
from gota.problem import Budget, Job, Solver, Status, checkpoint, drive, drive_with_state
from gota.problem import job as jobs


@pytest.fixture
def path(tmp_path, monkeypatch):
    save_after_every_step(monkeypatch)
    return tmp_path / "run"


@pytest.fixture
def clock(monkeypatch):
    """Seconds that pass only when a `Walker` steps."""
    now = [0.0]
    monkeypatch.setattr(jobs, "_clock", lambda: now[0])
    monkeypatch.setattr(checkpoint.time, "monotonic", lambda: now[0])
    return now


@dataclass
class Trail:
    draws: list = field(default_factory=list)


@dataclass(frozen=True)
class Walker(Solver):
    """Logs one draw a step, and draws 0 in a step that the job's stop cuts short."""

    name = "walker"
    during_step: object = field(default=lambda run: None, compare=False)
    output: list = field(default_factory=list, compare=False)

    def start(self, run):
        return Trail()

    def resume(self, run, state, log):
        self.output.extend(log)

    def step(self, run, state):
        self.during_step(run)
        state.draws.append(0.0 if run.job.stop_reason() else run.rng.random())
        self.output.append(state.draws[-1])
        run.log(state.draws[-1])
        run.spend(1, 1)
        run.count("draws", 1)


def walk(job, steps=10, seed=0, during_step=lambda run: None):
    solver, budget = Walker(during_step), Budget(max_iterations=steps)
    result, trail = drive_with_state(solver, wavy(), job, budget, seed=seed)
    assert solver.output == trail.draws
    assert result.history[-1].notes.get("draws", 0) == len(trail.draws)
    return result.status, trail.draws


def whole_walk(steps=10, seed=0):
    return Status.ITERATION_LIMIT, np.random.default_rng(seed).random(13 + steps)[13:].tolist()


def ticking(clock, seconds=1.0):
    return lambda run: clock.append(clock.pop() + seconds)


def killed_walk(path, steps=4, **options):
    with pytest.raises(Killed), Job(checkpoint=path, progress=kill_after(steps), **options) as job:
        walk(job)


def test_a_sequence_of_runs_and_their_logs_resume(path):
    walks, lives = with_kills(lambda job: [walk(job, seed=seed) for seed in range(3)], path, 3)
    assert walks == [whole_walk(seed=seed) for seed in range(3)]
    assert lives > 6


def test_a_run_without_a_seed_goes_on_with_its_generator(path):
    first = with_kills(lambda job: walk(job, seed=None), path, 3)[0]
    assert with_kills(lambda job: walk(job, seed=None), path, 0) == (first, 1)


def test_a_resume_does_not_go_on_from_an_interrupted_step(path):
    def interrupt(run):
        run.job.interrupted = run.tally.steps == 5

    with Job(checkpoint=path) as job:
        status, draws = walk(job, during_step=interrupt)
        assert (status, draws[-1]) == (Status.INTERRUPTED, 0.0)
        walk(job, seed=1)
    steps = []
    with Job(checkpoint=path, progress=steps.append) as job:
        assert walk(job) == whole_walk()
        assert len(steps) == 5
        assert walk(job, seed=1) == whole_walk(seed=1)


def test_an_interrupt_while_resuming_returns_what_was_saved_and_keeps_it(path):
    with_kills(lambda job: [walk(job), walk(job, seed=1)], path, 100)
    before = path.read_bytes()
    with Job(checkpoint=path) as job:
        job.interrupted = True
        assert walk(job) == whole_walk()
        assert walk(job, seed=2) == (Status.INTERRUPTED, [])
    assert path.read_bytes() == before


def test_max_time_counts_over_all_sittings_and_may_be_raised(path, clock):
    for max_time, count in [(3.95, 4), (3.95, 4), (6.95, 7)]:
        with Job(checkpoint=path, max_time=max_time) as job:
            status, draws = walk(job, during_step=ticking(clock))
        assert (status, len(draws)) == (Status.TIME_LIMIT, count)
    with Job(checkpoint=path) as job:
        assert walk(job, during_step=ticking(clock)) == whole_walk()
        assert job.seconds == 10


def test_a_stage_that_used_up_its_share_of_the_time_stays_as_it_ended(path, clock):
    def work(job):
        with job.time_share(0.1):
            first = walk(job, during_step=ticking(clock)), job.stop_reason()
        return first, walk(job, seed=1, during_step=ticking(clock))

    with Job(checkpoint=path, max_time=25) as job:
        expected = work(job)
    assert expected[0][0][0] is Status.TIME_LIMIT
    with Job(checkpoint=path, max_time=1000) as job:
        assert work(job) == expected


@pytest.mark.parametrize(("cost", "saves"), [(0.0, 50), (0.4, 4)])
def test_saves_come_every_two_seconds_and_cost_at_most_two_percent(
    tmp_path, monkeypatch, clock, cost, saves
):
    write, made = checkpoint.write_checkpoint, []

    def slowly(*arguments):
        made.append(ticking(clock, cost)(write(*arguments)))

    monkeypatch.setattr("os.fsync", lambda _: None)
    monkeypatch.setattr(checkpoint, "write_checkpoint", slowly)
    with Job(checkpoint=tmp_path / "run") as job:
        walk(job, steps=199, during_step=ticking(clock, 0.5))
        assert len(made) == saves


OTHERS = {
    "rows": {"problem": lambda: wavy(rows=25)},
    "alpha": {"problem": lambda: wavy(alpha=2e-3)},
    "bounds": {"problem": lambda: wavy(bounds=5.0)},
    "width": {"problem": lambda: wavy(units=4)},
    "solver": {"solver": make_solver("lm")},
    "solver option": {"solver": make_solver("multistart", samples=2)},
    "effort": {"budget": Budget(effort=2.0, max_iterations=3)},
    "seed": {"seed": 1},
    "start": {"start": np.ones(13)},
    "identity": {"identity": ("other", np.ones(2))},
}


def restarts(path, problem=wavy, solver=None, budget=None, identity=None, **options):
    solver, budget = solver or make_solver("multistart"), budget or Budget(max_iterations=3)
    with Job(checkpoint=path, identity=identity) as job:
        return drive(solver, problem(), job, budget, **options)


@pytest.mark.parametrize("change", OTHERS)
def test_other_data_or_options_are_refused_and_the_file_is_untouched(path, change):
    expected = restarts(path)
    before = path.read_bytes()
    with pytest.raises(InputError, match="other data or options"):
        restarts(path, **OTHERS[change])
    assert path.read_bytes() == before
    assert timeless(restarts(path)) == timeless(expected)


def test_a_damaged_file_is_refused_and_untouched(path):
    killed_walk(path)
    whole = path.read_bytes()
    places = [*range(20), *range(20, len(whole), 97), len(whole) - 1]
    flipped = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in places]
    for damaged in [*flipped, *(whole[:at] for at in places), whole + b"\n", b"x,y\n1,2\n"]:
        path.write_bytes(damaged)
        with pytest.raises(InputError, match=r"damaged|not a gota"), Job(checkpoint=path) as job:
            walk(job)
        assert path.read_bytes() == damaged
    path.write_bytes(whole.replace(b"checkpoint 1", b"checkpoint 2"))
    with pytest.raises(InputError, match="from a later gota"), Job(checkpoint=path):
        pass


def test_a_damaged_or_missing_journal_is_refused(path):
    killed_walk(path)
    journal = path.with_name("run.gota-journal")
    journal.write_bytes(b"f" * journal.stat().st_size)
    with pytest.raises(InputError, match="which is damaged"), Job(checkpoint=path) as job:
        walk(job)
    journal.unlink()
    with pytest.raises(InputError, match="cannot be read"), Job(checkpoint=path) as job:
        walk(job)


@pytest.mark.parametrize("failing", ["os.fsync", "gota.problem.checkpoint_file.Journal._write"])
def test_a_full_disk_keeps_the_last_checkpoint_and_the_run(path, monkeypatch, caplog, failing):
    killed_walk(path)
    before = path.read_bytes()

    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(failing, full)
        with Job(checkpoint=path) as job:
            assert walk(job) == whole_walk()
    assert caplog.text.count("No space left") == 1
    assert sorted(file.name for file in path.parent.iterdir()) == ["run", "run.gota-journal"]
    assert len(path.read_bytes()) == len(before)
    assert with_kills(walk, path, 6) == (whole_walk(), 1)


@pytest.mark.parametrize("name", ["missing/run", ".", "", 3])
def test_a_checkpoint_that_cannot_be_written_is_refused_before_the_work(
    tmp_path, monkeypatch, name
):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError), Job(checkpoint=name):
        pass
