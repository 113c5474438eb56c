"""gota fit"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from gota.cli.fit_options import Method, Proving, Testing
from gota.cli.options import (
    Columns,
    Data,
    LongRun,
    Outputs,
    Reading,
    Search,
    Units,
    base_settings,
    parse_hidden,
    parse_solver_options,
)
from gota.cli.terminal import ExitCode, errors_in_flags, note, print_json
from gota.errors import InputError

if TYPE_CHECKING:
    from gota.fitting.settings import Settings
    from gota.model.model import Model


def fit(
    data: Data,
    outputs: Outputs,
    columns: Columns,
    method: Method,
    units: Units,
    search: Search,
    proving: Proving,
    testing: Testing,
    long_run: LongRun,
    reading: Reading,
) -> None:
    """Fit the best network for a table."""
    from gota.cli.jobs import open_job
    from gota.cli.new_rows import NewRows
    from gota.cli.saving import check_report, save, save_report
    from gota.cli.summary import fit_record, new_row_lines, print_summary
    from gota.cli.tables import read_as_fitted, read_training
    from gota.fitting.pipeline import fit_model
    from gota.fitting.proving import before_a_proof, certified
    from gota.io.atomic import check_outputs

    written = [outputs.output, outputs.report, proving.proof, long_run.checkpoint]
    check_outputs(written, [data, testing.test, method.warm_start])
    check_report(outputs.report)
    settings = _settings(method, units, search, proving)
    warm = None
    if method.warm_start is None:
        rows, account = read_training(data, reading, columns, testing.group)
    else:
        warm, settings = _warm_start(method.warm_start, settings, columns, testing)
        rows, account = read_as_fitted(data, reading, warm.schema)
    new_rows = NewRows.prepare(testing, reading, rows, account.groups, search.seed)
    start = None if warm is None else warm.weights
    identity = rows, settings, start, new_rows.folds, testing.test is None, proving.proof is None
    with errors_in_flags(), open_job(search, long_run, identity) as job:
        with before_a_proof(settings, job):
            with job.time_share(new_rows.share_for_the_fit):
                fitted = fit_model(rows, settings, job, warm=warm)
            if not settings.certify:
                save(fitted.model, outputs.output)
            errors = new_rows.held_out_error(fitted, settings, job)
        if settings.certify:
            fitted = certified(
                fitted, settings, job, proving.proof, 1e9 * (proving.max_memory or 1)
            )
            save(fitted.model, outputs.output)
        errors |= new_rows.test_error(fitted.model, job)
        effort = {"rows_left_out": account.dropped, "seconds": job.seconds}
    if proving.proof and fitted.model.certificate:
        note(f"Wrote the proof to {proving.proof}.")
    record = fit_record(fitted.model, rows) | errors | effort
    (print_json if outputs.as_json else print_summary)(record)
    content = {"sizes": fitted.sizes, "facts": new_row_lines(record), "notes": account.notes}
    save_report(outputs.report, fitted.model, rows, source=data.name, **content)
    if job.interrupted:
        raise typer.Exit(ExitCode.INTERRUPTED)


def _settings(method: Method, units: Units, search: Search, proving: Proving) -> "Settings":
    from gota.solving.names import make_solver

    solver = make_solver(method.solver, **parse_solver_options(method.solver_options))
    with errors_in_flags():
        return base_settings(
            units,
            search,
            hidden=parse_hidden(method.hidden),
            solver=solver,
            target_objective=method.target_objective,
            certify=proving.is_wanted,
            gap=proving.gap,
            abs_gap=proving.abs_gap,
        )


def _warm_start(
    path: Path, settings: "Settings", columns: Columns, testing: Testing
) -> "tuple[Model, Settings]":
    """The saved model, and the settings with its own in place of those that were not given."""
    from gota.fitting.settings import Settings, architecture_of
    from gota.io.model_file import load_model

    if columns != Columns() or not settings.standardize:
        raise InputError("--warm-start keeps the model's columns and scaling; give no others")
    if (testing.cv, testing.group) != (None, None):
        raise InputError("--warm-start cannot be cross-validated: the model has seen the rows")
    model = load_model(path)
    saved = architecture_of(model.network) | {"weight_bound": model.weight_bound}
    if model.schema.classes:
        del saved["output_activation"]
    kept: dict[str, Any] = {
        key: saved[key] for key in saved if getattr(settings, key) == getattr(Settings, key)
    }
    return model, replace(settings, **kept)
