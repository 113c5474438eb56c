"""gota run"""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gota.cli.options import Json, Search, option
from gota.cli.terminal import ExitCode, errors_in_flags, figure, note, print_json, print_table
from gota.errors import check_number

if TYPE_CHECKING:
    from gota.classic.input_file import InputFile
    from gota.model.result import Result
    from gota.problem import Run


def run(
    path: Annotated[Path, typer.Argument(metavar="FILE", help="An input file of Tang's program.")],
    max_time: Annotated[float | None, option(None, "--max-time", "S", "Seconds at most.")] = None,
    seed: Annotated[int, option(None, "--seed", "N", "The random seed.")] = 0,
    as_json: Json = False,
) -> None:
    """Run an input file of Tang's 1992 program."""
    from gota.classic.input_file import read_input_file
    from gota.io.atomic import check_outputs, write_atomic

    check_number("--seed", seed, at_least=0)
    file = read_input_file(path)

    from gota.classic.program import caveats, read_weights, run_program, weights_path
    from gota.cli.jobs import open_job
    from gota.problem import Job

    fields = file.fields
    start = read_weights(file, weights_path(file, "inWFile")) if fields["weightsIn"] else None
    output = weights_path(file, "outWFile") if fields["weightsOut"] else None
    check_outputs([output], [path])
    note(*caveats(file))
    is_watched = fields["singleStep"] or fields["showVertex"] or fields["weightsOn"]
    # A progress bar would overwrite the trace.
    job_of = Job(max_time=max_time) if is_watched else open_job(Search(max_time=max_time))
    with errors_in_flags(), job_of as job:
        result = run_program(file, job, seed, start, partial(_show, file) if is_watched else None)
    record = _record(file, result)
    if output:
        write_atomic(output, "".join(f"{weight!r}\n" for weight in record["weights"]))
        note(f"Saved the weights to {output}.")
    if as_json:
        print_json(record)
    else:
        print_table((name.replace("_", " "), figure(value, 6)) for name, value in record.items())
    if job.interrupted:
        raise typer.Exit(ExitCode.INTERRUPTED)


def _record(file: "InputFile", result: "Result") -> dict[str, Any]:
    from gota.model.result import MESSAGES

    return {
        "status": result.status.value,
        "message": MESSAGES[result.status],
        "iterations": result.iterations,
        "local_epochs": int(max(step.notes.get("local_iterations", 0) for step in result.history)),
        "sum_of_squared_errors": 2 * result.objective,
        "seconds": result.seconds,
        "weights": result.weights[file.weight_order].tolist(),
    }


def _show(file: "InputFile", run: "Run", boxes: list[tuple[Any, Any, float]]) -> None:
    def listed(weights: Any) -> str:
        return figure(weights[file.weight_order].tolist())

    note(f"Iteration {run.tally.iterations}: sum of squared errors {2 * run.tally.objective:.6g}")
    for lower, upper, bound in boxes if file.fields["showVertex"] else ():
        note(f"Box from ({listed(lower)}) to ({listed(upper)}): at least {max(2 * bound, 0):.6g}")
    if file.fields["weightsOn"]:
        note(f"Weights: {listed(run.tally.weights)}")
    if file.fields["singleStep"] and sys.stdin.isatty():
        note("Press Enter for the next iteration.")
        sys.stdin.readline()
