"""What a fit reached: one record, printed as JSON or as a few lines."""

from decimal import ROUND_FLOOR, Context
from typing import Any

from gota.cli.terminal import figure, in_flags, print_table
from gota.fitting.dataset import Dataset
from gota.fitting.scores import scores
from gota.model.certificate import Certificate
from gota.model.model import Model
from gota.model.result import Status
from gota.network import Network
from gota.tables.names import counted, listed

Record = dict[str, Any]
Line = tuple[str, str]

MEASURE_NAMES = {"log_loss": "log loss", "rmse": "RMSE", "log_rmse": "RMSE of the log"}
_NEW_ROWS = {"estimated": "New rows", "cv": "New rows", "test": "Test"}
_ROUNDED_DOWN = Context(prec=6, rounding=ROUND_FLOOR)


def fit_record(model: Model, rows: Dataset) -> Record:
    result = model.result
    assert result is not None
    training = scores(rows, model.outputs(rows.X))
    record = {
        **data_record(rows),
        **network_record(model.network, model.alpha),
        "solver": result.solver,
        "objective": result.objective,
        "status": str(result.status),
        "message": in_flags(result.message),
        "times_found": result.times_found,
        **{f"train_{name}": value for name, value in training.items()},
    }
    if model.certificate is not None:
        record |= certificate_record(model.certificate)
    if result.status is Status.INTERRUPTED:
        record["status"] = str(result.status)
    return record


def data_record(rows: Dataset) -> Record:
    schema = rows.schema
    return {
        "rows": len(rows),
        "inputs": list(schema.encoding.names),
        "target": schema.targets[0] if len(schema.targets) == 1 else list(schema.targets),
        "task": schema.task,
        **({"classes": list(schema.classes)} if schema.classes else {}),
        "log_target": schema.log_target,
        "weighted": rows.row_weights is not None,
    }


def network_record(network: Network, alpha: float) -> Record:
    return {
        "layers": [network.n_inputs, *network.hidden, network.n_outputs],
        "hidden": list(network.hidden),
        "activation": network.layers[0].activation,
        "n_weights": network.n_weights - len(network.missing),
        "alpha": alpha,
    }


def certificate_record(certificate: Certificate) -> Record:
    names = ("status", "lower_bound", "upper_bound", "gap", "domain", "data_hash")
    return {name: getattr(certificate, name) for name in names}


def print_summary(record: Record) -> None:
    lines = subject_lines(record)
    lines.append(("Objective", f"{record['objective']:.6g}, in {record['seconds']:.2f} s"))
    if "lower_bound" in record:
        lines.append(proof_line(record))
    lines += [("Stopped", record["message"]), ("Training", _errors(record, "train"))]
    print_table(lines + new_row_lines(record))


def subject_lines(record: Record) -> list[Line]:
    targets = record["target"] if isinstance(record["target"], list) else [record["target"]]
    task = f"{len(record['classes'])} classes" if "classes" in record else record["task"]
    task += ", log scale" * record["log_target"] + ", weighted" * record["weighted"]
    columns = f"{listed(targets, quote=False)} from {listed(record['inputs'], quote=False)}"
    units = record["activation"] if record["hidden"] else "with no hidden layer"
    shape = f"{'-'.join(map(str, record['layers']))} {units}"
    return [
        ("Data", f"{counted(record['rows'], 'row')}, {columns} ({task})"),
        (
            "Network",
            f"{shape}, {counted(record['n_weights'], 'weight')}, alpha {record['alpha']:.3g}",
        ),
    ]


def proof_line(record: Record) -> Line:
    verdict = "optimal" if record["status"] == "optimal" else "open"
    bound = f"no objective is below {lower_figure(record['lower_bound'])}"
    gap = f"{100 * record['gap']:.3g}%"
    if verdict == "optimal" and record["gap"] > 0.5:  # an exact fit, closed by the absolute gap
        gap = f"{record['upper_bound'] - record['lower_bound']:.2g}"
    return "Proof", f"{verdict}, gap {gap}: {bound}, for {record['domain']}"


def lower_figure(bound: float) -> str:
    """Rounded down, so that what is printed is still a bound."""
    return f"{float(_ROUNDED_DOWN.create_decimal(bound)):.6g}"


def new_row_lines(record: Record) -> list[Line]:
    lines = []
    for prefix, label in _NEW_ROWS.items():
        if text := _errors(record, prefix):
            if linear := _errors(record, f"{prefix}_linear", brief=True):
                text += f" (linear model: {linear})"
            lines.append((label, f"{text}; {record[f'{prefix}_method']}"))
    return lines


def _errors(record: Record, prefix: str, brief: bool = False) -> str:
    parts = []
    if (accuracy := record.get(f"{prefix}_accuracy")) is not None:
        parts.append(f"accuracy {accuracy:.1%}")
    for key, name in MEASURE_NAMES.items():
        if f"{prefix}_{key}" in record:
            parts.append(f"{name} {figure(record[f'{prefix}_{key}'])}")
    if f"{prefix}_r2" in record and not brief:
        parts.append(f"R2 {figure(record[f'{prefix}_r2'], 6)}")
    return ", ".join(parts)
