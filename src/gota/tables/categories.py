"""The categories of a text column: learning them, and recognising them in new rows."""

from collections.abc import Sequence

import numpy as np

from gota.errors import InputError
from gota.tables import notation
from gota.tables.cells import Cells
from gota.tables.limits import MAX_CATEGORIES, check_limit
from gota.tables.names import NameIndex, listed, loose, quoted

_SHORTEST_WORD = 3  # in a shorter code, case carries meaning: mW and MW, Co and CO


def learn_categories(
    cells: Cells, rows: np.ndarray, notes: list[str], *, as_written: bool
) -> tuple[str, ...]:
    """The sorted categories of the chosen rows. Unless `as_written`, Steel and steel are one."""
    labels = cells.labels.among(rows)
    check_limit(len(labels.levels), MAX_CATEGORIES, f"column {quoted(cells.name)}", "categories")
    counts = dict(zip(labels.levels, np.bincount(labels.codes), strict=True))
    categories, merged = [], []
    for group in [[level] for level in labels.levels] if as_written else spellings(labels.levels):
        usual = max(group, key=counts.__getitem__)
        categories.append(usual)
        merged += [f"{quoted(other)} as {quoted(usual)}" for other in group if other != usual]
    if merged:
        notes.append(
            f"In {quoted(cells.name)}, read {listed(merged, quote=False)}. "
            "Naming the column in --categorical keeps them apart."
        )
    return tuple(sorted(categories))


def spellings(levels: Sequence[str]) -> list[list[str]]:
    """`levels` in groups, each of the ways in which one category is written."""
    alike: dict[str, list[str]] = {}
    for level in levels:
        alike.setdefault(loose(level), []).append(level)
    groups = []
    for group in alike.values():
        groups += [group] if all(map(_is_plain_word, group)) else [[level] for level in group]
    return groups


def _is_plain_word(text: str) -> bool:
    usual_cases = (text.lower(), text.upper(), text.title(), text.capitalize())
    is_word = sum(map(str.isalpha, text)) >= _SHORTEST_WORD or loose(text) == "no"
    return is_word and text in usual_cases


def category_codes(cells: Cells, categories: Sequence[str], rows: np.ndarray) -> np.ndarray:
    """For each chosen row, the index of its category, forgiving case, spaces and 4.0 for 4."""
    labels = cells.labels.among(rows)
    by_name = NameIndex(categories)
    by_value = {notation.parse_number(category, "."): category for category in categories}
    by_value.pop(None, None)
    position = {category: code for code, category in enumerate(categories)}
    codes = []
    for code, level in enumerate(labels.levels):
        category = by_name.find(level)
        if category is None:
            category = by_value.get(notation.parse_number(level, cells.table.decimal or "."))
        if category is None:
            row = np.flatnonzero(rows)[np.argmax(labels.codes == code)]
            raise InputError(
                f"{cells.table.place(cells.name, row)}: the category {quoted(level)} was not in "
                f"the training data, which had {listed(categories)}"
            )
        codes.append(position[category])
    return np.array(codes, dtype=np.intp)[labels.codes]
