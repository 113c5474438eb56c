from pathlib import Path

import pandas as pd
import pytest

from gota import GlobalMLPRegressor, load, verify

SMALL = "--inputs speed --hidden 1 --alpha 0.1 --effort 0.2"


def test_a_proof_is_saved_with_the_model_and_verified(gota):
    record = gota(f"fit curve.csv {SMALL} --proof proof --json -o model.json").json
    assert record["status"] == "optimal"
    assert 0.999 * record["objective"] <= record["lower_bound"] <= record["objective"]
    assert load("model.json").certificate_.lower_bound == record["lower_bound"]
    checked = gota("verify proof curve.csv --json").json
    assert (checked["verified"], checked["lower_bound"]) == (True, record["lower_bound"])
    frame = pd.read_csv("curve.csv")[::-1]
    assert verify("proof", frame, frame.wear).gap == record["gap"]
    assert "all real weights" in gota("verify proof curve.csv").out


@pytest.mark.parametrize(
    "line",
    ["classes.csv --balance", "curve.csv --log-target", "curve.csv --na 0.2739 --weights mass"],
)
def test_verify_reads_the_table_as_the_fit_did(gota, line):
    name, options = line.split(" ", 1)
    frame = pd.read_csv(name)
    frame.insert(0, "mass", frame.load.abs())
    frame.to_csv(name, index=False)
    fitted = gota(f"fit {name} {options} --inputs speed --hidden 0 --alpha 1 --proof p --json").json
    assert gota(f"verify p {name} --json").json["rows"] == fitted["rows"]


@pytest.mark.parametrize("table", ["curve.csv --log-target", "classes.csv --balance"])
def test_a_saved_model_is_certified_later(gota, table):
    shape = "--inputs speed --hidden 1 --alpha 0.5 --activation logistic --weight-bound 4"
    first = gota(f"fit {table} {shape} --effort 0.1 --json -o first.json").json
    line = f"fit {table.split()[0]} --warm-start first.json"
    later = gota(f"{line} --certify --gap 0.2 --max-memory 0.1 --effort 0.05 --json").json
    assert later["objective"] == pytest.approx(first["objective"])
    assert (later["activation"], later["alpha"]) == ("logistic", 0.5)
    assert "[-4, 4]" in later["domain"]
    for conflict in ("--hidden 2", "--inputs load", "--cv 3"):
        assert "--warm-start" in gota(f"{line} {conflict}", code=2).err


def test_a_proof_from_python_is_verified_on_the_command_line(gota):
    frame = pd.read_csv("curve.csv")
    model = GlobalMLPRegressor((), alpha=1).fit(frame.values[:, :2], frame.wear.values, proof="p")
    assert gota("verify p curve.csv --json").json["lower_bound"] == model.certificate_.lower_bound


def test_other_data_or_a_damaged_proof_is_refused(gota):
    gota("fit curve.csv --hidden 0 --alpha 1 --proof proof")
    pd.read_csv("curve.csv")[1:].to_csv("fewer.csv", index=False)
    for table in ("fewer.csv", "classes.csv"):
        assert "other data" in gota(f"verify proof {table}", code=1).err
    Path("cut").write_bytes(Path("proof").read_bytes()[:-30])
    assert gota("verify cut curve.csv --json", code=1).json["verified"] is False
    assert "absent" in gota("verify absent curve.csv", code=2).err


def test_a_proof_that_cannot_close_is_open_within_the_time_limit(gota):
    record = gota("fit curve.csv --hidden 3,3 --alpha 0.01 --certify --max-time 0.5 --json").json
    assert record["status"] == "open"
    assert 0 <= record["lower_bound"] < record["objective"]


def test_unbounded_weights_ask_for_a_box_and_write_nothing(gota):
    done = gota("fit curve.csv --hidden 1 --alpha 0 --effort 0.1 --proof p -o model.json", code=2)
    assert "--weight-bound" in done.err
    assert sorted(path.name for path in Path().iterdir()) == ["classes.csv", "curve.csv"]


def test_sizes_saves_the_smallest_network_that_is_accurate_enough(gota):
    record = gota("sizes curve.csv --max-rmse 0.025 --effort 0.02 --json -o model.json").json
    *smaller, last = record["sizes"]
    assert (record["chosen"], last["verdict"]) == (last, "reached")
    assert smaller
    assert all(size["train_rmse"] > 0.025 for size in smaller)
    model, frame = load("model.json"), pd.read_csv("curve.csv")
    assert ((model.predict(frame) - frame.wear) ** 2).mean() ** 0.5 <= 0.025
    assert list(model.hidden_layer_sizes_) == last["hidden"]


def test_sizes_says_when_no_width_is_enough(gota):
    done = gota("sizes curve.csv --inputs speed --max-rmse 0.01 --max-width 1 -o model.json")
    assert "proved impossible" in done.out
    assert "No width up to 1" in done.out
    assert not Path("model.json").exists()


def test_sizes_lists_each_width(gota):
    lines = gota("sizes classes.csv --max-width 2 --alpha 0.1 --effort 0.02").out.splitlines()
    assert "log loss" in lines[0]
    assert [line.split()[:2] for line in lines[1:3]] == [["1", "5"], ["2", "9"]]
