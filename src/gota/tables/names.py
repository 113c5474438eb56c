"""Column names and labels: tidying them, finding them as users type them, and quoting them."""

import difflib
import re
import unicodedata
from collections.abc import Sequence

from gota.errors import InputError

_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")
# Control characters, marks that are invisible or reorder text, and lone surrogates.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff\ud800-\udfff\ufffe\uffff]"
)
_LONGEST_QUOTE = 60
_LONGEST_LIST = 8


def tidy(text: str) -> str:
    """`text` on one printable line, with single spaces and composed accents."""
    if text.isascii() and text.isprintable():
        return " ".join(text.split())
    printable = _UNPRINTABLE.sub(" ", _COLOUR_CODE.sub("", text))
    return unicodedata.normalize("NFC", " ".join(printable.split()))


def loose(text: str) -> str:
    """What remains of a name when case, width, spaces, underscores and a full stop are forgiven."""
    folded = unicodedata.normalize("NFKC", tidy(text)).casefold()
    return re.sub(r"[ _]|(?<=\w)\.$", "", folded)


def numbered_name(index: int) -> str:
    """The name of a column that the file does not name."""
    return f"column{index + 1}"


def distinct(names: Sequence[str]) -> list[str]:
    """`names` with each repeat given a suffix: ANOM, ANOM_2, ANOM_3."""
    taken = set(names)
    repeats: dict[str, int] = {}
    result = []
    for name in names:
        unique = name
        if name in repeats:
            while unique in taken:
                repeats[name] += 1
                unique = f"{name}_{repeats[name]}"
            taken.add(unique)
        repeats.setdefault(name, 1)
        result.append(unique)
    return result


class NameIndex:
    """Finds a name exactly, or else the only one that differs in case and spaces."""

    def __init__(self, names: Sequence[str]) -> None:
        self._exact = {tidy(name): name for name in names} | {name: name for name in names}
        self._loose: dict[str, list[str]] = {}
        for name in names:
            self._loose.setdefault(loose(name), []).append(name)

    def find(self, wanted: str) -> str | None:
        for spelling in (wanted, tidy(wanted)):
            if spelling in self._exact:
                return self._exact[spelling]
        matches = self._loose.get(loose(wanted), [])
        if len(matches) > 1:
            raise InputError(f"{quoted(wanted)} could mean any of {listed(matches)}")
        return matches[0] if matches else None


def select(requests: Sequence[str], names: Sequence[str], source: str) -> list[str]:
    """The columns that `requests` mean: names or numbers from 1, alone or joined by commas."""
    index = NameIndex(names)

    def find(wanted: str) -> str | None:
        if (name := index.find(wanted)) is not None:
            return name
        if re.fullmatch(r"\s*[0-9]{1,9}\s*", wanted) and 1 <= int(wanted) <= len(names):
            return names[int(wanted) - 1]
        return None

    most_parts = 1 + max(name.count(",") for name in names)
    chosen = []
    for request in requests:
        parts = request.split(",")
        while parts:
            # A name may itself hold commas, so the longest run of parts that names a column wins.
            for count in range(min(most_parts, len(parts)), 0, -1):
                if (name := find(",".join(parts[:count]))) is not None:
                    chosen.append(name)
                    break
            else:
                if parts[0].strip():
                    raise missing_column(parts[0].strip(), names, source)
            parts = parts[count:]
    return list(dict.fromkeys(chosen))


def missing_column(wanted: str, names: Sequence[str], source: str) -> InputError:
    close = difflib.get_close_matches(wanted, names, n=1, cutoff=0.75)
    hint = f" (did you mean {quoted(close[0])}?)" if close else ""
    return InputError(
        f"{source} has no column {quoted(wanted)}{hint}; its columns are {listed(names)}"
    )


def quoted(text: object) -> str:
    """Users' text as it appears in a message."""
    line = tidy(str(text)[: 10 * _LONGEST_QUOTE])
    return f"'{line}'" if len(line) <= _LONGEST_QUOTE else f"'{line[:_LONGEST_QUOTE]}...'"


def listed(items: Sequence[object], *, quote: bool = True) -> str:
    """The first few of `items`, for a message."""
    shown = ", ".join(quoted(item) if quote else str(item) for item in items[:_LONGEST_LIST])
    hidden = len(items) - _LONGEST_LIST
    return f"{shown} and {hidden:,} more" if hidden > 0 else shown


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
