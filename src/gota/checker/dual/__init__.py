"""Checks proofs from the residual dual. docs/wide-proofs.md describes their records."""

import numpy as np

from gota.checker.dual.restated import Restated
from gota.checker.dual.trees import BoxesCheck, PoolCheck
from gota.checker.statement import Evidence, Nodes, Statement, demand

_TREES: dict[str, type[BoxesCheck | PoolCheck]] = {"boxes": BoxesCheck, "pool": PoolCheck}


class DualCheck:
    """Numbers in a damaged proof may overflow; every test is written so that NaN fails it."""

    def __init__(self, statement: Statement) -> None:
        tree = statement.method["tree"]
        demand(tree in _TREES, "The proof's tree is of an unknown kind")
        with np.errstate(all="ignore"):
            self._tree = _TREES[tree](Restated(statement), statement.claim)

    def root(self) -> Nodes:
        return self._tree.root()

    def divide(self, nodes: Nodes, evidence: Evidence) -> tuple[Nodes, np.ndarray]:
        return self._tree.divide(nodes, evidence)

    def proves(self, nodes: Nodes, evidence: Evidence) -> np.ndarray:
        with np.errstate(all="ignore"):
            return self._tree.proves(nodes, evidence)
