"""Writes the example tables. They are computed from physical models, with simulated noise."""

from pathlib import Path

import numpy as np


def pipe_friction(rng, rows=300):
    """The Darcy friction factor of turbulent flow, from Colebrook's equation, with 1% noise."""
    log_reynolds = rng.uniform(3.6, 7.0, rows).round(3)
    log_roughness = rng.uniform(-5.0, -1.5, rows).round(3)
    inverse_root = np.full(rows, 7.0)  # 1 / sqrt(friction factor), by fixed-point iteration
    for _ in range(50):
        inverse_root = -2 * np.log10(
            10**log_roughness / 3.7 + 2.51 * inverse_root / 10**log_reynolds
        )
    return {
        "log10_reynolds": log_reynolds,
        "log10_relative_roughness": log_roughness,
        "friction_factor": (inverse_root**-2 * rng.normal(1.0, 0.01, rows)).round(5),
    }


def thermistor(rng, rows=41):
    """A 10 kOhm thermistor (B = 3950 K) under 10 kOhm at 3.3 V, read with 0.3 K of noise."""
    celsius = np.linspace(-10.0, 90.0, rows)
    ohms = 10e3 * np.exp(3950 * (1 / (celsius + 273.15) - 1 / 298.15))
    return {
        "volts": (3.3 * ohms / (ohms + 10e3)).round(4),
        "celsius": (celsius + rng.normal(0.0, 0.3, rows)).round(2),
    }


def write_tables(folder):
    for model in (pipe_friction, thermistor):
        columns = model(np.random.default_rng(0))
        values = np.column_stack(list(columns.values()))
        path = Path(folder, f"{model.__name__}.csv")
        np.savetxt(path, values, fmt="%.6g", delimiter=",", header=",".join(columns), comments="")


if __name__ == "__main__":
    write_tables(Path(__file__).parent)
