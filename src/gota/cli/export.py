"""gota export"""

import io
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from gota.cli.options import ModelFile, option
from gota.cli.terminal import note, say
from gota.errors import InputError, check_choice

if TYPE_CHECKING:
    from gota.model.model import Model

_FORMATS = {".onnx": "onnx", ".c": "c", ".h": "c", ".npz": "torch"}


def export(
    model_file: ModelFile,
    output: Annotated[Path, option(None, "-o --output", "FILE", "The file to write.")],
    to: Annotated[
        str | None, option(None, "--to", "onnx|c|torch", "Default: from .onnx, .c, .h or .npz.")
    ] = None,
    precision: Annotated[
        str, option(None, "--precision", "double|float", "For ONNX and C.")
    ] = "double",
    name: Annotated[
        str | None,
        option(None, "--name", "NAME", "The prefix of the C names. Default: gota_model."),
    ] = None,
) -> None:
    """Write a model as ONNX, as C99, or as the arrays of a PyTorch state dict."""
    from gota.io.atomic import check_outputs, write_atomic
    from gota.io.model_file import load_model

    kind = to.lower() if to else _FORMATS.get(output.suffix.lower())
    check_choice("--to", kind, ("onnx", "c", "torch"))
    check_choice("--precision", precision, ("double",) if kind == "torch" else ("double", "float"))
    if name is not None and kind != "c":
        raise InputError("--name applies to --to c only")
    if str(output) == "-":
        raise InputError("-o takes the name of a file; /dev/stdout is standard output")
    check_outputs([output], [model_file])
    model = load_model(model_file)
    if kind == "onnx":
        from gota.io.exports.onnx_graph import to_onnx

        write_atomic(output, to_onnx(model, precision).SerializeToString())
    elif kind == "c":
        from gota.io.exports.c_source import to_c

        write_atomic(output, to_c(model, "gota_model" if name is None else name, precision))
    else:
        from gota.io.exports.torch_state import to_torch_source

        write_atomic(output, _torch_arrays(model))
        say(to_torch_source(model))
    note(f"Wrote {output}.")


def _torch_arrays(model: "Model") -> bytes:
    import numpy as np

    from gota.io.exports.torch_state import to_torch_state

    archive = io.BytesIO()
    arrays: dict[str, Any] = to_torch_state(model)
    np.savez(archive, **arrays)
    return archive.getvalue()
