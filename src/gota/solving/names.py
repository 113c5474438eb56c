"""The table of solver names. A solver's module is imported only when that solver is asked for."""

import dataclasses
import difflib
import pkgutil
from typing import TYPE_CHECKING, Any, NamedTuple

from gota.errors import InputError

if TYPE_CHECKING:
    from gota.problem import Solver


class Entry(NamedTuple):
    location: str  # module:class, within gota
    family: str
    summary: str


_FAMILIES = {
    "global": {
        "auto": ("search.auto:Auto", "The default: a global search by moves on whole units"),
        "multistart": ("search.multistart:Multistart", "Local descents from random starts"),
    },
    "local": {
        "lm": ("local.lm:LevenbergMarquardt", "Levenberg-Marquardt: the fastest single descent"),
        "lbfgs": ("local.lbfgs:LBFGS", "Limited-memory BFGS, for thousands of weights"),
    },
}

SOLVERS = {
    name: Entry(location, family, summary)
    for family, members in _FAMILIES.items()
    for name, (location, summary) in members.items()
}


def solver_class(name: str) -> "type[Solver]":
    if name not in SOLVERS:
        close = difflib.get_close_matches(name.lower(), SOLVERS, n=1)
        advice = f"did you mean {close[0]}?" if close else f"choose from {', '.join(SOLVERS)}"
        raise InputError(f"There is no solver named {name!r}; {advice}")
    return pkgutil.resolve_name(f"gota.{SOLVERS[name].location}")


def make_solver(solver: "str | Solver", /, **options: Any) -> "Solver":
    """A solver from its name, or from another solver, with the given options changed."""
    from gota.problem import Solver  # loads Numba, which listing the names must not

    if not isinstance(solver, str | Solver):
        raise InputError(f"solver must be a name or a solver object; got {solver!r}")
    kind: Any = solver_class(solver) if isinstance(solver, str) else type(solver)
    if not options:
        return kind() if isinstance(solver, str) else solver
    known = [field.name for field in dataclasses.fields(kind)]
    for option in options:
        if option not in known:
            offer = f"its options are {', '.join(known)}" if known else "it has none"
            raise InputError(f"The solver {kind.name} has no option {option!r}; {offer}")
    if isinstance(solver, str):
        return kind(**options)
    return dataclasses.replace(solver, **options)  # type: ignore[type-var]
