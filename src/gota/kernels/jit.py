"""The ways to compile a kernel, their disk cache, and the time that compiling takes."""

import hashlib
import logging
import os
import re
import tempfile
import threading
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import event
from numba.types import unliteral

Kernel = TypeVar("Kernel", bound=Callable[..., Any])

_PACKAGE_PARENT = Path(__file__).parents[2]
_IMPORT = re.compile(rb"^from (gota[\w.]*) import", re.MULTILINE)


def fast(function: Kernel) -> Kernel:
    """Compile for speed: sums may be reordered, but NaN and infinity keep their meaning."""
    return _compile(function, fastmath={"contract", "reassoc", "nsz", "arcp"})


def rigorous(function: Kernel) -> Kernel:
    """Compile with IEEE arithmetic exactly as written, whoever calls it."""
    return _compile(function, fastmath=False)


def inner(function: Kernel) -> Kernel:
    """A part of a fast kernel. It allocates nothing and Python cannot call it.

    So it counts no references and needs no wrapper, which halves the time to compile it.
    """
    return _compile_part(function, forceinline=False)


def inlined(function: Kernel) -> Kernel:
    """An inner part that works on vectors, which must stay in registers."""
    return _compile_part(function, forceinline=True)


def rigorous_inner(function: Kernel) -> Kernel:
    """An inner part with IEEE arithmetic exactly as written."""
    return _compile_part(function, forceinline=False, exact=True)


def _compile_part(function: Kernel, forceinline: bool, exact: bool = False) -> Kernel:
    decorate = numba.njit(
        fastmath=False if exact else {"contract"},
        error_model="numpy",
        forceinline=forceinline,
        no_cpython_wrapper=True,
        no_cfunc_wrapper=True,
        _nrt=False,
    )
    part = decorate(function)
    # Numba would compile the part again for each constant that it is called with.
    resolve = part.get_call_template
    part.get_call_template = lambda kinds, named: resolve(tuple(map(unliteral, kinds)), named)
    return cast(Kernel, part)


def _compile(function: Kernel, fastmath: set[str] | bool) -> Kernel:
    folder = _cache_folder(Path(function.__code__.co_filename))
    decorate = numba.njit(
        fastmath=fastmath,
        nogil=True,
        error_model="numpy",
        no_cfunc_wrapper=True,
        cache=folder is not None,
    )
    # Numba reads this setting once, while it decorates.
    setting, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        return cast(Kernel, decorate(function))
    finally:
        numba.config.CACHE_DIR = setting


@cache
def _cache_folder(source: Path) -> Path | None:
    """A folder of the user's own, or None if it cannot be written.

    Numba notices edits to a kernel's own file only, so the name covers all that the file imports.
    """
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("gota")
    folder = Path(root, source_digest(source))
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder


def source_digest(source: Path, package_parent: Path = _PACKAGE_PARENT) -> str:
    """A hash of a file and of every gota file that it imports, directly or not."""
    files, digest = [source], hashlib.sha256(numba.__version__.encode())
    for file in files:
        text = file.read_bytes()
        digest.update(text)
        for module in _IMPORT.findall(text):
            path = package_parent.joinpath(*module.decode().split("."))
            found = sorted(path.glob("*.py")) if path.is_dir() else [path.with_suffix(".py")]
            files += [other for other in found if other not in files]
    return digest.hexdigest()[:16]


class _CompilerWatch(event.Listener):
    """Adds up the time that Numba holds its lock: compiling, or loading from the cache."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.depth = 0
        self.started = 0.0
        self.total = 0.0

    def on_start(self, _: event.Event) -> None:
        with self.lock:
            if self.depth == 0:
                self.started = time.perf_counter()
            self.depth += 1

    def on_end(self, _: event.Event) -> None:
        with self.lock:
            self.depth -= 1
            if self.depth == 0:
                self.total += time.perf_counter() - self.started


class _CompilerNotice(event.Listener):
    """Explains the wait, once a process."""

    given = False

    def on_start(self, started: event.Event) -> None:
        if not self.given and started.data["dispatcher"].py_func.__module__.startswith("gota."):
            self.given = True
            logging.getLogger("gota").warning(
                "Compiling for this processor. This takes about half a minute, the first time only."
            )

    def on_end(self, _: event.Event) -> None:
        pass


_watch = _CompilerWatch()
event.register("numba:compiler_lock", _watch)
event.register("numba:compile", _CompilerNotice())


def compile_seconds() -> float:
    """How long this process has spent compiling kernels and loading them."""
    with _watch.lock:
        return _watch.total + (time.perf_counter() - _watch.started if _watch.depth else 0.0)
