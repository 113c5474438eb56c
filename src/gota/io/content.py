"""The bytes of a table. A large file is mapped, as copying it costs a quarter of parsing it."""

import mmap
from contextlib import suppress
from pathlib import Path

import numpy as np

Content = bytes | mmap.mmap

_SMALLEST_MAPPED = 2**22
_BLOCK = 2**18  # stays in the cache


def load(path: Path) -> Content:
    with path.open("rb") as file:
        if path.stat().st_size >= _SMALLEST_MAPPED:
            with suppress(OSError):  # not every file system can map
                return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        return file.read()


def count(content: Content, character: str, start: int = 0) -> int:
    """How often an ASCII character occurs from `start` on."""
    codes = np.frombuffer(content, np.uint8)
    blocks = (codes[at : at + _BLOCK] for at in range(start, len(codes), _BLOCK))
    return sum(int(np.count_nonzero(block == ord(character))) for block in blocks)


def is_ascii(content: Content) -> bool:
    return bool(np.frombuffer(content, np.uint8).max(initial=0) < 128)
