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
        "gota": ("proof.tang:Gota", "Branch and bound with a sound Lipschitz constant"),
        "lgota": ("proof.tang:LocalGota", "Branch and bound with a local search from each box"),
    },
    "local": {
        "lm": ("local.lm:LevenbergMarquardt", "Levenberg-Marquardt: the fastest single descent"),
        "lbfgs": ("local.lbfgs:LBFGS", "Limited-memory BFGS, for thousands of weights"),
        "bfgs": ("local.newton:BFGS", "BFGS with a dense inverse Hessian"),
        "newton": ("local.newton:Newton", "Newton's method on the full Hessian"),
        "lqn": ("local.newton:LQN", "Quasi-Newton in the Hartley algebra, O(n log n) a step"),
        "cg": ("local.conjugate:ConjugateGradient", "Polak-Ribiere conjugate gradients"),
        "scg": ("local.conjugate:ScaledConjugateGradient", "Scaled conjugate gradients"),
    },
    "backpropagation": {
        "backprop": ("local.backprop:Backprop", "Gradient descent with momentum, in three modes"),
        "ggbp": ("local.ggbp:GGBP", "Globally guided backpropagation: steps set by the outputs"),
        "quickprop": ("local.quickprop:Quickprop", "A parabola through each weight's two slopes"),
        "pseudo_newton": ("local.quickprop:PseudoNewton", "Newton's method on the diagonal"),
        "rprop": ("local.adaptive_rates:Rprop", "A step length for each weight, from signs alone"),
        "delta_bar_delta": (
            "local.adaptive_rates:DeltaBarDelta",
            "A rate for each weight, from its mean gradient",
        ),
        "extended_delta_bar_delta": (
            "local.adaptive_rates:ExtendedDeltaBarDelta",
            "Delta-bar-delta with a momentum for each weight",
        ),
        "supersab": ("local.adaptive_rates:SuperSAB", "Sign-adapted rates that rest on a flip"),
        "silva_almeida": ("local.adaptive_rates:SilvaAlmeida", "Sign-adapted rates with momentum"),
        "angle_adaptive": (
            "local.adaptive_rates:AngleAdaptive",
            "One rate, from the angle between gradients",
        ),
        "perceptron": ("local.perceptron:Perceptron", "The perceptron rule; no hidden units"),
    },
    "escape": {
        "gaabp": ("search.inert:GAABP", "Backpropagation with mutation and crossover when stuck"),
        "saabp": ("search.inert:SAABP", "Backpropagation with annealed jumps when stuck"),
        "nonsuspicious": (
            "search.nonsuspicious:NonSuspicious",
            "Descent that jumps out of minima far above 0",
        ),
        "trust": ("search.trust:Trust", "Tunnels from each minimum to a lower one"),
    },
    "stochastic": {
        "genetic": ("search.populations:Genetic", "A genetic algorithm on the weights"),
        "annealing": ("search.random_walks:Annealing", "Simulated annealing"),
        "random_search": ("search.random_walks:RandomSearch", "Random steps, kept when they help"),
        "mrom": ("search.random_walks:MROM", "Random steps with reversal and drift"),
        "clustering": ("search.populations:Clustering", "Descents from clusters of good samples"),
    },
    "structure": {
        "cascade": (
            "search.cascade:Cascade",
            "Cascade-correlation: add and freeze one unit at a time",
        ),
        "grow_prune": (
            "search.pruning:GrowPrune",
            "Add units until it fits, then remove the spare",
        ),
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
    """A solver from its name, or from another solver, with the given options changed.

    The option `local`, the solver that a hybrid wraps, may be a name too.
    """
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
    if isinstance(options.get("local"), str):
        options["local"] = make_solver(options["local"])
    if isinstance(solver, str):
        return kind(**options)
    return dataclasses.replace(solver, **options)  # type: ignore[type-var]
