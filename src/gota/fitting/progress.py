"""Shows a running fit on standard error."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import BarColumn, TextColumn
from rich.progress import Progress as Bar

if TYPE_CHECKING:
    from gota.problem import Progress

Listener = Callable[["Progress"], None]


@contextmanager
def show_progress(log_every: float, log_first: bool = False) -> Iterator[Listener]:
    """A bar on a terminal. Elsewhere, such as in a log, a line every `log_every` seconds."""
    console = Console(stderr=True, markup=False, highlight=False)
    if not (console.is_interactive or console.is_jupyter):
        yield _logger(console, log_every, log_first)
        return
    columns = TextColumn("{task.description}"), BarColumn(20), TextColumn("{task.fields[state]}")
    with Bar(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("starting", total=1.0, state="")
        yield lambda progress: bar.update(
            task, description=progress.stage, completed=progress.fraction, state=describe(progress)
        )


def _logger(console: Console, every: float, first: bool) -> Listener:
    last = -math.inf if first else time.monotonic()

    def log(progress: "Progress") -> None:
        nonlocal last
        if time.monotonic() - last >= every:
            last = time.monotonic()
            console.print(f"{progress.stage}: {describe(progress)}", soft_wrap=True)

    return log


def describe(progress: "Progress") -> str:
    parts = [f"best objective {progress.objective:.6g}"]
    if progress.lower_bound is not None and progress.objective > 0:
        parts.append(f"gap {max(0.0, 1 - progress.lower_bound / progress.objective):.2%}")
    if progress.fraction > 0:
        # The stage ends sooner if it closes the gap or keeps finding the same minimum.
        left = progress.seconds * (1 - progress.fraction) / progress.fraction
        if left < 1e8:
            parts.append(f"up to {timedelta(seconds=math.ceil(left))} left")
    return ", ".join(parts)
