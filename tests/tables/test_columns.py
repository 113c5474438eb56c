import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from gota.errors import InputError
from gota.tables.encoding import Column, Encoding
from gota.tables.matching import encode_frame, learn_encoding, match_inputs
from gota.tables.table import Table
from gota.tables.training import match_rows, prepare

N = 30
X = np.linspace(0.5, 9.5, N)
KIND = ["red", "green", "blue"] * (N // 3)


def table(na=(), has_header=True, **columns):
    frame = pd.DataFrame(columns)
    return Table(frame.set_axis(range(2, len(frame) + 2)), "f", has_header, na=na)


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("part", [f"P{i}" for i in range(N)], "an identifier"),
        ("Sample ID", np.arange(N) * 7, "an identifier"),
        ("column1", np.arange(N), "an identifier"),
        ("day", [f"{1 + i % 3:02}/03/2024" for i in range(N)], "a date or time"),
        ("when", pd.date_range("2024-01-01", periods=N), "a date or time"),
        ("rig", ["North", "north"] * (N // 2), "constant"),
        ("volts", [5.0] * N, "constant"),
        ("remark", ["odd", "late"] + [None] * (N - 2), "mostly empty"),
    ],
)
def test_useless_columns_are_set_aside_with_a_note(name, values, reason):
    data = prepare(table(**{name: values}, x=X, y=X**2))
    assert (data.encoding.names, len(data.X)) == (("x",), N)
    assert f"'{name}' ({reason})" in data.notes[0]


@pytest.mark.parametrize(
    ("name", "values"), [("x", range(N)), ("ID", [10, 20] * 15), ("acid", range(N))]
)
def test_whole_numbers_are_not_identifiers_without_cause(name, values):
    assert prepare(table(**{name: values}, y=X)).encoding.names == (name,)


@pytest.mark.parametrize(
    ("name", "values", "task"),
    [
        ("y", X, "regression"),
        ("y", np.arange(N), "regression"),
        ("y", [0.5, 1.5] * 15, "regression"),
        ("y", [4, 5, 7] * 10, "regression"),
        ("y", [-1, 1] * 15, "classification"),
        ("y", [0, 1, 2] * 10, "classification"),
        ("label", [4, 5, 7] * 10, "classification"),
        ("y", KIND, "classification"),
    ],
)
def test_task_is_inferred(name, values, task):
    assert prepare(table(x=X, **{name: values})).task == task


def test_task_can_be_overridden():
    assert prepare(table(x=X, y=[0, 1] * 15), task="regression").y.shape == (N, 1)
    data = prepare(table(x=X, y=[7, 4, 5] * 10), task="classification")
    assert (data.classes, data.y[:3].tolist()) == ((4, 5, 7), [2, 0, 1])


def test_incomplete_rows_are_counted_and_named():
    x = [None, "NA", "inf", *map(str, X[3:])]
    data = prepare(table(x=x, unused=[None] * N, y=X), inputs=["x"])
    assert (data.dropped, len(data.X)) == (3, N - 3)
    assert "3 of 30 rows" in data.notes[0] and "'x' in rows 2, 3, 4" in data.notes[0]


def test_columns_are_chosen_as_typed():
    columns = {"Flow, l/s": X, "Head Loss": X + 1, "w": X, "site": KIND, "a": X, "b": -X}
    data = prepare(
        table(**columns),
        inputs=["head_loss,flow, l/s"],
        targets=["5", "B"],
        weights="w",
        group="site",
    )
    assert (data.encoding.names, data.targets) == (("Head Loss", "Flow, l/s"), ("a", "b"))
    assert (data.sample_weight == X).all() and data.groups[:4].tolist() == [2, 1, 0, 2]


def test_spellings_of_a_word_are_one_category_but_codes_keep_their_case():
    words, codes = ["steel", "Steel", "steel.", "steel", "None"] * 6, ["mW", "MW"] * 15
    data = prepare(table(word=words, code=codes, y=X))
    assert [c.categories for c in data.encoding.columns] == [("None", "steel"), ("MW", "mW")]
    assert data.X[:5].tolist() == [[1, 1], [1, 0], [1, 1], [1, 0], [0, 1]]
    assert prepare(table(word=words, y=X), categorical=["word"]).encoding.width == 4


def test_numeric_codes_as_categories():
    data = prepare(table(origin=[1.0, 2.0, 3.0] * 10, y=X), categorical=["origin"])
    assert data.encoding.feature_names == ("origin=1", "origin=2", "origin=3")
    assert match_inputs(table(origin=["3.0"]), data.encoding).X.tolist() == [[0, 0, 1]]


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"x": ["1", "2", "n.d."] * 10, "y": X}, {}, "row 4, column 'x': 'n.d.' is not a number"),
        ({"x": [f"{x} kg" for x in X], "y": X}, {}, "remove the unit"),
        ({"x": [-999, *X[1:]], "y": X}, {}, "row 2, column 'x': -999 .* --na=-999"),
        (
            {"x": X, "y": [f"P{i}" for i in range(N)]},
            {},
            "'y', is an identifier; choose the target",
        ),
        ({"x": X, "y": ["a"] * N}, {}, "only one class"),
        ({"x": X, "y": KIND}, {"task": "regression"}, "'red' is not a number"),
        ({"x": X, "y": X}, {"inputs": ["x,y"]}, "only one of input, target"),
        ({"speed": X, "y": X}, {"inputs": ["sped"]}, "no column 'sped' .did you mean 'speed'"),
        ({"x": [1] * N, "y": X}, {}, "no column to use as an input: set aside 'x' .constant"),
        ({"x": X, "w": -X, "y": X}, {"weights": "w"}, "cannot be negative"),
        ({"d": ["2024-01-02"] * N, "y": X}, {"inputs": ["d"]}, "holds dates"),
        (
            {"k": [f"k{i}" for i in range(1001)], "y": range(1001)},
            {"inputs": ["k"]},
            "limit is 1,000",
        ),
        ({"x": range(1001), "y": range(1001)}, {"task": "classification"}, "1,001 classes"),
    ],
)
def test_refusals_name_the_cause(columns, options, message):
    with pytest.raises(InputError, match=message):
        prepare(table(**columns), **options)


def test_a_code_can_be_declared_real():
    assert prepare(table(na=("",), x=[-999, *X[1:]], y=X)).X[0, 0] == -999


@pytest.fixture
def encoding():
    return prepare(table(**{"Flow Rate": X}, kind=KIND, y=X)).encoding


def test_matching_forgives_order_case_and_spaces_and_keeps_rows(encoding):
    matched = match_inputs(
        table(KIND=["Red", "blue", "red"], z=[0] * 3, flowrate=[1, None, 3]), encoding
    )
    assert matched.X.tolist() == [[1, 0, 0, 1], [3, 0, 0, 1]]
    assert matched.complete.tolist() == [True, False, True]
    assert "'flowrate' in row 3" in matched.notes[0]


def test_matching_without_a_header(encoding):
    for columns in ({"a": [2], "b": ["blue"]}, {"a": [2], "b": ["blue"], "c": [9]}):
        assert match_inputs(table(has_header=False, **columns), encoding).X.tolist() == [
            [2, 1, 0, 0]
        ]
    with pytest.raises(InputError, match="give 2 columns in this order"):
        match_inputs(table(has_header=False, a=[2]), encoding)


def test_matching_names_what_is_wrong(encoding):
    with pytest.raises(InputError, match="no column 'Flow Rate'"):
        match_inputs(table(kind=["red"]), encoding)
    with pytest.raises(InputError, match="row 3, column 'kind': the category 'pink'"):
        match_inputs(table(flow_rate=[1, 2], kind=["red", "pink"]), encoding)
    with pytest.raises(InputError, match="no column 't'"):
        match_inputs(table(T=[1]), Encoding.numeric(["T", "t"]))


@pytest.mark.parametrize("y", [X, KIND, [3, 1] * 15])
def test_a_table_read_again_gives_the_same_arrays(y):
    source = table(x=[None, *X[1:]], kind=KIND[::-1], w=X, y=y)
    first = prepare(source, weights="w")
    again = match_rows(source, first.encoding, first.targets, first.classes, first.weights_column)
    for field in ("X", "y", "sample_weight"):
        np.testing.assert_array_equal(getattr(first, field), getattr(again, field))


def test_dataframes():
    frame = pd.DataFrame({"x": [1.5, 2, 3], "on": [True, False, True], "area": ["NA", "EU", "NA"]})
    frame["code"] = pd.Categorical([10, 20, 30])
    encoding = learn_encoding(frame)
    assert encoding.feature_names == ("x", "on", "area=NA", "code=10", "code=20", "code=30")
    assert encode_frame(frame.iloc[1:, ::-1], encoding).tolist() == [
        [2, 0, 0, 0, 1, 0],
        [3, 1, 1, 0, 0, 1],
    ]
    with pytest.raises(InputError, match="NaN or infinity: 'x' in row 1"):
        encode_frame(frame.assign(x=[1, np.nan, 2]), encoding)


def test_encoding_round_trips_through_json(encoding):
    assert Encoding.from_json(json.loads(json.dumps(encoding.to_json()))) == encoding


def test_too_many_features_are_refused():
    categories = tuple(map(str, range(1000)))
    with pytest.raises(InputError, match="11,000 inputs"):
        Encoding(tuple(Column(f"c{i}", categories) for i in range(11)))


def test_the_encoding_does_not_load_pandas():
    code = "import sys, gota.tables.encoding; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
