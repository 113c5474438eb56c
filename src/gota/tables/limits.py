"""Sizes past which a table is refused, set well above what small networks are fitted to."""

from gota.errors import InputError

MAX_COLUMNS = 10_000
MAX_CATEGORIES = 1_000  # in one column
MAX_CLASSES = 1_000
MAX_FEATURES = 10_000  # network inputs, once categories are spread out
MAX_CELLS = 500_000_000  # rows times columns or features: 4 GB of doubles


def check_limit(count: int, limit: int, owner: str, things: str) -> None:
    """Refuse when `owner` has more than `limit` of its `things`."""
    if count > limit:
        raise InputError(f"{owner} has {count:,} {things}; the limit is {limit:,}")
