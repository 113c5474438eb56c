"""The list of commands."""

from typing import Annotated

import typer

import gota
from gota.cli.compare import compare
from gota.cli.export import export
from gota.cli.fit import fit
from gota.cli.groups import with_groups
from gota.cli.predict import predict
from gota.cli.run import run
from gota.cli.sizes import sizes
from gota.cli.solvers import solvers
from gota.cli.terminal import say
from gota.cli.verify import verify

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(asked: bool) -> None:
    if asked:
        say(f"gota {gota.__version__}")
        raise typer.Exit


@app.callback()
def _gota(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Train small feedforward networks to their global optimum, and prove how close you got."""


for command in (fit, predict, verify, export, sizes, solvers, compare, run):
    app.command()(with_groups(command))
