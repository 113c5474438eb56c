"""Streams a search tree into a proof file. docs/proof-format.md defines the format."""

import json
import zipfile
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gota.io.records import to_plain
from gota.model.certificate import Certificate
from gota.network import Array
from gota.proof.parts import Division, Evaluation, Evidence

FORMAT, VERSION = "gota-proof", 1


class Record(NamedTuple):
    """One round, as it stands in the file."""

    n_nodes: int
    members: dict[str, NDArray[Any]]


class ProofWriter:
    """Use it in a `with` block, and end with `conclude`."""

    def __init__(self, file: IO[bytes]) -> None:
        self._archive = zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1)
        self.n_nodes = 0
        self._n_rounds = 0

    def __enter__(self) -> "ProofWriter":
        return self

    def __exit__(self, *_: object) -> None:
        self._archive.close()

    def add_root(self, root: Evaluation) -> Record:
        return self.add(Record(len(root.lower), _bounds(root, root.lower > 0)))

    def add_round(
        self,
        parents: NDArray[np.int64],
        division: Division,
        children: Evaluation,
        needed: NDArray[np.bool_],
    ) -> Record:
        """`needed` marks the children whose own bound may come to support the claim."""
        was_split = division.counts > 0
        members: Evidence = {
            "parents": parents[was_split],
            "counts": division.counts[was_split].astype(np.int32),
            **_evidence("split", division.evidence, was_split),
            **_bounds(children, needed),
        }
        return self.add(Record(len(needed), members))

    def add(self, record: Record) -> Record:
        for name, values in record.members.items():
            with self._archive.open(f"{self._n_rounds}/{name}.npy", "w", force_zip64=True) as file:
                np.lib.format.write_array(file, values, allow_pickle=False)
        self.n_nodes += record.n_nodes
        self._n_rounds += 1
        return record

    def conclude(
        self,
        certificate: Certificate,
        weights: Array,
        method: dict[str, Any],
        about: dict[str, Any] | None,
    ) -> None:
        header = {"format": FORMAT, "version": VERSION, "rounds": self._n_rounds}
        header |= to_plain({"certificate": certificate, "weights": weights, "method": method})
        header["about"] = about
        with self._archive.open("header.json", "w") as member:
            member.write(json.dumps(header, allow_nan=False).encode())


def _bounds(nodes: Evaluation, needed: NDArray[np.bool_]) -> Evidence:
    return {
        "bounded": np.flatnonzero(needed).astype(np.int32),
        "lower": nodes.lower[needed],
        **_evidence("bound", nodes.evidence, needed),
    }


def _evidence(group: str, evidence: Evidence, chosen: NDArray[np.bool_]) -> Evidence:
    members = {}
    for name, values in evidence.items() if chosen.any() else ():
        values = values[chosen]
        if values.dtype == object:
            members[f"{group}/{name}.lengths"] = np.array([len(entry) for entry in values])
            values = np.concatenate(list(values))
        members[f"{group}/{name}"] = values
    return members
