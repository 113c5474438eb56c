import signal
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gota import GlobalMLPRegressor, load

QUICK = "--hidden 3 --alpha 0.01 --effort 0.05"


def test_the_command_and_the_estimator_give_the_same_model(gota):
    record = gota(f"fit curve.csv {QUICK} --seed 3 --json -o model.json").json
    frame = pd.read_csv("curve.csv")
    X, y = frame[["speed", "load"]], frame["wear"]
    model = GlobalMLPRegressor((3,), alpha=0.01, effort=0.05, random_state=3).fit(X, y)
    np.testing.assert_array_equal(load("model.json").predict(X), model.predict(X))
    expected = {
        "rows": 60,
        "inputs": ["speed", "load"],
        "target": "wear",
        "task": "regression",
        "hidden": [3],
        "alpha": 0.01,
        "objective": model.objective_,
        "status": model.result_.status,
        "train_rmse": pytest.approx(np.sqrt(np.mean((model.predict(X) - y) ** 2))),
        "train_r2": pytest.approx(model.score(X, y)),
    }
    assert {key: record[key] for key in expected} == expected


def test_a_straight_line_of_whole_and_half_numbers_is_a_regression(gota):
    Path("line.csv").write_text("x,y\n" + "".join(f"{x},{x / 2}\n" for x in range(1, 101)))
    assert "regression" in gota("fit line.csv -o model.json").out
    x = np.arange(1.0, 101.0)
    assert load("model.json").score(x[:, None], x / 2) > 0.999


def test_rows_with_missing_values_are_named_and_counted(gota):
    lines = Path("curve.csv").read_text().splitlines()
    lines[3], lines[5], lines[8] = ",0.5,3", "0.5,NA,3", "0.5,0.5,inf"
    Path("gaps.csv").write_text("\n".join(lines))
    done = gota(f"fit gaps.csv {QUICK} --json")
    assert (done.json["rows"], done.json["rows_left_out"]) == (57, 3)
    note = next(line for line in done.err.splitlines() if "Left out 3" in line)
    assert all(word in note for word in ("speed", "load", "wear", "4", "6", "9"))


def test_classes_and_several_targets(gota):
    record = gota(f"fit classes.csv {QUICK} --balance --json").json
    assert (record["task"], record["classes"]) == ("classification", ["good", "worn"])
    assert record["train_accuracy"] > 0.95
    record = gota(f"fit curve.csv {QUICK} --target wear,load --json").json
    assert (record["inputs"], len(record["train_rmse"])) == (["speed"], 2)


def test_the_error_on_a_test_table_stands_beside_that_of_least_squares(gota):
    frame = pd.read_csv("curve.csv")
    train, test = frame[:40], frame[40:]
    train.to_csv("train.csv", index=False)
    test[["wear", "load", "speed"]].to_csv("test.csv", index=False)
    record = gota(f"fit train.csv {QUICK} --test test.csv --json -o model.json").json
    errors = load("model.json").predict(test) - test.wear
    assert record["test_rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)))
    line = np.linalg.lstsq(train.assign(wear=1), train.wear)[0]
    errors = test.assign(wear=1) @ line - test.wear
    assert record["test_linear_rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)), rel=0.01)


def test_the_estimated_error_is_near_the_noise_and_names_its_method(gota):
    record = gota(f"fit curve.csv {QUICK} --json -o model.json").json
    assert record["train_rmse"] < record["estimated_rmse"] < 0.04 < record["estimated_linear_rmse"]
    frame = pd.read_csv("curve.csv")
    estimate = load("model.json").estimate_error(frame, frame.wear)
    assert estimate.network == {"rmse": record["estimated_rmse"]}
    assert estimate.method in gota(f"fit curve.csv {QUICK}").out


def test_groups_keep_repeated_measurements_from_flattering_the_error(gota):
    rng = np.random.default_rng(0)
    parts = pd.DataFrame({"part": range(12), "x": rng.normal(size=12), "y": rng.normal(size=12)})
    pd.concat([parts] * 5).to_csv("repeats.csv", index=False)
    line = "fit repeats.csv --inputs x --hidden 10 --alpha 1e-6 --effort 0.02 --cv 4 --json"
    by_row, by_part = gota(line).json, gota(f"{line} --group part").json
    assert by_part["cv_method"] == "4-fold cross-validation by group"
    assert by_row["cv_rmse"] < 0.3 < 0.7 < by_part["cv_rmse"]


def test_log_target_reports_errors_in_the_units_of_the_table(gota):
    record = gota(f"fit curve.csv {QUICK} --log-target --json").json
    assert record["log_target"]
    assert 0.01 < record["train_rmse"] < 0.04


def test_solver_options_reach_the_solver(gota):
    line = f"fit curve.csv {QUICK} --solver lm --json"
    loose = gota(f"{line} --option tolerance=0.9 --option secant-steps=0").json
    assert loose["objective"] > 1.05 * gota(line).json["objective"]


def test_names_that_look_like_markup_stay_text(gota):
    text = Path("curve.csv").read_text().replace("wear", "[red]wear[/b]\x1b[2J")
    Path("markup.csv").write_text(text)
    out = gota(f"fit markup.csv {QUICK}").out
    assert "[red]wear[/b]" in out
    assert "\x1b" not in out


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_fit_is_saved(gota, monkeypatch, number):
    pending = [number]
    listener = nullcontext(lambda _: pending and signal.raise_signal(pending.pop()))
    monkeypatch.setattr("gota.cli.jobs.show_progress", lambda **_: listener)
    line = "fit curve.csv --hidden 9 --alpha 1e-4 --effort 1e6 --cv 3 --json -o model.json"
    record = gota(line, code=130).json
    assert record["status"] == "interrupted"
    assert load("model.json").objective_ == record["objective"]


def test_the_same_command_resumes_an_interrupted_fit(gota, monkeypatch):
    line = "fit curve.csv --cv 2 --effort 0.2 --json"
    whole = gota(line).json
    pending = [signal.SIGINT, None, None]

    def interrupt_the_third_step(_):
        if pending and (number := pending.pop()):
            signal.raise_signal(number)

    listener = nullcontext(interrupt_the_third_step)
    monkeypatch.setattr("gota.cli.jobs.show_progress", lambda **_: listener)
    gota(f"{line} --checkpoint state", code=130)
    assert "other data or options" in gota(f"{line} --checkpoint state --seed 1", code=2).err
    assert gota(f"{line} --checkpoint state").json | {"seconds": 0} == whole | {"seconds": 0}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("fit", "DATA"),
        ("fit absent.csv", "absent.csv"),
        ("fit curve.csv --target waer", "waer"),
        ("fit curve.csv --hiden 3", "--hiden"),
        ("fit curve.csv --hidden 3,x", "--hidden"),
        ("fit curve.csv --hidden 99999999", "weights"),
        ("fit curve.csv --alpha -1", "--alpha"),
        ("fit curve.csv --alpha nan", "--alpha"),
        ("fit curve.csv --effort lots", "--effort"),
        ("fit curve.csv --weight-bound 0", "--weight-bound"),
        ("fit curve.csv --max-time 0", "--max-time"),
        ("fit curve.csv --jobs 0", "--jobs"),
        ("fit curve.csv --seed -1", "--seed"),
        ("fit curve.csv --solver adam", "adam"),
        ("fit curve.csv --solver lm --option momentum=0.9", "momentum"),
        ("fit curve.csv --solver lm --option damping=much", "damping"),
        ("fit curve.csv --option damping", "NAME=VALUE"),
        ("fit curve.csv --gap 0.1", "--certify"),
        ("fit curve.csv --certify --activation sine", "sine"),
        ("fit curve.csv --proof same -o same", "same name"),
        ("sizes classes.csv --max-rmse 1", "--max-rmse"),
        ("sizes curve.csv --gap 0.1", "--certify"),
        ("fit curve.csv -o -", "file's name"),
        ("fit curve.csv --cv 61", "60 rows"),
        ("fit curve.csv --test classes.csv", "wear"),
        ("fit curve.csv --balance", "--balance"),
        ("fit curve.csv --target load --log-target", "positive"),
        ("fit classes.csv --log-target", "--log-target"),
        ("fit classes.csv --output-activation tanh", "--output-activation"),
        ("fit curve.csv --checkpoint curve.csv", "input"),
        ("fit curve.csv -o curve.csv", "input"),
        ("fit curve.csv -o absent/model.json", "absent"),
        ("predict curve.csv curve.csv", "model file"),
        ("solvers adam", "adam"),
        ("train curve.csv", "train"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_no_file(gota, line, cause):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    done = gota(line, code=2)
    assert done.out == ""
    assert len(done.err.splitlines()) == 1
    assert cause in done.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
