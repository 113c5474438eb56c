"""What a proof claims, and the shape of a check for one kind of proof."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from gota.network import Array, Network, Rows

Nodes = NDArray[Any]
Evidence = dict[str, NDArray[Any]]


class ProofRefused(Exception):
    """The file does not prove its claim. The message gives the reason."""


def demand(condition: Any, reason: str) -> None:
    if not np.all(condition):
        raise ProofRefused(reason)


@dataclass(frozen=True, eq=False)
class Statement:
    """No weights from `lower` to `upper` have an objective below `claim`."""

    network: Network
    rows: Rows  # scaled
    loss: str
    alpha: float
    lower: Array
    upper: Array
    claim: float
    method: dict[str, Any]

    @property
    def slop(self) -> float:
        """Bounds the relative error of any one sum, and of a few calls to NumPy's functions.

        Those are assumed accurate to 16 units in the last place; NumPy tests them to 4 or better.
        """
        return 2.0**-45 + (self.rows.Y.size + 2 * self.network.n_weights) * 2.0**-52


class Check(Protocol):
    def root(self) -> Nodes:
        """One node that holds a match for any weights that would refute the claim."""

    def divide(self, nodes: Nodes, evidence: Evidence) -> tuple[Nodes, NDArray[np.int64]]:
        """Children that cover their parents, and how many each parent has."""

    def proves(self, nodes: Nodes, evidence: Evidence) -> NDArray[np.bool_]:
        """Per node: whether nothing in it is below the claim."""
