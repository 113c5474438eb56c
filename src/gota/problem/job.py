"""What the stages of one fit share: the clock, the workers, progress and interruption."""

import math
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, Self

from threadpoolctl import ThreadpoolController

from gota.errors import check_number
from gota.kernels.jit import compile_seconds
from gota.model.result import Status
from gota.problem.abandoning import abandon_compiling
from gota.problem.workers import Outcome, Task, Workers

if TYPE_CHECKING:
    from gota.problem.checkpoint import Checkpoint
    from gota.problem.cluster import Cluster

_SLACK_SECONDS, _SLACK_SHARE = 0.1, 0.025  # by which a job may plan to overrun max_time
_ECHO_SECONDS = 1.0  # `timeout` and launchers that forward signals deliver one request twice

thread_pools = cache(ThreadpoolController)  # finding the libraries takes milliseconds
_sender: ContextVar["Job | None"] = ContextVar("sender", default=None)


@dataclass(frozen=True)
class Progress:
    """Sent after every step of a top-level run."""

    stage: str  # the solver's name
    fraction: float  # of the stage's work or time, whichever is further along
    seconds: float  # since the stage began
    objective: float
    lower_bound: float | None


class Job:
    """Use it in a `with` block. Inside, Ctrl-C and SIGTERM end each run after its present step.

    With a `checkpoint` file, the runs that it holds are resumed; `identity` is all that decides
    them, such as the data and the options. `executor` is a Dask client or scheduler address, or a
    `concurrent.futures.Executor`.
    """

    def __init__(
        self,
        *,
        max_time: float | None = None,
        n_jobs: int | None = None,
        progress: Callable[[Progress], None] | None = None,
        checkpoint: str | os.PathLike[str] | None = None,
        identity: Any = None,
        executor: Any = None,
    ) -> None:
        if max_time is not None:
            check_number("max_time", max_time, above=0)
        self.max_time = math.inf if max_time is None else float(max_time)
        self.deadline = self.max_time  # of the present stage
        self.workers = Workers(n_jobs)
        self.progress = progress
        self.checkpoint: Checkpoint | None = None
        self.cluster: Cluster | None = None
        self.interrupted = False
        self.is_stepping = False  # inside a step of a top-level run
        self.has_advanced = False  # whether any run has got beyond its start
        self._path, self._identity, self._executor = checkpoint, identity, executor
        self._interrupted_at = -math.inf
        self._asked_at = self._silence = 0.0  # the last call of `stop_reason`, and a wait for one
        self._origin = _clock()
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        try:
            self._open(self._cleanup)
        except BaseException:
            self._cleanup.close()
            raise
        return self

    def _open(self, cleanup: ExitStack) -> None:
        cleanup.callback(self.workers.close)
        # BLAS threads would fight ours, and their count can change the rounding.
        cleanup.enter_context(thread_pools().limit(limits=1, user_api="blas"))
        if self._executor is not None:
            from gota.problem.cluster import open_cluster

            self.cluster = cleanup.enter_context(open_cluster(self._executor))
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                if signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler):
                    previous = signal.signal(number, self._interrupt)
                    cleanup.callback(signal.signal, number, previous)
        if self._path is not None:
            from gota.problem.checkpoint import open_checkpoint

            self.checkpoint = cleanup.enter_context(open_checkpoint(self._path, self._identity))
        self.seconds = 0.0

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def _interrupt(self, *_: object) -> None:
        if not self.interrupted:
            self.interrupted, self._interrupted_at = True, time.monotonic()
            self._cleanup.enter_context(abandon_compiling(self._can_do_without_compiling))
        elif time.monotonic() - self._interrupted_at > _ECHO_SECONDS:
            raise KeyboardInterrupt  # asked twice: do not wait for the step

    def _can_do_without_compiling(self) -> bool:
        is_ours = threading.current_thread() is threading.main_thread() or _sender.get() is self
        return is_ours and (self.is_stepping or not self.has_advanced)

    @property
    def seconds(self) -> float:
        """Since the job began, compilation excluded. A resumed job goes on counting."""
        return _clock() - self._origin

    @seconds.setter
    def seconds(self, seconds: float) -> None:
        self._origin, self._asked_at = _clock() - seconds, seconds

    @property
    def seconds_left(self) -> float:
        return min(self.deadline, self.max_time) - self.seconds

    @contextmanager
    def time_share(self, fraction: float) -> Iterator[None]:
        """Let a stage use only part of the time that is left."""
        deadline = self.deadline
        self.deadline = self.seconds + fraction * self.seconds_left
        try:
            yield
        finally:
            self.deadline = deadline

    def map(
        self,
        function: Callable[[Any, Task], Outcome],
        shared: Any,
        tasks: Sequence[Task],
        light: bool = False,
    ) -> list[Outcome]:
        """Run tasks on the workers. A long task asks `TaskJob()` whether to return early."""
        if self.cluster and len(tasks) > 1 and not self.stop_reason():
            outcomes = self.cluster.map(function, shared, tasks, self)
            if outcomes is not None:
                return outcomes
        token = _sender.set(self)
        try:
            return self.workers.map(function, shared, tasks, light)
        finally:
            _sender.reset(token)

    @property
    def capacity(self) -> int:
        """Tasks that keep the workers busy. It may shape what is computed ahead, never a result."""
        remote = self.cluster.capacity(self.seconds_left) if self.cluster else 0
        return max(4 * self.workers.count, remote)

    def stop_reason(self) -> Status | None:
        if self.interrupted:
            return Status.INTERRUPTED
        if self.deadline < math.inf:
            self._foresee_overrun()
        return Status.TIME_LIMIT if self.seconds_left <= 0 else None

    def _foresee_overrun(self) -> None:
        """On a huge table, stop early rather than begin a step that would end far too late."""
        now = self.seconds
        silence, self._asked_at = now - self._asked_at, now
        slack = max(_SLACK_SECONDS, _SLACK_SHARE * self.max_time)
        if silence > slack:
            # One long silence may be set-up. Two are the pace.
            if now + min(silence, self._silence) > self.max_time + slack:
                self.max_time = min(self.max_time, now)
            self._silence = silence


class TaskJob(Job):
    """The job of one parallel task: it has one thread, and stops when the job that sent it does."""

    def __init__(self) -> None:
        super().__init__(n_jobs=1)
        self._sender = _sender.get()

    def stop_reason(self) -> Status | None:
        return self._sender.stop_reason() if self._sender else None


def _clock() -> float:
    return time.perf_counter() - compile_seconds()
