"""The experiments of Di Fiore et al. (2002). Each function yields a table's rows, header first."""

import numpy as np
from reproduction_tang import share
from scipy.optimize import rosen, rosen_der

from gota import datasets, minimize

CAMEL, QUARTIC = datasets.camelback(), datasets.quartic(2)


def to_minimum(function, start, method, **options):
    """Until within 1e-4 of the global minimum. Only TRUST needs the box."""
    options["target_objective"] = function.minimum + 1e-4
    if method == "nonsuspicious":
        final_below = 0.5 if function is CAMEL else 5
        options |= {"final_below": final_below, "maxiter": 1000, "max_work": np.inf}
    bounds = function.bounds if method == "trust" else None
    return minimize(function.fun, start, function.jac, None, bounds, method, options)


def ending(result):
    if result.status == "target_reached":
        return result.nit
    return f"trapped at ({result.x[0]:.2f}, {result.x[1]:.2f})"


def published_starts(runs):
    yield (
        "Table",
        "Function",
        "Start",
        "Published",
        "`nonsuspicious`",
        "`repulsion=2`",
        "TRUST, one direction",
        "TRUST, both",
    )
    rows = [
        (1, CAMEL, (-2, -1), 18),
        (2, CAMEL, (3, 2), 29),
        ("text", CAMEL, (-3, -2), '"similar"'),
        ("text", QUARTIC, (1, 1), "solved"),
        (3, QUARTIC, (0.5, -0.5), "trapped at (2.75, -2.90)"),
    ]
    for table, function, start, published in rows:
        results = [
            *(to_minimum(function, start, "nonsuspicious", repulsion=a) for a in (1, 2)),
            *(
                to_minimum(function, start, "trust", euler_descent=True, directions=d)
                for d in (1, 2)
            ),
        ]
        name = "camelback" if function is CAMEL else "quartic"
        yield table, name, start, published, *map(ending, results)


def printed_values(runs):
    yield "Function", "Point", "Printed gradient norm", "True gradient norm"
    for function, point, printed in [
        (CAMEL, (-2, -1), 12.353),
        (CAMEL, (0.18, 0.688), 1.06),
        (QUARTIC, (0.5, -0.5), 13.36),
        (QUARTIC, (0.72, -4.27), 17.81),
    ]:
        name = "camelback" if function is CAMEL else "quartic"
        yield name, point, printed, f"{np.linalg.norm(function.jac(point)):.2f}"


def random_starts(runs):
    yield "Function", "Method", "Solved, prototype", "Solved, gota"
    fast = {"euler_descent": True, "directions": 1, "time_step": 0.05, "repulsion": 2}
    rows = [
        ("camelback", CAMEL, "nonsuspicious", {}, "98.5%", 100),
        ("quartic, 2 variables", QUARTIC, "nonsuspicious", {}, "93%", 100),
        ("quartic, 5", datasets.quartic(5), "nonsuspicious", {}, "41.5%", 40),
        ("quartic, 10", datasets.quartic(10), "nonsuspicious", {}, "10%", 30),
        ("camelback", CAMEL, "trust", fast, "95.5%", 100),
        ("camelback", CAMEL, "trust", {}, "", 100),
        (
            "quartic, 2 variables",
            QUARTIC,
            "trust",
            {"euler_descent": True, "directions": 1},
            "35%",
            100,
        ),
        ("quartic, 2 variables", QUARTIC, "trust", {}, "", 100),
    ]
    for name, function, method, options, reference, count in rows:
        lower, upper = np.transpose(function.bounds)
        starts = np.random.default_rng(0).uniform(lower, upper, (runs(count), len(lower)))
        results = [to_minimum(function, start, method, **options) for start in starts]
        successes = sum(result.status == "target_reached" for result in results)
        label = ", ".join([f"`{method}`", *(f"`{key}={value}`" for key, value in options.items())])
        yield name, label, reference, share(successes, len(starts))


def lqn_iterations(runs):
    yield "Function", "`lqn`", "`lqn`, `secant=False`", "`bfgs`"
    scales = np.linspace(1, 100, 256)
    rows = [
        ("Rosenbrock", rosen, rosen_der, [-1.2, 1], (46, 929, 34)),
        ("Rosenbrock, 32 variables", rosen, rosen_der, [-1.2, 1] * 16, (224, 3721, 196)),
        (
            "Quadratic, 256 variables",
            lambda x: scales @ x**2 / 2,
            lambda x: scales * x,
            np.ones(256),
            (154, 538, 225),
        ),
    ]
    for name, fun, jac, start, reference in rows:
        counts = [
            minimize(
                fun, start, jac, method=method, options={"min_slope": 1e-6, "effort": 10, **options}
            ).nit
            for method, options in (("lqn", {}), ("lqn", {"secant": False}), ("bfgs", {}))
        ]
        yield name, *(f"{theirs} / {ours}" for theirs, ours in zip(reference, counts, strict=True))
