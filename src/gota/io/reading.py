"""Reading a table from a file or standard input, whatever its format."""

import io
import re
import sys
from pathlib import Path

import pandas as pd

from gota.errors import InputError, require
from gota.io.atomic import PathLike
from gota.io.content import Content, is_ascii, load
from gota.io.delimited import read_delimited
from gota.io.examples import examples_table, parse_examples
from gota.io.options import ReadOptions
from gota.io.workbook import read_workbook
from gota.tables.limits import MAX_CELLS, MAX_COLUMNS, check_limit
from gota.tables.names import distinct, numbered_name, quoted, tidy
from gota.tables.table import Table

__all__ = ["ReadOptions", "read_table"]

_UNREAD_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file; save it as .xlsx or CSV",
    b"\x1f\x8b": "compressed; unpack it, or pipe it in with 'zcat FILE | gota ... -'",
} | dict.fromkeys([b'{"', b"{\n", b"[{", b"[\n", b"[["], "JSON, not a table; save it as CSV")
_LONE_CR = re.compile(rb"\r[^\n]")
_PADDING = re.compile(rb'\0+(?=[\t\r\n ",;|]|\Z)')  # as fixed-width exports leave after a text


def read_table(path: PathLike, options: ReadOptions | None = None) -> Table:
    """Read a text table, workbook, Parquet, FANN or PROBEN1 file. "-" is standard input."""
    options = options or ReadOptions()
    source = "standard input" if str(path) == "-" else str(path)
    try:
        data = sys.stdin.buffer.read() if str(path) == "-" else load(Path(path))
    except OSError as error:
        raise InputError(f"cannot read {source}: {error.strerror}") from None
    file = Path(path).absolute() if str(path) != "-" and Path(path).is_file() else None
    return parse_table(data, source, options, file)


def parse_table(
    data: Content, source: str, options: ReadOptions, file: Path | None = None
) -> Table:
    """Read a table from bytes, which may be those of `file`. `source` names them in messages."""
    start = data[:8]
    if start.startswith(b"PK\x03\x04"):
        _refuse_options(options, source, "a workbook", "separator")
        return read_workbook(data, source, options)
    if start.startswith(b"PAR1\x15") or start[:4] == data[-4:] == b"PAR1":
        _refuse_options(options, source, "a Parquet file", "separator", "header", "skip", "sheet")
        return _read_parquet(data, source, options)
    for signature, advice in _UNREAD_FORMATS.items():
        if start.startswith(signature):
            raise InputError(f"{source} is {advice}")
    _refuse_options(options, source, "a text file", "sheet")
    if (text := _as_utf8(data, source, options.encoding)) is not data:
        data, file = text, None
    del text
    laid_out = (options.separator, options.header, options.skip) != (None, None, None)
    if not laid_out and (examples := parse_examples(data, source)) is not None:
        return examples_table(examples, source, options.na)
    return read_delimited(data, source, options, file=file)


def _refuse_options(options: ReadOptions, source: str, kind: str, *fields: str) -> None:
    for field in fields:
        if getattr(options, field) is not None:
            flag = "sep" if field == "separator" else field
            raise InputError(f"--{flag} does not apply to {source}, which is {kind}")


def _as_utf8(data: Content, source: str, encoding: str) -> Content:
    """The text as pandas parses it: UTF-8 with LF or CRLF. Often `data` itself."""
    advice = "name its encoding with --encoding, such as cp1252 or utf-16, or save it as UTF-8"
    try:
        if encoding != "utf-8" or not is_ascii(data):
            text = str(data, encoding)
            if encoding != "utf-8" or text.startswith("\ufeff"):
                data = text.removeprefix("\ufeff").encode()
    except LookupError:
        raise InputError(f"--encoding: {quoted(encoding)} is not a text encoding") from None
    except UnicodeError:
        raise InputError(f"{source} is not {encoding} text; {advice}") from None
    if _LONE_CR.search(data, 0, 1_000_000):  # pandas itself copes with a stray one further down
        data = data[:].replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if data.find(b"\0") >= 0 and b"\0" in (data := _PADDING.sub(b"", re.sub(rb"\0+", b"\0", data))):
        raise InputError(f"{source} holds NUL bytes, so it is not {encoding} text; {advice}")
    return data


def _read_parquet(data: Content, source: str, options: ReadOptions) -> Table:
    parquet = require("pyarrow.parquet", "parquet")
    try:
        file = parquet.ParquetFile(io.BytesIO(data))
        check_limit(file.metadata.num_columns, MAX_COLUMNS, source, "columns")
        check_limit(file.metadata.num_columns * file.metadata.num_rows, MAX_CELLS, source, "cells")
        frame = file.read().to_pandas()
    except InputError:
        raise
    except Exception as error:  # Arrow's own errors, and those of damaged pandas metadata
        raise InputError(f"{source} is not a readable Parquet file: {quoted(error)}") from None
    if frame.empty:
        raise InputError(f"{source} has no rows of data")
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    names = [tidy(str(name)) or numbered_name(at) for at, name in enumerate(frame.columns)]
    frame = frame.set_axis(distinct(names), axis=1).set_axis(pd.RangeIndex(1, len(frame) + 1))
    for name in frame.columns[frame.dtypes == "object"]:
        frame[name] = frame[name].map(str, na_action="ignore")  # decimals, dates, lists
    return Table(frame, source, decimal=options.decimal or ".", na=options.na)
