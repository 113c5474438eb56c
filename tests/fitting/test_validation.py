import numpy as np
import pytest

from gota.fitting.dataset import Dataset
from gota.fitting.progress import describe
from gota.fitting.scores import scores
from gota.fitting.settings import Settings
from gota.fitting.validation import assign_folds, cross_validate
from gota.model.schema import Schema
from gota.problem import Job, Progress
from gota.tables.encoding import Encoding

RNG = np.random.default_rng(0)
X = RNG.normal(size=(30, 1))
CURVE = Dataset(Schema(Encoding.numeric("x"), ("y",)), X, X**2)
CLASSES = Dataset(Schema(Encoding.numeric("x"), ("y",), ("a", "b")), X, (np.arange(30) < 6) * 1)


def test_folds_share_each_class_evenly():
    folds = assign_folds(CLASSES, 3, None, seed=0)
    assert np.bincount(folds[:6]).tolist() == [2, 2, 2]
    assert np.bincount(folds).tolist() == [10, 10, 10]


def test_a_group_stays_in_one_fold():
    folds = assign_folds(CURVE, 3, np.arange(30) // 5 * 7, seed=0).reshape(6, 5)
    assert (folds == folds[:, :1]).all()
    assert np.bincount(folds[:, 0]).tolist() == [2, 2, 2]


def test_leaving_one_out_of_a_line_matches_the_closed_form():
    design = np.c_[X, np.ones(30)]
    hat = design @ np.linalg.pinv(design)
    residuals = (CURVE.y - hat @ CURVE.y)[:, 0] / (1 - hat.diagonal())
    with Job() as job:
        line = Settings(hidden=(), alpha=0.0, solver="lm")
        measured = cross_validate(CURVE, assign_folds(CURVE, 30, None, 0), line, job)
    assert measured.network["rmse"] == pytest.approx(np.sqrt(np.mean(residuals**2)), rel=1e-5)


def test_a_time_limit_does_not_weaken_the_linear_model():
    def linear_error(max_time):
        with Job(max_time=max_time) as job:
            settings = Settings(hidden=(1,), alpha=1.0, solver="lm")
            return cross_validate(CURVE, assign_folds(CURVE, 3, None, 0), settings, job).linear

    assert linear_error(1e-9) == linear_error(None)


def test_scores_use_the_sample_weights_and_survive_huge_targets():
    data = Dataset(CURVE.schema, X[:3], np.array([[0], [2e200], [9e200]]), np.array([1, 1, 0.0]))
    assert scores(data, np.full((3, 1), 1e200)) == pytest.approx({"rmse": 1e200, "r2": 0.0})


def test_progress_shows_the_best_objective_the_gap_and_the_time_left():
    text = describe(Progress("proof", 0.25, 30.0, 2.0, 1.5))
    assert text == "best objective 2, gap 25.00%, up to 0:01:30 left"
