"""Proofs for one hidden layer: the gaps that the residual dual reaches, and what checking costs.

    python benchmarks/wide_proofs.py gaps       # wide networks on public tables, and their checks
    python benchmarks/wide_proofs.py peers      # SCIP and MAiNGO on the same problems
    python benchmarks/wide_proofs.py grid       # the gap against inputs, width and alpha
    python benchmarks/wide_proofs.py defaults   # gota fit --certify, with no other option
    python benchmarks/wide_proofs.py soundness  # a million random boxes

Times are on the wall clock, with compiled kernels in the cache.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from common import DATA, print_row, timed
from proof_peers import run_maingo, run_scip
from proof_problems import regression

from gota import Network, Problem, solve
from gota.checker import verify
from gota.problem import Job
from gota.proof.certification import certify

# name: table, width, alpha, box
PROBLEMS = {
    "mcycle-8-1": ("mcycle", 8, 1.0, None),
    "mcycle-8-0.1": ("mcycle", 8, 0.1, None),
    "mcycle-20-0.1": ("mcycle", 20, 0.1, None),
    "ethanol-8-1": ("ethanol", 8, 1.0, None),
    "ethanol-8-0.1": ("ethanol", 8, 0.1, None),
    "mcycle-8-0.01-box": ("mcycle", 8, 0.01, 10.0),
    "mcycle-8-0.01": ("mcycle", 8, 0.01, None),
    "b777_engine-8-1": ("b777_engine", 8, 1.0, None),
}
SMALL_TABLES = [
    *("mcycle", "ethanol", "dielectric", "sunspots", "nist_Chwirut1", "nist_ENSO", "nist_Eckerle4"),
    *("nist_Gauss3", "nist_Hahn1", "nist_Kirby2", "nist_Rat42", "nist_Thurber"),
]


def prove(problem, seconds, gap=1e-3, path=None):
    """The search and the proof share the time."""

    def search_and_prove():
        found, spent = timed(solve, problem, max_time=seconds / 4)
        with Job(max_time=max(seconds - spent, seconds / 2)) as job:
            return timed(certify, problem, found.weights, job, gap=gap, proof_path=path)

    ((_, certificate), proving), total = timed(search_and_prove)
    return certificate, total, proving


def warm_up():
    for width in (1, 2):
        prove(regression("nist_Rat42", width, 1.0, None), 1.0)


def percent(gap):
    return f"{100 * gap:.2g}%" if gap < 0.995 else "100%"


def gaps(options):
    warm_up()
    print_row("Problem", "F", "Bound", "Gap", "Seconds", "Proof, kB", "Check / proof", header=True)
    for name in options.only or PROBLEMS:
        problem = regression(*PROBLEMS[name])
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "proof.zip")
            certificate, total, proving = prove(problem, options.seconds or 60, options.gap, path)
            rows = problem.given_rows
            checking = np.nan if options.no_check else timed(verify, path, rows.X, rows.Y)[1]
            bounds = f"{certificate.upper_bound:.6g}", f"{certificate.lower_bound:.6g}"
            cost = f"{total:.1f}", round(path.stat().st_size / 1e3), f"{checking / proving:.1f}"
        print_row(name, *bounds, percent(certificate.gap), *cost)


def peers(options):
    """Each peer has one core. It needs a box, so it gets [-10, 10], which can only help it."""
    print_row("Problem", "SCIP's gap", "MAiNGO's gap", header=True)
    for name in options.only or PROBLEMS:
        problem = regression(*PROBLEMS[name][:3], 10.0)
        found = solve(problem, max_time=3)
        with ProcessPoolExecutor(2) as pool:
            arguments = problem, found.weights, options.seconds or 60
            runs = [pool.submit(peer, *arguments) for peer in (run_scip, run_maingo)]
            lowers = [max(run.result().lower, 0.0) for run in runs]
        print_row(name, *(percent(1 - lower / found.objective) for lower in lowers))


def generated(inputs, width, alpha):
    """200 rows of a smooth function of every input, with noise of a fifth of its deviation."""
    rng = np.random.default_rng(inputs)
    X = rng.uniform(-1, 1, size=(200, inputs))
    directions = rng.normal(size=(2, inputs))
    first, second = directions @ X.T / np.linalg.norm(directions, axis=1, keepdims=True)
    y = np.sin(3 * first) + second**2
    y += 0.2 * y.std() * rng.normal(size=len(y))
    return Problem(Network.mlp(inputs, [width]), X, y, alpha=alpha, standardize=True)


def grid(options):
    warm_up()
    shapes = [(2, 1.0), (8, 1.0), (20, 1.0), (8, 0.1), (8, 0.01)]
    print_row(
        "Inputs", *(f"{width} units, alpha {alpha:g}" for width, alpha in shapes), header=True
    )
    for inputs in map(int, options.only or range(1, 7)):
        runs = [prove(generated(inputs, *shape), options.seconds or 5) for shape in shapes]
        print_row(inputs, *(percent(certificate.gap) for certificate, *_ in runs))


def defaults(options):
    print_row("Table", "Inputs", "Units", "alpha", "Gap", "Seconds", header=True)
    for name in options.only or SMALL_TABLES:
        table = (DATA / "tabular" / f"{name}.csv").resolve()
        command = [sys.executable, "-m", "gota", "fit", str(table), "--certify", "--json"]
        with tempfile.TemporaryDirectory() as folder:
            done, seconds = timed(
                subprocess.run, command, cwd=folder, capture_output=True, check=True
            )
        fit = json.loads(done.stdout)
        shape = len(fit["inputs"]), ",".join(map(str, fit["hidden"]))
        print_row(name, *shape, f"{fit['alpha']:.2g}", percent(fit["gap"]), f"{seconds:.0f}")


def soundness(options):
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    from dual_support import kernel_models, least_sampled_scores, random_case

    rng, below = np.random.default_rng(1), np.zeros(2, dtype=int)
    for trial in range(options.boxes // 500):
        case, degree = random_case(rng, 500), (2, 4)[trial % 2]
        least = least_sampled_scores(case, rng, 16)
        for column, kept in enumerate((1.0, 0.0)):
            below[column] += (least < kernel_models(case, degree, interpolation=kept)[3]).sum()
    print_row("Boxes", "With a point below the bound", "The same, remainder removed", header=True)
    print_row(options.boxes, *below)
    sys.exit(int(below[0] > 0))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (gaps, peers, grid, defaults, soundness)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("part", choices=parts)
    parser.add_argument("--only", nargs="+", help="problems, tables or numbers of inputs")
    parser.add_argument("--seconds", type=float, help="for each run: 60, or 5 in the grid")
    parser.add_argument("--gap", type=float, default=1e-3, help="stop at this gap")
    parser.add_argument("--no-check", action="store_true", help="do not verify the proofs")
    parser.add_argument("--boxes", type=int, default=1_000_000)
    arguments = parser.parse_args()
    parts[arguments.part](arguments)
