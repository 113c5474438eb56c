"""gota predict"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from gota.cli.options import Data, ModelFile, Reading, option
from gota.cli.terminal import note

if TYPE_CHECKING:
    from gota.model.model import Model
    from gota.network import Array


def predict(
    model_file: ModelFile,
    data: Data,
    *,
    output: Annotated[
        Path | None, option(None, "-o --output", "OUT.csv", "Default: standard output.")
    ] = None,
    std: Annotated[
        bool, option(None, "--std", None, "Add the standard deviation of a new observation.")
    ] = False,
    derivatives: Annotated[
        bool, option(None, "--derivatives", None, "Add the derivative by each numeric input.")
    ] = False,
    reading: Reading,
) -> None:
    """Predict every row of a table. The prediction is added as the last column."""
    from gota.cli.tables import note_extrapolation, read
    from gota.io.atomic import check_outputs
    from gota.io.model_file import load_model
    from gota.io.writing import write_predictions
    from gota.tables.matching import match_inputs

    output = None if str(output) == "-" else output
    check_outputs([output], [model_file, data])
    model = load_model(model_file)
    table = read(data, reading, model.schema.missing_markers)
    rows = match_inputs(table, model.schema.encoding)
    note(*rows.notes)
    note_extrapolation(model, rows.X)
    columns = _derivatives(model, rows.X) if derivatives else {}
    if std:
        columns |= _named("std_{}", model.schema.targets, model.std(rows.X))
    columns |= _predictions(model, rows.X)
    write_predictions(table, columns, rows.complete, output)


def _predictions(model: "Model", X: "Array") -> dict[str, Any]:
    import numpy as np

    schema = model.schema
    if not schema.classes:
        return _named("predicted_{}", schema.targets, model.outputs(X))
    probabilities = model.probabilities(X)
    likeliest = np.array(schema.classes, dtype=object)[probabilities.argmax(axis=1)]
    columns = _named("probability_{}", schema.classes, probabilities)
    return columns | {f"predicted_{schema.targets[0]}": likeliest}


def _derivatives(model: "Model", X: "Array") -> dict[str, Any]:
    schema, slopes = model.schema, model.derivatives(X)
    outputs = [f"probability_{label}" for label in schema.classes] or list(schema.targets)
    return {
        f"d_{name}/d_{column.name}": slopes[:, index, span.start]
        for index, name in enumerate(outputs[-schema.n_outputs :])
        for column, span in zip(schema.encoding.columns, schema.encoding.spans, strict=True)
        if column.categories is None
    }


def _named(pattern: str, names: tuple[Any, ...], values: "Array") -> dict[str, Any]:
    return {pattern.format(name): column for name, column in zip(names, values.T, strict=True)}
