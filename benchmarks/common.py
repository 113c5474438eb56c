"""The public tables that the benchmarks read, and their way of timing and printing."""

import os
import time
from pathlib import Path

import numpy as np

DATA = Path(os.environ.get("GOTA_DATA", Path(__file__).parents[2] / "shared" / "data"))


def table(name, folder="tabular"):
    """(X, y) of a table with one header row and the target last."""
    values = np.loadtxt(DATA / folder / f"{name}.csv", delimiter=",", skiprows=1)
    return values[:, :-1], values[:, -1]


def standardised(values):
    return (values - values.mean(axis=0)) / values.std(axis=0)


def timed(function, *args, **options):
    """(result, seconds on the wall clock)."""
    began = time.perf_counter()
    result = function(*args, **options)
    return result, time.perf_counter() - began


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(values))))


def print_row(*cells, header=False):
    """One line of a Markdown table."""
    texts = [f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in cells]
    print("| " + " | ".join(texts) + " |", flush=True)
    if header:
        print("|" + "---|" * len(cells))
