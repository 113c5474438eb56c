"""The `gota` command. Each command imports its libraries when it runs, so `--help` is instant."""

import sys
from collections.abc import Sequence

import typer

from gota.cli.app import app
from gota.cli.terminal import ExitCode, note
from gota.errors import InputError


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit code. A user's mistake gets one line."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    try:
        return app(arguments or ["--help"], prog_name="gota", standalone_mode=False) or 0
    except InputError as error:
        note(f"error: {error}")
    except typer.TyperException as error:
        note(f"error: {error.format_message()}")
    except MemoryError:
        note("error: out of memory; try fewer rows, inputs or hidden units")
    except (KeyboardInterrupt, typer.Abort):
        return ExitCode.INTERRUPTED
    except SystemExit as ending:
        if not isinstance(ending.__context__, BrokenPipeError):
            raise
        return ExitCode.OUTPUT_CLOSED  # Typer's 1 would mean a refused proof
    return ExitCode.BAD_INPUT
