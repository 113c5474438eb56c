import base64
import sys
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from gota import report
from gota.errors import InputError
from gota.model.certificate import Certificate, gap_status
from gota.model.model import Model
from gota.model.result import Result, Snapshot, Status
from gota.model.schema import Schema
from gota.model.size import Size
from gota.network import Network, Scaling
from gota.report.page import check_installed
from gota.tables.matching import encode_frame, learn_encoding

pytestmark = pytest.mark.filterwarnings("error")

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(RNG.normal(size=(30, 3)), columns=[*"abc"]).assign(kind=[*"pqr"] * 10)
HISTORY = [Snapshot(0, 0, 0.1, 9.0), Snapshot(1, 1, 0.2, 4.0, 1.0), Snapshot(2, 2, 0.4, 4.0, 3.0)]
SIZES = [Size((width,), 0.1, 1.0, np.zeros(4), 1 / width, 2 / width) for width in (2, 1, 3)]


def fitted(X, targets=("y",), classes=(), **options):
    """A model with random weights, and targets near its predictions."""
    schema = Schema(learn_encoding(X), targets, classes, **options)
    width, output = schema.encoding.width, schema.class_activation if classes else "identity"
    network = Network.mlp(width, (3,), schema.n_outputs, output_activation=output)
    weights = np.random.default_rng(1).normal(size=network.n_weights)
    model = Model(schema, network, Scaling.identity(width, schema.n_outputs), weights)
    rows = encode_frame(X, schema.encoding)
    if classes:
        return model, np.array(classes)[model.class_codes(rows)]
    return model, model.outputs(rows) + 0.5


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text, self.sources = set(), "", []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.sources += [value for key, value in attrs if key in ("src", "href")]

    def handle_data(self, data):
        self.text += data

    @property
    def plot_texts(self):
        prefix = "data:image/svg+xml;base64,"
        assert all(source.startswith(prefix) for source in self.sources)
        images = [base64.b64decode(source.removeprefix(prefix)) for source in self.sources]
        return [set(ElementTree.fromstring(image).itertext()) for image in images]


def page_of(tmp_path, model, X, y, **options):
    report.write_report(tmp_path / "report.html", model, X, y, **options)
    return Page(tmp_path / "report.html")


@pytest.mark.parametrize(
    ("columns", "options", "plots", "words"),
    [
        (["a"], {"log_target": True}, 3, "with an RMSE of 0.5"),
        (["a", "b"], {"targets": ("u", "v")}, 6, "fits 2 targets"),
        (["kind", "a"], {}, 3, "The model and the rows"),
        (["a", "b", "kind"], {}, 5, "Effect of each input"),
        (["a"], {"classes": ("x", "y", "z")}, 2, "classifies 100% of the 30 rows"),
        (["a", "b"], {"classes": (0, 1)}, 2, "Confusion matrix"),
        (["a", "kind"], {"classes": ("x", "y", "z")}, 3, "Effect of each input"),
    ],
)
def test_each_kind_of_model_gets_its_plots(tmp_path, columns, options, plots, words):
    model, y = fitted(FRAME[columns], **options)
    page = page_of(tmp_path, model, FRAME, y)
    assert words in page.text
    assert len(page.plot_texts) == plots


@pytest.mark.parametrize("rows", [1, 30])
def test_constant_columns_and_targets_are_drawn(tmp_path, rows):
    X = pd.DataFrame({"a": [0.0] * rows, "b": [2.0] * rows})
    model, y = fitted(X)
    assert "undefined" in page_of(tmp_path, model, X, y).text


def test_names_stay_text(tmp_path):
    names = ["<script>alert(1)</script>", r"$\broken{$ 温度", "_{{ 7 * 7 }}"]
    X = pd.DataFrame({names[1]: FRAME["a"], "kind": [names[2], "b"] * 15})
    model, y = fitted(X, targets=(names[0],))
    page = page_of(tmp_path, model, X, y)
    assert "script" not in page.tags
    assert names[0] in page.text
    assert set(names) <= page.plot_texts[0]


@pytest.mark.parametrize(
    ("status", "lower_bound", "words"),
    [
        (Status.WORK_LIMIT, None, "not proved optimal"),
        (Status.TIME_LIMIT, 3.0, "up to 25% lower"),
        (Status.TIME_LIMIT, 2.9999999, "Proved lower bound2.99999"),
        (Status.OPTIMAL, 3.999, "proved optimal to within 0.025%, over every weight and bias in"),
    ],
)
def test_only_a_closed_gap_is_called_optimal(tmp_path, status, lower_bound, words):
    model, y = fitted(FRAME[["a"]], classes=(0, 1))
    result = Result("auto", model.weights, 4.0, status, "", 2, 2, 0.4, HISTORY, 1, lower_bound)
    proved = lower_bound and Certificate(
        lower_bound, 4.0, gap_status(lower_bound, 4.0, 1e-3, 0), 1e-3, 0, "", model.network,
        model.scaling, "cross_entropy", 0.0, np.full(10, -5.0), np.full(10, 5.0), "interval",
    )  # fmt: skip
    page = page_of(
        tmp_path, replace(model, result=result, certificate=proved), FRAME, y, sizes=SIZES
    )
    assert words in page.text
    assert ("is proved optimal" in page.text) == (status is Status.OPTIMAL)
    assert "Proved lower bound" in page.plot_texts[-2]
    assert "Hidden units" in page.plot_texts[-1]


@pytest.fixture
def ax():
    return Figure().add_subplot()


def test_residuals_are_actual_minus_predicted(ax):
    model, y = fitted(FRAME, targets=("u", "v"))
    points = report.plot_residuals(model, FRAME, y, target="v", ax=ax).collections[0].get_offsets()
    np.testing.assert_allclose(points, np.column_stack([y[:, 1] - 0.5, np.full(30, 0.5)]))


def test_a_long_table_is_sampled_but_keeps_its_worst_row(ax):
    X = pd.DataFrame({"a": np.linspace(0, 1, 100_000)})
    model, y = fitted(X)
    y[12_345] = 99
    points = report.plot_predictions(model, X, y, ax=ax).collections[0].get_offsets()
    assert len(points) < 6_000 and points[:, 0].max() == 99


def test_an_effect_is_the_mean_prediction_with_one_input_set(ax):
    model, _ = fitted(FRAME)
    means = report.plot_effect(model, FRAME, "kind", ax=ax).lines[-1].get_ydata()
    rows = [encode_frame(FRAME.assign(kind=kind), model.schema.encoding) for kind in "pqr"]
    np.testing.assert_allclose(means, [model.outputs(X).mean() for X in rows])


def test_confusion_has_actual_classes_in_rows(ax):
    model, predicted = fitted(FRAME, classes=("no", "yes"))
    counts = [
        text.get_text() for text in report.plot_confusion(model, FRAME, ["no"] * 30, ax=ax).texts
    ]
    assert counts == [str((predicted == label).sum()) for label in ("no", "yes")] + ["0", "0"]


def test_a_plot_that_does_not_apply_says_so(ax):
    model, y = fitted(FRAME)
    for draw, cause in [
        (lambda: report.plot_confusion(model, FRAME, y, ax=ax), "is for classification"),
        (lambda: report.plot_fit(model, FRAME, y, ax=ax), "one or two inputs"),
        (lambda: report.plot_effect(model, FRAME, "z", ax=ax), "no input 'z'"),
        (lambda: report.plot_residuals(model, FRAME, y[1:], ax=ax), "y must have the shape"),
        (lambda: report.plot_history(model, ax=ax), "no history"),
        (lambda: report.plot_history("model", ax=ax), "Expected a fitted"),
    ]:
        with pytest.raises(InputError, match=cause):
            draw()


def test_a_missing_extra_names_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(InputError, match=r'pip install "\.\[plot\]"'):
        check_installed()
