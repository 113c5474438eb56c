"""Sends a job's tasks to other processes or machines. If they fail, the job's threads take over."""

import itertools
import logging
import pickle
import threading
import time
import uuid
from abc import ABC, abstractmethod
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, InvalidStateError, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import cloudpickle

from gota.problem import remote
from gota.problem.abandoning import StepAbandoned
from gota.problem.fingerprint import code_fingerprint
from gota.problem.job import Job

_POLL_SECONDS = 0.02
_GRACE_SECONDS = 0.1  # for tasks to hand in what they have, once the job has stopped
_PATIENCE_SECONDS = 15.0  # before a wait is explained
# A scheduler spends about 2 ms on a bundle, so bundles must grow with the cluster that it feeds.
_BUNDLE_SECONDS, _BUNDLE_SECONDS_A_WORKER = 0.2, 0.02
_BUNDLES_A_WORKER = 4  # in a full map, to even out the load
_ASSUMED_WIDTH = 8  # of an executor, which does not tell its own
_MAX_FAILURES = 3  # in a row, before the cluster is given up

_log = logging.getLogger("gota")


@contextmanager
def open_cluster(executor: Any) -> Iterator["Cluster"]:
    if isinstance(executor, Executor):
        yield ExecutorCluster(executor)
    else:
        from gota.problem.dask_cluster import connect

        with connect(executor) as cluster:
            yield cluster


@dataclass(eq=False)
class Parcel:
    """A shared value, pickled once."""

    value: Any  # held, so that no other object takes its id
    pickled: bytes
    name: str = field(default_factory=lambda: uuid.uuid4().hex)
    handle: Any = None  # of the cluster's copy


class Cluster(ABC):
    width = 1  # how many tasks can run at once

    def __init__(self) -> None:
        self._parcels: OrderedDict[tuple[int, ...], Parcel] = OrderedDict()
        self.task_seconds = _BUNDLE_SECONDS  # the mean of the last map
        self._failures = 0
        self._has_explained = False

    @abstractmethod
    def send(self, bundles: list[bytes], parcel: Parcel) -> Future[list[bytes]]:
        """Start `remote.perform` on each bundle. Cancelling the future withdraws them."""

    def stop(self, name: str) -> None:  # noqa: B027
        """Call `remote.stop` on the workers if there is a way to, without waiting."""

    def map(
        self, function: Callable[..., Any], shared: Any, tasks: Sequence[Any], job: Job
    ) -> list[Any] | None:
        """The outcomes in order, or None if the caller must compute them itself."""
        if self._failures >= _MAX_FAILURES:
            return None
        try:
            parcel, name = self._parcel(shared), uuid.uuid4().hex
            order = remote.Order(code_fingerprint(), name, parcel.name, job.seconds_left, function)
            parts = self._bundled(tasks)
            future = self.send([cloudpickle.dumps((order, part)) for part in parts], parcel)
            answers = [pickle.loads(answer) for answer in self._await(future, name, job)]
        except Exception as error:
            self._note_failure(error)
            return None
        self._failures = 0
        self.task_seconds = max(sum(seconds for _, seconds in answers) / len(tasks), 1e-4)
        return [outcome for outcomes, _ in answers for outcome in outcomes]

    def _parcel(self, shared: Any) -> Parcel:
        key = tuple(map(id, shared)) if type(shared) is tuple else (id(shared),)
        if key not in self._parcels:
            self._parcels[key] = Parcel(shared, cloudpickle.dumps(shared))
        self._parcels.move_to_end(key)
        if len(self._parcels) > remote.KEPT:
            self._parcels.popitem(last=False)
        return self._parcels[key]

    @property
    def _bundle_seconds(self) -> float:
        return max(_BUNDLE_SECONDS, _BUNDLE_SECONDS_A_WORKER * self.width)

    def capacity(self, seconds_left: float) -> int:
        """The tasks in a full map. The time limit cuts off the last map, so that one is short."""
        seconds = min(_BUNDLES_A_WORKER * self._bundle_seconds, seconds_left / 4)
        return self.width * max(1, int(seconds / self.task_seconds))

    def count_bundles(self, n_tasks: int) -> int:
        """The same number for each worker."""
        waves = round(n_tasks * self.task_seconds / self._bundle_seconds / self.width)
        return min(n_tasks, max(1, waves) * self.width)

    def _bundled(self, tasks: Sequence[Any]) -> list[list[Any]]:
        count = self.count_bundles(len(tasks))
        ends = [len(tasks) * number // count for number in range(count + 1)]
        return [list(tasks[first:end]) for first, end in itertools.pairwise(ends)]

    def _await(self, future: Future[list[bytes]], name: str, job: Job) -> list[bytes]:
        began = time.monotonic()
        try:
            while not job.stop_reason():
                if _is_done(future, _POLL_SECONDS):
                    return future.result()
                if time.monotonic() - began > _PATIENCE_SECONDS and not self._has_explained:
                    self._has_explained = True
                    _log.warning("Waiting for the workers: they may be busy, compiling or absent.")
            self.stop(name)
            if not _is_done(future, _GRACE_SECONDS * (5 if job.interrupted else 1)):
                raise StepAbandoned
            return future.result()
        finally:
            future.cancel()

    def _note_failure(self, error: BaseException) -> None:
        self._failures += 1
        cause = f"{type(error).__name__}: {error}".splitlines()[0]
        if self._failures == 1:
            _log.warning("The cluster failed (%s); this machine does the round instead.", cause)
        elif self._failures == _MAX_FAILURES:
            self.width = 0  # so that nothing is computed ahead for it
            _log.warning("The cluster keeps failing (%s); this machine goes on alone.", cause)


def _is_done(future: Future[Any], timeout: float) -> bool:
    return bool(wait([future], timeout).done) or future.cancelled()


class ExecutorCluster(Cluster):
    """Any executor. A bundle carries the shared value only after a worker has asked for it."""

    def __init__(self, executor: Executor) -> None:
        super().__init__()
        self._executor = executor
        self.width = _ASSUMED_WIDTH

    def count_bundles(self, n_tasks: int) -> int:
        """Every task goes alone, for an executor of any width to spread."""
        return n_tasks

    def send(self, bundles: list[bytes], parcel: Parcel) -> Future[list[bytes]]:
        whole: Future[list[bytes]] = Future()
        parts = [self._executor.submit(remote.perform, bundle) for bundle in bundles]

        def collect() -> None:
            try:
                for index, bundle in enumerate(bundles):
                    if parts[index].result() is None and not whole.cancelled():
                        parts[index] = self._executor.submit(remote.perform, bundle, parcel.pickled)
                answers: list[Any] = [part.result() for part in parts]
                whole.set_result(answers)
            except Exception as error:
                with suppress(InvalidStateError):  # it was cancelled
                    whole.set_exception(error)

        whole.add_done_callback(lambda _: [part.cancel() for part in parts])
        threading.Thread(target=collect, name="gota-collect", daemon=True).start()
        return whole
