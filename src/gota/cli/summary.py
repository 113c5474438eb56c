"""What a fit reached: one record, printed as JSON or as a few lines."""

from typing import Any

from gota.cli.terminal import figure, in_flags, print_table
from gota.fitting.dataset import Dataset
from gota.fitting.scores import scores
from gota.model.model import Model
from gota.tables.names import counted, listed

Record = dict[str, Any]

_MEASURES = {"estimated": "New rows", "cv": "New rows", "test": "Test"}


def fit_record(model: Model, rows: Dataset, dropped: int) -> Record:
    schema, network, result = model.schema, model.network, model.result
    assert result is not None
    training = scores(rows, model.outputs(rows.X))
    return {
        "rows": len(rows),
        "rows_left_out": dropped,
        "inputs": list(schema.encoding.names),
        "target": schema.targets[0] if len(schema.targets) == 1 else list(schema.targets),
        "task": schema.task,
        **({"classes": list(schema.classes)} if schema.classes else {}),
        "log_target": schema.log_target,
        "layers": [network.n_inputs, *network.hidden, network.n_outputs],
        "hidden": list(network.hidden),
        "activation": network.layers[0].activation,
        "n_weights": network.n_weights - len(network.missing),
        "alpha": model.alpha,
        "solver": result.solver,
        "objective": result.objective,
        "status": str(result.status),
        "message": in_flags(result.message),
        "times_found": result.times_found,
        **{f"train_{name}": value for name, value in training.items()},
    }


def print_summary(record: Record) -> None:
    lines = [("Data", _data(record)), ("Network", _network(record))]
    lines.append(("Objective", f"{record['objective']:.6g}, in {record['seconds']:.2f} s"))
    lines.append(("Stopped", record["message"]))
    lines.append(("Training", _errors(record, "train")))
    print_table(lines + new_row_lines(record))


def new_row_lines(record: Record) -> list[tuple[str, str]]:
    lines = []
    for prefix, label in _MEASURES.items():
        if text := _errors(record, prefix):
            if linear := _errors(record, f"{prefix}_linear", brief=True):
                text += f" (linear model: {linear})"
            lines.append((label, f"{text}; {record[f'{prefix}_method']}"))
    return lines


def _data(record: Record) -> str:
    targets = record["target"] if isinstance(record["target"], list) else [record["target"]]
    task = f"{len(record['classes'])} classes" if "classes" in record else record["task"]
    return (
        f"{counted(record['rows'], 'row')}, {listed(targets, quote=False)} from "
        f"{listed(record['inputs'], quote=False)} ({task}{', log scale' * record['log_target']})"
    )


def _network(record: Record) -> str:
    shape = "-".join(map(str, record["layers"]))
    weights = counted(record["n_weights"], "weight")
    return f"{shape} {record['activation']}, {weights}, alpha {record['alpha']:.3g}"


def _errors(record: Record, prefix: str, brief: bool = False) -> str:
    parts = []
    if (accuracy := record.get(f"{prefix}_accuracy")) is not None:
        parts.append(f"accuracy {accuracy:.1%}")
    for key, name in (("log_loss", "log loss"), ("rmse", "RMSE"), ("log_rmse", "RMSE of the log")):
        if f"{prefix}_{key}" in record:
            parts.append(f"{name} {figure(record[f'{prefix}_{key}'])}")
    if f"{prefix}_r2" in record and not brief:
        parts.append(f"R2 {figure(record[f'{prefix}_r2'], 5)}")
    return ", ".join(parts)
