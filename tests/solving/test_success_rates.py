"""XOR on 2-2-1 from U(-1, 1), against an independent prototype's success rates and median costs.

benchmarks/reproduction.py measures the same with more starts and longer runs.
"""

import numpy as np
import pytest
from scipy.stats import binomtest
from stepping import classic

from gota import datasets, make_solver, solve

STARTS = 24


@pytest.mark.parametrize(
    ("name", "rate", "median"),
    [
        ("backprop", 0.84, 179),
        ("quickprop", 0.88, 78),
        ("pseudo_newton", 0.76, 57),
        ("delta_bar_delta", 0.83, 103),
        ("extended_delta_bar_delta", 0.82, 69),
        ("supersab", 0.73, 110),
        ("silva_almeida", 0.84, 65),
        ("angle_adaptive", 0.84, 55),
        ("gaabp", 0.96, 194),
        ("saabp", 0.92, 175),
        ("annealing", 0.99, 374),
        ("random_search", 0.60, 308),
        ("mrom", 0.63, 292),
    ],
)
def test_xor(name, rate, median):
    by_values = not make_solver(name).needs_gradient
    problem, costs = classic(datasets.xor(), [2], bounds=10 if by_values else None), []
    for seed in range(STARTS):
        rng = np.random.default_rng(seed)
        limits = {"target_objective": 0.02, "max_iterations": 2000}
        result = solve(problem, name, start=rng.uniform(-1, 1, 9), random_state=rng, **limits)
        if result.status == "target_reached":
            costs.append(result.work if by_values else result.iterations)
    assert binomtest(len(costs), STARTS, rate, "less").pvalue > 0.01
    assert median / 2 < np.median(costs) < 2 * median
