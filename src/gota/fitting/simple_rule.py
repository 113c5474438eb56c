"""A rule of thumb for the width and the weight decay."""

from gota.fitting.settings import Settings
from gota.model.schema import Schema
from gota.problem import Problem

_ROWS_PER_WEIGHT = 5
_ALPHA = 0.01


def by_simple_rule(problem: Problem, schema: Schema, settings: Settings) -> Problem:
    network = problem.network
    per_unit = network.n_inputs + network.n_outputs + 1
    width = min(max(round(problem.rows.weight.sum() / (_ROWS_PER_WEIGHT * per_unit)), 3), 12)
    return problem.replace(
        network=settings.network(schema, (width,)) if settings.hidden is None else None,
        alpha=_ALPHA if settings.alpha is None else None,
    )
