"""The errors that users see."""

import importlib
import math
import numbers
from collections.abc import Collection
from types import ModuleType
from typing import Any


class InputError(ValueError):
    """Bad data, a bad option or a damaged file. The message is one line that names the cause."""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f'This needs {module}. In your clone of gota, run: pip install ".[{extra}]"'
        ) from error


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}; got {value!r}")


def check_number(
    name: str,
    value: Any,
    *,
    at_least: float = -math.inf,
    above: float = -math.inf,
    at_most: float = math.inf,
    whole: bool = False,
) -> None:
    """Refuse anything but a finite number in the given range."""
    kind = numbers.Integral if whole else numbers.Real
    number: Any = value if isinstance(value, kind) and not isinstance(value, bool) else math.nan
    if at_least <= number <= at_most and above < number < math.inf:
        return
    limits = {"at least": at_least, "above": above, "at most": at_most}
    wanted = [f"{words} {limit:,}" for words, limit in limits.items() if math.isfinite(limit)]
    noun = "a whole number" if whole else "a finite number"
    raise InputError(f"{name} must be {', '.join([noun, *wanted])}; got {value!r}")
