"""The options that settle how a table is read."""

from dataclasses import dataclass

from gota.errors import InputError
from gota.tables.names import quoted

SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class ReadOptions:
    """Whatever is left as None is worked out from the file."""

    separator: str | None = None  # one character, "tab", or "space" for any run of blanks
    decimal: str | None = None  # "." or ","
    header: bool | None = None
    skip: int | None = None  # lines above the table
    na: tuple[str, ...] = ()  # extra markers of a missing value
    sheet: str | None = None  # a name, or a number from 1
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        if self.separator is not None:
            separator = SEPARATOR_NAMES.get(self.separator, self.separator)
            if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
                raise InputError(
                    f"--sep takes one ASCII character, 'tab' or 'space', not {quoted(separator)}"
                )
            object.__setattr__(self, "separator", separator)
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal takes '.' or ',', not {quoted(self.decimal)}")
        if self.skip is not None and self.skip < 0:
            raise InputError(f"--skip takes a number of lines, not {self.skip}")
        object.__setattr__(self, "na", tuple(self.na))
