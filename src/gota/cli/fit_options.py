"""The options that only gota fit takes."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

from gota.cli.options import (
    Certify,
    Gap,
    Hidden,
    Solver,
    SolverOptions,
    TargetObjective,
    option,
)
from gota.errors import InputError, check_number


@dataclass(frozen=True)
class Method:
    hidden: Hidden = "auto"
    solver: Solver = "auto"
    solver_options: SolverOptions = None
    target_objective: TargetObjective = None
    warm_start: Annotated[
        Path | None, option("Search", "--warm-start", "MODEL", "Improve or certify a saved model.")
    ] = None


@dataclass(frozen=True)
class Proving:
    certify: Certify = False
    gap: Gap = 1e-3
    abs_gap: Annotated[
        float, option("Proof", "--abs-gap", "G", "Or this much of it, whichever is more.")
    ] = 1e-9
    proof: Annotated[
        Path | None, option("Proof", "--proof", "FILE", "Certify, and keep this for gota verify.")
    ] = None
    max_memory: Annotated[
        float | None, option("Proof", "--max-memory", "GB", "For the proof's queue. Default: 1.")
    ] = None

    @property
    def is_wanted(self) -> bool:
        return self.certify or self.proof is not None

    def __post_init__(self) -> None:
        if self.max_memory is not None:
            check_number("--max-memory", self.max_memory, at_least=0.001)
            if not self.is_wanted:
                raise InputError("--max-memory would be ignored without --certify")


_testing = partial(option, "Error on new rows")


@dataclass(frozen=True)
class Testing:
    test: Annotated[Path | None, _testing("--test", "FILE", "Measure it on this table.")] = None
    cv: Annotated[int | None, _testing("--cv", "K", "Measure it by cross-validation.")] = None
    group: Annotated[
        str | None, _testing("--group", "COL", "Keep rows that share this column in one fold.")
    ] = None
