"""The files that a fit leaves behind, each only where the user named one."""

from pathlib import Path
from typing import Any

from gota.cli.terminal import note
from gota.fitting.dataset import Dataset
from gota.io.atomic import write_atomic
from gota.io.model_file import save_model
from gota.model.model import Model


def save(model: Model, path: Path | None) -> None:
    if path is None:
        note("The model is not saved; -o MODEL.json keeps it.")
    else:
        save_model(model, path)
        note(f"Saved the model to {path}.")


def check_report(path: Path | None) -> None:
    if path is not None:
        from gota.report.page import check_installed

        check_installed()


def save_report(path: Path | None, model: Model, rows: Dataset, **content: Any) -> None:
    if path is not None:
        from gota.report.page import render_page

        write_atomic(path, render_page(model, rows, **content))
        note(f"Wrote the report to {path}.")
