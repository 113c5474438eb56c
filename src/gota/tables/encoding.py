"""How named columns become network inputs. Saved with the model; needs no pandas."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from gota.errors import InputError
from gota.tables.limits import MAX_CATEGORIES, MAX_COLUMNS, MAX_FEATURES, check_limit
from gota.tables.names import quoted


@dataclass(frozen=True)
class Column:
    """One input column: a number, or one of `categories`."""

    name: str
    categories: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        if self.categories is not None:
            owner = f"column {quoted(self.name)}"
            check_limit(len(self.categories), MAX_CATEGORIES, owner, "categories")

    @property
    def flagged(self) -> tuple[str, ...]:
        """The categories that get a 0/1 feature: all of them, but of two only the second."""
        categories = self.categories or ()
        return categories[1:] if len(categories) == 2 else categories

    @property
    def feature_names(self) -> tuple[str, ...]:
        if self.categories is None:
            return (self.name,)
        return tuple(f"{self.name}={category}" for category in self.flagged)

    @property
    def width(self) -> int:
        return 1 if self.categories is None else len(self.flagged)


@dataclass(frozen=True)
class Encoding:
    """The input columns of a model, in the order in which the network takes them.

    `table_columns` names every column of the training table, so that a file laid out the same
    way can be matched when it has no header.
    """

    columns: tuple[Column, ...]
    table_columns: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_limit(self.width, MAX_FEATURES, "the model", "inputs, counting one for each category")
        check_limit(len(self.table_columns), MAX_COLUMNS, "the table", "columns")

    @classmethod
    def numeric(cls, names: Iterable[str]) -> Self:
        return cls(tuple(Column(name) for name in names))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def feature_names(self) -> tuple[str, ...]:
        return tuple(name for column in self.columns for name in column.feature_names)

    @property
    def width(self) -> int:
        """The number of network inputs."""
        return sum(column.width for column in self.columns)

    @property
    def has_categories(self) -> bool:
        return any(column.categories is not None for column in self.columns)

    @property
    def spans(self) -> tuple[slice, ...]:
        """The network inputs that each column takes."""
        spans, start = [], 0
        for column in self.columns:
            spans.append(slice(start, start + column.width))
            start += column.width
        return tuple(spans)

    def to_json(self) -> dict[str, Any]:
        columns = [
            {"name": column.name}
            | ({} if column.categories is None else {"categories": list(column.categories)})
            for column in self.columns
        ]
        return {"columns": columns, "table_columns": list(self.table_columns)}

    @classmethod
    def from_json(cls, record: object) -> Self:
        """The inverse of `to_json`, for a record that may be damaged."""
        if not isinstance(record, dict) or not isinstance(record.get("columns"), list):
            raise InputError("the encoding must hold a list of columns")
        check_limit(len(record["columns"]), MAX_COLUMNS, "the model", "columns")
        columns = tuple(_column_from_json(entry) for entry in record["columns"])
        _distinct_texts([column.name for column in columns], "the column names")
        return cls(columns, _distinct_texts(record.get("table_columns", []), "the table's columns"))


def _column_from_json(entry: object) -> Column:
    if not isinstance(entry, dict) or not isinstance(entry.get("name"), str):
        raise InputError("each column of the encoding must have a name")
    if "categories" not in entry:
        return Column(entry["name"])
    what = f"the categories of {quoted(entry['name'])}"
    if not (categories := _distinct_texts(entry["categories"], what)):
        raise InputError(f"{what} are missing")
    return Column(entry["name"], categories)


def _distinct_texts(values: object, what: str) -> tuple[str, ...]:
    if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
        raise InputError(f"{what} must be a list of texts")
    if len(set(values)) < len(values):
        raise InputError(f"{what} must differ from each other")
    return tuple(values)
