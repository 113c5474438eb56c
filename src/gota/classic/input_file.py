"""Reads the input file of Tang's program. docs/tang.md describes it."""

import graphlib
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise, product
from pathlib import Path
from typing import Any

import numpy as np

from gota.classic.tokens import Tokens, as_number
from gota.errors import InputError
from gota.network import Array, Network
from gota.network.wiring import MAX_WEIGHTS

UNIT_TYPES = ("centred_logistic", "logistic", "gaussian")


def _code(count: int) -> dict[str, Any]:
    return {"at_least": 0, "at_most": count - 1, "whole": True}


_FLAG, _FROM_0, _POSITIVE = _code(2), {"at_least": 0}, {"above": 0}
_SIZE = {"at_least": 1, "at_most": MAX_WEIGHTS, "whole": True}
# In the order of the file, with the limits on each value. None stands for a file name.
_SEARCH = {
    "searchMethod": _code(4),
    "findUBMethod": _code(3),
    "startBpThresh": _FROM_0,
    "lipschitzThresh": _FROM_0,
    "slopeThresh": _FROM_0,
    "improveThresh": _FROM_0,
    "learningRate": _POSITIVE,
    "momentum": {"at_least": 0, "at_most": 1},
    "gainFactor": _POSITIVE,
    "stopError": _FROM_0,
    "errorThreshold": _FROM_0,
}
_UNITS = {
    "maxIteration": {"at_least": 1, "whole": True},
    "singleStep": _FLAG,
    "showVertex": _FLAG,
    "errorFunction": _FLAG,
    "fanInSplit": _FLAG,
    "sigPrimeOffset": _FROM_0,
    "unitType": _code(3),
    "nInput": _SIZE,
    "nHidden": {**_SIZE, "at_least": 0},
    "nOut": _SIZE,
}
_TRAINING = {
    "trainingMethod": _code(4),
    "weightsIn": _FLAG,
    "inWFile": None,
    "weightsOut": _FLAG,
    "outWFile": None,
    "weightsOn": _FLAG,
    "nPattern": {"at_least": 1, "whole": True},
    "inWidth": _SIZE,
    "inDepth": _SIZE,
    "outWidth": _SIZE,
    "outDepth": _SIZE,
}
_LABELS = {name.lower() for name in [*_SEARCH, *_UNITS, *_TRAINING]}
_LABELS |= {"weightrange", "network", "begindata"}
_KINDS = ("in->hid", "hid->hid", "hid->out", "in->out")
_COUNTS = {"in": "nInput", "hid": "nHidden", "out": "nOut"}

Link = tuple[int, int]  # (source, target); units are numbered inputs, hidden, outputs


@dataclass(frozen=True, eq=False)
class InputFile:
    path: Path
    fields: dict[str, Any]  # by their labels in the file
    network: Network
    weight_order: np.ndarray  # for each weight in the program's order, its place in the network
    X: Array
    Y: Array


def read_input_file(path: Path) -> InputFile:
    tokens, fields = Tokens(path), dict[str, Any]()
    _read_fields(tokens, _SEARCH, fields)
    _label(tokens, "weightRange")
    lower = tokens.number("the lower end of weightRange")
    fields["weightRange"] = lower, tokens.number("the upper end of weightRange", above=lower)
    _read_fields(tokens, _UNITS, fields)
    _label(tokens, "network")
    links = _read_links(tokens, fields)
    try:
        network, weight_order = _wire(links, fields)
    except graphlib.CycleError as error:
        cycle = error.args[1]
        names = " -> ".join(str(unit - fields["nInput"]) for unit in cycle[:10])
        line = max(links[link] for link in pairwise(cycle))
        raise tokens.error(f"the hidden units {names} form a cycle", line) from error
    except InputError as error:
        raise tokens.error(str(error)) from error
    _read_fields(tokens, _TRAINING, fields)
    for side, count in (("in", "nInput"), ("out", "nOut")):
        if fields[f"{side}Width"] * fields[f"{side}Depth"] != fields[count]:
            raise tokens.error(f"{side}Width times {side}Depth must be {count}, {fields[count]}")
    X, Y = np.hsplit(_read_patterns(tokens, fields), [fields["nInput"]])
    return InputFile(path, fields, network, weight_order, X, Y)


def _label(tokens: Tokens, name: str) -> None:
    """Any word will do, as in the original, but a number or another field's label is a slip."""
    word = tokens.word(name)
    label = word.rstrip(":?").lower()
    if as_number(word) is not None or (label in _LABELS and label != name.lower()):
        raise tokens.error(f"expected the label {name}, found {word[:40]!r}")
    if as_number(word.partition(":")[2]) is not None:
        raise tokens.error(f"put a space after the colon of {word[:40]!r}")


def _read_fields(tokens: Tokens, limits_of: dict[str, Any], fields: dict[str, Any]) -> None:
    for name, limits in limits_of.items():
        _label(tokens, name)
        fields[name] = tokens.word(name) if limits is None else tokens.number(name, **limits)


def _read_links(tokens: Tokens, fields: dict[str, Any]) -> dict[Link, int]:
    """Each link and its line, in the order declared."""
    first_of = {"in": 0, "hid": fields["nInput"], "out": fields["nInput"] + fields["nHidden"]}
    links: dict[Link, int] = {}
    while (kind := tokens.word("the end of the network")) != "end":
        if kind not in _KINDS:
            raise tokens.error(f"expected {', '.join(_KINDS)} or end, found {kind[:40]!r}")
        ends = []
        for side in kind.split("->"):
            what, count = f"an index of {kind}", fields[_COUNTS[side]]
            if not count:
                raise tokens.error(f"{kind} needs hidden units, but nHidden is 0")
            first = tokens.number(what, **_code(count))
            last = tokens.number(what, **_code(count) | {"at_least": first})
            ends.append(range(first_of[side] + first, first_of[side] + last + 1))
        if len(links) + len(ends[0]) * len(ends[1]) > MAX_WEIGHTS:
            raise tokens.error(f"a network may have at most {MAX_WEIGHTS:,} weights")
        for link in product(ends[0], ends[1]):
            if link in links:
                raise tokens.error(f"this repeats a link of line {links[link]}")
            links[link] = tokens.line
    return links


def _wire(links: dict[Link, int], fields: dict[str, Any]) -> tuple[Network, np.ndarray]:
    n_inputs, n_hidden, n_outputs = fields["nInput"], fields["nHidden"], fields["nOut"]
    first_output = n_inputs + n_hidden
    sources: dict[int, list[int]] = {unit: [] for unit in range(n_inputs, first_output + n_outputs)}
    for source, target in links:
        sources[target].append(source)
    hidden = range(n_inputs, first_output)
    feeds = {unit: [source for source in sources[unit] if source in hidden] for unit in hidden}
    number = list(range(first_output + n_outputs))  # in the network, where sources come first
    for place, unit in enumerate(graphlib.TopologicalSorter(feeds).static_order()):
        number[unit] = n_inputs + place
    unit_type = UNIT_TYPES[fields["unitType"]]
    network = Network.from_links(
        n_inputs,
        n_hidden,
        n_outputs,
        [(number[source], number[target]) for source, target in links],
        activation=unit_type,
        output_activation=unit_type,
        gain=fields["gainFactor"],
    )
    blocks = {
        unit: (span.sources.start, row)
        for span, matrix in zip(
            network.spans, network.matrices(np.arange(network.n_weights)), strict=True
        )
        for unit, row in enumerate(matrix, span.units.start)
    }
    order = []
    for origin, target in _program_order(sources, hidden):
        first_source, row = blocks[number[target]]
        order.append(row[-1 if origin is None else number[origin] - first_source])
    return network, np.array(order)


def _program_order(sources: dict[int, list[int]], hidden: range) -> list[tuple[int | None, int]]:
    """Each output's bias (source None) and links; a hidden unit's follow its last outgoing link."""

    def block(unit: int) -> list[tuple[int | None, int]]:
        return [(source, unit) for source in (*reversed(sources[unit]), None)]

    unlisted = Counter(source for group in sources.values() for source in group)
    if idle := [unit - hidden.start for unit in hidden if not unlisted[unit]]:
        raise InputError(f"the hidden unit {idle[0]} feeds no other unit")
    stack = [link for unit in reversed(sources) if unit not in hidden for link in block(unit)]
    order = []
    while stack:
        order.append(stack.pop())
        if (source := order[-1][0]) is not None and source in hidden:
            unlisted[source] -= 1
            stack += [] if unlisted[source] else block(source)
    return order


def _read_patterns(tokens: Tokens, fields: dict[str, Any]) -> Array:
    _label(tokens, "beginData")
    count, width = fields["nPattern"], fields["nInput"] + fields["nOut"]
    values = []
    while (word := tokens.word("endData")) != "endData":
        if (value := as_number(word)) is None:
            raise tokens.error(f"expected a number or endData, found {word[:40]!r}")
        values.append(value)
    if len(values) != count * width:
        raise tokens.error(
            f"nPattern {count} needs {count * width} numbers, but there are {len(values)}"
        )
    if tokens.peek() is not None:
        raise tokens.error(f"found {tokens.word('')[:40]!r} after endData")
    return np.reshape(values, (count, width))
