"""Default fits beside scikit-learn's, on the first three folds of a shuffled 5-fold split.

python benchmarks/defaults.py [GROUP or TABLE ...] [--folds 3] [--no-peers] [--max-time SECONDS]

The groups are in defaults_tables.py; `proben1` uses those sets' own splits.
"""

import argparse
import itertools
import time

import numpy as np
import pandas as pd
from common import DATA, geometric_mean, print_row, timed
from defaults_peers import classifiers, regressors
from defaults_tables import GROUPS, proben1
from sklearn.metrics import log_loss
from sklearn.model_selection import KFold

from gota import GlobalMLPClassifier, GlobalMLPRegressor

MOST_PROCESS_ROWS = 2000  # the Gaussian process takes many minutes beyond this
PROBEN1 = ("cancer1", "diabetes1", "glass1", "heart1", "building1")


def folds(X, count):
    return itertools.islice(KFold(5, shuffle=True, random_state=0).split(X), count)


def describe(model):
    return ",".join(map(str, model.hidden_layer_sizes_)) or "none"


def measure(model, X, y, count, is_classes):
    """The mean error, seconds and share inside the 95% intervals, and the sizes chosen."""
    errors, seconds, covered, sizes = [], [], [], []
    for train, test in folds(X, count):
        seconds.append(timed(model.fit, X[train], y[train])[1])
        if is_classes:
            errors.append(log_loss(y[test], model.predict_proba(X[test]), labels=model.classes_))
        else:
            errors.append(np.sqrt(np.mean((model.predict(X[test]) - y[test]) ** 2)) / y.std())
        if isinstance(model, GlobalMLPRegressor):
            mean, std = model.predict(X[test], return_std=True)
            covered.append(np.mean(np.abs(mean - y[test]) <= 1.96 * std))
        if hasattr(model, "hidden_layer_sizes_"):
            sizes.append(describe(model))
    return float(np.mean(errors)), float(np.mean(seconds)), covered, " / ".join(sizes)


def compare(tables, is_classes, options, deadline):
    names = [] if options.no_peers else list(classifiers() if is_classes else regressors(1))
    extras = ["Seconds"] if is_classes else ["Seconds", "Process's seconds", "Covered", "RMSE"]
    print_row("Table", "Rows x inputs", "gota", *names, *extras, "Hidden", header=True)
    ratios = {}
    for name, load in tables.items():
        if time.monotonic() > deadline:
            break
        X, y = load()
        ours = GlobalMLPClassifier() if is_classes else GlobalMLPRegressor()
        error, seconds, covered, sizes = measure(ours, X, y, options.folds, is_classes)
        peers = classifiers() if is_classes else regressors(X.shape[1])
        theirs = {
            peer: measure(peers[peer], X, y, options.folds, is_classes)[:2]
            for peer in names
            if peer != "Gaussian process" or len(X) <= MOST_PROCESS_ROWS
        }
        cells = [theirs.get(peer, "-")[0] for peer in names] + [round(seconds, 1)]
        if not is_classes:
            process = theirs.get("Gaussian process")
            cells += [round(process[1], 1) if process else "-", f"{np.mean(covered):.0%}"]
            cells.append(error * float(y.std()))
        print_row(name, "{} x {}".format(*X.shape), error, *cells, sizes)
        if is_classes and theirs:
            theirs["the better of the two"] = min(theirs.values())
        for peer, (their_error, _) in theirs.items():
            ratios.setdefault(peer, []).append(error / their_error)
    for peer, each in ratios.items():
        print(f"Over {peer}: geometric mean {geometric_mean(each):.2f}, worst {max(each):.2f}")


def compare_proben1():
    """Trained on the training and validation rows, which the published runs both used."""
    published = pd.read_csv(DATA / "proben1" / "published_results.csv")
    networks = published.pivot(index="problem", columns="network", values="test_mean")
    print_row("Set", "gota", *networks.columns, "Seconds", "Hidden", header=True)
    for name in PROBEN1:
        X, Y, count = proben1(name)
        if name == "building1":
            model, seconds = timed(GlobalMLPRegressor().fit, X[:count], Y[:count])
            outputs = model.predict(X[count:])
        else:
            model, seconds = timed(GlobalMLPClassifier().fit, X[:count], Y[:count].argmax(axis=1))
            outputs = model.predict_proba(X[count:])
        error = float(100 * np.mean((outputs - Y[count:]) ** 2))
        print_row(name, error, *networks.loc[name], round(seconds, 1), describe(model))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["eight"])
    parser.add_argument("--folds", type=int, default=3)
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--max-time", type=float, default=np.inf, help="start no table after this")
    options = parser.parse_args()
    X = np.linspace(-1, 1, 40)[:, None]
    GlobalMLPRegressor().fit(X, np.sin(3 * X[:, 0]))  # compiles
    deadline = time.monotonic() + options.max_time
    for group, tables in GROUPS.items():
        wanted = {name: load for name, load in tables.items() if {name, group} & {*options.names}}
        if wanted:
            print(f"\n{group}\n")
            compare(wanted, group.endswith("classes"), options, deadline)
    if "proben1" in options.names:
        print("\nproben1\n")
        compare_proben1()


if __name__ == "__main__":
    main()
