"""Every feature, from Python and from the command line, small and large, beside its natural peer.

python benchmarks/features.py [--only NAME ...]

The tables are generated here and served no tuning. Where a peer trains, gota is timed to the peer's
objective. The command's seconds include starting Python; the others do not. One thread throughout.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import warnings
from contextlib import chdir
from functools import cached_property, partial

import numpy as np
import pandas as pd
from common import print_row, standardised, timed
from defaults_peers import regressors
from proof_peers import run_maingo
from scipy import optimize
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier, MLPRegressor
from threadpoolctl import threadpool_limits
from training_peers import NumpyNetwork, scipy_lm

import gota
from gota.io.reading import read_table

ALPHA = 0.1
PEER_SECONDS = 5.0  # for a general solver's proof


class Case:
    """A generated table, in memory and as a file."""

    def __init__(self, n_rows, n_inputs=4, n_targets=1, classes=False):
        rng = np.random.default_rng(n_rows)
        self.X = standardised(rng.uniform(size=(n_rows, n_inputs)))
        waves = np.sin(self.X @ rng.normal(size=(n_inputs, 3))) @ rng.normal(size=(3, n_targets))
        y = standardised(standardised(waves) + 0.2 * rng.normal(size=waves.shape)).squeeze()
        self.y = np.where(y > 0, "high", "low") if classes else y
        frame = pd.DataFrame(self.X).add_prefix("x").join(pd.DataFrame(self.y).add_prefix("y"))
        frame.to_csv("table.csv", index=False)
        self.targets = ",".join(frame.columns[n_inputs:])
        self.estimator = gota.GlobalMLPClassifier if classes else gota.GlobalMLPRegressor

    def fit(self, hidden, *extra_arguments, **options):
        """(seconds in Python, the same as a command)."""
        options = {"alpha": ALPHA, **options}
        self.fitted, seconds = timed(
            self.estimator(hidden, n_jobs=1, **options).fit, self.X, self.y
        )
        widths = hidden if hidden == "auto" else ",".join(map(str, hidden))
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
        flags = [flag.removesuffix("=True") for flag in flags]
        common = ["fit", "table.csv", "--target", self.targets, "--hidden", widths, "--jobs=1"]
        return seconds, command(*common, *flags, *extra_arguments)

    @cached_property
    def model(self):
        return self.estimator((8,), alpha=ALPHA, effort=0.01).fit(self.X[:500], self.y[:500])


def command(*arguments):
    run = partial(subprocess.run, check=True, capture_output=True)
    return timed(run, [sys.executable, "-m", "gota", *arguments])[1]


def typical(function, argument):
    return np.median([timed(function, argument)[1] for _ in range(7)])


def trained_mlp(case, hidden, **options):
    """(objective, seconds) of scikit-learn's MLP."""
    is_classes = case.y.dtype.kind == "U"
    kind = MLPClassifier if is_classes else MLPRegressor
    options = {"solver": "lbfgs", "max_iter": 500, "alpha": ALPHA, "random_state": 0} | options
    peer, seconds = timed(
        kind(hidden_layer_sizes=hidden, activation="tanh", **options).fit, case.X, case.y
    )
    if is_classes:
        loss = log_loss(case.y, peer.predict_proba(case.X), normalize=False)
    else:
        loss = np.sum((peer.predict(case.X) - case.y) ** 2) / 2
    return float(loss + ALPHA / 2 * sum(np.sum(coefs**2) for coefs in peer.coefs_)), seconds


def beside_mlp(hidden, **table):
    def feature(n_rows):
        case = Case(n_rows, **table)
        objective, seconds = trained_mlp(case, hidden)
        return *case.fit(hidden, target_objective=objective), "MLP, L-BFGS", seconds

    return feature


def selection(n_rows):
    case = Case(n_rows)
    name, peer = list(regressors(4).items())[-1]
    return *case.fit("auto", alpha="auto"), name, timed(peer.fit, case.X, case.y)[1]


def levenberg_marquardt(n_rows):
    case = Case(n_rows)
    ((_, seconds),) = scipy_lm(case.X, case.y, (8,), ALPHA, [0])
    return *case.fit((8,), solver="lm"), "SciPy LM, to convergence", seconds


def quasi_newton(n_rows):
    """Two descents end in different minima, so each gets about 500 iterations."""
    case = Case(n_rows)
    seconds = trained_mlp(case, (8,), tol=0.0)[1]
    return *case.fit((8,), solver="lbfgs", effort=0.055), "MLP, L-BFGS, 500 iterations", seconds


def backpropagation(n_rows):
    case = Case(n_rows)
    batches = -(-n_rows // 200)
    objective, seconds = trained_mlp(case, (8,), solver="sgd", max_iter=200, alpha=ALPHA / batches)
    return *case.fit((8,), solver="backprop", target_objective=objective), "MLP, SGD", seconds


def annealing(n_rows):
    case = Case(n_rows)
    network = NumpyNetwork(case.X, case.y, (3,), ALPHA)
    box = [(-10, 10)] * network.size
    options = {"no_local_search": True, "maxfun": 20_000, "rng": 0}
    _, seconds = timed(optimize.dual_annealing, network.objective, box, **options)
    ours = case.fit((3,), solver="annealing", weight_bound=10)
    return *ours, "SciPy annealing, 20,000 points", seconds


def structure(n_rows):
    return *Case(n_rows).fit((6,), solver="grow_prune"), "none", np.nan


def proof(activation, hidden):
    def feature(n_rows):
        case = Case(n_rows, n_inputs=1)
        ours = case.fit(hidden, activation=activation, weight_bound=5, certify=True, max_time=10)
        status = case.fitted.certificate_.status
        if activation != "tanh":
            return *ours, f"none; ours {status}", np.nan
        problem = gota.Problem(gota.Network.mlp(1, hidden), case.X, case.y, alpha=ALPHA, bounds=5)
        peer = run_maingo(problem, case.fitted.model_.weights, PEER_SECONDS)
        return (
            *ours,
            f"MAiNGO, {'closed' if peer.closed() else 'open'}; ours {status}",
            peer.seconds,
        )

    return feature


def verify(n_rows):
    case = Case(n_rows, n_inputs=1)
    _, proving = timed(case.estimator((8,), alpha=1.0, n_jobs=1).fit, case.X, case.y, proof="proof")
    _, seconds = timed(gota.verify, "proof", case.X, case.y)
    command("fit", "table.csv", "--hidden=8", "--alpha=1", "--proof=proof")
    return seconds, command("verify", "proof", "table.csv"), "making the proof", proving


def predict(n_rows):
    case = Case(n_rows)
    peer, ours = case.model.to_sklearn().predict, case.model.predict
    case.model.save("model.json")
    from_file = command("predict", "model.json", "table.csv", "-o", "out.csv")
    return typical(ours, case.X), from_file, "MLP", typical(peer, case.X)


def read(n_rows):
    Case(n_rows)
    return typical(read_table, "table.csv"), np.nan, "pandas", typical(pd.read_csv, "table.csv")


def export(width):
    case = Case(100)
    model = case.estimator((width, width), alpha=ALPHA, effort=0.001).fit(case.X, case.y)
    model.save("model.json")
    return timed(model.to_c)[1], command("export", "model.json", "-o", "out.c"), "none", np.nan


def report(n_rows):
    case = Case(n_rows)
    _, seconds = timed(gota.report.write_report, "page.html", case.model, case.X, case.y)
    return seconds, case.fit((8,), "--report=page.html", effort=0.01)[1], "none", np.nan


FEATURES = {
    "regression": (beside_mlp((8,)), 200, 20_000),
    "classification": (beside_mlp((8,), classes=True), 200, 20_000),
    "three outputs": (beside_mlp((8,), n_targets=3), 200, 20_000),
    "two layers": (beside_mlp((8, 8)), 200, 20_000),
    "selection": (selection, 100, 700),
    "lm": (levenberg_marquardt, 200, 5_000),
    "lbfgs": (quasi_newton, 200, 20_000),
    "backprop": (backpropagation, 200, 20_000),
    "annealing": (annealing, 200, 5_000),
    "grow_prune": (structure, 200, 5_000),
    "general proof": (proof("relu", (1,)), 30, 500),
    "dual proof": (proof("tanh", (2,)), 30, 500),
    "verify": (verify, 30, 500),
    "predict": (predict, 100, 300_000),
    "read": (read, 100, 300_000),
    "export": (export, 4, 100),
    "report": (report, 200, 50_000),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=FEATURES, default=list(FEATURES))
    names = parser.parse_args().only
    warnings.simplefilter("ignore")
    os.environ["OMP_NUM_THREADS"] = "1"
    print_row(
        "Feature", "Size", "Python s", "Command s", "Peer", "Peer s", "Peer / Python", header=True
    )
    with tempfile.TemporaryDirectory() as folder, chdir(folder), threadpool_limits(1):
        for name in names:
            feature, small, large = FEATURES[name]
            feature(small)  # loads or compiles the kernels
            for size in (small, large):
                python, whole, peer, theirs = feature(size)
                cells = [python, whole, peer, theirs, theirs / python]
                texts = [c if isinstance(c, str) else f"{c:.3g}".replace("nan", "") for c in cells]
                print_row(name, f"{size:,}", *texts)
