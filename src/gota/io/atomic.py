"""Writes that leave either the old file or the whole new one, and checks to run before the work."""

import hashlib
import os
import secrets
import stat
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from gota.errors import InputError

PathLike = str | os.PathLike[str]


def write_atomic(path: PathLike, data: str | bytes) -> None:
    """Replace `path` with `data` (text as UTF-8) in one step."""
    with atomic_writer(path) as file:
        file.write(data.encode() if isinstance(data, str) else data)


@contextmanager
def atomic_writer(path: PathLike) -> Iterator[BinaryIO]:
    """Open a binary file that takes the place of `path` once the block ends without an error.

    A link is followed and an existing file keeps its permissions. Devices and pipes, which cannot
    be replaced, are written directly.
    """
    try:
        if _is_stream(Path(path)):
            with Path(path).open("wb") as stream:
                yield stream
        else:
            with _replacing(Path(os.path.realpath(path))) as file:
                yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise _unwritable(path, error) from error


def check_outputs(
    outputs: Iterable[PathLike | None], inputs: Iterable[PathLike | None] = ()
) -> None:
    """Refuse outputs that cannot be written, or that would overwrite an input or each other.

    `None` entries are skipped, and the input "-" stands for standard input.
    """
    taken = {_identity(path): "it is an input" for path in inputs if path is not None}
    for path in outputs:
        if path is None:
            continue
        try:
            if _is_stream(Path(path)):
                continue
            if (identity := _identity(path)) in taken:
                raise InputError(f"cannot write {path}: {taken[identity]}; choose another name")
            taken[identity] = "another output has the same name"
            target = Path(os.path.realpath(path))
            _check_replaceable(target)
            tempfile.TemporaryFile(dir=target.parent).close()
        except OSError as error:
            raise _unwritable(path, error) from error


def remove_drafts(path: PathLike) -> None:
    """Delete the unfinished writes to `path` that killed processes left. None may be under way."""
    target = Path(os.path.realpath(path))
    for draft in target.parent.glob(_draft_name(target, "*")):
        with suppress(OSError):
            draft.unlink()


def _draft_name(target: Path, token: str) -> str:
    return f".gota-{hashlib.sha256(os.fsencode(target.name)).hexdigest()[:16]}-{token}.tmp"


@contextmanager
def _replacing(target: Path) -> Iterator[BinaryIO]:
    _check_replaceable(target)
    draft = target.with_name(_draft_name(target, secrets.token_hex(8)))
    try:
        with draft.open("xb") as file:
            with suppress(FileNotFoundError):
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    # The rename is durable once the folder is. Windows and some network drives cannot sync one.
    with suppress(OSError):
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _check_replaceable(target: Path) -> None:
    if target.is_dir():
        raise IsADirectoryError(0, "it is a folder")
    if not target.parent.is_dir():
        raise FileNotFoundError(0, f"the folder {target.parent} does not exist")
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(0, "it is read-only")


def _is_stream(path: Path) -> bool:
    return path.exists() and not path.is_file() and not path.is_dir()


def _identity(path: PathLike) -> object:
    """What two names of one file share, links and redirected standard input included."""
    try:
        status = os.fstat(0) if str(path) == "-" else Path(path).stat()
    except OSError:
        return os.path.normcase(os.path.realpath(path))
    return status.st_dev, status.st_ino


def _unwritable(path: PathLike, error: OSError) -> InputError:
    return InputError(f"cannot write {path}: {error.strerror or error}")
