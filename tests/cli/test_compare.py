from pathlib import Path

import pytest

BASE = "compare curve.csv --hidden 3 --alpha 0.01 --runs 2"


def test_the_table_ranks_the_solvers(gota):
    lines = gota(
        f"{BASE} --solvers random_search,lm --effort 0.02 --plot plot.svg"
    ).out.splitlines()
    assert lines[1].split()[:3] == ["solver", "success", "best"]
    assert [line.split()[0] for line in lines[2:]] == ["lm", "random_search"]
    assert lines[3].split()[1] == "0/2"
    assert "random_search" in Path("plot.svg").read_text()


def test_success_is_the_target_or_else_a_share_of_the_best(gota):
    record = gota(f"{BASE} --solvers lm,rprop --effort 0.02 --json").json
    best = min(min(standing["objectives"]) for standing in record["standings"])
    assert record["goal"] == pytest.approx(1.01 * best, rel=1e-5)
    record = gota(f"{BASE} --solvers lm,rprop --target-objective 3 --json").json
    assert [standing["successes"] for standing in record["standings"]] == [2, 2]


def test_at_equal_time_a_solver_that_ends_early_starts_afresh(gota):
    record = gota("compare classes.csv --runs 1 --solvers lm --seconds 0.05 --json").json
    assert record["standings"][0]["seconds"][0] >= 0.05
    assert record["hidden"] and record["alpha"] > 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--solvers lm,rporp", "did you mean rprop"),
        ("--solvers ,", "--solvers takes"),
        ("--solvers lm,perceptron", "hidden units"),
        ("--runs 0", "--runs"),
        ("--seconds 1 --effort 2", "--effort"),
        ("--plot plot.bmp", ".png"),
        ("--plot curve.csv", "curve.csv"),
        ("--max-time 1e-9", "ran out"),
    ],
)
def test_mistakes_are_named(gota, arguments, message):
    assert message in gota(f"{BASE} {arguments}", code=2).err
