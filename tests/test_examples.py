import ctypes
import runpy
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda name: runpy.run_path(str(EXAMPLES / name))


def test_the_tables_are_what_their_generator_writes(run):
    run("make_tables.py")["write_tables"](".")
    for name in ("pipe_friction.csv", "thermistor.csv"):
        pd.testing.assert_frame_equal(pd.read_csv(name), pd.read_csv(EXAMPLES / name))


@pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")
def test_the_surrogate_in_c_reads_the_moody_chart(run):
    run("surrogate_in_c.py")
    subprocess.run(["cc", "-shared", "-fPIC", "friction.c", "-o", "friction.so", "-lm"], check=True)
    inputs, output = (ctypes.c_double * 2)(5.0, -3.0), (ctypes.c_double * 1)()
    ctypes.CDLL(str(Path("friction.so").resolve())).friction_predict(inputs, output)
    assert output[0] == pytest.approx(0.02217, rel=0.03)  # Colebrook's value


def test_the_calibration_is_right_and_proved(run):
    names = run("calibration_with_proof.py")
    assert abs(names["celsius"] - 25) < 2 * names["std"] < 1  # equal resistors at 25 degrees
    assert names["certificate"].status == "optimal"


def test_the_classifier_is_accurate(run):
    names = run("classifier.py")
    assert np.mean(names["model"].predict(names["X_test"]) == names["y_test"]) > 0.95
