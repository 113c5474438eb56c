import pytest
from resuming import save_after_every_step, timeless, wavy, wavy_table, with_kills
from support import XOR_X, XOR_Y

from gota import GlobalMLPRegressor, Network, Problem, make_solver
from gota.fitting.pipeline import fit_model
from gota.problem import Budget, Job, drive
from gota.solving.names import SOLVERS


@pytest.fixture(autouse=True)
def _often(monkeypatch):
    save_after_every_step(monkeypatch)


def check_resumes(work, path, summary=timeless):
    steps = []
    with Job(n_jobs=1, progress=steps.append) as job:
        expected = summary(work(job))
    result, lives = with_kills(work, path, max(1, len(steps) // 8))
    assert lives > 1 or len(steps) == 1
    assert summary(result) == expected
    again, lives = with_kills(work, path, 0)
    assert (summary(again), lives) == (expected, 1)


def problem_for(name):
    if name == "perceptron":
        return Problem(Network.mlp(2, (), 1, output_activation="step"), XOR_X, XOR_Y)
    return wavy()


@pytest.mark.parametrize("name", SOLVERS)
def test_every_solver_resumes_to_the_same_result(name, tmp_path):
    problem, solver = problem_for(name), make_solver(name)
    budget = Budget(max_work=30_000, max_iterations=100)
    check_resumes(lambda job: drive(solver, problem, job, budget, seed=3), tmp_path / "run")


def test_a_search_with_many_weights_resumes_inside_a_descent(tmp_path):
    problem, budget = wavy(rows=40, inputs=30, units=35), Budget(max_work=1_500)
    check_resumes(lambda job: drive(make_solver("auto"), problem, job, budget), tmp_path / "run")


def test_a_whole_fit_resumes_through_its_selection_and_search(tmp_path):
    X, y = wavy_table()
    model = GlobalMLPRegressor(effort=0.05, n_jobs=1)
    data, settings = model._dataset(X, y, None, None), model._settings()
    check_resumes(lambda job: fit_model(data, settings, job).model.result, tmp_path / "run")
