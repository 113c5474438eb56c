"""What the stages of one fit share: the clock, the workers, progress and interruption."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

from threadpoolctl import ThreadpoolController

from gota.errors import check_number
from gota.kernels.jit import compile_seconds
from gota.model.result import Status
from gota.problem.workers import Outcome, Task, Workers

_thread_pools = cache(ThreadpoolController)  # finding the libraries takes milliseconds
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
    """Use it in a `with` block. Inside, Ctrl-C and SIGTERM end each run after its present step."""

    def __init__(
        self,
        *,
        max_time: float | None = None,
        n_jobs: int | None = None,
        progress: Callable[[Progress], None] | None = None,
    ) -> None:
        if max_time is not None:
            check_number("max_time", max_time, above=0)
        self.deadline = math.inf if max_time is None else float(max_time)
        self.workers = Workers(n_jobs)
        self.progress = progress
        self.interrupted = False
        self._origin = _clock()
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        self._cleanup.callback(self.workers.close)
        # BLAS threads would fight ours, and their count can change the rounding.
        self._cleanup.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                if signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler):
                    previous = signal.signal(number, self._interrupt)
                    self._cleanup.callback(signal.signal, number, previous)
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def _interrupt(self, *_: object) -> None:
        if self.interrupted:
            raise KeyboardInterrupt  # asked twice: do not wait for the step
        self.interrupted = True

    @property
    def seconds(self) -> float:
        """Since the job began, compilation excluded."""
        return _clock() - self._origin

    @property
    def seconds_left(self) -> float:
        return self.deadline - self.seconds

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
        self, function: Callable[[Any, Task], Outcome], shared: Any, tasks: Sequence[Task]
    ) -> list[Outcome]:
        """Run tasks on the workers. A long task asks `TaskJob()` whether to return early."""
        token = _sender.set(self)
        try:
            return self.workers.map(function, shared, tasks)
        finally:
            _sender.reset(token)

    def stop_reason(self) -> Status | None:
        if self.interrupted:
            return Status.INTERRUPTED
        return Status.TIME_LIMIT if self.seconds_left <= 0 else None


class TaskJob(Job):
    """The job of one parallel task: it has one thread, and stops when the job that sent it does."""

    def __init__(self) -> None:
        super().__init__(n_jobs=1)
        self._sender = _sender.get()

    def stop_reason(self) -> Status | None:
        return self._sender.stop_reason() if self._sender else None


def _clock() -> float:
    return time.perf_counter() - compile_seconds()
