import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from gota.cli import main


@pytest.fixture
def gota(capsys, tmp_path, monkeypatch):
    """Runs a command line in a folder that holds curve.csv and classes.csv."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(-1, 1, (60, 2)).round(4), columns=["speed", "load"])
    wear = (3 + np.sin(2 * frame.speed) + frame.load / 2 + rng.normal(0, 0.02, 60)).round(4)
    frame.assign(wear=wear).to_csv("curve.csv", index=False)
    frame.assign(state=np.where(wear > 3, "worn", "good")).to_csv("classes.csv", index=False)

    def run(line, *more, code=0):
        exit_code = main([*line.split(), *map(str, more)])
        out, err = capsys.readouterr()
        assert exit_code == code, err
        return SimpleNamespace(
            out=out, err=err, json=json.loads(out) if "--json" in line and out else None
        )

    return run
