"""Start-up, prediction and the fixed cost of a fit, through Python and the command line.

python benchmarks/interfaces.py [start-up] [predict] [fixed-cost] [--repeats N]
"""

import argparse
import subprocess
import sys
import tempfile
import timeit
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import print_row
from sklearn.neural_network import MLPClassifier, MLPRegressor

import gota

EXAMPLE = Path(__file__).parents[1] / "examples" / "pipe_friction.csv"
THERMISTOR = EXAMPLE.with_name("thermistor.csv")


def medians(functions, repeats, calls=1):
    """Seconds a call for each function, after one warm-up; the functions take turns."""
    rounds = [[timeit.timeit(one, number=calls) for one in functions] for _ in range(repeats + 1)]
    return (np.median(rounds[1:], axis=0) / calls).tolist()


def start_up(repeats):
    with tempfile.TemporaryDirectory() as folder:
        commands = {
            'python -c "import sklearn.neural_network"': ["-c", "import sklearn.neural_network"],
            "gota --help": ["-m", "gota", "--help"],
            "gota fit --hidden 4 --alpha 0.01": [
                *("-m", "gota", "fit", EXAMPLE, "-o", "model.json"),
                *("--hidden", "4", "--alpha", "0.01"),
            ],
            "gota fit": ["-m", "gota", "fit", EXAMPLE, "-o", "model.json"],
            "gota predict": ["-m", "gota", "predict", "model.json", EXAMPLE],
            "gota verify": ["-m", "gota", "verify", "proof", THERMISTOR],
            "gota export --to c": ["-m", "gota", "export", "model.json", "-o", "model.c"],
        }
        run = partial(subprocess.run, cwd=folder, check=True, capture_output=True)
        small = ["--hidden", "1", "--alpha", "0.1"]
        run([sys.executable, "-m", "gota", "fit", THERMISTOR, *small, "--proof", "proof"])
        runs = [partial(run, [sys.executable, *words]) for words in commands.values()]
        seconds = medians(runs, repeats)
    print_row("Command", "Seconds", "Ratio to the import", header=True)
    for name, taken in zip(commands, seconds, strict=True):
        print_row(f"`{name}`", round(taken, 2), round(taken / seconds[0], 2))


def predict(repeats):
    print_row("Network", "Input", "gota, ms", "scikit-learn, ms", "Ratio", header=True)
    rng = np.random.default_rng(0)
    for inputs, hidden, classes in [(2, (4,), 0), (8, (20,), 0), (4, (32, 16), 0), (8, (10,), 3)]:
        X = rng.normal(size=(1_000_000, inputs))
        y = rng.integers(classes, size=300) if classes else np.sin(X[:300]).sum(axis=1)
        peer = (MLPClassifier if classes else MLPRegressor)(
            hidden_layer_sizes=hidden, activation="tanh", max_iter=5
        )
        frame = pd.DataFrame(X[:300]).add_prefix("column ")
        batches = {"1 row": (X[:1], 300), "1,000 rows": (X[:1000], 30), "1,000,000 rows": (X, 1)}
        batches["1 row of a DataFrame"] = (frame[:1], 50)
        for name, (batch, calls) in batches.items():
            peer.fit(frame if "DataFrame" in name else X[:300], y)
            ours = gota.from_sklearn(peer)
            np.testing.assert_allclose(ours.predict(batch), peer.predict(batch), atol=1e-12)
            both = [partial(model.predict, batch) for model in (ours, peer)]
            mine, theirs = medians(both, repeats, calls)
            shape = "-".join(map(str, (inputs, *hidden, classes or 1)))
            print_row(shape, name, 1e3 * mine, 1e3 * theirs, round(mine / theirs, 2))


def fixed_cost(repeats):
    """With a target that the first point meets, a fit is nothing but its fixed cost."""
    print_row("Rows", "Estimator, ms", "Solver alone, ms", "Difference, ms", header=True)
    rng = np.random.default_rng(0)
    for rows in (100, 1000):
        X = rng.normal(size=(rows, 3))
        y = np.sin(X).sum(axis=1)
        problem = gota.Problem(gota.Network.mlp(3, (4,)), X, y, alpha=0.01, standardize=True)

        def fit(X=X, y=y):
            gota.GlobalMLPRegressor((4,), alpha=0.01, target_objective=1e9).fit(X, y)

        solve = partial(gota.solve, problem, target_objective=1e9)
        whole, solver = (1e3 * taken for taken in medians([fit, solve], repeats, 50))
        print_row(rows, round(whole, 2), round(solver, 2), round(whole - solver, 2))


PARTS = {"start-up": start_up, "predict": predict, "fixed-cost": fixed_cost}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(PARTS))
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", message=".*Maximum iterations.*")
    for part in arguments.parts or PARTS:
        PARTS[part](arguments.repeats)
        print()
