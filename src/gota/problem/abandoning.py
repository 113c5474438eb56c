"""Leaves a step half done when a stopped job would otherwise wait long for it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from numba.core import event


class StepAbandoned(KeyboardInterrupt):
    """Raised inside a step and caught by the driver. Elsewhere it is a plain Ctrl-C."""

    def __init__(self, while_compiling: bool = False) -> None:
        super().__init__()
        self.while_compiling = while_compiling


class _Brake(event.Listener):
    def __init__(self, applies: Callable[[], bool]) -> None:
        self.applies = applies

    def on_start(self, _: event.Event) -> None:
        if self.applies():
            raise StepAbandoned(while_compiling=True)

    def on_end(self, _: event.Event) -> None:
        pass


@contextmanager
def abandon_compiling(applies: Callable[[], bool]) -> Iterator[None]:
    """Stop Numba between two of its passes, in any thread. Cached kernels still load."""
    with event.install_listener("numba:run_pass", _Brake(applies)):
        yield
