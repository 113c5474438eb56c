"""gota sizes"""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gota.cli.options import (
    Certify,
    Columns,
    Data,
    Gap,
    LongRun,
    Outputs,
    Reading,
    Search,
    Units,
    base_settings,
    option,
)
from gota.cli.terminal import ExitCode, errors_in_flags, figure, note, print_json, print_table, say

if TYPE_CHECKING:
    from gota.fitting.sizing import SizedModels
    from gota.model.size import Size

_path = partial(option, "Size path")


@dataclass(frozen=True)
class Widths:
    max_rmse: Annotated[
        float | None, _path("--max-rmse", "X", "Find the smallest network with this training RMSE.")
    ] = None
    max_width: Annotated[int | None, _path("--max-width", "N", "The widest to try.")] = None
    certify: Certify = False
    gap: Gap = 1e-3


def sizes(
    data: Data,
    outputs: Outputs,
    widths: Widths,
    columns: Columns,
    units: Units,
    search: Search,
    long_run: LongRun,
    reading: Reading,
) -> None:
    """Show the best network at each width, or find the smallest that is accurate enough."""
    from gota.cli.jobs import open_job
    from gota.cli.saving import check_report, save, save_report
    from gota.cli.tables import read_training
    from gota.fitting.sizing import fit_sizes
    from gota.io.atomic import check_outputs

    check_outputs([outputs.output, outputs.report, long_run.checkpoint], [data])
    check_report(outputs.report)
    with errors_in_flags():
        settings = base_settings(units, search, certify=widths.certify, gap=widths.gap)
    rows, account = read_training(data, reading, columns)
    with errors_in_flags(), open_job(search, long_run, (rows, settings, widths)) as job:
        found = fit_sizes(rows, settings, job, widths.max_width, widths.max_rmse)
        path = found.path
        model = None if path.chosen is None else found.model(path.chosen)
    if model is not None:
        save(model, outputs.output)
    (_print_json if outputs.as_json else _print_text)(found, widths)
    if model is not None:
        content = {"source": data.name, "sizes": path.sizes, "notes": account.notes}
        save_report(outputs.report, model, rows, **content)
    elif outputs.output or outputs.report:
        note("No network reached the error, so no file was written.")
    if job.interrupted:
        raise typer.Exit(ExitCode.INTERRUPTED)


def _measure(found: "SizedModels") -> str:
    schema = found.data.schema
    return "log_loss" if schema.classes else "log_rmse" if schema.log_target else "rmse"


def _size_record(size: "Size", measure: str) -> dict[str, Any]:
    return {
        "hidden": list(size.hidden),
        "n_weights": size.n_weights,
        "alpha": size.alpha,
        "objective": size.objective,
        "lower_bound": size.lower_bound,
        f"train_{measure}": size.train_error,
        f"estimated_{measure}": size.estimated_error,
        "verdict": size.verdict,
    }


def _print_json(found: "SizedModels", widths: Widths) -> None:
    from gota.cli.summary import data_record

    path, measure = found.path, _measure(found)
    print_json(
        {
            **data_record(found.data),
            "max_rmse": widths.max_rmse,
            "domain": path.domain,
            "sizes": [_size_record(size, measure) for size in path.sizes],
            "chosen": path.chosen and _size_record(path.chosen, measure),
        }
    )


def _print_text(found: "SizedModels", widths: Widths) -> None:
    from gota.cli.summary import MEASURE_NAMES, lower_figure

    path, measure = found.path, MEASURE_NAMES[_measure(found)]
    cells: dict[str, list[Any]] = {
        "units": [size.width for size in path.sizes],
        "weights": [size.n_weights for size in path.sizes],
        "objective": [figure(size.objective, 6) for size in path.sizes],
        "lower bound": [size.lower_bound and lower_figure(size.lower_bound) for size in path.sizes],
        f"training {measure}": [size.train_error for size in path.sizes],
        f"new rows' {measure}": [size.estimated_error for size in path.sizes],
        "verdict": [size.verdict for size in path.sizes],
    }
    shown = {name: column for name, column in cells.items() if set(column) != {None}}
    print_table(zip(*shown.values(), strict=True), list(shown))
    say(f"\n{_conclusion(found, widths, measure)} Every width has alpha {path.problem.alpha:.3g}.")
    if path.domain:
        say(f"The bounds cover {path.domain}, on the scale of the fit.")


def _conclusion(found: "SizedModels", widths: Widths, measure: str) -> str:
    chosen = found.path.chosen
    if widths.max_rmse is None:
        return f"The best width for new rows is {chosen and chosen.width}."
    goal = f"a training {measure} of {widths.max_rmse:g}"
    if chosen is None:
        return f"No width up to {found.path.sizes[-1].width} reached {goal}."
    return f"The smallest width found to reach {goal} is {chosen.width}."
