import csv
import io
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest

from gota.errors import InputError
from gota.io.reading import ReadOptions, parse_table, read_table
from gota.tables.cells import Cells
from gota.tables.training import prepare

NAMES = ["temp", "material", "load", "strain"]
ROWS = [
    [-3.5, "steel", 1250.5, 0.125],
    [20.25, "cast iron", 980.0, 0.5],
    [7.0, "steel", 15300.75, -1.75],
    [31.5, "brass", 2200.25, 2.5],
    [-12.75, "cast iron", 640.5, 0.375],
    [18.0, "brass", 7100.0, 1.25],
]
X = [[t, m == "brass", m == "cast iron", m == "steel", load] for t, m, load, _ in ROWS]
Y = [[row[-1]] for row in ROWS]


def written(sep=",", number=repr, names=NAMES, **dialect):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=sep, lineterminator="\n", **dialect)
    writer.writerows([names] if names else [])
    writer.writerows([c if isinstance(c, str) else number(c) for c in row] for row in ROWS)
    return text.getvalue()


def inserted(line, at):
    lines = written().splitlines(keepends=True)
    return "".join([*lines[:at], line, *lines[at:]])


def comma(value):
    return repr(value).replace(".", ",")


def read(text, **options):
    return parse_table(
        text.encode() if isinstance(text, str) else text, "f", ReadOptions(**options)
    )


def assert_clean(table):
    data = prepare(table)
    assert data.X.tolist() == X
    assert data.y.tolist() == Y
    assert data.dropped == 0


SAME_TABLE = {
    "plain": written(),
    "semicolons": written(";"),
    "tabs": written("\t"),
    "pipes": written("|"),
    "spaces with quotes": written(" "),
    "aligned": "".join("{:>8} {:>12} {:>10} {:>8}\n".format(*row) for row in [NAMES, *ROWS]),
    "byte-order mark": "\ufeff" + written(),
    "mixed line ends": written().replace("5\n", "5\r"),
    "no final newline": written().strip(),
    "all quoted": written(quoting=csv.QUOTE_ALL),
    "padded cells": written().replace(",", " , "),
    "trailing separators": written().replace("\n", ",,\n"),
    "leading separators": "".join("," + line for line in written().splitlines(keepends=True)),
    "header ends in a separator": written(names=[*NAMES, ""]),
    "decimal commas": written(";", comma),
    "decimal commas and tabs": written("\t", comma),
    "quoted decimal commas": written(",", comma),
    "decimal commas and spaces": written(" ", comma),
    "thousands commas": written(number="{:,}".format),
    "thousands points": written(";", lambda v: f"{v:,}".translate(str.maketrans(",.", ".,"))),
    "thousands spaces": written(";", lambda v: f"{v:,}".replace(",", "\u00a0").replace(".", ",")),
    "exponents": written(number="{:.8e}".format),
    "fortran exponents": written(number=lambda v: f"{v:.8E}".replace("E", "D")),
    "typographic minus": written().replace("-", "\u2212"),
    "brackets": written(number=lambda v: f"({-v})" if v < 0 else repr(v)),
    "padding nul": written().replace("steel", "steel\0\0"),
    "title": "Tensile tests, March\n\n" + written(),
    "padded metadata": "Exported,2024-03-01,,\nRows,6,,\n,,,\n" + written(),
    "separator line": "sep=;\n" + written(";"),
    "group names": "Conditions,,,Result\n" + written(),
    "units": inserted("°C,,kN,mm\n", 1),
    "numpy header": "# " + written(),
    "empty rows": inserted("\n,,,\n   \n", 3),
    "empty row below the header": inserted("\n", 1),
    "comment": inserted("# recalibrated\n", 3),
    "repeated header": inserted(",".join(NAMES) + "\n", 4),
    "footnote": written() + "\nSource: rig 2\n",
    "totals": written() + "Total,,27472,3\n",
    "unlabelled totals": written() + "60.5,,27472,3\n",
    "statistics": written() + ",Mean,4578.67,0.5\n,SD,5800,1.4\n",
    "code fence": "```csv\n" + written() + "```\n",
    "markdown": "".join(
        f"| {' | '.join(map(str, row))} |\n" for row in [NAMES, ["---"] * 4, *ROWS]
    ),
}


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("form", SAME_TABLE)
def test_each_form_gives_the_clean_table(tmp_path, form, line_end):
    (tmp_path / "table.zip").write_bytes(SAME_TABLE[form].replace("\n", line_end).encode())
    table = read_table(tmp_path / "table.zip")  # the name says nothing of the format
    assert table.names == NAMES
    assert_clean(table)


@pytest.mark.parametrize("above", ["", "My tests\n\n"])
@pytest.mark.parametrize("sep", ",;\t ")
def test_without_a_header_the_first_row_is_data(sep, above):
    table = read(above + written(sep, names=None))
    assert not table.has_header
    assert_clean(table)


@pytest.mark.parametrize("form", ["title", "units", "comment", "footnote", "totals"])
def test_skipped_text_is_reported(form):
    assert "Skipped" in read(SAME_TABLE[form]).notes[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x\n1,5\n2,25\n", {"x": [1.5, 2.25]}),
        ("x\n3\n", {"x": [3]}),
        ("flow rate\n3\n4\n", {"flow rate": [3, 4]}),
        ("3.5\n4\n", {"column1": [3.5, 4]}),
        ("1,5\n2,7\n", {"column1": [1, 2], "column2": [5, 7]}),
        ("Title\n\nx,y\n1,5\n2,7\n", {"x": [1, 2], "y": [5, 7]}),
        ("Operator,Kim\nRate,1000\nx,y\n1,5\n2,7\n", {"x": [1, 2], "y": [5, 7]}),
        ("m,s\nkg,mm\n1,5\n2,7\n", {"m": [1, 2], "s": [5, 7]}),
        ("# x y\n1 5\n2 7\n", {"x": [1, 2], "y": [5, 7]}),
        ("x y\n1 5\n2 7\n# end of run\n", {"x": [1, 2], "y": [5, 7]}),
        ("x\t\ty\n1.5\t\t5\n22222222\t7\n3\t\t8\n", {"x": [1.5, 22222222, 3], "y": [5, 7, 8]}),
        ("flow rate  head loss\n1  5\n2  7\n", {"flow rate": [1, 2], "head loss": [5, 7]}),
        ("x,y\n1.234,2.345\n3.456,4.567\n", {"x": [1.234, 3.456], "y": [2.345, 4.567]}),
        ("x;y\n1.234;2,5\n987;4\n", {"x": [1234, 987], "y": [2.5, 4]}),
        ("x;y\n1.234;2.5\n987;4\n", {"x": [1.234, 987], "y": [2.5, 4]}),
        (
            '"x" "y"\n"1" 4 5\n"2" 6 7\n"3" 9 8\n',
            {"column1": [1, 2, 3], "x": [4, 6, 9], "y": [5, 7, 8]},
        ),
        ("x,x,x_2\n1,2,3\n", {"x": [1], "x_3": [2], "x_2": [3]}),
        ("0,1,2,3\n" + ".5,.5,.5,.5\n" * 5, {name: [0.5] * 5 for name in "0123"}),
        ("may20,octane 95\n1,2\n", {"may20": [1], "octane 95": [2]}),
        ("Gain,2\n" * 12 + "\nx,y,z\n" + "1,2,3\n" * 5, {"x": [1] * 5, "y": [2] * 5, "z": [3] * 5}),
        (
            "4 2 1\n1 2 3\n4 5 6\n",
            {"column1": [4, 1, 4], "column2": [2, 2, 5], "column3": [1, 3, 6]},
        ),
        ("x,y\n,5\n2,7\n3,8\n", {"x": [np.nan, 2, 3], "y": [5, 7, 8]}),
        ("x,y\nNA,NA\n2,7\nNA,NA\n", {"x": [np.nan, 2, np.nan], "y": [np.nan, 7, np.nan]}),
        ("NA,NA\n2,7\n", {"column1": [np.nan, 2], "column2": [np.nan, 7]}),
        (
            "1,,\n2,7,8\n3,4,5\n",
            {"column1": [1, 2, 3], "column2": [np.nan, 7, 4], "column3": [np.nan, 8, 5]},
        ),
        ("x,y\n1,5\n2,7\n,\n3,\n", {"x": [1, 2, 3], "y": [5, 7, np.nan]}),
    ],
)
def test_small_tables(text, expected):
    table = read(text)
    assert table.names == list(expected)
    np.testing.assert_array_equal([Cells(table, n).numbers for n in expected], [*expected.values()])


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("grade\ty\nGrade 5\t1\nGrade 7\t2\n", ["grade", "y"], 2),
        ("colour,size\nred,big\nblue,small\nred,small\n", ["colour", "size"], 3),
        ("red,big\nblue,small\nred,small\nblue,big\n", ["column1", "column2"], 4),
        ("x,y,remark\n1,2\n3,4,odd\n5,6\n", ["x", "y", "remark"], 3),
        ('x,remark,y\n1,"two\nlines",2\n3,a,4\n', ["x", "remark", "y"], 2),
        ("rating,y\n" + "Good,1\nAverage,9\n" * 3, ["rating", "y"], 6),
        ("name,y\nAnn,1\nBo,2\nCy,3\nDi,4\nMax,9\n", ["name", "y"], 5),
    ],
)
def test_text_columns_keep_their_rows(text, names, rows):
    table = read(text)
    assert (table.names, len(table.frame)) == (names, rows)


LONG = "x,y\n" + "".join(f"{i}.5,{i * i % 17}.25\n" for i in range(400))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ('{"x": [1, 2]}', "is JSON"),
        ("0,1\n" + "0.5,1.6\n" * 5, "may number the columns; pass --header"),
        ("m,y\nsteel,oops\nzinc,1\nsteel,2\n", "row 2, column 'y': 'oops' is not a number"),
        ("x;y\n" + "5;7\n" * 400 + "1.250;3\n", "row 402, column 'x': '1.250' could be"),
        ("x\ty\n" + "5\t7\n" * 400 + "1,250\t3\n", "row 402, column 'x': '1,250' could be"),
        ("x,y\n1,2.5 kg\n2,3.5 kg\n3,4 kg\n", "remove the unit"),
        ("x,y\n", "no rows of data"),
        (
            "x;y\n1.234;5\n987;6\n",
            "row 2, column 'x': '1.234' could be 1.234 or 1234; pass --decimal",
        ),
        ("x;y\n1,234;5\n987;6\n", "'1,234' could be 1234 or 1.234; pass --decimal"),
        ("x;y\n1,5;5\n2.5;6\n", "mixes decimal points and decimal commas"),
        ("x,y\n1,5,2,5\n3,5,4,5\n", "row 1 has 2 names but the rows below have 4 cells"),
        ("x,y\n1,2\n3,4,5\n6,7\n", "row 3 has more than the 2 cells"),
        ("x,y\n3,4,5\n1,2\n6,7\n", "row 2 has more than the 2 cells"),
        (LONG + "3,4,5\n", "row 402 has more than the 2 cells"),
        ("x,y,z\n1,2,3\n4,5\n6,7,8\n", "row 3 has fewer than the 3 cells"),
        ("x y z\n1 2 3\n4   5\n6 7 8\n", "row 3 has fewer than the 3 cells.*write NA"),
        ("1,2,3,4\n1,2,3\n4,5,6\n6,7,8\n", "row 1 has more than"),
        (LONG + '"3,4\n5,6\n', "row 402 opens a quote"),
        ('a,x,y\nu,1,2\n",3,4\nv,5,6\n",7,8\nw,1,1\n', "row 3 opens a quote"),
        ("400,410,y\n1,2,3\n4,5,6\n", "row 1 .* mixes numbers and words; pass --header"),
        ("x,y\n1,2\nbroken,4\n5,6\n", "row 3, column 'x': 'broken' is not a number"),
        ("x,y\n1,oops\n3,4\n5,6\n", "row 2, column 'y': 'oops' is not a number"),
        (LONG + "7,oops\n8,1\n", "row 402, column 'y': 'oops' is not a number"),
        ("x,é\n1,2\n".encode("cp1252"), "--encoding"),
        ("x,y\n1,2\n".encode("utf-16-le"), "--encoding"),
        (b"\xd0\xcf\x11\xe0 workbook", "save it as .xlsx"),
        (b"PK\x03\x04 damaged", "not a readable .xlsx"),
        (b"PAR1 damaged PAR1", "not a readable Parquet"),
        ("1," * 10_001 + "1\n", "10,002 columns; the limit is 10,000"),
        ("999999999999 2 1\n0 1\n1\n", "announces 999,999,999,999 examples"),
        ("2 2 1\n0 1\n1\n0 x\n1\n", "example 2: 'x' is not a number"),
        ("bool_in=0\nreal_in=2\n1 2\n", "no line 'bool_out=NUMBER'"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_doubtful_file_is_refused_with_its_cause(tmp_path, text, message):
    (tmp_path / "f").write_bytes(text.encode() if isinstance(text, str) else text)
    with pytest.raises(InputError, match=message):
        prepare(read_table(tmp_path / "f"))
    with pytest.raises(InputError, match=message):
        prepare(read(text))


@pytest.mark.parametrize(
    ("text", "options", "first_input"),
    [
        ("x;y\n1.234;5\n987;6\n", {"decimal": ","}, [1234, 987]),
        ("x;y\n1.234;5\n987;6\n", {"decimal": "."}, [1.234, 987]),
        ("400,410,y\n1,2,3\n4,5,6\n", {"header": True}, [1, 4]),
        ("10,20\n1,2\n4,5\n", {"header": True}, [1, 4]),
        ("9,9\nx,y\n1,2\n4,5\n", {"skip": 1}, [1, 4]),
        ("x:y\n1:2\n4:5\n", {"separator": ":"}, [1, 4]),
        ("x,é\n1,2\n4,5\n".encode("cp1252"), {"encoding": "cp1252"}, [1, 4]),
        ("x\ty\r\n1\t2\r\n4\t5\r\n".encode("utf-16"), {"encoding": "utf-16"}, [1, 4]),
        ("x;y\n1,5;2\n-200,0;3\n4;5\nbad;6\n", {"na": ("-200", "bad")}, [1.5, 4]),
    ],
)
def test_an_option_settles_it(text, options, first_input):
    assert prepare(read(text, **options)).X[:, 0].tolist() == first_input


@pytest.mark.parametrize(
    "options",
    [{"separator": "ab"}, {"decimal": ";"}, {"skip": -1}, {"sheet": "1"}, {"encoding": "x"}],
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match="--"):
        read(written(), **options)


def test_a_word_far_down_does_not_change_how_numbers_are_read():
    table = read("x;y\n" + "1,5;2\n2,125;3\n" * 150_000 + "1.250,5;4\n-;5\n")
    np.testing.assert_array_equal(Cells(table, "x").numbers[[1, -2, -1]], [2.125, 1250.5, np.nan])


def test_codes_far_below_words_keep_their_digits():
    table = read("code,y\n" + "a,1\n" * 400 + "007,2\n" * 600_000)
    assert table.frame["code"].unique().tolist() == ["a", "007"]


def test_a_large_file_is_read_from_disk_as_from_memory(tmp_path):
    """pandas reads a file of over 5 MB in pieces, on several threads."""
    block = "1.5,steel,0.333333333333333\r\n" * 5_000 + '\r\nNA,"a,b",NA\r\n'
    path, text = tmp_path / "large.csv", "x,kind,y\r\n" + block * 80
    path.write_bytes(text.encode())
    pd.testing.assert_frame_equal(read_table(path).frame, read(text).frame)
    path.write_bytes(text.encode() + b"1,a,2,3\r\n")
    with pytest.raises(InputError, match="row 400162 has more"):
        read_table(path)


@pytest.mark.parametrize(
    "start",
    ["é,y\n1,2\n", "\ufeffx y\n1 2\n", "x y\n1 2\n", "x;y\r1;2\r", "x,y\n1,2\0\n", "1 1 1\n1\n2\n"],
)
def test_a_mapped_file_is_read_like_a_small_one(monkeypatch, tmp_path, start):
    monkeypatch.setattr("gota.io.content._SMALLEST_MAPPED", 1)
    (tmp_path / "f").write_bytes(start.encode())
    assert read_table(tmp_path / "f").frame.to_numpy().tolist() == [[1, 2]]


def test_doubles_are_read_exactly():
    values = np.random.default_rng(0).normal(size=(500, 2)) * [1e-7, 1e9]
    table = read("x,y\n" + "".join(f"{x!r},{y!r}\n" for x, y in values.tolist()))
    assert (table.frame.to_numpy() == values).all()


def test_standard_input_and_missing_files(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(written().encode())))
    assert_clean(read_table("-"))
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(InputError, match="cannot read"):
            read_table(path)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


def test_workbook_takes_the_sheet_with_the_table():
    rows = [["Tensile tests"], [], NAMES, *ROWS, ["Total", None, 27472, 3]]
    assert_clean(read(workbook(Notes=[["Read me"]], Tests=rows)))


def test_workbook_with_two_tables_needs_a_choice():
    data = workbook(Old=[["a", "b"], [1, 2], [3, 4]], New=[NAMES, *ROWS])
    with pytest.raises(InputError, match="'Old', 'New'; choose one with --sheet"):
        read(data)
    assert_clean(read(data, sheet="new"))
    assert_clean(read(data, sheet="2"))
    with pytest.raises(InputError, match="no sheet 'Newer'"):
        read(data, sheet="Newer")


def test_numeric_cells_of_a_workbook_are_never_ambiguous():
    data = workbook(Sheet=[["x", "y"], [1.234, 1], ["NA", 2], [5.678, 3.5]])
    assert prepare(read(data, decimal=",")).X.tolist() == [[1.234], [5.678]]


def test_a_very_long_preamble_names_the_option_that_skips_it():
    text = "".join(f"setting {name} is on\n" for name in "abcd" * 100) + "x,y\n1,2\n3,5\n"
    with pytest.raises(InputError, match="--skip 400"):
        read(text)
    assert prepare(read(text, skip=400), task="regression").X.tolist() == [[1], [3]]


def test_a_second_table_above_the_data_is_not_taken_for_a_title():
    text = "a,b\n" + "".join(f"{i},{i * i}\n" for i in range(5)) + "\n" + written()
    with pytest.raises(InputError, match="rows of numbers above the table that starts in row 8"):
        read(text)
    assert_clean(read(text, skip=7))


def test_parquet():
    frame = pd.DataFrame(ROWS, columns=NAMES).astype({"material": "category"})
    frame.insert(0, "when", pd.date_range("2024-01-01", periods=len(frame)))
    assert_clean(read(frame.to_parquet()))


def test_a_missing_extra_names_the_install_command(monkeypatch):
    data = workbook(Sheet=[NAMES, *ROWS])
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(InputError, match=r'pip install "\.\[excel\]"'):
        read(data)


@pytest.mark.parametrize("between", ["\n", " "])
def test_fann(between):
    text = "3 2 2\r\n" + "".join(f"{i} 1{between}0.5 {i}.25\r\n" for i in range(3))
    data = prepare(read(text), inputs=["x1,x2"])
    assert data.X.tolist() == [[0, 1], [1, 1], [2, 1]]
    assert data.y.tolist() == [[0.5, 0.25], [0.5, 1.25], [0.5, 2.25]]


def test_proben1_classes():
    header = "bool_in=0\nreal_in=1\nbool_out=2\nreal_out=0\n"
    header += "training_examples=1\nvalidation_examples=1\ntest_examples=1\n"
    data = prepare(read(header + "0.1 1 0\n0.2 0 1\n0.3 1 0\n"))
    assert (data.X.tolist(), data.y.tolist()) == ([[0.1], [0.2], [0.3]], [0, 1, 0])
    assert data.task == "classification"
