"""Certificates for small networks, beside SCIP and MAiNGO.

python benchmarks/proofs.py reference [--only ABC] [--peer-seconds 10]
python benchmarks/proofs.py speed      # problems that a peer needs over a second to close
python benchmarks/proofs.py unboxed    # all real weights
python benchmarks/proofs.py reach      # other units, wirings and losses; proof files and checking

gota's seconds are on the wall clock, search included, compilation excluded. The peers are
single-threaded and start from gota's weights; theirs are CPU seconds.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from common import print_row, table, timed
from proof_peers import PEERS
from proof_problems import PROBLEMS, regression

from gota import Network, Problem
from gota.checker import verify
from gota.kernels.jit import compile_seconds
from gota.problem import Budget, Job, drive
from gota.proof.certification import certify, search_share
from gota.search.auto import Auto

SPEED_TABLES = ["mcycle", "nist_Thurber", "nist_Eckerle4", "nist_Chwirut1", "nist_Hahn1"]


def search_and_prove(problem, options, **proof_options):
    """(certificate, result, seconds). A short run is repeated, and its median time taken."""
    seconds = []
    while len(seconds) < 5 and sum(seconds) < 1:
        began = time.perf_counter() - compile_seconds()
        with Job(max_time=options.seconds, n_jobs=options.jobs) as job:
            weights = drive(Auto(), problem, job, Budget(search_share(problem))).weights
            result, certificate = certify(problem, weights, job, **proof_options)
        seconds.append(time.perf_counter() - compile_seconds() - began)
    return certificate, result, float(np.median(seconds))


def gota_cells(certificate, result, seconds):
    bounds = f"{certificate.upper_bound:.7g}", f"{certificate.lower_bound:.7g}"
    nodes = f"{result.history[-1].notes.get('nodes', result.iterations):,.0f}"
    return *bounds, nodes, f"{seconds:.3g} s" if certificate.status == "optimal" else "open"


def run_peers(problem, weights, options):
    return [run(problem, weights, options.peer_seconds) for run in PEERS.values()]


def peer_cell(outcome):
    return f"{outcome.seconds:.3g} s" if outcome.closed() else f"bound {outcome.lower:.3g}"


def reference(options):
    print_row("", "Problem", "Upper", "Lower", "Nodes", "gota", *PEERS, header=True)
    for key in options.only or PROBLEMS:
        title, build = PROBLEMS[key]
        problem = build()
        outcome = search_and_prove(problem, options)
        peers = run_peers(problem, outcome[1].weights, options) if options.peer_seconds else []
        print_row(key, title, *gota_cells(*outcome), *map(peer_cell, peers))


def speed(options):
    print_row("1-1-1 on", "Upper", "Lower", "Nodes", "gota", *PEERS, "Ratio", header=True)
    for name in options.only.split(",") if options.only else SPEED_TABLES:
        problem = regression(name, 1)
        outcome = search_and_prove(problem, options)
        peers = run_peers(problem, outcome[1].weights, options)
        ratio = f"{min(peer.seconds for peer in peers) / outcome[2]:.0f}"
        ratio = ratio if any(peer.closed() for peer in peers) else f"over {ratio}"
        print_row(name, *gota_cells(*outcome), *map(peer_cell, peers), ratio)


def unboxed(options):
    print_row("", "Problem", "Upper", "Lower", "Nodes", "gota", header=True)
    for key in options.only or "EFHI":
        title, build = PROBLEMS[key]
        problem = build().replace(bounds=(-np.inf, np.inf))
        print_row(key, title, *gota_cells(*search_and_prove(problem, options)))


def other_networks():
    X, y = table("mcycle")
    pair, level = table("ethanol")
    three = np.eye(3)[np.digitize(level, np.quantile(level, [1 / 3, 2 / 3]))]
    shared = {"alpha": 0.1, "standardize": True}
    for width in (1, 2, 3):
        network = Network.mlp(1, [width], activation="relu")
        yield f"mcycle 1-{width}-1, ReLU", Problem(network, X, y, **shared)
    yield "mcycle 1-1-1-1", Problem(Network.mlp(1, [1, 1]), X, y, **shared)
    yield "mcycle 1-2-1-1", Problem(Network.mlp(1, [2, 1]), X, y, **shared)
    outputs = np.c_[level, pair[:, 0]]
    yield "ethanol 1-2-2", Problem(Network.mlp(1, [2], 2), pair[:, 1:], outputs, **shared)
    network = Network.mlp(2, [1], 3, output_activation="softmax")
    yield "ethanol 2-1-3, softmax", Problem(network, pair, three, loss="cross_entropy", **shared)
    for key in "BFH":
        yield key, PROBLEMS[key][1]()


def reach(options):
    print_row("Problem", "Weights", "Gap", "Proving, s", "File, MB", "Checking, s", header=True)
    for title, problem in other_networks():
        if options.only and options.only not in title:
            continue
        with tempfile.TemporaryDirectory() as folder:
            path, rows = Path(folder, "proof"), problem.given_rows
            certificate, _, seconds = search_and_prove(problem, options, proof_path=path)
            checking = timed(verify, path, rows.X, rows.Y)[1]
            cells = seconds, path.stat().st_size / 1e6, checking
        print_row(title, problem.size, f"{certificate.gap:.1%}", *(f"{cell:.2g}" for cell in cells))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    tables = {function.__name__: function for function in (reference, speed, unboxed, reach)}
    parser.add_argument("table", choices=tables)
    parser.add_argument("--only", help="letters of reference problems, or names of tables")
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--peer-seconds", type=int, default=40)
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    tables[options.table](options)


if __name__ == "__main__":
    main()
