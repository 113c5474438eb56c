"""Looks for points below their box's bound, across wirings, units, losses and scales.

python benchmarks/soundness.py [--boxes 1000000]
"""

import argparse
import sys
from pathlib import Path

import numpy as np
from common import print_row

from gota.proof import boxes

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from random_boxes import Findings, examine, random_problem

BOXES_A_PROBLEM = 250


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--boxes", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    rng, findings = np.random.default_rng(options.seed), Findings()
    while findings.boxes < options.boxes:
        examine(boxes, random_problem(rng), rng, BOXES_A_PROBLEM, findings)
    print_row(
        "Problems", "Boxes", "Bound within 1% of a point", "Point below the bound", header=True
    )
    print_row(
        findings.boxes // BOXES_A_PROBLEM, findings.boxes, findings.sharp, findings.violations
    )
    sys.exit(findings.violations > 0)


if __name__ == "__main__":
    main()
