"""The clock, the workers and the progress bar of a command."""

from collections.abc import Iterator
from contextlib import contextmanager

from gota.cli.options import Search
from gota.fitting.progress import show_progress
from gota.problem import Job


@contextmanager
def open_job(search: Search) -> Iterator[Job]:
    with (
        show_progress(log_every=10.0) as progress,
        Job(max_time=search.max_time, n_jobs=search.jobs, progress=progress) as job,
    ):
        yield job
