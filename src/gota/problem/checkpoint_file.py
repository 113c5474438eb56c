"""The two files of a checkpoint: one replaced whole at each save, and a journal that only grows."""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from gota.errors import InputError
from gota.io.atomic import atomic_writer
from gota.problem.encoding import read_value, write_value

MAGIC, VERSION = b"gota-checkpoint ", 1
JOURNAL_SUFFIX = ".gota-journal"

_DIGEST_BYTES = 32
_CHUNK_BYTES = 1 << 20


def refusal(path: Path, cause: str) -> InputError:
    return InputError(f"{path} {cause}; to start afresh, delete it or name another checkpoint")


class _Hashing:
    """Passes bytes on, and keeps their digest."""

    def __init__(self, write: Callable[[Any], object]) -> None:
        self._write, self.digest = write, hashlib.sha256()

    def write(self, data: Any) -> None:
        self.digest.update(data)
        self._write(data)


def write_checkpoint(path: Path, header: Any, encoded: IO[bytes], values: list[Any]) -> None:
    """The header, then values that are already `encoded`, then further `values`."""
    with atomic_writer(path) as file:
        output = _Hashing(file.write)
        output.write(MAGIC + b"%d\n" % VERSION)
        write_value(header, output.write)
        encoded.seek(0)
        shutil.copyfileobj(encoded, output, _CHUNK_BYTES)
        for value in values:
            write_value(value, output.write)
        file.write(output.digest.digest())


def check_checkpoint(path: Path, file: IO[bytes]) -> None:
    """Refuse anything but a whole checkpoint, and leave the file at its header."""
    first = file.readline(len(MAGIC) + 10)
    version = first.removeprefix(MAGIC).strip()
    if not first.startswith(MAGIC):
        raise InputError(f"{path} exists and is not a gota checkpoint; choose another name")
    if version.isdigit() and int(version) > VERSION:
        raise refusal(path, f"is a checkpoint of version {int(version)}, from a later gota")
    size = file.seek(0, os.SEEK_END)
    if _digest(file, 0, size - _DIGEST_BYTES).digest() != file.read():
        raise refusal(path, "is damaged: its checksum does not match")
    file.seek(len(first))


def _digest(file: IO[bytes], begin: int, end: int) -> Any:
    digest = hashlib.sha256()
    file.seek(begin)
    for position in range(begin, end, _CHUNK_BYTES):
        digest.update(file.read(min(_CHUNK_BYTES, end - position)))
    return digest


class Journal:
    """What runs have logged. A checkpoint names a stretch of it, and what lies beyond is void.

    Nothing is ever truncated: a resumed run writes over the void with the same bytes.
    """

    def __init__(self, checkpoint: Path) -> None:
        self._checkpoint = checkpoint
        self.path = checkpoint.with_name(checkpoint.name + JOURNAL_SUFFIX)
        self._file: IO[bytes] | None = None
        self._begin = self._end = 0
        self._digest = hashlib.sha256()

    def begin_stretch(self) -> None:
        self._begin, self._digest = self._end, hashlib.sha256()

    @property
    def stretch(self) -> tuple[int, int, str]:
        return self._begin, self._end, self._digest.hexdigest()

    def append(self, entry: Any) -> None:
        if self._file is None:
            self.path.touch(mode=self._checkpoint.stat().st_mode & 0o666)
            self._file = self.path.open("r+b")
        self._file.seek(self._end)
        write_value(entry, self._write)

    def _write(self, data: Any) -> None:
        assert self._file is not None
        self._end += self._file.write(data)
        self._digest.update(data)

    def sync(self) -> None:
        if self._file is not None:
            self._file.flush()
            os.fsync(self._file.fileno())

    def restore(self, begin: int, end: int, digest: str) -> None:
        """Go on from a saved stretch."""
        self._begin, self._end, self._digest = begin, end, hashlib.sha256()
        if begin == end:
            return
        try:
            with self.path.open("rb") as file:
                self._digest = _digest(file, begin, end)
        except OSError as error:
            cause = f"needs {self.path.name}, which cannot be read ({error.strerror})"
            raise refusal(self._checkpoint, cause) from error
        if self._digest.hexdigest() != digest:
            raise refusal(self._checkpoint, f"needs {self.path.name}, which is damaged")

    def entries(self, own_module: str) -> Iterator[Any]:
        """Those of the present stretch."""
        if self._begin == self._end:
            return
        with self.path.open("rb") as file:
            file.seek(self._begin)
            while file.tell() < self._end:
                yield read_value(file, own_module)

    def close(self) -> None:
        if self._file is not None:
            with suppress(OSError):  # what a checkpoint names was synced
                self._file.close()
