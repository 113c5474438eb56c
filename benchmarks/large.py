"""Many rows, many weights, and the speed of the kernels.

python benchmarks/large.py rows|million|weights|gradient|peak
"""

import argparse
import multiprocessing
import resource
import timeit
import warnings
from concurrent.futures import ProcessPoolExecutor

import numba
import numpy as np
from common import print_row, standardised, table, timed
from threadpoolctl import threadpool_limits

from gota import GlobalMLPRegressor, Network, Problem
from gota.kernels.training import layout
from gota.kernels.training.simd import REGISTER_BYTES, load_register, total

ALPHA = 0.01


def friedman(n_rows, n_inputs=10):
    """Friedman's first test function with unit noise, standardised."""
    rng = np.random.default_rng(0)
    X = rng.random((n_rows, n_inputs))
    y = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2
    y += 10 * X[:, 3] + 5 * X[:, 4] + rng.standard_normal(n_rows)
    X -= X.mean(axis=0)
    X /= X.std(axis=0)
    return X, standardised(y)


def fit(X, y, hidden, **options):
    settings = {"hidden_layer_sizes": hidden, "alpha": ALPHA, "n_jobs": 1} | options
    return timed(GlobalMLPRegressor(**settings).fit, X, y)


def warm_up():
    fit(*friedman(300), (3,), effort=0.1)


def _fit_in_own_process(n_rows):
    warm_up()
    model, seconds = fit(*friedman(n_rows), (20,))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return seconds, round(peak), model.objective_ / n_rows, model.result_.status


def rows():
    print_row("Rows", "Seconds", "Peak MB of the process", "F a row", "Status", header=True)
    for n_rows in (20_000, 200_000, 1_000_000, 2_000_000):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            print_row(f"{n_rows:,}", *pool.submit(_fit_in_own_process, n_rows).result())


def million():
    from sklearn.neural_network import MLPRegressor

    X, y = friedman(1_000_000)
    # Adam applies the decay once for each batch of 200, so it is shared out.
    peer = MLPRegressor(
        hidden_layer_sizes=(20,), activation="tanh", alpha=ALPHA * 200 / len(y), random_state=0
    )
    with warnings.catch_warnings(action="ignore"):
        _, peer_seconds = timed(peer.fit, X, y)
    decay = ALPHA * sum(np.sum(coefs**2) for coefs in peer.coefs_)
    reached = (np.sum((peer.predict(X) - y) ** 2) + decay) / 2
    print_row("Peer F", "Peer s", "gota F", "gota s", "Speed-up", header=True)
    for seed in range(3):
        model, seconds = fit(X, y, (20,), target_objective=reached, random_state=seed)
        print_row(reached, peer_seconds, model.objective_, seconds, peer_seconds / seconds)


def weights():
    from training_peers import torch_lbfgs

    print_row("Table", "Hidden", "Weights", "Peer F", "Peer s", "gota F", "gota s", header=True)
    kin8nm = tuple(standardised(part[:2000]) for part in table("kin8nm"))
    for name, (X, y), hidden in [
        ("kin8nm", kin8nm, (66, 66)),
        ("Friedman", friedman(2000, 60), (80,)),
    ]:
        ((reached, peer_seconds),) = torch_lbfgs(X, y, hidden, 0.1, [0])
        model, seconds = fit(X, y, hidden, alpha=0.1, target_objective=reached, effort=5)
        size = Network.mlp(X.shape[1], hidden).n_weights
        print_row(name, hidden, size, reached, peer_seconds, model.objective_, seconds)


def least_seconds(function, repeats=30):
    function()
    return min(timeit.repeat(function, number=1, repeat=repeats))


def _problem(sizes, n_rows):
    rng = np.random.default_rng(0)
    X, Y = rng.standard_normal((n_rows, sizes[0])), rng.standard_normal((n_rows, sizes[-1]))
    problem = Problem(Network.mlp(sizes[0], sizes[1:-1], sizes[-1]), X, Y)
    return problem, problem.random_start(rng)


def gradient():
    import torch
    from training_peers import torch_network

    torch.set_num_threads(1)
    problem, start = _problem((4, 32, 16, 4), 10_000)
    print_row("Precision", "PyTorch ms", "gota ms", "Ratio", header=True)
    for dtype in (torch.float64, torch.float32):
        model = torch_network((4, 32, 16, 4))[0].to(dtype)
        X, Y = (torch.tensor(part, dtype=dtype) for part in (problem.rows.X, problem.rows.Y))
        kernel = problem.evaluator.kernel(np.arange(problem.size), dtype is torch.float32)

        def backward(model=model, X=X, Y=Y):
            model.zero_grad()
            torch.nn.functional.mse_loss(model(X), Y, reduction="sum").backward()

        theirs = least_seconds(backward)
        ours = least_seconds(lambda kernel=kernel: kernel.evaluate(start, layout.GRADIENT))
        print_row(dtype, 1e3 * theirs, 1e3 * ours, theirs / ours)


@numba.njit(fastmath={"contract"})
def _multiply_adds(rows, repeats):
    """Twelve independent chains in registers: as fast as the processor multiplies and adds."""
    x = load_register(rows, 0, 0)
    a, b, c, d, e, f = x + 1, x + 2, x + 3, x + 4, x + 5, x + 6
    g, h, i, j, k, m = x - 1, x - 2, x - 3, x - 4, x - 5, x - 6
    for _ in range(repeats):
        a, b, c, d, e, f = a * x + x, b * x + x, c * x + x, d * x + x, e * x + x, f * x + x
        g, h, i, j, k, m = g * x + x, h * x + x, i * x + x, j * x + x, k * x + x, m * x + x
    return total(a + b + c + d + e + f + g + h + i + j + k + m)


def peak():
    halves, repeats = np.full((1, REGISTER_BYTES // 4), 0.5, dtype=np.float32), 10**6
    best = 24 * halves.size * repeats / least_seconds(lambda: _multiply_adds(halves, repeats))
    print(f"One core's peak in single precision: {best / 1e9:.0f} GFLOP/s")
    print_row("Network", "Kernel", "Microseconds", "GFLOP/s", "Share of the peak", header=True)
    for sizes in [(5, 10, 1), (4, 32, 16, 4)]:
        problem, start = _problem(sizes, 1500)
        kernel, size = problem.evaluator.kernel(np.arange(problem.size), True), problem.size
        # Only the multiply-adds of the linear algebra count, so tanh is charged as overhead.
        backward = size + size - (sizes[0] + 1) * sizes[1]
        for name, order, products in [
            ("value", layout.VALUE, size),
            ("gradient", layout.GRADIENT, size + backward),
            ("Gauss-Newton", layout.GAUSS_NEWTON, size + backward + sizes[-1] * size**2 / 2),
        ]:
            seconds = least_seconds(lambda k=kernel, w=start, o=order: k.evaluate(w, o))
            rate = 2 * 1500 * products / seconds
            print_row(sizes, name, round(1e6 * seconds), rate / 1e9, f"{rate / best:.0%}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (rows, million, weights, gradient, peak)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    arguments = parser.parse_args()
    warm_up()
    with threadpool_limits(1):
        for name in arguments.parts:
            parts[name]()
