"""Arguments and groups of options that several commands share."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gota.errors import InputError

if TYPE_CHECKING:
    from gota.fitting.settings import Settings


def option(panel: str | None, names: str, metavar: str | None, text: str) -> Any:
    """A flag has no `metavar`."""
    return typer.Option(*names.split(), metavar=metavar or " ", help=text, rich_help_panel=panel)


Data = Annotated[
    Path,
    typer.Argument(
        metavar="DATA", help="A table: CSV or other text, Excel or Parquet. - is stdin."
    ),
]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A model from gota fit -o.")]
Json = Annotated[bool, option(None, "--json", None, "Print the result as JSON.")]


@dataclass(frozen=True)
class Outputs:
    output: Annotated[Path | None, option(None, "-o --output", "MODEL", "Save the model.")] = None
    report: Annotated[
        Path | None, option(None, "--report", "FILE.html", "Write a page of plots about the fit.")
    ] = None
    as_json: Json = False

    def __post_init__(self) -> None:
        if "-" in (str(self.output), str(self.report)):
            raise InputError(
                "-o and --report take a file's name: standard output holds the summary"
            )


_reading = partial(option, "Reading the table (worked out from the file by default)")


@dataclass(frozen=True)
class Reading:
    sep: Annotated[str | None, _reading("--sep", "CHAR", "The separator, tab or space.")] = None
    decimal: Annotated[str | None, _reading("--decimal", "CHAR", "The decimal mark.")] = None
    header: Annotated[
        bool | None, _reading("--header/--no-header", None, "Whether a row names the columns.")
    ] = None
    skip: Annotated[int | None, _reading("--skip", "N", "Lines above the table.")] = None
    na: Annotated[
        list[str] | None, _reading("--na", "TEXT", "A marker of a missing value. Repeatable.")
    ] = None
    sheet: Annotated[str | None, _reading("--sheet", "NAME", "The sheet of a workbook.")] = None
    encoding: Annotated[str, _reading("--encoding", "NAME", "The text encoding.")] = "utf-8"


_columns = partial(option, "Columns (by name, or by number from 1)")


@dataclass(frozen=True)
class Columns:
    target: Annotated[
        list[str] | None, _columns("--target", "COL,...", "What to predict. Default: the last.")
    ] = None
    inputs: Annotated[
        list[str] | None, _columns("--inputs", "COL,...", "Default: every other useful column.")
    ] = None
    categorical: Annotated[
        list[str] | None, _columns("--categorical", "COL,...", "Numbers that are category codes.")
    ] = None
    weights: Annotated[str | None, _columns("--weights", "COL", "Sample weights.")] = None
    task: Annotated[
        str | None, _columns("--task", "TASK", "regression or classification. Default: inferred.")
    ] = None
    log_target: Annotated[
        bool, _columns("--log-target", None, "Fit a positive target on a log scale.")
    ] = False
    balance: Annotated[
        bool, _columns("--balance", None, "Give every class the same total weight.")
    ] = False


_network = partial(option, "Network")

Hidden = Annotated[str, _network("--hidden", "8|5,5|0|auto", "The width of each hidden layer.")]


@dataclass(frozen=True)
class Units:
    alpha: Annotated[str, _network("--alpha", "A|auto", "The weight decay.")] = "auto"
    activation: Annotated[
        str, _network("--activation", "NAME", "tanh, logistic, relu, softsign and others.")
    ] = "tanh"
    output_activation: Annotated[
        str, _network("--output-activation", "NAME", "The output units of a regression.")
    ] = "identity"
    skip_connections: Annotated[
        bool, _network("--skip-connections", None, "Also link the inputs to the outputs.")
    ] = False
    weight_bound: Annotated[
        float | None, _network("--weight-bound", "B", "Keep weights and biases from -B to B.")
    ] = None
    unscaled: Annotated[
        bool, _network("--no-standardize", None, "Fit the columns as they are, unscaled.")
    ] = False


_search = partial(option, "Search")

Solver = Annotated[str, _search("--solver", "NAME", "A name from gota solvers.")]
SolverOptions = Annotated[
    list[str] | None, _search("--option", "NAME=VALUE", "An option of the solver. Repeatable.")
]
TargetObjective = Annotated[
    float | None, _search("--target-objective", "F", "Stop once the objective is at most this.")
]


@dataclass(frozen=True)
class Search:
    effort: Annotated[float, _search("--effort", "E", "Scales the budget of work.")] = 1.0
    max_time: Annotated[
        float | None, _search("--max-time", "S", "Seconds for all the work, compilation excluded.")
    ] = None
    seed: Annotated[int, _search("--seed", "N", "The random seed.")] = 0
    jobs: Annotated[int | None, _search("--jobs", "N", "Threads. Default: every core.")] = None


Certify = Annotated[bool, option("Proof", "--certify", None, "Also prove a lower bound.")]
Gap = Annotated[float, option("Proof", "--gap", "G", "The share of the objective left unproved.")]

_long = partial(option, "Long runs")


@dataclass(frozen=True)
class LongRun:
    checkpoint: Annotated[
        Path | None, _long("--checkpoint", "FILE", "Save the state; the same command resumes.")
    ] = None
    scheduler: Annotated[
        str | None, _long("--scheduler", "ADDRESS", "Run on the workers of a Dask scheduler.")
    ] = None


def base_settings(units: Units, search: Search, **others: Any) -> "Settings":
    from gota.fitting.settings import Settings

    return Settings(
        activation=units.activation,
        output_activation=units.output_activation,
        skip_connections=units.skip_connections,
        alpha=parse_alpha(units.alpha),
        weight_bound=units.weight_bound,
        standardize=not units.unscaled,
        effort=search.effort,
        seed=search.seed,
        **others,
    )


def parse_hidden(text: str) -> tuple[int, ...] | None:
    """None for auto."""
    word = text.strip().lower()
    if word in ("auto", "0", "none"):
        return None if word == "auto" else ()
    parts = word.strip("()[]").replace(",", " ").split()
    if not parts or not all(part.isdecimal() and len(part) < 10 and int(part) for part in parts):
        raise InputError(f"--hidden takes widths such as 8 or 5,5, or 0, or auto; got {text!r}")
    return tuple(map(int, parts))


def parse_alpha(text: str) -> float | None:
    """None for auto."""
    from gota.fitting.settings import checked_alpha

    try:
        return checked_alpha("auto" if text.strip().lower() == "auto" else float(text))
    except ValueError as error:
        raise InputError(f"--alpha takes a number from 0, or auto; got {text!r}") from error


def parse_solver_options(pairs: list[str] | None) -> dict[str, Any]:
    """From NAME=VALUE. A value is a number, true, false, none, or else text."""
    options = {}
    for pair in pairs or ():
        name, equals, text = pair.partition("=")
        if not equals:
            raise InputError(f"--option takes NAME=VALUE; got {pair!r}")
        options[name.strip().replace("-", "_")] = _value(text.strip())
    return options


def _value(text: str) -> Any:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return {"true": True, "false": False, "none": None}.get(text.lower(), text)
