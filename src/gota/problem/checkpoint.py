"""Saves a job's runs as they go, and hands them back when the same job is started again.

A job is a fixed sequence of runs. On a resume its code runs from the top: each run that had
ended returns its saved state at once, and the last one goes on from where it was.
"""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import numpy as np

from gota.errors import InputError
from gota.io.atomic import check_outputs, remove_drafts
from gota.model.result import Status
from gota.problem.checkpoint_file import Journal, check_checkpoint, refusal, write_checkpoint
from gota.problem.encoding import MalformedError, read_value, write_value
from gota.problem.fingerprint import fingerprint
from gota.problem.run import Run
from gota.problem.solver import Solver

INTERVAL = 2.0  # seconds between saves, at least
MAX_SHARE = 0.02  # of the run time that saving may take

_GROWTH = 1.5  # allowed for, from one save's cost to the next
_SPOOL_BYTES = 1 << 24
_OTHER_JOB = "is the checkpoint of other data or options"

_log = logging.getLogger("gota")


@contextmanager
def open_checkpoint(path: Any, identity: Any) -> Iterator["Checkpoint"]:
    if not isinstance(path, str | os.PathLike) or not os.fspath(path):
        raise InputError(f"checkpoint must be the name of a file; got {path!r}")
    path = Path(path).absolute()
    if path.exists() and not path.is_file():
        raise InputError(f"The checkpoint {path} must be a plain file")
    check_outputs([path])
    remove_drafts(path)
    with ExitStack() as stack:
        ended = SpooledTemporaryFile(_SPOOL_BYTES, dir=path.parent)  # noqa: SIM115
        stack.callback(_discard, ended)
        journal = stack.enter_context(closing(Journal(path)))
        checkpoint = Checkpoint(path, identity, ended, journal)
        if path.exists():
            try:
                checkpoint.load(stack.enter_context(path.open("rb")))
            except OSError as error:
                raise InputError(f"cannot read {path}: {error.strerror}") from error
        stack.callback(checkpoint.save_ended_runs)
        yield checkpoint


def _discard(spool: IO[bytes]) -> None:
    with suppress(OSError):  # closing flushes, which a full disk refuses
        spool.close()


class Checkpoint:
    def __init__(self, path: Path, identity: Any, ended: IO[bytes], journal: Journal) -> None:
        self.path, self.journal = path, journal
        self.is_frozen = False  # nothing that happens from now on may be saved
        self._identity = identity
        self._job_key = ""
        self._ended, self._n_ended = ended, 0  # encoded once, since their states live on
        self._is_behind = False  # whether a run has ended since the last save
        self._saved: IO[bytes] | None = None
        self._header: dict[str, Any] = {}
        self._unread = 0  # saved runs that the job has yet to reach
        self._due = 0.0
        self._has_warned = False

    def load(self, file: IO[bytes]) -> None:
        check_checkpoint(self.path, file)
        self._saved = file
        with self._reading():
            self._header = read_value(file)
            self._unread = self._header["runs"]

    def stage(self, solver: Solver, run: Run, seed: Any) -> "Stage | None":
        """The place of the job's next run. If it was saved, `run` is put back as it was."""
        if self.is_frozen or run.job.is_stepping:
            return None
        generator = None if seed is None else run.rng.bit_generator.state
        key = fingerprint((solver, run.objective, generator))
        if not self._job_key:
            start = run.start if run.warm else None
            self._job_key = fingerprint((self._identity, key, run.budget, start))
            if self._header.get("job", self._job_key) != self._job_key:
                raise refusal(self.path, _OTHER_JOB)
        stage = Stage(self, run, key)
        self.journal.begin_stretch()
        if self._unread and not self._resume(stage, solver):
            if not _has_stopped(run):
                raise refusal(self.path, _OTHER_JOB)
            self.is_frozen = True  # the stop cut short what leads up to this run
            return None
        run.journal = self._append_to_journal
        return stage

    def _resume(self, stage: "Stage", solver: Solver) -> bool:
        assert self._saved is not None
        run, module = stage.run, type(solver).__module__
        with self._reading():
            if read_value(self._saved) != stage.key:
                return False
            saved = read_value(self._saved, module)
            is_proof = saved["tally"].lower_bound is not None
            if is_proof and run.warm and not np.array_equal(saved["start"], run.start):
                return False  # its root was derived from those weights
            self.journal.restore(*saved["journal"])
            is_spent = saved["status"] is Status.WORK_LIMIT
            if is_spent and self._unread == 1 and run.max_work > saved["max_work"]:
                saved["status"] = None  # a time limit has taken the place of a proof's budget
            stage.restore(saved)
            solver.resume(run, stage.state, self.journal.entries(module))
            run.job.seconds = saved["seconds"]
        self._unread -= 1
        if not self._unread:
            self._saved.close()
            _log.warning("Resuming from %s, %.1f s into the run.", self.path, saved["seconds"])
        self._due = time.monotonic() + INTERVAL
        return True

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (MalformedError, KeyError, TypeError, AttributeError) as error:
            raise refusal(self.path, f"does not suit this release of gota ({error})") from error

    @property
    def is_due(self) -> bool:
        return not (self.is_frozen or self._unread) and time.monotonic() >= self._due

    def add_ended(self, values: list[Any], is_new: bool) -> None:
        with self._appending():
            self._ended.seek(0, os.SEEK_END)
            for value in values:
                write_value(value, self._ended.write)
            self._n_ended += 1
            self._is_behind |= is_new

    def _append_to_journal(self, entry: Any) -> None:
        if not self.is_frozen:
            with self._appending():
                self.journal.append(entry)

    @contextmanager
    def _appending(self) -> Iterator[None]:
        """What was appended in part cannot be mended, so the file on disk stays the last."""
        was_behind = self._is_behind
        self.is_frozen, self._is_behind = True, False
        try:
            yield
        except OSError as error:
            _log.warning("%s is kept, but no longer updated: %s.", self.path, error.strerror)
        else:
            self.is_frozen, self._is_behind = False, self._is_behind or was_behind

    def save_ended_runs(self) -> None:
        if self._is_behind:
            self.save([])

    def save(self, running: list[Any]) -> None:
        """A failure costs the run nothing, unless it is the first save: then no work is lost."""
        began = time.monotonic()
        runs = self._n_ended + bool(running)
        header = {"job": self._job_key, "runs": runs}
        try:
            self.journal.sync()
            write_checkpoint(self.path, header, self._ended, running)
            self._is_behind = self._has_warned = False
        except (InputError, OSError) as error:
            if not self._due:
                raise
            if not self._has_warned:
                _log.warning("The last checkpoint is kept, and the run goes on: %s.", error)
            self._has_warned = True
        now = time.monotonic()
        self._due = now + max(INTERVAL, _GROWTH * (now - began) / MAX_SHARE)


class Stage:
    """One run of the job, as the driver reports it."""

    def __init__(self, checkpoint: Checkpoint, run: Run, key: str) -> None:
        self._checkpoint, self.run, self.key = checkpoint, run, key
        self.is_resumed = False
        self.state: Any = None
        self.status: Status | None = None  # of a resumed run that had ended

    def restore(self, saved: dict[str, Any]) -> None:
        run = self.run
        self.is_resumed, self.state, self.status = True, saved["state"], saved["status"]
        run.start, run.tally, run.began = saved["start"], saved["tally"], saved["began"]
        run.message, run.notes = saved["message"], saved["notes"]
        run.rng.bit_generator.state = saved["generator"]
        run.job.has_advanced |= run.tally.steps > 0
        if saved["out_of_time"]:
            run.job.deadline = saved["seconds"]  # so the rest of its share goes as it went

    def reached(self, state: Any) -> None:
        """Between two steps. The job has not stopped, so no step so far was cut short."""
        if self._checkpoint.is_due:
            self._checkpoint.save(self._values(state, None))

    def ended(self, state: Any, status: Status) -> None:
        """A run that the job's own stop ended is not over: a resume takes its last save further."""
        checkpoint, is_new = self._checkpoint, self.status is None
        checkpoint.is_frozen |= is_new and _has_stopped(self.run)
        if not checkpoint.is_frozen:
            checkpoint.add_ended(self._values(state, status), is_new)
        if checkpoint.is_due:
            checkpoint.save_ended_runs()

    def _values(self, state: Any, status: Status | None) -> list[Any]:
        run = self.run
        record = {
            "status": status,
            "max_work": run.max_work,
            "began": run.began,
            "seconds": run.job.seconds,
            "out_of_time": status is not None and run.job.seconds_left <= 0,
            "journal": self._checkpoint.journal.stretch,
            "generator": run.rng.bit_generator.state,
            "message": run.message,
            "notes": run.notes,
            "start": run.start,
            "tally": run.tally,
            "state": state,
        }
        return [self.key, record]


def _has_stopped(run: Run) -> bool:
    """For good, and not just for this stage's share of the time."""
    return run.job.interrupted or run.job.seconds >= run.job.max_time
