"""The model file: versioned JSON, described in docs/model-format.md."""

import json
from pathlib import Path
from typing import Any

from gota.errors import InputError
from gota.io.atomic import PathLike, write_atomic
from gota.io.records import from_plain, to_plain
from gota.model.model import Model

FORMAT = "gota-model"
VERSION = 1
MAX_BYTES = 2**27  # five times the file of the largest network allowed


def save_model(model: Model, path: PathLike) -> None:
    model.check()
    document = {"format": FORMAT, "version": VERSION, **to_plain(model)}
    if model.result is not None:
        del document["result"]["weights"]  # they are the model's own
    lines = [f' "{key}": {json.dumps(value, allow_nan=False)}' for key, value in document.items()]
    write_atomic(path, "{\n" + ",\n".join(lines) + "\n}\n")


def load_model(path: PathLike) -> Model:
    document = _document(Path(path))
    if not isinstance(document, dict) or document.pop("format", None) != FORMAT:
        raise InputError(f"{path} is not a gota model file")
    version = document.pop("version", None)
    if version != VERSION:
        raise InputError(
            f"{path} has format version {version!r:.20}, but this release reads version {VERSION}; "
            "the file is damaged or needs a later gota"
        )
    if isinstance(document.get("result"), dict):
        document["result"]["weights"] = document.get("weights")
    try:
        model: Model = from_plain(Model, document, "model")
        model.check()
    except InputError as error:
        raise InputError(f"{path} is damaged: {error}") from error
    return model


def _document(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}") from error
    if len(content) > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES >> 20} MiB, too large for a gota model file")
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is damaged or not a gota model file: {error}") from error
