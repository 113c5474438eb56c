"""Checks a proof: its data, its upper bound, its tree and its leaves."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gota.checker.boxes import BoxCheck
from gota.checker.dual import DualCheck
from gota.checker.ranges import equal_inputs_floor, objective_range
from gota.checker.reader import ProofFile, open_proof
from gota.checker.statement import Check, Nodes, ProofRefused, Statement, demand
from gota.errors import InputError
from gota.io.atomic import PathLike
from gota.io.records import from_plain
from gota.model.certificate import (
    LARGEST_FACTOR,
    LEAST_BOUND,
    Certificate,
    gap_status,
    is_provable_alpha,
)
from gota.network import Rows
from gota.network.losses import check_loss

_CHECKS: dict[str, Callable[[Statement], Check]] = {"weight_boxes": BoxCheck, "dual": DualCheck}


def verify(
    path: PathLike, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
) -> Certificate:
    """Check a proof against the data in the user's units, and return what it certifies.

    Raises ProofRefused, with the reason, unless every step holds.
    """
    rows = Rows.checked(X, y, sample_weight).merged()
    with open_proof(path) as proof, np.errstate(all="ignore"):
        try:
            certificate: Certificate = from_plain(
                Certificate, proof.header["certificate"], "certificate"
            )
            demand(
                rows.digest() == certificate.data_hash,
                "The proof is for other data: the hash of the rows differs",
            )
            statement = _statement(certificate, rows, proof.header["method"])
        except InputError as error:
            raise ProofRefused(f"The proof is malformed ({error})") from error
        _check_upper_bound(certificate, statement, np.array(proof.header["weights"], dtype=float))
        if not statement.claim <= equal_inputs_floor(statement):
            demand(proof.header["rounds"], "The claim is above what equal inputs alone prove")
            _check_tree(proof, _CHECKS[statement.method["kind"]](statement), statement.claim)
    return certificate


def _statement(certificate: Certificate, rows: Rows, method: dict) -> Statement:
    network, lower, upper = certificate.network, certificate.domain_lower, certificate.domain_upper
    scaled = certificate.scaling.apply(rows)
    shapes = scaled.X.shape[1], scaled.Y.shape[1], lower.shape, upper.shape
    sizes = network.n_inputs, network.n_outputs, (network.n_weights,), (network.n_weights,)
    demand(shapes == sizes, "The network does not match the data or the domain")
    demand(np.isfinite(np.c_[scaled.X, scaled.Y]), "The scaling is not finite")
    demand(is_provable_alpha(certificate.alpha), "alpha is out of range")
    demand(rows.weight <= LARGEST_FACTOR, "A sample weight is out of range")
    is_tiny = 0 < certificate.lower_bound < LEAST_BOUND or certificate.upper_bound < LEAST_BOUND
    demand(not is_tiny, "A bound is too small to tell from underflow")
    demand(certificate.loss in ("squared", "cross_entropy"), "The loss has no bound")
    check_loss(certificate.loss, network, scaled.Y)
    loss, alpha, claim = certificate.loss, certificate.alpha, certificate.lower_bound
    return Statement(network, scaled, loss, alpha, lower, upper, claim, method)


def _check_upper_bound(certificate: Certificate, statement: Statement, weights: NDArray) -> None:
    demand(weights.shape == statement.lower.shape, "The weights do not match the network")
    inside = (statement.lower <= weights) & (weights <= statement.upper)
    demand(inside, "The weights lie outside the domain")
    demand(weights[list(statement.network.missing)] == 0, "A missing link has a weight")
    lower, upper = certificate.lower_bound, certificate.upper_bound
    value = objective_range(statement, weights[None], weights[None])[1][0]
    demand(value <= upper, f"The weights give {value:.9g}, above the upper bound {upper:.9g}")
    demand(lower <= upper, "The claimed lower bound is above the objective of the weights")
    status = gap_status(lower, upper, certificate.gap_tolerance, certificate.abs_gap_tolerance)
    demand(certificate.status == status, f"The status should be {status}")


class _OpenNodes:
    """The nodes that are neither proved nor split yet, sorted by id."""

    def __init__(self, like: Nodes) -> None:
        self.nodes, self.ids = like[:0], np.empty(0, dtype=np.int64)
        self.is_open, self.size = np.empty(0, dtype=bool), 0

    def add(self, nodes: Nodes, ids: NDArray[np.int64]) -> None:
        if self.size + len(ids) > len(self.ids):
            kept = np.flatnonzero(self.is_open)
            room = len(kept) // 2 + 2 * len(ids)
            self.nodes, self.ids, self.is_open = (
                np.concatenate([column[kept], np.zeros((room, *column.shape[1:]), column.dtype)])
                for column in (self.nodes, self.ids, self.is_open)
            )
            self.size = len(kept)
        slots = slice(self.size, self.size + len(ids))
        self.nodes[slots], self.ids[slots], self.is_open[slots] = nodes, ids, True
        self.size += len(ids)

    def take(self, ids: NDArray[np.int64]) -> tuple[Nodes, NDArray[np.bool_]]:
        """Those of the nodes that are open, and which they are."""
        slots = np.minimum(np.searchsorted(self.ids[: self.size], ids), self.size - 1)
        found = (self.ids[slots] == ids) & self.is_open[slots]
        self.is_open[slots[found]] = False
        return self.nodes[slots[found]], found


def _check_tree(proof: ProofFile, check: Check, claim: float) -> None:
    """Rebuild the tree. A node whose bound proves the claim is done, and so is all below it."""
    nodes, ids, n_nodes = check.root(), np.zeros(1, dtype=np.int64), 1
    waiting = _OpenNodes(nodes)
    first_id = 0
    for number in range(proof.header["rounds"]):
        if number:
            counts = proof.array(f"{number}/counts").astype(np.int64, casting="safe")
            demand(counts > 0, "A node is split into nothing")
            parents, found = waiting.take(proof.array(f"{number}/parents"))
            first_id, n_nodes = n_nodes, n_nodes + int(counts.sum())
            if not found.any():
                continue
            nodes, made = check.divide(parents, proof.evidence(f"{number}/split", found))
            demand(np.array_equal(made, counts[found]), "A split leaves out part of its node")
            starts = first_id + np.cumsum(counts) - counts
            ids = np.repeat(starts[found] - (np.cumsum(made) - made), made) + np.arange(len(nodes))
        bounded = first_id + proof.array(f"{number}/bounded").astype(np.int64, casting="safe")
        demand(np.diff(bounded) > 0, "The bounds of a round are out of order")
        offered = (proof.array(f"{number}/lower") >= claim) & np.isin(bounded, ids)
        is_leaf = np.isin(ids, bounded[offered])
        if is_leaf.any():
            holds = check.proves(nodes[is_leaf], proof.evidence(f"{number}/bound", offered))
            failed = ids[is_leaf][~holds]
            if len(failed):
                raise ProofRefused(f"The bound of node {failed[0]} does not reach the claim")
        waiting.add(nodes[~is_leaf], ids[~is_leaf])
        if not waiting.is_open.any():
            return
    left = waiting.ids[waiting.is_open]
    raise ProofRefused(
        f"The leaves do not cover the domain: {len(left):,} nodes, such as node {left[0]}, "
        "have no bound that reaches the claim"
    )
