import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from gota import GlobalMLPRegressor, load

QUICK = "--hidden 3 --alpha 0.01 --solver lm -o model.json"


def parsed(done):
    return pd.read_csv(io.StringIO(done.out))


def test_every_row_comes_back_in_order_with_the_prediction_last(gota):
    gota(f"fit curve.csv {QUICK}")
    Path("new.csv").write_text("id,LOAD,speed\na,0.1,0.2\nb,,0.3\nc,-0.4,0.5\n")
    done = gota("predict model.json new.csv")
    table = parsed(done)
    assert list(table) == ["id", "LOAD", "speed", "predicted_wear"]
    first, last = load("model.json").predict([[0.2, 0.1], [0.5, -0.4]])
    np.testing.assert_allclose(table.predicted_wear, [first, np.nan, last], rtol=1e-14)
    assert "1 row" in done.err
    gota("predict model.json new.csv -o out.csv")
    assert Path("out.csv").read_text() == done.out


def test_classes_come_with_their_probabilities(gota):
    gota(f"fit classes.csv {QUICK}")
    table = parsed(gota("predict model.json classes.csv --derivatives"))
    assert list(table)[-3:] == ["probability_good", "probability_worn", "predicted_state"]
    assert (table.predicted_state == table.state).mean() > 0.95
    slopes = load("model.json").derivatives(table)
    np.testing.assert_allclose(table["d_probability_worn/d_load"], slopes[:, 1, 1])


def test_rows_outside_the_training_range_get_a_note(gota):
    gota(f"fit curve.csv {QUICK}")
    assert gota("predict model.json curve.csv").err == ""
    Path("new.csv").write_text("speed,load\n0,0\n0,7\n")
    note = gota("predict model.json new.csv").err
    assert "1 row of 2" in note
    assert "'load'" in note
    assert "'speed'" not in note


def test_the_markers_of_the_fit_still_mean_missing(gota):
    gota(f"fit curve.csv {QUICK} --na -200")
    Path("new.csv").write_text("speed,load\n0,0\n0,-200\n")
    assert parsed(gota("predict model.json new.csv")).predicted_wear.isna().tolist() == [0, 1]


def test_a_model_from_plain_arrays_takes_columns_by_position(gota):
    values = pd.read_csv("curve.csv").to_numpy()
    model = GlobalMLPRegressor((3,), alpha=0.01, solver="lm").fit(values[:, :2], values[:, 2])
    model.save("model.json")
    Path("new.csv").write_text("a,b\n0.1,0.2\n")
    printed = gota("predict model.json new.csv").out.rsplit(",")[-1]
    assert float(printed) == model.predict([[0.1, 0.2]])[0]


def test_the_output_never_replaces_the_model_or_the_table(gota):
    gota(f"fit curve.csv {QUICK}")
    for name in ("model.json", "curve.csv"):
        assert "input" in gota(f"predict model.json curve.csv -o {name}", code=2).err


def test_error_bars_come_before_the_prediction(gota):
    gota(f"fit curve.csv {QUICK}")
    table = parsed(gota("predict model.json curve.csv --std"))
    assert list(table)[-2:] == ["std_wear", "predicted_wear"]
    np.testing.assert_allclose(table.std_wear, load("model.json").predict(table, True)[1])
    gota(f"fit classes.csv {QUICK}")
    assert "regression" in gota("predict model.json classes.csv --std", code=2).err


def test_the_report_holds_the_measured_error(gota):
    gota(f"fit curve.csv {QUICK} --cv 3 --report report.html")
    assert "3-fold cross-validation" in Path("report.html").read_text()


def test_a_reader_that_stops_early_is_no_refused_proof(gota):
    gota(f"fit curve.csv {QUICK}")
    command = [sys.executable, "-m", "gota", "predict", "model.json", "curve.csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)
