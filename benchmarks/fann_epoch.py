"""An epoch of backprop beside FANN's, on PROBEN1's building1. Needs Debian's libfann-dev."""

import argparse
import ctypes
import ctypes.util
import statistics
import tempfile
from pathlib import Path

import numpy as np
from common import DATA, print_row, timed

import gota

INCREMENTAL, BATCH = 0, 1
LINEAR, SIGMOID, SIGMOID_STEPWISE = 0, 3, 4


def fann_epoch(precision, X, Y, hidden, algorithm, unit, epochs):
    """Seconds an epoch."""
    fann = ctypes.CDLL(ctypes.util.find_library(f"{precision}fann"))
    fann.fann_create_standard_array.restype = ctypes.c_void_p
    fann.fann_read_train_from_file.restype = ctypes.c_void_p
    fann.fann_get_MSE.restype = ctypes.c_float
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.train")
        np.savetxt(path, np.c_[X, Y], header=f"{len(X)} {X.shape[1]} {Y.shape[1]}", comments="")
        data = ctypes.c_void_p(fann.fann_read_train_from_file(bytes(path)))
    sizes = (ctypes.c_uint * 3)(X.shape[1], hidden, Y.shape[1])
    network = ctypes.c_void_p(fann.fann_create_standard_array(3, sizes))
    fann.fann_set_training_algorithm(network, algorithm)
    fann.fann_set_activation_function_hidden(network, unit)
    fann.fann_set_activation_function_output(network, LINEAR)
    fann.fann_set_learning_momentum(network, ctypes.c_float(0.9))
    fann.fann_set_learning_rate(network, ctypes.c_float(0.01 if algorithm == INCREMENTAL else 0.05))
    seconds = timed(fann.fann_train_on_data, network, data, epochs, 0, ctypes.c_float(0))[1]
    error = fann.fann_get_MSE(network)
    fann.fann_destroy(network)
    fann.fann_destroy_train(data)
    assert error < Y.var(axis=0).mean() * 2, "FANN did not train"
    return seconds / epochs


def gota_epoch(X, Y, hidden, mode, epochs):
    """Seconds an epoch through gota.solve, with its set-up and the objective after each epoch."""
    network = gota.Network.mlp(X.shape[1], [hidden], Y.shape[1], activation="logistic")
    problem = gota.Problem(network, X, Y)
    result, seconds = timed(gota.solve, problem, "backprop", mode=mode, max_iterations=epochs)
    assert result.iterations == epochs
    return seconds / epochs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=100)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--hidden", type=int, nargs="+", default=[16])
    options = parser.parse_args()
    X, Y = np.hsplit(np.loadtxt(DATA / "proben1" / "building1.dt", skiprows=7), [14])

    def milliseconds(function, *arguments):
        return 1e3 * statistics.median(
            function(*arguments, options.epochs) for _ in range(options.repeats)
        )

    peers = {
        "FANN float": ("float", SIGMOID),
        "FANN float, stepwise sigmoid": ("float", SIGMOID_STEPWISE),
        "FANN double": ("double", SIGMOID),
    }
    print_row("Network", "Mode", "gota, ms", *peers, "Fastest FANN / gota", header=True)
    for hidden in options.hidden:
        for mode, algorithm in (("sequential", INCREMENTAL), ("batch", BATCH)):
            gota_epoch(X, Y, hidden, mode, 2)  # compile
            ours = milliseconds(gota_epoch, X, Y, hidden, mode)
            theirs = [
                milliseconds(fann_epoch, precision, X, Y, hidden, algorithm, unit)
                for precision, unit in peers.values()
            ]
            print_row(f"14-{hidden}-3", mode, ours, *theirs, min(theirs) / ours)


if __name__ == "__main__":
    main()
