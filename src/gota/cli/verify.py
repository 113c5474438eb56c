"""gota verify"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gota.cli.options import Data, Json, Reading, option
from gota.cli.terminal import ExitCode, note, print_json, print_table
from gota.errors import InputError

if TYPE_CHECKING:
    from gota.fitting.dataset import Dataset
    from gota.model.certificate import Certificate


def verify(
    proof: Annotated[Path, typer.Argument(metavar="PROOF", help="A file from gota fit --proof.")],
    data: Data,
    *,
    weights: Annotated[
        str | None, option(None, "--weights", "COL", "Sample weights, if Python was given them.")
    ] = None,
    as_json: Json = False,
    reading: Reading,
) -> None:
    """Check a proof against its table, with code that the prover does not share."""
    from gota.checker import ProofRefused
    from gota.fitting.verifying import verify_rows

    try:
        rows = _rows(proof, data, reading, weights)
        certificate = verify_rows(proof, rows)
    except ProofRefused as refusal:
        note(f"refused: {refusal}")
        if as_json:
            print_json({"verified": False, "reason": str(refusal)})
        raise typer.Exit(ExitCode.PROOF_REFUSED) from None
    _report(certificate, rows, as_json)


def _rows(proof: Path, data: Path, reading: Reading, weights: str | None) -> "Dataset":
    from gota.cli.options import Columns
    from gota.cli.tables import as_fitted, read, read_training
    from gota.fitting.verifying import other_data, schema_of

    schema = schema_of(proof)
    if schema is None:
        return read_training(data, reading, Columns(task="regression", weights=weights))[0]
    table = read(data, reading, schema.missing_markers)
    try:
        return as_fitted(table, replace(schema, weights_column=weights or schema.weights_column))[0]
    except InputError as error:
        raise other_data(error) from error


def _report(certificate: "Certificate", rows: "Dataset", as_json: bool) -> None:
    """The whole statement, since the proof's maker chose its columns, network and domain."""
    from gota.cli import summary

    record: dict[str, Any] = {
        "verified": True,
        **summary.data_record(rows),
        **summary.network_record(certificate.network, certificate.alpha),
        **summary.certificate_record(certificate),
    }
    if as_json:
        print_json(record)
        return
    lines = [("Verified", "every step of the proof holds"), *summary.subject_lines(record)]
    lines.append(("Objective", f"{certificate.upper_bound:.6g}"))
    print_table([*lines, summary.proof_line(record)])
