"""Reads the members of a proof file. docs/proof-format.md defines the format."""

import json
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gota.checker.statement import Evidence, ProofRefused, demand
from gota.errors import InputError
from gota.io.atomic import PathLike

FORMAT, VERSION = "gota-proof", 1

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)  # the last: encrypted, say
_NONSENSE = (LookupError, ValueError, TypeError, AttributeError, OverflowError)


class ProofFile:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._groups: dict[str, list[str]] = defaultdict(list)
        for member in archive.namelist():
            group, _, name = member.removesuffix(".npy").rpartition("/")
            self._groups[group].append(name)
        demand("header.json" in self._groups[""], "The file has no header: it is not a whole proof")
        self.header = json.loads(archive.read("header.json"))
        demand(self.header["format"] == FORMAT, "The file is not a gota proof")
        if self.header["version"] != VERSION:
            raise InputError(
                f"This proof has format version {self.header['version']!r}, and this gota reads "
                f"version {VERSION}; upgrade gota"
            )

    def array(self, name: str) -> NDArray[Any]:
        with self._archive.open(f"{name}.npy") as member:
            return np.lib.format.read_array(member, allow_pickle=False)

    def evidence(self, group: str, chosen: NDArray[np.bool_]) -> Evidence:
        """A group's arrays, cut to the chosen nodes. A ragged one is an array of objects."""
        names, found = self._groups[group], {}
        for name in (name for name in names if not name.endswith(".lengths")):
            values = self.array(f"{group}/{name}")
            if f"{name}.lengths" in names:
                pieces = np.split(values, np.cumsum(self.array(f"{group}/{name}.lengths"))[:-1])
                values = np.fromiter(pieces, dtype=object, count=len(pieces))
            found[name] = values[chosen]
        return found


@contextmanager
def open_proof(path: PathLike) -> Iterator[ProofFile]:
    """Inside the block, whatever a malformed file causes becomes a refusal."""
    try:
        with zipfile.ZipFile(path) as archive:
            yield ProofFile(archive)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error
    except _DAMAGE as error:
        raise ProofRefused(f"The file is cut short, damaged or not a proof ({error})") from error
    except _NONSENSE as error:
        raise ProofRefused(f"The proof is malformed ({type(error).__name__}: {error})") from error


def read_about(path: PathLike) -> dict[str, Any] | None:
    """What the prover's caller stored beside the proof, such as the table's columns."""
    with open_proof(path) as proof:
        about: dict[str, Any] | None = proof.header["about"]
        demand(isinstance(about, dict | None), "The proof is malformed (about)")
        return about
