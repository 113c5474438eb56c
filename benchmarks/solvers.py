"""Every solver beside auto, at equal time on one thread: median objective over auto's."""

import argparse

import numpy as np
from common import geometric_mean, print_row, table

from gota import InputError, Network, Problem, make_solver
from gota.classic.comparison import compare_solvers
from gota.problem import Budget, Job, drive
from gota.solving.names import SOLVERS

# Hidden units, and seconds for one run.
PROBLEMS = {
    "ethanol": (5, 0.1),
    "yacht": (6, 0.2),
    "concrete": (8, 0.4),
    "two_spirals": (14, 0.3),
    "kin8nm": (40, 1.0),
}


def problem_of(name):
    X, y = table(name)
    is_binary = len(np.unique(y)) == 2
    output, loss = ("logistic", "cross_entropy") if is_binary else ("identity", "squared")
    network = Network.mlp(X.shape[1], [PROBLEMS[name][0]], output_activation=output)
    return Problem(network, X, y, loss=loss, alpha=0.01, standardize=True)


def contenders(problem, names):
    """Each label and its solver. Branch and bound needs a box, and searches [-10, 10]."""
    for name in names:
        solver = make_solver(name, **({"weight_range": 10} if name.endswith("gota") else {}))
        try:
            solver.check(problem)
        except InputError:
            continue
        yield f"`{name}`", solver
        if name == "backprop":
            yield '`backprop`, `mode="shuffled"`', make_solver(name, mode="shuffled")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", nargs="+", default=list(PROBLEMS))
    parser.add_argument("--solvers", nargs="+", default=list(SOLVERS))
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--scale", type=float, default=1.0, help="scales the seconds")
    options = parser.parse_args()
    medians = {}
    for name in options.problems:
        problem, seconds = problem_of(name), options.scale * PROBLEMS[name][1]
        for label, solver in contenders(problem, dict.fromkeys(["auto", *options.solvers])):
            with Job(n_jobs=1) as job:
                drive(solver, problem, job, Budget(max_work=10))  # compile
                comparison = compare_solvers(
                    problem, [solver], job, Budget(), runs=options.runs, seconds=seconds
                )
            standing = comparison.standings[0]
            overrun = np.median(standing.seconds) / seconds
            medians.setdefault(label, []).append((np.median(standing.objectives), overrun))
    auto = np.array(medians["`auto`"])[:, 0]
    print_row("Solver", *options.problems, header=True)
    print_row("Objective of `auto`", *auto.tolist())
    for label, cells in sorted(
        medians.items(), key=lambda pair: geometric_mean(np.array(pair[1])[:, 0])
    ):
        # A star marks a solver whose last step overran the time by more than a fifth.
        texts = [
            f"{value / base:.3g}{'*' * bool(overrun > 1.2)}"
            for (value, overrun), base in zip(cells, auto, strict=True)
        ]
        print_row(label, *texts)


if __name__ == "__main__":
    main()
