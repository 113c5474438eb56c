"""The parsers either read their input or refuse it with an InputError, and never misread it."""

import csv
import io
import random
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gota.errors import InputError
from gota.io.reading import ReadOptions, parse_table
from gota.tables.cells import Cells
from gota.tables.encoding import Encoding
from gota.tables.matching import match_inputs
from gota.tables.notation import parse_number
from gota.tables.training import prepare

SEEDS = [
    "Title\n\nx,kind,y\nmm,,s\n1.5,a,2\n2.5,b,3\n3.5,a,5\n4,b,7\n6,a,1\nTotal,,18\n",
    "x;y;z\n1,5;1.234;7\n2;987;8\n3,25;12;9\n",
    ' a   b   c\n 1.0  2  "p q"\n 3.0  ?  "r"\n 4.5  6  "r"\n',
    "1\t2\n3\t4\n5\t6\n",
    "2 2 1\n0 1\n1\n1 0\n0\n",
    "bool_in=0\nreal_in=1\nbool_out=2\nreal_out=0\ntraining_examples=1\nvalidation_examples=1\n"
    "test_examples=0\n0.5 1 0\n0.25 0 1\n",
]
PIECES = [*',;\t |\n\r"#.-\0\x0b\x1a\x85\u00a0\u2028²٣', "  ", "\n\n", "NA", "inf", "1e999", "True"]
PIECES += ["9" * 30, "9" * 400, "sep=;\n", "Total", "mean", "```", "2024-01-01", "1,234", "0", "x"]
OPTIONS = [{}] * 6 + [{"header": True}, {"header": False}, {"skip": 1}, {"decimal": ","}]
OPTIONS += [{"separator": " "}, {"separator": ","}, {"na": ("2", "a")}]


def mutated(rng):
    text = rng.choice(SEEDS)
    for _ in range(rng.choice([1, 1, 2, 4, 12])):
        start = rng.randrange(len(text) + 1)
        end = start + rng.choice([0, 0, 1, 3, 20])
        text = text[:start] + rng.choice(["", *PIECES]) + text[end:]
    return text


def read_everything(text, options):
    with suppress(InputError):
        table = parse_table(text.encode(), "f", ReadOptions(**options))
        data = prepare(table)
        assert np.isfinite(data.X).all() and np.isfinite(data.y).all()
        assert len(data.X) == len(data.y) == len(table.frame) - data.dropped
        assert match_inputs(table, data.encoding).X.shape[1] == data.X.shape[1]


@pytest.mark.filterwarnings("error")
def test_damaged_files_never_crash():
    rng = random.Random(0)
    for _ in range(700):
        read_everything(mutated(rng), rng.choice(OPTIONS))


def random_table(rng):
    """A table in a random dialect, and the numbers in it."""
    rows, width = rng.randint(1, 12), rng.randint(2, 5)
    digits = [rng.choice([0, 1, 2, 3, 6]) for _ in range(width)]
    values = [
        [round(rng.uniform(-1, 3) * 10 ** rng.randint(0, 3), d) for d in digits]
        for _ in range(rows)
    ]
    separator, decimal = rng.choice(",;\t| "), rng.choice("..,")
    cells = [
        [f"{v:.{d}f}".replace(".", decimal) for v, d in zip(row, digits, strict=True)]
        for row in values
    ]
    names = [[f"v{at}" for at in range(width)]] * (rng.random() < 0.7)
    text = io.StringIO()
    text.write(rng.choice(["", "", "Results\n\n", "Run of 3 March\n\n", "# rig: 2\n"]))
    csv.writer(text, delimiter=separator).writerows(names + cells)
    return text.getvalue(), values


def is_read_right(text, values):
    """True if the numbers are read, False if the file is refused as ambiguous."""
    try:
        table = parse_table(text.encode(), "f", ReadOptions())
        numbers = np.transpose([Cells(table, name).numbers for name in table.names])
    except InputError as error:
        assert "--" in str(error), text
        return False
    assert numbers.tolist() == values, text
    return True


def test_random_dialects_are_never_misread():
    rng = random.Random(1)
    assert sum(is_read_right(*random_table(rng)) for _ in range(400)) > 380


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.floats(allow_nan=False), st.text(max_size=8))
def test_numbers_round_trip_and_other_text_does_not_crash(value, text):
    assert parse_number(repr(value), ".") == value
    assert parse_number(repr(value).replace(".", ","), ",") == value
    assert parse_number(text, ".") is None or any(map(str.isalnum, text))


KEYS = st.sampled_from(["columns", "name", "categories", "table_columns"])
JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["a", "b"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(
        st.fixed_dictionaries({"name": st.just("a") | JSON, "categories": JSON}) | JSON, max_size=2
    )
)
def test_a_damaged_encoding_is_refused_or_round_trips(columns):
    with suppress(InputError):
        encoding = Encoding.from_json({"columns": columns})
        assert Encoding.from_json(encoding.to_json()) == encoding
