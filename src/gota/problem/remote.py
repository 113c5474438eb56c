"""The worker's side of a cluster: it runs bundles of tasks, and keeps the data that they share."""

import pickle
import threading
from collections import OrderedDict, deque
from functools import cache
from typing import Any, NamedTuple

import cloudpickle

from gota.model.result import Status
from gota.problem.fingerprint import code_fingerprint
from gota.problem.job import Job, thread_pools

KEPT = 4  # shared values, on the sender and on each worker

_lock = threading.Lock()
_shared: OrderedDict[str, Any] = OrderedDict()
_stopped: deque[str] = deque(maxlen=64)


class Order(NamedTuple):
    """What all the bundles of one map have in common."""

    code: str  # the sender's fingerprint
    name: str  # of this map
    shared_name: str
    seconds_left: float  # when it was sent: a worker never stops before the sender does
    function: Any


class _Sender(Job):
    """Stands in for the job that sent the tasks."""

    def __init__(self, order: Order) -> None:
        super().__init__(n_jobs=1)
        self.deadline, self._name = order.seconds_left, order.name

    def stop_reason(self) -> Status | None:
        return Status.INTERRUPTED if self._name in _stopped else super().stop_reason()


def perform(bundle: bytes, shared: bytes | None = None) -> bytes | None:
    """The pickled outcomes and their seconds, or None to ask for the shared value."""
    order, tasks = pickle.loads(bundle)
    if order.code != code_fingerprint():
        raise RuntimeError("a worker has another release of gota")
    with _lock:
        _limit_threads()
        if order.shared_name not in _shared:
            if shared is None:
                return None
            _shared[order.shared_name] = pickle.loads(shared)
        _shared.move_to_end(order.shared_name)
        value = _shared[order.shared_name]
        while len(_shared) > KEPT:
            _shared.popitem(last=False)
    sender = _Sender(order)
    outcomes = sender.map(order.function, value, tasks)
    return cloudpickle.dumps((outcomes, sender.seconds))


def stop(name: str) -> None:
    """Tell the tasks of one map to return what they have."""
    _stopped.append(name)


@cache
def _limit_threads() -> None:
    """One BLAS thread, as on the sender, so that both round alike."""
    thread_pools().limit(limits=1, user_api="blas")
