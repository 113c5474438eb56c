import subprocess
import sys
from pathlib import Path

import pytest
import typer

import gota as package
from gota.cli.app import app

SCRIPT = """
import sys
from gota.cli import main
code = main(sys.argv[1:])
print(*{"numba", "numpy", "pandas", "scipy", "sklearn"} & sys.modules.keys())
sys.exit(code)
"""


@pytest.mark.parametrize(
    ("line", "allowed"),
    [
        ("--help", ""),
        ("solvers", ""),
        ("verify proof curve.csv", "numpy pandas"),
        ("export model.json -o model.c", "numpy"),
        ("predict model.json curve.csv -o out.csv", "numpy pandas"),
    ],
)
def test_a_light_command_loads_no_heavy_library(gota, line, allowed):
    gota("fit curve.csv --hidden 0 --alpha 1 --solver lm --proof proof -o model.json")
    command = [sys.executable, "-c", SCRIPT, *line.split()]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert set(done.stdout.splitlines()[-1].split()) <= set(allowed.split())


def test_no_arguments_show_the_commands(gota):
    assert all(name in gota("").out for name in ("fit", "predict", "export", "solvers"))


def test_solvers_are_listed_with_their_options(gota):
    assert "auto" in gota("solvers").out
    assert "tolerance" in gota("solvers lm --json").json["options"]


def test_every_public_name_resolves():
    assert all(getattr(package, name) is not None for name in package.__all__)
    with pytest.raises(AttributeError):
        _ = package.absent


def test_the_manual_names_every_option():
    manual = (Path(__file__).parents[2] / "docs" / "commands.md").read_text(encoding="utf-8")
    commands = typer.main.get_command(app).commands
    for name in ("fit", "predict", "verify", "export", "sizes"):
        options = [word for each in commands[name].params for word in each.opts if "--" in word]
        assert [option for option in options if option not in manual] == []
