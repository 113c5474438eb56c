"""The words of a text file, each with its line, read in order."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gota.errors import InputError, check_number

MAX_BYTES = 100_000_000
_COMMENT = re.compile(r"(^|\s)#.*")


class Tokens:
    """`#` at the start of a word begins a comment."""

    def __init__(self, path: Path) -> None:
        self.path, self.line = path, 1
        try:
            with path.open(encoding="utf-8-sig") as file:
                text = file.read(MAX_BYTES + 1)
        except (OSError, UnicodeError) as error:
            raise InputError(f"Cannot read {path} as UTF-8 text: {error}") from error
        if len(text) > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES:,} characters")
        self._words = _words(text)
        self._ahead = next(self._words, None)

    def error(self, message: str, line: int | None = None) -> InputError:
        return InputError(f"{self.path}, line {line or self.line}: {message}")

    def peek(self) -> str | None:
        return self._ahead and self._ahead[1]

    def word(self, what: str) -> str:
        if self._ahead is None:
            raise self.error(f"the file ends before {what}")
        (self.line, word), self._ahead = self._ahead, next(self._words, None)
        return word

    def number(self, what: str, **limits: Any) -> Any:
        """`limits` are those of `check_number`."""
        word = self.word(what)
        value = as_number(word)
        if value is not None and limits.get("whole") and value.is_integer():
            value = int(value)
        try:
            check_number(what, word[:40] if value is None else value, **limits)
        except InputError as error:
            raise self.error(str(error)) from error
        return value


def as_number(word: str) -> float | None:
    try:
        value = float(word)
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def _words(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.split("\n"), start=1):
        for word in _COMMENT.sub("", line).split():
            yield number, word
