"""A cluster on Dask distributed."""

import asyncio
import time
from collections.abc import Coroutine, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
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
        if parcel.handle is None or parcel.handle.status in ("error", "cancelled", "lost"):
            parcel.handle = self._hand_over(parcel.pickled)
        futures = self._client.map(remote.perform, bundles, shared=parcel.handle, pure=False)
        return self._start(self._gather(futures))

    def stop(self, name: str) -> None:
        self._start(self._stop(name))

    def _hand_over(self, pickled: bytes) -> Any:
        """As a task and not by `scatter`: the scheduler then keeps a copy, and workers share it."""
        import dask

        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1PB"}):
            return self._client.submit(bytes, pickled, pure=False)

    def _start(self, coroutine: Coroutine[Any, Any, Any]) -> Future[Any]:
        return asyncio.run_coroutine_threadsafe(coroutine, self._client.loop.asyncio_loop)

    async def _gather(self, futures: list[Any]) -> list[bytes]:
        try:
            return await self._client.gather(futures, asynchronous=True)
        finally:
            for future in futures:
                future.release()

    async def _count_threads(self) -> None:
        self.width = max(1, sum((await self._client.nthreads(asynchronous=True)).values()))

    async def _stop(self, name: str) -> None:
        await self._client.run(remote.stop, name, on_error="ignore")
