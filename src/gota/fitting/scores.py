"""How well predictions match the rows."""

import numpy as np

from gota.fitting.dataset import Dataset
from gota.model.model import per_class
from gota.network import Array

Scores = dict[str, float | list[float]]

_LEAST_PROBABILITY = 1e-15  # keeps the log loss finite


def scores(data: Dataset, outputs: Array) -> Scores:
    """Accuracy and log loss, or RMSE and R2, which are lists where there are several targets."""
    if data.schema.classes:
        probabilities = per_class(outputs)
        given = np.maximum(probabilities[np.arange(len(data)), data.y], _LEAST_PROBABILITY)
        right = probabilities.argmax(axis=1) == data.y
        return {
            "accuracy": float(np.average(right, weights=data.sample_weight)),
            "log_loss": float(np.average(-np.log(given), weights=data.sample_weight)),
        }
    rmse = _root_mean_square(outputs - data.y, data.sample_weight)
    shifted = data.y - data.y[0]  # a constant target becomes exactly 0
    centred = shifted - np.average(shifted, axis=0, weights=data.sample_weight)
    spread = _root_mean_square(centred, data.sample_weight)
    r2 = 1 - (rmse / np.where(spread > 0, spread, np.nan)) ** 2
    return {"rmse": per_target(rmse), "r2": per_target(r2)}


def per_target(values: Array) -> float | list[float]:
    return float(values[0]) if len(values) == 1 else values.tolist()


def _root_mean_square(columns: Array, weights: Array | None) -> Array:
    largest = np.abs(columns).max(axis=0)
    unit = np.where(largest > 0, largest, 1.0)  # the squares of values like 1e200 stay finite
    return unit * np.sqrt(np.average((columns / unit) ** 2, axis=0, weights=weights))
