"""gota solvers"""

import dataclasses
import inspect
from typing import Annotated

import typer

from gota.cli.options import Json
from gota.cli.terminal import print_json, print_table, say


def solvers(
    name: Annotated[
        str | None, typer.Argument(metavar="NAME", help="Describe one solver and its options.")
    ] = None,
    as_json: Json = False,
) -> None:
    """List the solvers, or describe one."""
    from gota.solving.names import SOLVERS

    if name is not None:
        _describe(name, as_json)
        return
    header = ("name", "family", "summary")
    rows = [(key, entry.family, entry.summary) for key, entry in SOLVERS.items()]
    if as_json:
        print_json({"solvers": [dict(zip(header, row, strict=True)) for row in rows]})
    else:
        print_table(rows, header)


def _describe(name: str, as_json: bool) -> None:
    from gota.solving.names import make_solver

    solver = make_solver(name)
    defaults = {
        field.name: getattr(value := getattr(solver, field.name), "name", value)
        for field in dataclasses.fields(solver)  # type: ignore[arg-type]
    }
    description = inspect.getdoc(solver) or ""
    if as_json:
        print_json({"name": name, "description": description, "options": defaults})
        return
    say(description)
    if defaults:
        say("\nOptions, set with --option NAME=VALUE:")
        print_table([(key, str(value)) for key, value in defaults.items()], ("name", "default"))
