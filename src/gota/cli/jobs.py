"""The clock, the workers and the progress bar of a command."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from gota.cli.options import LongRun, Search
from gota.fitting.progress import show_progress
from gota.problem import Job


@contextmanager
def open_job(
    search: Search, long_run: LongRun | None = None, identity: Any = None
) -> Iterator[Job]:
    """`identity` is all that decides the result, so that a checkpoint of other work is refused."""
    long_run = long_run or LongRun()
    with (
        show_progress(log_every=10.0) as progress,
        Job(
            max_time=search.max_time,
            n_jobs=search.jobs,
            progress=progress,
            checkpoint=long_run.checkpoint,
            identity=identity,
            executor=long_run.scheduler,
        ) as job,
    ):
        yield job
