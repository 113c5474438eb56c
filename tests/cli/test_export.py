from pathlib import Path

import numpy as np
import pytest

from gota import load


@pytest.fixture
def model(gota):
    gota("fit curve.csv --hidden 3 --alpha 0.01 --solver lm -o model.json")
    return load("model.json")


def test_each_format_holds_what_the_estimator_exports(gota, model):
    gota("export model.json --to c --name wear --precision float -o wear.txt")
    assert Path("wear.txt").read_text() == model.to_c("wear", "float")
    gota("export model.json -o wear.onnx")
    assert Path("wear.onnx").read_bytes() == model.to_onnx().SerializeToString()
    assert gota("export model.json -o wear.npz").out.strip() == model.to_torch_source().strip()
    np.testing.assert_equal(dict(np.load("wear.npz")), model.to_torch_state())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("-o out.txt", "--to"),
        ("-o out.onnx --name wear", "--name"),
        ("-o out.npz --precision float", "--precision"),
        ("-o out.c --name 9", "C name"),
        ("-o model.json --to c", "input"),
    ],
)
def test_an_export_that_makes_no_sense_writes_nothing(gota, model, options, cause):
    assert cause in gota(f"export model.json {options}", code=2).err
    assert list(Path().glob("out*")) == []
