"""Data for the tests."""

from pathlib import Path

import numpy as np
import pytest

DATA = Path(__file__).parents[2] / "shared" / "data"

XOR_X = np.array([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]])
XOR_Y = np.array([0.0, 1.0, 1.0, 0.0])


def data_file(name):
    """A public data file that is not ours to ship, or a skip where it is absent."""
    path = DATA / name
    if not path.exists():
        pytest.skip(f"the public data file {name} is not beside this checkout")
    return path


def table(name):
    """(X, y) of a public regression table."""
    values = np.loadtxt(data_file(f"tabular/{name}.csv"), delimiter=",", skiprows=1)
    return values[:, :-1], values[:, -1]
