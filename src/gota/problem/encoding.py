"""A solver's state as a stream of tagged values, exact to the bit. docs/long-runs.md defines it.

Reading imports nothing and calls no constructor: it fills in records of classes already loaded.
"""

import dataclasses
import math
import struct
import sys
from collections.abc import Callable
from enum import Enum
from functools import cache
from typing import IO, Any

import numpy as np

_COUNT, _FLOAT = struct.Struct("<Q"), struct.Struct("<d")
_CONSTANTS = {b"N": None, b"T": True, b"F": False}
_CONSTANT_TAGS = {value: tag for tag, value in _CONSTANTS.items()}
_NUMBER_KINDS = "biufc"
_BUFFER_BYTES = 1 << 16


class MalformedError(Exception):
    """The bytes are not a value that this release can build."""


def write_value(value: Any, write: Callable[[Any], object]) -> None:
    Encoder(write).encode(value)


def read_value(file: IO[bytes], own_module: str = "") -> Any:
    """The next value. Its records are of gota's classes, or of those in `own_module`."""
    try:
        return _Decoder(file, own_module).value()
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError) as error:
        raise MalformedError(error) from error
    except MemoryError as error:
        raise MalformedError("it does not fit in memory") from error


@cache
def _field_names(kind: Any) -> tuple[str, ...]:
    if dataclasses.is_dataclass(kind):
        return tuple(field.name for field in dataclasses.fields(kind))
    return getattr(kind, "_fields", ())


class Encoder:
    """Large arrays go straight to `write`, so saving needs no second copy of them."""

    def __init__(self, write: Callable[[Any], object]) -> None:
        self._write = write
        self._buffer = bytearray()
        self._places: dict[int, int] = {}  # of the objects written so far, by identity
        self._classes: dict[type, int] = {}

    def encode(self, value: Any) -> None:
        self.value(value)
        self._flush()

    def value(self, value: Any) -> None:
        kind: type = type(value)
        if kind is float:
            self._buffer += b"f" + _FLOAT.pack(value)
        elif value is None or kind is bool:
            self._buffer += _CONSTANT_TAGS[value]
        elif kind is int or kind is str:
            self._text(b"i" if kind is int else b"s", str(value))
        elif isinstance(value, np.generic) and value.dtype.kind in _NUMBER_KINDS:
            self._text(b"n", value.dtype.str)
            self._buffer += value.tobytes()
        elif kind is tuple:
            self._sequence(b"t", value)
        elif isinstance(value, tuple) and _field_names(kind):
            self._record(value)
        elif isinstance(value, Enum):
            self._buffer += b"e"
            self._class(kind)
            self.value(value.value)
        elif not self.is_repeat(value):
            self._container(value)
        if len(self._buffer) > _BUFFER_BYTES:
            self._flush()

    def is_repeat(self, value: Any) -> bool:
        """Write a reference if the object was seen before: two names for it must stay one."""
        if id(value) not in self._places:
            self._places[id(value)] = len(self._places)
            return False
        self._buffer += b"@" + _COUNT.pack(self._places[id(value)])
        return True

    def other(self, value: Any) -> None:
        raise TypeError(f"A checkpoint cannot hold a {type(value).__name__}")

    def _container(self, value: Any) -> None:
        if type(value) is np.ndarray and value.dtype.kind in _NUMBER_KINDS + "O":
            self._array(value)
        elif type(value) is list:
            self._sequence(b"l", value)
        elif type(value) is dict:
            self._sequence(b"d", [part for pair in value.items() for part in pair])
        elif dataclasses.is_dataclass(type(value)):
            self._record(value)
        else:
            self.other(value)

    def _text(self, tag: bytes, text: str) -> None:
        raw = text.encode(errors="surrogatepass")
        self._buffer += tag + _COUNT.pack(len(raw)) + raw

    def _sequence(self, tag: bytes, items: Any) -> None:
        self._buffer += tag + _COUNT.pack(len(items))
        for item in items:
            self.value(item)

    def _class(self, kind: type) -> None:
        is_new = kind not in self._classes
        self._buffer += _COUNT.pack(self._classes.setdefault(kind, len(self._classes)))
        if is_new:
            self._text(b"", " ".join([kind.__module__, kind.__qualname__, *_field_names(kind)]))

    def _record(self, value: Any) -> None:
        self._buffer += b"r"
        kind: type = type(value)
        self._class(kind)
        for name in _field_names(kind):
            self.value(getattr(value, name))

    def _array(self, array: np.ndarray) -> None:
        # The order in memory decides how BLAS rounds, and which compiled kernel runs.
        tag, stored = (b"A", array.T) if np.isfortran(array) else (b"a", array)
        self._text(tag, array.dtype.str)
        self._buffer += struct.pack(f"<{1 + stored.ndim}Q", stored.ndim, *stored.shape)
        if array.dtype == object:
            for item in stored.flat:
                self.value(item)
        elif array.nbytes < _BUFFER_BYTES:
            self._buffer += stored.tobytes()
        else:
            self._flush()
            self._write(stored.ravel().view(np.uint8).data)

    def _flush(self) -> None:
        self._write(bytes(self._buffer))
        self._buffer.clear()


class _Decoder:
    def __init__(self, file: IO[bytes], own_module: str) -> None:
        self._file, self._own_module = file, own_module
        self._seen: list[Any] = []
        self._classes: list[tuple[Any, list[str]]] = []

    def value(self) -> Any:
        match tag := self._bytes(1):
            case b"f":
                return _FLOAT.unpack(self._bytes(8))[0]
            case b"N" | b"T" | b"F":
                return _CONSTANTS[tag]
            case b"i":
                return int(self._text())
            case b"s":
                return self._text()
            case b"n":
                dtype = self._dtype(_NUMBER_KINDS)
                return np.frombuffer(self._bytes(dtype.itemsize), dtype)[0]
            case b"@":
                return self._seen[self._count()]
            case b"t":
                return tuple(self._items())
            case b"l":
                items = self._remembered([])
                items += self._items()
                return items
            case b"d":
                entries, parts = self._remembered({}), self._items()
                entries.update(zip(parts[::2], parts[1::2], strict=True))
                return entries
            case b"a" | b"A":
                return self._array(transposed=tag == b"A")
            case b"r":
                return self._record()
            case b"e":
                members = getattr(self._class()[0], "__members__", {}).values()
                return {member.value: member for member in members}[self.value()]
        raise MalformedError(f"unknown tag {tag!r}")

    def _bytes(self, count: int) -> bytes:
        if len(raw := self._file.read(count)) != count:
            raise MalformedError("it ends early")
        return raw

    def _count(self) -> int:
        return _COUNT.unpack(self._bytes(8))[0]

    def _text(self) -> str:
        return self._bytes(self._count()).decode(errors="surrogatepass")

    def _items(self) -> list[Any]:
        return [self.value() for _ in range(self._count())]

    def _remembered(self, value: Any) -> Any:
        self._seen.append(value)
        return value

    def _dtype(self, kinds: str) -> np.dtype:
        name = self._text()
        if not name[1:2] or name[1] not in kinds or (name[2:] and not name[2:].isdecimal()):
            raise MalformedError(f"unknown array type {name[:20]!r}")
        return np.dtype(name)

    def _array(self, transposed: bool) -> np.ndarray:
        dtype, place = self._dtype(_NUMBER_KINDS + "O"), len(self._seen)
        shape = [self._count() for _ in range(self._count())]
        self._seen.append(None)
        if dtype.hasobject:
            flat = np.fromiter([self.value() for _ in range(math.prod(shape))], dtype)
        else:
            flat = np.empty(math.prod(shape), dtype)
            if self._file.readinto(flat.view(np.uint8)) != flat.nbytes:  # type: ignore[attr-defined]
                raise MalformedError("it ends early")
        self._seen[place] = flat.reshape(shape).T if transposed else flat.reshape(shape)
        return self._seen[place]

    def _class(self) -> tuple[Any, list[str]]:
        if (number := self._count()) != len(self._classes):
            return self._classes[number]
        module, name, *fields = self._text().split(" ")
        is_allowed = module.startswith("gota.") or module == self._own_module
        kind = getattr(sys.modules.get(module), "__dict__", {}).get(name) if is_allowed else None
        if not (isinstance(kind, type) and kind.__module__ == module):
            raise MalformedError(f"unknown class {module[:60]}.{name[:40]}")
        if not set(fields) <= set(_field_names(kind)):
            raise MalformedError(f"{name} has other fields")
        self._classes.append((kind, fields))
        return kind, fields

    def _record(self) -> Any:
        kind, names = self._class()
        if issubclass(kind, tuple) and tuple(names) == _field_names(kind):
            return tuple.__new__(kind, [self.value() for _ in names])
        if not hasattr(kind, "__dataclass_fields__"):
            raise MalformedError(f"{kind.__name__} is no record")
        record = self._remembered(object.__new__(kind))
        for name in names:
            object.__setattr__(record, name, self.value())
        if len(names) < len(_field_names(kind)):
            _fill_in_defaults(record, names)
        return record


def _fill_in_defaults(record: Any, given: list[str]) -> None:
    """For fields that are newer than the checkpoint."""
    for field in dataclasses.fields(record):
        if field.name in given:
            continue
        if field.default_factory is not dataclasses.MISSING:
            object.__setattr__(record, field.name, field.default_factory())
        elif field.default is not dataclasses.MISSING:
            object.__setattr__(record, field.name, field.default)
        else:
            raise MalformedError(f"{type(record).__name__} lacks {field.name}")
