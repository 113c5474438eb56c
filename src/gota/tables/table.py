"""A table as it was read: cells not yet interpreted, and where they came from."""

from dataclasses import dataclass

import pandas as pd

from gota.tables.names import quoted


@dataclass(frozen=True)
class Table:
    """Named columns, each of numbers or of text that `gota.tables.cells` interprets when used.

    The frame's index holds the row numbers that messages give: those of a text editor or
    spreadsheet for a file.
    """

    frame: pd.DataFrame
    source: str = "the table"
    has_header: bool = True
    decimal: str | None = "."  # None when the file does not show its decimal mark
    na: tuple[str, ...] = ()  # the user's extra markers of a missing value
    targets: tuple[str, ...] = ()  # where the format itself says which columns are outputs
    notes: tuple[str, ...] = ()
    from_file: bool = True  # whether messages may name the command line's options

    @property
    def names(self) -> list[str]:
        return list(self.frame.columns)

    def place(self, name: str, position: int) -> str:
        """Where a cell is, for a message."""
        return f"{self.source}, row {self.frame.index[position]}, column {quoted(name)}"
