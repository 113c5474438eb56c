"""One network of a size path."""

from dataclasses import dataclass, field

from gota.network import Array

REACHED, NOT_FOUND, IMPOSSIBLE = "reached", "not found", "proved impossible"


@dataclass(frozen=True, eq=False)
class Size:
    """Errors are the RMSE in the user's units, pooled over outputs, or for classes the log loss."""

    hidden: tuple[int, ...]
    alpha: float
    objective: float
    weights: Array = field(repr=False)
    train_error: float
    estimated_error: float | None  # on new rows; None where the rows are too few to tell
    lower_bound: float | None = None
    verdict: str | None = None  # on a wanted RMSE

    @property
    def width(self) -> int:
        """The hidden units of all layers."""
        return sum(self.hidden)

    @property
    def n_weights(self) -> int:
        return len(self.weights)
