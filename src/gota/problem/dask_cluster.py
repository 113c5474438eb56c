"""A cluster on Dask distributed."""

import asyncio
import time
from collections.abc import Coroutine, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from typing import Any

from gota.errors import InputError, require
from gota.problem import remote
from gota.problem.cluster import Cluster, Parcel

_CONNECT_SECONDS = 10
_COUNT_SECONDS = 5.0  # between counts of the workers, which may come and go


@contextmanager
def connect(target: Any) -> Iterator["DaskCluster"]:
    """To a scheduler's address, or through the user's client, which stays open."""
    distributed = require("distributed", "dask")
    if isinstance(target, distributed.Client):
        if target.asynchronous or target.status != "running":
            raise InputError("executor must be a Dask client that is open and not asynchronous")
        yield DaskCluster(target)
        return
    if not isinstance(target, str) or not target.strip():
        raise InputError(
            "executor must be a Dask client, a scheduler's address or a "
            f"concurrent.futures.Executor; got {target!r}"
        )
    try:
        client = distributed.Client(target.strip(), timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {target}: {error}") from error
    with client:
        yield DaskCluster(client)


class DaskCluster(Cluster):
    """Dask runs again whatever a lost worker held, the shared value included."""

    def __init__(self, client: Any) -> None:
        super().__init__()
        self._client = client
        self.width = max(1, sum(client.nthreads().values()))
        self._counted = time.monotonic()

    def send(self, bundles: list[bytes], parcel: Parcel) -> Future[list[bytes]]:
        if self._client.status != "running":
            raise ConnectionError("the scheduler is lost")
        if time.monotonic() - self._counted > _COUNT_SECONDS:
            self._counted = time.monotonic()
            self._start(self._count_threads())
        return self._start(self._perform(bundles, parcel))

    def stop(self, name: str) -> None:
        self._start(self._stop(name))

    def _start(self, coroutine: Coroutine[Any, Any, Any]) -> Future[Any]:
        return asyncio.run_coroutine_threadsafe(coroutine, self._client.loop.asyncio_loop)

    async def _perform(self, bundles: list[bytes], parcel: Parcel) -> list[bytes]:
        """First without the shared value, which would draw all bundles to the workers near it."""
        answers = await self._gather(self._client.map(_perform_or_ask, bundles, pure=False))
        askers = {index: worker for index, worker in enumerate(answers) if isinstance(worker, str)}
        if askers:
            submit = partial(self._client.submit, allow_other_workers=True, pure=False)
            shared = self._handle(parcel)
            again = [
                submit(remote.perform, bundles[index], shared, workers=[worker])
                for index, worker in askers.items()
            ]
            for index, answer in zip(askers, await self._gather(again), strict=True):
                answers[index] = answer
        return answers

    def _handle(self, parcel: Parcel) -> Any:
        """A task and not `scatter`: the scheduler keeps a copy, and workers pass theirs on."""
        import dask

        if parcel.handle is None or parcel.handle.status in ("error", "cancelled"):
            with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1PB"}):
                parcel.handle = self._client.submit(bytes, parcel.pickled, pure=False)
        return parcel.handle

    async def _gather(self, futures: list[Any]) -> list[Any]:
        try:
            return await self._client.gather(futures, asynchronous=True)
        finally:
            for future in futures:
                future.release()

    async def _count_threads(self) -> None:
        self.width = max(1, sum((await self._client.nthreads(asynchronous=True)).values()))

    async def _stop(self, name: str) -> None:
        await self._client.run(remote.stop, name, on_error="ignore")


def _perform_or_ask(bundle: bytes) -> bytes | str:
    """The answer, or this worker's address if it lacks the shared value."""
    from distributed import get_worker

    return remote.perform(bundle) or get_worker().address
