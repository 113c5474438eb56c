"""Dataclasses to and from JSON's values. Type hints, never the file, decide what is built."""

import dataclasses
import math
import types
import typing
from enum import Enum
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gota.errors import InputError

_NOT_FINITE = ("inf", "-inf", "nan")  # JSON has no such numbers, so they are stored as text
_KINDS = {str: "text", int: "a whole number", float: "a number", bool: "true or false"}

_hints = cache(typing.get_type_hints)


def to_plain(value: Any) -> Any:
    """Lists, dicts and scalars that `json.dumps` writes without loss."""
    if hasattr(value, "to_json"):
        return value.to_json()
    if dataclasses.is_dataclass(value):
        fields = dataclasses.fields(value)
        return {field.name: to_plain(getattr(value, field.name)) for field in fields}
    if isinstance(value, np.ndarray):
        return value.tolist() if np.isfinite(value).all() else to_plain(value.tolist())
    if isinstance(value, np.generic):
        return to_plain(value.item())
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, list | tuple):
        return [to_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: to_plain(item) for key, item in value.items()}
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value


def from_plain(hint: Any, value: Any, place: str) -> Any:
    """The inverse of `to_plain`. `place` names the value in errors."""
    origin, parts = typing.get_origin(hint) or hint, typing.get_args(hint)
    if origin in (types.UnionType, typing.Union):
        return _one_of(parts, value, place)
    if origin is typing.Literal:
        return _choice(parts, value, place)
    if origin in (np.ndarray, NDArray):  # the origin of NDArray[...] from NumPy 2.5 on
        return _array(value, place)
    if origin in (tuple, list):
        return origin(_items(origin, parts, value, place))
    if origin is dict:
        _expect(isinstance(value, dict), place, "an object")
        return {key: from_plain(parts[1], item, place) for key, item in value.items()}
    if hasattr(hint, "from_json"):
        return hint.from_json(value)
    if dataclasses.is_dataclass(hint):
        return _record(hint, value, place)
    if issubclass(hint, Enum):
        return hint(_choice([member.value for member in hint], value, place))
    if hint is float and (value in _NOT_FINITE or (type(value) is int and abs(value) < 1e308)):
        return float(value)
    _expect(type(value) is hint, place, _KINDS[hint])
    return value


def _expect(condition: bool, place: str, wanted: str) -> None:
    if not condition:
        raise InputError(f"{place} must be {wanted}")


def _choice(choices: Any, value: Any, place: str) -> Any:
    _expect(value in choices, place, f"one of {', '.join(map(str, choices))}")
    return value


def _one_of(hints: tuple[Any, ...], value: Any, place: str) -> Any:
    if type(value) in hints:
        return value
    *others, last = (hint for hint in hints if hint is not types.NoneType)
    for hint in others:
        try:
            return from_plain(hint, value, place)
        except InputError:
            continue
    return from_plain(last, value, place)


def _array(value: Any, place: str) -> np.ndarray:
    _expect(isinstance(value, list), place, "a list of numbers")
    try:
        return np.array(value, dtype=float)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{place} must be a rectangular list of numbers") from error


def _items(origin: type, hints: tuple[Any, ...], value: Any, place: str) -> list[Any]:
    _expect(isinstance(value, list), place, "a list")
    if origin is list or hints[-1] is Ellipsis:
        hints = hints[:1] * len(value)
    _expect(len(value) == len(hints), place, f"a list of {len(hints)}")
    pairs = enumerate(zip(hints, value, strict=True))
    return [from_plain(hint, item, f"{place}[{index}]") for index, (hint, item) in pairs]


def _record(kind: Any, value: Any, place: str) -> Any:
    _expect(isinstance(value, dict), place, "an object")
    fields = {field.name: field for field in dataclasses.fields(kind)}
    for name in value.keys() - fields.keys():
        raise InputError(f"{place} has the unknown entry {name[:40]!r}")
    for name, field in fields.items():
        required = field.default is field.default_factory is dataclasses.MISSING
        _expect(name in value or not required, f"{place}.{name}", "present")
    hints = _hints(kind)
    return kind(**{key: from_plain(hints[key], value[key], f"{place}.{key}") for key in value})
