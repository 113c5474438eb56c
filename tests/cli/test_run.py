"""gota run, and the input file of Tang's program."""

from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit

from gota import datasets
from gota.classic.input_file import read_input_file

XOR = (Path(__file__).parents[2] / "examples" / "xor.tang").read_text()


def write(*changes, name="job.tang", **options):
    text = XOR
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    Path(name).write_text(text, **options)
    return Path(name)


def test_the_weights_come_in_the_programs_order_and_solve_xor(gota):
    write(("weightsOut? 0", "weightsOut? 1"))
    record = gota("run job.tang --json").json
    c, v1, b1, w11, w12, v2, b2, w21, w22 = saved = np.loadtxt("result.w")
    X, y = datasets.xor()
    outputs = expit(c + v1 * expit(b1 + X @ [w11, w12]) + v2 * expit(b2 + X @ [w21, w22]))
    assert ((outputs - y) ** 2).sum() == pytest.approx(record["sum_of_squared_errors"])
    assert record["sum_of_squared_errors"] <= 0.04 and record["weights"] == saved.tolist()
    write(("weightsIn? 0   inWFile: start.w", "weightsIn? 1 inWFile: result.w"))
    resumed = gota("run job.tang --json").json
    assert resumed["weights"] == record["weights"] and resumed["local_epochs"] == 0


@pytest.mark.parametrize(
    "changes",
    [
        [("trainingMethod 0", "trainingMethod 1")],
        [("trainingMethod 0", "trainingMethod 2"), ("errorThreshold: 0", "errorThreshold: 0.05")],
        [("trainingMethod 0", "trainingMethod 3"), ("fanInSplit: 0", "fanInSplit: 1")],
        [("errorFunction: 0", "errorFunction: 1"), ("Rate: 0.5", "Rate: 0.1")],
        [("unitType: 1", "unitType: 0"), ("  0\n", "  -.5\n"), ("  1\n", "  .5\n")],
        [
            ("nHidden: 2", "nHidden: 1"),
            ("0 1  0 1", "0 1 0 0 in->out 0 1 0 0"),
            ("0 1  0 0", "0 0 0 0"),
        ],
        [("findUBMethod: 2", "findUBMethod: 0"), ("1000", "100000"), ("0.04", "0.1")],
        [("findUBMethod: 2", "findUBMethod: 1"), ("1000", "100000"), ("0.04", "0.7")],
    ],
    ids=lambda changes: changes[0][1],
)
def test_each_kind_of_search_reaches_the_stop_error(gota, changes):
    write(*changes)
    assert gota("run job.tang --json").json["status"] == "target_reached"


def test_the_trace_shows_each_iteration(gota):
    write(
        ("findUBMethod: 2", "findUBMethod: 1"),
        ("1000", "3"),
        ("Vertex: 0", "Vertex: 1"),
        ("On? 0", "On? 1"),
    )
    result = gota("run job.tang")
    assert "iteration_limit" in result.out
    assert result.err.count("Box from") == 6 and result.err.count("Weights:") == 3


def test_a_file_from_another_editor_reads_the_same(gota):
    plain = read_input_file(write())
    other = read_input_file(
        write(
            ("gainFactor:", "gain"),
            ("end\n", "end # links\n"),
            encoding="utf-8-sig",
            newline="\r\n",
        )
    )
    assert other.fields == plain.fields and (other.X == plain.X).all()


def test_a_hidden_units_weights_follow_its_last_outgoing_link(gota):
    file = read_input_file(write(("\nend\n", "\nhid->hid 1 1 0 0\nend\n")))
    weights = np.zeros(file.network.n_weights)
    weights[file.weight_order] = c, v0, b0, w00, w01, u, v1, b1, w10, w11 = [
        0.1 * k for k in range(1, 11)
    ]
    second = expit(b1 + file.X @ [w10, w11])
    first = expit(b0 + file.X @ [w00, w01] + u * second)
    assert file.network.predict(weights, file.X)[:, 0] == pytest.approx(
        expit(c + v0 * first + v1 * second)
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("searchMethod: 3", "searchMethod: 4", "line 2: searchMethod must be"),
        ("momentum: 0.9", "", "line 4: expected the label momentum, found 'gainFactor:'"),
        ("momentum: 0.9", "momentum:0.9", "line 4: put a space"),
        ("momentum: 0.9", "momentum: 0,9", "line 4: momentum must be"),
        ("-10. 10.", "10. -10.", "line 5: the upper end of weightRange"),
        ("unitType: 1", "unitType: 2", "no bound for the activation gaussian"),
        ("in->hid", "in->hidden", "line 10: expected in->hid"),
        ("0 1  0 0", "0 2  0 0", "line 11: an index of hid->out"),
        ("0 1  0 0", "0 0  0 0", "line 12: the hidden unit 1 feeds no"),
        ("\nend\n", "\nin->hid 0 0 1 1\nend\n", "line 12: this repeats a link of line 10"),
        ("\nend\n", "\nhid->hid 0 0 1 1\nhid->hid 1 1 0 0\nend\n", "line 13: the hidden units"),
        ("inWidth: 2", "inWidth: 3", "line 17: inWidth times inDepth"),
        ("1 0  1", "1 nan  1", "line 21: expected a number"),
        ("nPattern: 4", "nPattern: 5", "line 23: nPattern 5 needs 15 numbers"),
        ("endData", "", "line 22: the file ends before endData"),
        ("endData", "endData 1", "line 23: found '1' after endData"),
        ("weightsIn? 0", "weightsIn? 1", "Cannot read start.w"),
        ("0  outWFile: result.w", "1 outWFile: ../result.w", "within the folder"),
        ("0  outWFile: result.w", "1 outWFile: job.tang", "job.tang"),
    ],
)
def test_errors_name_their_line(gota, old, new, message):
    write((old, new))
    assert message in gota("run job.tang", code=2).err
