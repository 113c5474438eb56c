"""Time gota's table reader beside pandas.read_csv on the same generated files."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import print_row, timed

from gota.io.reading import read_table
from gota.tables.training import prepare


def cases(rows):
    """(description, frame, the options with which pandas writes and reads it)."""
    rng = np.random.default_rng(0)
    numbers = pd.DataFrame(rng.normal(size=(rows, 8)).round(5), columns=[*"abcdefg", "y"])
    mixed = numbers.assign(a=rng.choice(["steel", "brass", "cast iron"], rows))
    gappy = numbers.mask(rng.random(numbers.shape) < 0.01)
    yield "8 numeric columns", numbers, {}
    yield "2 numeric columns", numbers[["a", "y"]], {}
    yield "1 text and 7 numeric columns", mixed, {}
    yield "semicolons and decimal commas", numbers, {"sep": ";", "decimal": ","}
    yield "Windows line ends", numbers, {"lineterminator": "\r\n"}
    yield "1% of the cells NA", gappy, {}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--only", default="", help="run the cases whose description holds this")
    arguments = parser.parse_args()
    print_row("File", "pandas, s", "gota, s", "Ratio", "Then encoding, s", header=True)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for description, frame, dialect in cases(arguments.rows):
            if arguments.only not in description:
                continue
            frame.to_csv(path, index=False, na_rep="NA", **dialect)
            dialect.pop("lineterminator", None)
            seconds = []
            for _ in range(arguments.repeats):
                expected, peer = timed(pd.read_csv, path, **dialect)
                table, ours = timed(read_table, path)
                data, encoding = timed(prepare, table)
                seconds.append((peer, ours, encoding))
            np.testing.assert_array_equal(data.y[:, 0], expected.dropna()["y"])
            peer, ours, encoding = np.median(seconds, axis=0)
            print_row(description, *(f"{x:.2f}" for x in (peer, ours, ours / peer, encoding)))


if __name__ == "__main__":
    main()
