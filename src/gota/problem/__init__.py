"""The objective, the budget, and the one driver that runs every solver."""

from gota.model.result import Result, Status
from gota.problem.driver import drive, drive_with_state
from gota.problem.job import Job, Progress, TaskJob
from gota.problem.objective import Objective
from gota.problem.problem import Problem
from gota.problem.run import Budget, Run
from gota.problem.solver import Solver

__all__ = [
    "Budget",
    "Job",
    "Objective",
    "Problem",
    "Progress",
    "Result",
    "Run",
    "Solver",
    "Status",
    "TaskJob",
    "drive",
    "drive_with_state",
]
