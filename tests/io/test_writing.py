import csv

import numpy as np
import pandas as pd
import pytest

from gota.io.reading import ReadOptions, parse_table
from gota.io.writing import write_csv, write_predictions


def test_predictions_follow_every_row_and_codes_keep_their_digits(capsys):
    text = b"id,big,x,y\n007,12345678901234567891,1.5,3\n008,,,4\n009,5,2,5\n"
    table = parse_table(text, "f", ReadOptions())
    predictions = {"class": np.array([1, 2]), "y": np.array([0.1 + 0.2, -4.0])}
    write_predictions(table, predictions, np.array([True, False, True]), None)
    assert capsys.readouterr().out.splitlines() == [
        "id,big,x,y,class,y_2",
        "007,12345678901234567891,1.5,3,1,0.30000000000000004",
        "008,,,4,,",
        "009,5,2,5,2,-4",
    ]


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("text", ["=1+1", "+A1", "-A1", "@SUM(1)", " =1", "a;=1", "a\t=1", "a\r=1"])
def test_text_stays_text_in_a_spreadsheet(tmp_path, text, separator):
    write_csv(pd.DataFrame({"n": [1], text: [text]}), tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="") as file:
        cells = [cell for row in csv.reader(file, delimiter=separator) for cell in row]
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)


def test_numbers_and_ordinary_text_are_unchanged(tmp_path):
    cells = ["-1.5", "-1,5", "+3", 'say "hi", twice', "two\nlines", "-", "é"]
    write_csv(pd.DataFrame({"a": cells}), tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv")["a"].tolist() == cells
