"""Regenerates docs/reproduction.md, by filling each {table} of reproduction_text.md."""

import argparse
import contextlib
import io
import math
import re
from pathlib import Path

import reproduction_di_fiore
import reproduction_tang
from common import print_row

HERE = Path(__file__).parent


def table(name, scale):
    experiment = getattr(reproduction_tang, name, None) or getattr(reproduction_di_fiore, name)
    rows = list(experiment(lambda runs: math.ceil(scale * runs)))
    with contextlib.redirect_stdout(io.StringIO()) as text:
        for row in rows:
            print_row(*row, header=row is rows[0])
    print(text.getvalue(), flush=True)
    return text.getvalue().strip()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help="only print these, and leave the page alone")
    parser.add_argument("--scale", type=float, default=1.0, help="scales the numbers of runs")
    options = parser.parse_args()
    for name in options.tables:
        table(name, options.scale)
    if not options.tables:
        text = (HERE / "reproduction_text.md").read_text()
        page = re.sub(r"^\{(\w+)\}$", lambda m: table(m[1], options.scale), text, flags=re.M)
        (HERE.parent / "docs" / "reproduction.md").write_text(page)


if __name__ == "__main__":
    main()
