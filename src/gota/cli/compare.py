"""gota compare"""

import statistics
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gota.cli.options import (
    Columns,
    Data,
    Hidden,
    Json,
    Reading,
    Search,
    TargetObjective,
    Units,
    base_settings,
    option,
    parse_hidden,
)
from gota.cli.terminal import ExitCode, errors_in_flags, figure, note, print_json, print_table, say
from gota.errors import InputError, check_number

if TYPE_CHECKING:
    from gota.classic.comparison import Comparison
    from gota.problem import Problem, Solver

_contest = partial(option, "Comparison")


@dataclass(frozen=True)
class Contest:
    solvers: Annotated[str, _contest("--solvers", "A,B,...", "Names from gota solvers.")] = (
        "auto,multistart,lm,lbfgs,rprop,backprop"
    )
    runs: Annotated[int, _contest("--runs", "N", "Runs of each solver.")] = 5
    seconds: Annotated[
        float | None, _contest("--seconds", "S", "Equal time: each run restarts until it is up.")
    ] = None
    target_objective: TargetObjective = None
    hidden: Hidden = "auto"
    plot: Annotated[Path | None, _contest("--plot", "FILE", "Save a PNG, SVG or PDF plot.")] = None
    as_json: Json = False


def compare(
    data: Data, contest: Contest, columns: Columns, units: Units, search: Search, reading: Reading
) -> None:
    """Compare solvers on a table: success rate, objective and time."""
    from gota.classic.comparison import compare_solvers
    from gota.cli.jobs import open_job
    from gota.cli.tables import read_training
    from gota.fitting.pipeline import first_problem, fit_model
    from gota.io.atomic import check_outputs
    from gota.problem import Budget
    from gota.report.comparison import check_plot, write_plot

    check_outputs([contest.plot], [data])
    if contest.plot:
        check_plot(contest.plot)
    solvers = _checked_solvers(contest, search)
    with errors_in_flags():
        settings = base_settings(units, search, hidden=parse_hidden(contest.hidden))
        budget = Budget(search.effort, contest.target_objective)
    rows = read_training(data, reading, columns)[0]
    with errors_in_flags(), open_job(search) as job:
        problem = first_problem(rows, settings)
        for solver in solvers:
            solver.check(problem)
        if settings.hidden is None or settings.alpha is None:
            with job.time_share(0.25):
                problem = fit_model(rows, settings, job).problem
        comparison = compare_solvers(
            problem,
            solvers,
            job,
            budget,
            runs=contest.runs,
            seed=search.seed,
            seconds=contest.seconds,
        )
    _report(comparison, problem, contest)
    if contest.plot and comparison.standings:
        write_plot(comparison, contest.plot)
        note(f"Wrote the plot to {contest.plot}.")
    if job.interrupted:
        raise typer.Exit(ExitCode.INTERRUPTED)
    if not comparison.standings:
        raise InputError("--max-time ran out before every solver had run once; try --seconds")


def _checked_solvers(contest: Contest, search: Search) -> "list[Solver]":
    from gota.solving.names import make_solver

    check_number("--runs", contest.runs, at_least=1, at_most=100_000, whole=True)
    if contest.seconds is not None:
        check_number("--seconds", contest.seconds, above=0)
        if search.effort != 1:
            raise InputError("--seconds replaces the budget of work, so --effort cannot apply")
    names = dict.fromkeys(contest.solvers.replace(",", " ").split())
    if not names:
        raise InputError("--solvers takes names from gota solvers, such as auto,lm,rprop")
    return [make_solver(name) for name in names]


def _report(comparison: "Comparison", problem: "Problem", contest: Contest) -> None:
    if not comparison.standings:
        return
    runs, hidden = len(comparison.standings[0].objectives), problem.network.hidden
    if runs < contest.runs:
        note(f"Stopped early: {runs} of {contest.runs} runs of each solver are complete.")
    if contest.as_json:
        print_json({"hidden": hidden, "alpha": problem.alpha, "runs": runs, **asdict(comparison)})
        return
    say(
        f"Hidden units: {figure(hidden) or 'none'}; alpha: {figure(problem.alpha)}. "
        f"A run succeeds at an objective of {figure(comparison.goal, 6)} or less."
    )
    rows = [
        (
            standing.solver,
            f"{standing.successes}/{runs}",
            *(figure(value, 6) for value in _spread(standing.objectives)),
            figure(statistics.median(standing.seconds), 3),
        )
        for standing in comparison.standings
    ]
    print_table(rows, ("solver", "success", "best", "median", "worst", "median seconds"))


def _spread(values: list[float]) -> tuple[float, float, float]:
    return min(values), statistics.median(values), max(values)
