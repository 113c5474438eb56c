"""Checks a proof against rows as users have them: with names, categories and labels."""

from typing import Any

from gota import checker
from gota.checker import ProofRefused
from gota.errors import InputError
from gota.fitting.arrays import labelled_rows
from gota.fitting.dataset import Dataset
from gota.io.atomic import PathLike
from gota.io.records import from_plain
from gota.model.certificate import Certificate
from gota.model.schema import Schema


def verify(proof: PathLike, X: Any, y: Any, sample_weight: Any = None) -> Certificate:
    """Check a proof against the rows that were given to `fit`, and return what it certifies.

    Raises `ProofRefused`, with the reason, unless every step holds. The checker shares no code
    with the prover.
    """
    schema = schema_of(proof)
    if schema is None:
        return checker.verify(proof, X, y, sample_weight)
    try:
        rows = labelled_rows(schema, X, y, sample_weight)
    except InputError as error:
        raise other_data(error) from error
    return verify_rows(proof, rows)


def verify_rows(proof: PathLike, rows: Dataset) -> Certificate:
    try:
        targets = rows.network_targets
    except InputError as error:
        raise other_data(error) from error
    return checker.verify(proof, rows.X, targets, rows.row_weights)


def schema_of(proof: PathLike) -> Schema | None:
    """The columns that the proof is about. None for a proof of a bare Problem."""
    about = checker.read_about(proof)
    if about is None or "encoding" not in about:
        return None
    try:
        schema: Schema = from_plain(Schema, about, "about")
    except InputError as error:
        raise ProofRefused(f"The proof is malformed ({error})") from error
    return schema


def other_data(error: InputError) -> ProofRefused:
    return ProofRefused(f"The proof is for other data: {error}")
