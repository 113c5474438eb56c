"""The experiments of Tang (1992). Each function yields the rows of one table, its header first."""

import itertools
import math

import numpy as np
from scipy import optimize, stats
from scipy.special import expit

from gota import Network, Problem, datasets, make_solver, solve
from gota.proof.boxes import lipschitz_constant

# The places in our weight vector of Tang's (c, v1, b1, w11, w12, v2, b2, w21, w22).
TANGS_ORDER = [8, 6, 2, 0, 1, 7, 5, 3, 4]
ORDERS = ("best_first", "lowest_bound", "depth_first", "breadth_first")


def classic(table, hidden, gain=1.0, **options):
    X, y = table
    units = {"activation": "logistic", "output_activation": "logistic", "gain": gain}
    return Problem(Network.mlp(X.shape[1], [hidden], y[0].size, **units), X, y, **options)


def to_sse(problem, solver, sse, limit, seed=0, spread=None, **options):
    """One run to a sum of squared errors, from U(-spread, spread) if that is given."""
    rng = np.random.default_rng(seed)
    start = spread and rng.uniform(-spread, spread, problem.size)
    budget = {"target_objective": sse / 2, "max_iterations": limit, "max_work": math.inf}
    return solve(problem, solver, **budget | options, start=start, random_state=rng, n_jobs=1)


def solved(results):
    return [result for result in results if result.status in ("target_reached", "optimal")]


def mean(values):
    return f"{np.mean(values):.0f}" if len(values) else "none"


def table_5_2(runs):
    yield "Method", "XOR 2-2-1", "Failures", "Encoder 4-2-4", "Failures"
    yield "BP, published", "", "", "935 / 4635", ""
    yield "GGBP, published", "", "", "177 / 187", ""
    settings = {
        "`backprop`": ("backprop", {}),
        "`backprop`, `momentum=0`": ("backprop", {"momentum": 0}),
        "`ggbp`": ("ggbp", {}),
        "`ggbp`, `damping=0`, `prime_offset=0.1`": ("ggbp", {"damping": 0, "prime_offset": 0.1}),
        "`ggbp`, `damping=0` (as printed)": ("ggbp", {"damping": 0}),
    }
    for label, (name, options) in settings.items():
        cells = []
        for problem in (classic(datasets.xor(), 2), classic(datasets.encoder(4), 2)):
            count = runs(16 if "printed" in label or "momentum" in label else 50)
            results = solved(
                to_sse(problem, name, 0.01, 10_000, seed, 0.5, learning_rate=0.5, **options)
                for seed in range(count)
            )
            loose = [next(s.iteration for s in r.history if s.objective <= 0.02) for r in results]
            tight = [result.iterations for result in results]
            cells += [f"{mean(loose)} / {mean(tight)}", f"{count - len(results)} of {count}"]
        yield label, *cells


def tangs_constant(lower, upper):
    """The dissertation's formula for XOR on 2-2-1. It is not a bound."""

    def steepest(low, high):
        nearest = expit(np.clip(0, low, high))
        return nearest * (1 - nearest)

    total = 0.0
    for x, target in zip(*datasets.xor(), strict=True):
        ends = np.array([[w[2:5], w[6:9]] for w in (lower, upper)]) @ np.r_[1, x]  # [end, unit]
        products = expit(ends)[:, None] * np.array([lower[[1, 5]], upper[[1, 5]]])
        low = lower[0] + products.min(axis=(0, 1)).sum()
        high = upper[0] + products.max(axis=(0, 1)).sum()
        residual = np.abs(target - expit([low, high])).max()
        lengths = np.sqrt((1 + (expit(ends[1]) ** 2).sum()) * (1 + x @ x))
        total += residual * steepest(low, high) * steepest(*ends).sum() * lengths
    return total


def table_8_1(runs):
    rows = [
        ("-10", "10", 1.20388),
        ("0 0 0 0 0 0 -10 -10 -10", "10", 0.89769),
        ("5 0 0 0 0 0 0 0 0", "10", 0.01584),
        ("5 0 0 5 0 0 0 0 0", "10 5 5 10 10 10 10 10 10", 0.00793),
        ("0 5 5 5 5 0 5 5 0", "5 10 10 10 10 5 10 10 5", 0.00792),
        ("0 5 0 0 0 0 0 0 0", "5 10 5 10 10 10 10 10 10", 0.17889),
        ("0 5 0 5 0 0 0 0 0", "5 10 5 10 5 10 10 10 10", 0.01167),
        ("0 0 0 0 0 0 -5 -5 -5", "5", 0.89769),
        ("2.5 2.5 0 0 0 0 0 0 0", "5", 0.05438),
        ("2.5 2.5 2.5 2.5 0 0 0 0 0", "5", 0.00880),
        ("-5", "0", 0.74146),
    ]
    yield "Lower corner", "Upper corner", "Published", "His formula", "Steepest found", "gota"
    problem, rng = classic(datasets.xor(), 2), np.random.default_rng(0)
    for *texts, published in rows:
        tangs = [np.full(9, np.array(text.split(), dtype=float)) for text in texts]
        lower, upper = (corner[np.argsort(TANGS_ORDER)] for corner in tangs)
        corners = itertools.product(*zip(lower, upper, strict=True))
        points = [*corners, *rng.uniform(lower, upper, (runs(2000), 9))]

        def flatness(w):
            return -np.linalg.norm(problem.value_and_gradient(w)[1])

        box = list(zip(lower, upper, strict=True))
        starts = sorted(points, key=flatness)[:8]
        found = max(-optimize.minimize(flatness, start, bounds=box).fun for start in starts)
        bound = lipschitz_constant(problem, lower, upper)
        assert found <= bound
        bold = "**" if found > published else ""
        yield (
            *texts,
            f"{published:.5f}",
            f"{tangs_constant(*tangs):.5f}",
            f"{bold}{found:.5f}{bold}",
            f"{bound:.5f}",
        )


def outcome(result):
    """Iterations to the target, or else the error that was left."""
    return result.iterations if solved([result]) else f"SSE {2 * result.objective:.2f}"


def branch_and_bound(gain=1.0, seed=0, limit=10_000, **options):
    problem = classic(datasets.xor(), 2, gain, bounds=10)
    return to_sse(problem, "gota", 0.1, limit, seed, **options)


def table_8_2(runs):
    yield "", "Gain 1", "Gain 2", "Gain 4"
    yield "Published, no dead zone", 10350, 8115, 12556
    yield "Published, dead zone 0.1", 10317, 8111, 12556
    yield "Published, dead zone 0.2", 7557, 8115, 12556
    yield "Published, dead zone 0.4", 1917, 2847, 3669
    tangs = {"bound": "lipschitz", "split": "piyavskii", "points": "vertices", "limit": 15_000}
    for label, options in (("Tang's settings, sound constant", tangs), ("gota's defaults", {})):
        yield label, *(outcome(branch_and_bound(gain, **options)) for gain in (1, 2, 4))


def table_8_3(runs):
    published = {
        0: ("SSE 1.0", 1917, "SSE 0.99", 3477),
        0.8: ("SSE 1.0", 1917, "SSE 0.73", 2931),
        1.0: ("SSE 1.0", 1846, "SSE 0.54", 2578),
        1.1: ("SSE 1.0", 1732, "SSE 0.45", 2252),
        1.2: ("SSE 1.0", 1274, 1187, 1110),
        1.203: (4151, 1187, "queue empty", 1019),
    }
    yield "Threshold", "Best first", "Lowest bound", "Depth first", "Breadth first"
    options = {"bound": "lipschitz", "split": "piyavskii", "points": "vertices"}
    for threshold, row in published.items():
        ours = (
            branch_and_bound(order=order, lipschitz_threshold=threshold, **options)
            for order in ORDERS
        )
        yield threshold, *(f"{a} / {outcome(b)}" for a, b in zip(row, ours, strict=True))


def table_8_4(runs):
    yield "Order", "Published, dead zone 0.1", "Published, dead zone 0.4", "gota", "Solved"
    options, count = {"bound": "lipschitz", "split": "midpoint", "points": "random"}, runs(10)
    for order, published in (("lowest_bound", (1725, 718)), ("breadth_first", (1470, 749))):
        results = solved(
            branch_and_bound(seed=seed, order=order, **options) for seed in range(count)
        )
        yield (
            f"`{order}`",
            *published,
            mean([r.iterations for r in results]),
            f"{len(results)} of {count}",
        )


def lgota_epochs(problem, reach, count, improvement=1e-5, **options):
    local = make_solver("backprop", min_slope=1e-5, min_improvement=improvement / 2, **options)
    settings = {
        "local": local,
        "weight_range": reach,
        "local_iterations": 5000,
        "split": "midpoint",
    }
    results = solved(to_sse(problem, "lgota", 0.04, 200, seed, **settings) for seed in range(count))
    epochs = [max(s.notes.get("local_iterations", 0) for s in result.history) for result in results]
    return mean(epochs), f"{count - len(results)} of {count}"


def tables_8_5_to_8_7(runs):
    rows = [
        (0.5, 0.9, 1, 212, 208, "10%"),
        (0.5, 0.9, 5, 122, 89, "10%"),
        (0.5, 0.9, 10, 94, 72, "25%"),
        (0.1, 0.9, 1, 895, 584, "15%"),
        (1, 0.9, 1, 124, 107, "10%"),
        (2, 0.9, 1, 77, 66, "10%"),
        (5, 0.9, 1, 175, 142, "25%"),
        (0.5, 0, 1, 1140, 1123, "10%"),
        (0.5, 0.5, 1, 729, 554, "10%"),
    ]
    yield "Rate", "Momentum", "Gain", "LGOTA", "LGOTA failures", "BP", "BP failures"
    count = runs(40)
    for rate, momentum, gain, lgota, bp, failures in rows:
        problem = classic(datasets.xor(), 2, gain)
        # The program left the gain out of f'. These settings undo our factor, layer by layer.
        options = {
            "learning_rate": rate,
            "momentum": momentum,
            "prime_offset": 0.1 * gain,
            "error_rescaling": 1 / gain,
            "dead_zone": 0.1,
        }
        epochs, lost = lgota_epochs(problem, 1.0, count, **options)
        plain = solved(
            to_sse(problem, "backprop", 0.04, 5000, seed, 1.0, **options) for seed in range(count)
        )
        yield (
            *(rate, momentum, gain, f"{lgota} / {epochs}", lost),
            f"{bp} / {mean([result.iterations for result in plain])}",
            f"{failures} / {1 - len(plain) / count:.0%}",
        )


def table_8_8(runs):
    yield "Improvement threshold", "Published", "gota", "Failures"
    options = {"learning_rate": 0.5, "prime_offset": 0.1, "dead_zone": 0.1}
    for threshold, published in ((1e-4, 473), (1e-7, 11699)):
        problem = classic(datasets.parity(3), 3)
        yield (
            f"{threshold:g}",
            published,
            *lgota_epochs(problem, 10.0, runs(20), threshold, **options),
        )


def success_rates(runs):
    reference = {
        "backprop": (84, 179),
        "quickprop": (88, 78),
        "pseudo_newton": (76, 57),
        "delta_bar_delta": (83, 103),
        "extended_delta_bar_delta": (82, 69),
        "supersab": (73, 110),
        "silva_almeida": (84, 65),
        "angle_adaptive": (84, 55),
        "gaabp": (96, 194),
        "saabp": (92, 175),
        "annealing": (100, 374),
        "random_search": (60, 308),
        "mrom": (63, 292),
        "bfgs": (40, 20),
        "lqn": (55, 28),
        "nonsuspicious": (62.5, ""),
    }
    yield "Solver", "Solved, prototype", "Solved, gota", "Median, prototype", "Median, gota"
    for name, (rate, median) in reference.items():
        by_values = not make_solver(name).needs_gradient
        problem = classic(datasets.xor(), 2, bounds=10 if by_values else None)
        limit = 1000 if name == "nonsuspicious" else 5000
        budget = {"limit": None, "max_work": 20_000} if by_values else {"limit": limit}
        count = runs(40 if name == "nonsuspicious" else 100)
        results = solved(
            to_sse(problem, name, 0.04, seed=seed, spread=1.0, **budget) for seed in range(count)
        )
        costs = [result.work if by_values else result.iterations for result in results]
        yield f"`{name}`", f"{rate}%", share(len(results), count), median, f"{np.median(costs):.0f}"


def share(successes, count):
    """With its 95% interval."""
    low, high = stats.binomtest(successes, count).proportion_ci(method="wilson")
    return f"{successes / count:.0%} ({100 * low:.0f} to {100 * high:.0f})"
