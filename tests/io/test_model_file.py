import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gota
from gota import InputError
from gota.io.model_file import load_model, save_model
from gota.io.records import to_plain

SAVED = Path(__file__).with_name("model_v1.json")


def edited(place, value):
    """The saved file's text, with the entry at `place` changed."""
    document = parent = json.loads(SAVED.read_text())
    for key in place[:-1]:
        parent = parent[key]
    parent[place[-1]] = value
    return json.dumps(document)


def places(value, prefix=()):
    entries = value.items() if isinstance(value, dict) else enumerate(value[:2])
    for key, item in entries:
        yield (*prefix, key)
        if isinstance(item, dict | list):
            yield from places(item, (*prefix, key))


def test_a_file_of_version_1_predicts_as_it_did():
    estimator = gota.load(SAVED)
    rows = pd.DataFrame({"volts": [1.65, 0.5], "batch": ["a", "b"]})
    kelvin, std = estimator.predict(rows, return_std=True)
    np.testing.assert_allclose(kelvin, [295.2223182571501, 342.2927530923797], rtol=1e-13)
    np.testing.assert_allclose(std, [5.964727474012017, 6.6816639938725375], rtol=1e-9)
    assert estimator.certificate_.domain == "all real weights"
    assert estimator.certificate_.lower_bound == pytest.approx(1.11832, rel=1e-5)


def test_a_round_trip_is_exact(tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({'naïve "x"': rng.normal(size=40), "kind": rng.choice(list("abc"), 40)})
    estimator = gota.GlobalMLPRegressor((3, 2), alpha=0.1, skip_connections=True, solver="lm")
    estimator.fit(X, rng.normal(size=(40, 2)) * 1e-300).save(tmp_path / "first.json")
    loaded = gota.load(tmp_path / "first.json")
    np.testing.assert_array_equal(loaded.predict(X), estimator.predict(X))
    assert to_plain(loaded.model_) == to_plain(estimator.model_)
    loaded.save(tmp_path / "second.json")
    assert (tmp_path / "second.json").read_bytes() == (tmp_path / "first.json").read_bytes()


def test_numbers_that_json_lacks_survive(tmp_path):
    (tmp_path / "model.json").write_text(edited(("result", "lower_bound"), "-inf"))
    save_model(load_model(tmp_path / "model.json"), tmp_path / "model.json")
    assert "Infinity" not in (tmp_path / "model.json").read_text()
    assert load_model(tmp_path / "model.json").result.lower_bound == -np.inf


@pytest.mark.parametrize(
    ("place", "value", "cause"),
    [
        (("format",), "other", "not a gota model"),
        (("version",), 2, "version 2"),
        (("weights",), [1.0], "weights must be"),
        (("weights", 0), None, "weights must be"),
        (("weights", 0), float("nan"), "weights must be"),
        (("scaling", "x_scale", 0), 0, "scale must be positive"),
        (("network", "n_inputs"), 10**12, "number of weights"),
        (("network", "layers", 0, "size"), 10**12, "number of weights"),
        (("network", "layers", 0, "size"), "3", "whole number"),
        (("network", "layers", 0, "activation"), "os.system", "activation"),
        (("schema", "targets"), ["a", "b"], "2 outputs"),
        (("schema", "log_targets"), True, "unknown entry"),
        (("alpha",), -1, "alpha"),
        (("certificate", "alpha"), 2, "another network or alpha"),
        (("certificate", "lower_bound"), 99, "above its upper bound"),
        (("posterior", "residual_squares"), [1, 1], "residual_squares"),
        (("result", "status"), "fine", "status"),
    ],
)
def test_a_damaged_entry_is_named(tmp_path, place, value, cause):
    (tmp_path / "model.json").write_text(edited(place, value))
    with pytest.raises(InputError, match=cause):
        load_model(tmp_path / "model.json")


@pytest.mark.parametrize(
    "content",
    [b"", SAVED.read_bytes()[:-40], b"[" * 10**5, b"\x80\x04K\x01.", b"9" * 10**5, b"[]"],
    ids=["empty", "cut short", "deep", "pickle", "long number", "list"],
)
def test_another_kind_of_file_is_refused(tmp_path, content):
    (tmp_path / "model.json").write_bytes(content)
    with pytest.raises(InputError, match="not a gota model file"):
        load_model(tmp_path / "model.json")


def test_an_oversized_file_is_refused(monkeypatch):
    monkeypatch.setattr("gota.io.model_file.MAX_BYTES", 100)
    with pytest.raises(InputError, match="too large"):
        load_model(SAVED)


SCALARS = st.none() | st.booleans() | st.floats() | st.text(max_size=3)
SCALARS |= st.integers() | st.just(10**400)


@settings(max_examples=200)
@given(
    st.sampled_from(list(places(json.loads(SAVED.read_text())))),
    SCALARS | st.lists(SCALARS, max_size=3) | st.dictionaries(st.text(max_size=3), SCALARS),
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_any_change_is_refused_or_leaves_a_usable_model(tmp_path_factory, place, value):
    path = tmp_path_factory.getbasetemp() / "changed.json"
    path.write_text(edited(place, value))
    try:
        model = load_model(path)
    except InputError:
        return
    assert model.outputs(np.ones((2, model.network.n_inputs))).shape == (2, 1)
