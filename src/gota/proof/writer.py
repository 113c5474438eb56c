"""Streams a search tree into a proof file. docs/proof-format.md defines the format."""

import json
import zipfile
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from gota.io.records import to_plain
from gota.model.certificate import Certificate
from gota.network import Array
from gota.proof.parts import Division, Evaluation, Evidence

FORMAT, VERSION = "gota-proof", 1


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

    def add_root(self, root: Evaluation) -> None:
        self._add_nodes(root, root.lower > 0)

    def add_round(
        self,
        parents: NDArray[np.int64],
        division: Division,
        children: Evaluation,
        needed: NDArray[np.bool_],
    ) -> None:
        """`needed` marks the children whose own bound may come to support the claim."""
        was_split = division.counts > 0
        self._write("parents", parents[was_split])
        self._write("counts", division.counts[was_split].astype(np.int32))
        self._write_evidence("split", division.evidence, was_split)
        self._add_nodes(children, needed)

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

    def _add_nodes(self, nodes: Evaluation, needed: NDArray[np.bool_]) -> None:
        self._write("bounded", np.flatnonzero(needed).astype(np.int32))
        self._write("lower", nodes.lower[needed])
        self._write_evidence("bound", nodes.evidence, needed)
        self.n_nodes += len(needed)
        self._n_rounds += 1

    def _write_evidence(self, group: str, evidence: Evidence, chosen: NDArray[np.bool_]) -> None:
        for name, values in evidence.items() if chosen.any() else ():
            values = values[chosen]
            if values.dtype == object:
                self._write(f"{group}/{name}.lengths", np.array([len(entry) for entry in values]))
                values = np.concatenate(list(values))
            self._write(f"{group}/{name}", values)

    def _write(self, name: str, values: NDArray[Any]) -> None:
        with self._archive.open(f"{self._n_rounds}/{name}.npy", "w", force_zip64=True) as member:
            np.lib.format.write_array(member, values, allow_pickle=False)
