"""gota fit"""

from typing import TYPE_CHECKING, Any

import typer

from gota.cli.fit_options import Method, Outputs, Testing
from gota.cli.options import (
    Columns,
    Data,
    LongRun,
    Reading,
    Search,
    Units,
    base_settings,
    parse_hidden,
    parse_solver_options,
)
from gota.cli.terminal import ExitCode, errors_in_flags, print_json

if TYPE_CHECKING:
    from gota.fitting.settings import Settings


def fit(
    data: Data,
    outputs: Outputs,
    columns: Columns,
    method: Method,
    units: Units,
    search: Search,
    testing: Testing,
    long_run: LongRun,
    reading: Reading,
) -> None:
    """Fit the best network for a table."""
    from gota.cli.jobs import open_job
    from gota.cli.new_rows import NewRows
    from gota.cli.saving import check_report, save, save_report
    from gota.cli.summary import fit_record, new_row_lines, print_summary
    from gota.cli.tables import read_training
    from gota.fitting.pipeline import fit_model
    from gota.io.atomic import check_outputs

    check_outputs([outputs.output, outputs.report, long_run.checkpoint], [data, testing.test])
    check_report(outputs.report)
    settings = _settings(method, units, search)
    rows, account = read_training(data, reading, columns, testing.group)
    new_rows = NewRows.prepare(testing, reading, rows, account.groups, search.seed)
    identity = rows, settings, new_rows.folds
    with errors_in_flags(), open_job(search, long_run, identity) as job:
        with job.time_share(new_rows.share_for_the_fit):
            fitted = fit_model(rows, settings, job)
        save(fitted.model, outputs.output)
        record: dict[str, Any] = fit_record(fitted.model, rows, account.dropped)
        record |= new_rows.held_out_error(fitted, settings, job)
        record |= new_rows.test_error(fitted.model, job)
        record["seconds"] = job.seconds
    if outputs.as_json:
        print_json(record)
    else:
        print_summary(record)
    facts = new_row_lines(record)
    save_report(
        outputs.report,
        fitted.model,
        rows,
        source=data.name,
        sizes=fitted.sizes,
        facts=facts,
        notes=account.notes,
    )
    if job.interrupted:
        raise typer.Exit(ExitCode.INTERRUPTED)


def _settings(method: Method, units: Units, search: Search) -> "Settings":
    from gota.solving.names import make_solver

    solver = make_solver(method.solver, **parse_solver_options(method.solver_options))
    with errors_in_flags():
        return base_settings(
            units,
            search,
            hidden=parse_hidden(method.hidden),
            solver=solver,
            target_objective=method.target_objective,
        )
