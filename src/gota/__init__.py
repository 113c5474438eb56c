"""Train small feedforward networks to their global optimum, and prove how close you got."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gota import datasets as datasets
    from gota import report as report
    from gota.checker import ProofRefused as ProofRefused
    from gota.errors import InputError as InputError
    from gota.estimators.classifier import GlobalMLPClassifier as GlobalMLPClassifier
    from gota.estimators.loading import from_sklearn as from_sklearn
    from gota.estimators.loading import load as load
    from gota.estimators.regressor import GlobalMLPRegressor as GlobalMLPRegressor
    from gota.fitting.verifying import verify as verify
    from gota.io.model_file import load_model as load_model
    from gota.model.certificate import Certificate as Certificate
    from gota.model.model import Model as Model
    from gota.model.result import Result as Result
    from gota.model.result import Status as Status
    from gota.network import Layer as Layer
    from gota.network import Network as Network
    from gota.problem import Problem as Problem
    from gota.proof import certify as certify
    from gota.search.cascade import cascade_network as cascade_network
    from gota.search.pruning import prune as prune
    from gota.search.subnetworks import compact as compact
    from gota.solving.minimize import minimize as minimize
    from gota.solving.names import make_solver as make_solver
    from gota.solving.solve import solve as solve

# Each name is imported on first use, so a command loads only the libraries that it needs.
_HOMES = {
    "Certificate": "model.certificate",
    "GlobalMLPClassifier": "estimators.classifier",
    "GlobalMLPRegressor": "estimators.regressor",
    "InputError": "errors",
    "Layer": "network",
    "Model": "model.model",
    "Network": "network",
    "Problem": "problem",
    "ProofRefused": "checker",
    "Result": "model.result",
    "Status": "model.result",
    "cascade_network": "search.cascade",
    "certify": "proof",
    "compact": "search.subnetworks",
    "from_sklearn": "estimators.loading",
    "load": "estimators.loading",
    "load_model": "io.model_file",
    "make_solver": "solving.names",
    "minimize": "solving.minimize",
    "prune": "search.pruning",
    "solve": "solving.solve",
    "verify": "fitting.verifying",
}
_MODULES = ("datasets", "report")

__version__: str

if not TYPE_CHECKING:  # type checkers see the imports above, and report a misspelt name
    __all__ = [*_HOMES, *_MODULES]

    def __getattr__(name: str) -> Any:
        if name == "__version__":
            return importlib.import_module("importlib.metadata").version("gota")
        if name in _MODULES:
            return importlib.import_module(f"gota.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'gota' has no attribute {name!r}")
        globals()[name] = getattr(importlib.import_module(f"gota.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
