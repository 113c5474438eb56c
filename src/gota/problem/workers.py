"""Runs lists of pure tasks, and returns their results in order."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import copy_context
from functools import cache
from typing import TypeVar

import joblib

from gota.errors import InputError, check_number

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


class Workers:
    """A pool of threads. Kernels release the interpreter lock, so they run side by side."""

    def __init__(self, n_jobs: int | None = None) -> None:
        self.count = _thread_count(n_jobs)
        self._pool: ThreadPoolExecutor | None = None

    def map(
        self,
        function: Callable[[Shared, Task], Outcome],
        shared: Shared,
        tasks: Sequence[Task],
        light: bool = False,
    ) -> list[Outcome]:
        """[function(shared, task) for task in tasks]. `shared` is large and never changes."""
        if light or self.count == 1 or len(tasks) == 1:
            return [function(shared, task) for task in tasks]
        self._pool = self._pool or ThreadPoolExecutor(self.count, thread_name_prefix="gota")
        futures = [self._pool.submit(copy_context().run, function, shared, task) for task in tasks]
        wait(futures)  # even if one fails: no task may outlive its step
        return [future.result() for future in futures]

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)
            self._pool = None


_cores = cache(joblib.cpu_count)


def _thread_count(n_jobs: int | None) -> int:
    if n_jobs is None:
        # joblib sets this in its workers, so a parallel grid search is not oversubscribed.
        limit = os.environ.get("OMP_NUM_THREADS", "")
        return max(1, min(_cores(), int(limit))) if limit.isdecimal() else _cores()
    check_number("n_jobs", n_jobs, at_most=1024, whole=True)
    if n_jobs == 0:
        raise InputError("n_jobs must not be 0: give a count, or -1 for every core")
    return n_jobs if n_jobs > 0 else max(1, _cores() + 1 + n_jobs)
