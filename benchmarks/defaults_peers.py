"""The tools that the defaults are compared with: default settings, on standardised data."""

import warnings

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

warnings.simplefilter("ignore", ConvergenceWarning)


def regressors(n_inputs):
    kernel = ConstantKernel() * Matern(np.ones(n_inputs), nu=2.5) + WhiteKernel(0.1, (1e-10, 10))
    models = {
        "MLPRegressor": MLPRegressor(random_state=0),
        "HistGradientBoosting": HistGradientBoostingRegressor(random_state=0),
        "Gaussian process": GaussianProcessRegressor(kernel),
    }
    return {
        name: TransformedTargetRegressor(
            make_pipeline(StandardScaler(), model), transformer=StandardScaler()
        )
        for name, model in models.items()
    }


def classifiers():
    models = {"MLPClassifier": MLPClassifier(random_state=0), "logistic": LogisticRegression()}
    return {name: make_pipeline(StandardScaler(), model) for name, model in models.items()}
