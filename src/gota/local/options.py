"""Types for solver options, which are checked when the solver is built."""

import dataclasses
from collections.abc import Callable
from functools import cache, partial
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from gota.errors import InputError, check_choice, check_number


def within(**limits: Any) -> Callable[[str, Any], None]:
    return partial(check_number, **limits)


Number = Annotated[float, within()]
Positive = Annotated[float, within(above=0)]
NonNegative = Annotated[float, within(at_least=0)]
Fraction = Annotated[float, within(at_least=0, at_most=1)]
Shrink = Annotated[float, within(above=0, at_most=1)]
Growth = Annotated[float, within(at_least=1)]
Count = Annotated[int, within(at_least=1, at_most=100_000, whole=True)]


class Checked:
    """Makes a dataclass refuse values that do not fit the types of its fields."""

    def __post_init__(self) -> None:
        kind: type = type(self)
        for name, hint in _field_types(kind):
            _check(name, getattr(self, name), hint)


@cache
def _field_types(kind: Any) -> list[tuple[str, Any]]:
    hints = get_type_hints(kind, include_extras=True)
    return [(field.name, hints[field.name]) for field in dataclasses.fields(kind)]


def _check(name: str, value: Any, hint: Any) -> None:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        assert arguments[1:] == (NoneType,)
        if value is not None:
            _check(name, value, arguments[0])
    elif origin is Annotated:
        arguments[1](name, value)
    elif origin is Literal:
        check_choice(name, value, arguments)
    elif not isinstance(value, hint):
        wanted = "True or False" if hint is bool else f"a {hint.__name__}"
        raise InputError(f"{name} must be {wanted}; got {value!r}")
