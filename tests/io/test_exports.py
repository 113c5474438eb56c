import ctypes
import json
import pickle
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler

from gota.errors import InputError
from gota.io.exports.c_source import to_c
from gota.io.exports.onnx_graph import to_onnx
from gota.io.exports.sklearn_mlp import read_sklearn, to_sklearn
from gota.io.exports.torch_state import to_torch_source, to_torch_state
from gota.model.model import Model
from gota.model.schema import Schema
from gota.network import Layer, Network, Scaling
from gota.network.activations import ACTIVATIONS
from gota.tables.encoding import Encoding

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

UNITS = [name for name in ACTIVATIONS if name != "softmax"]
TOLERANCE = {"double": 1e-9, "float": 1e-4}
STRICT = "-std=c99 -pedantic -Wall -Wextra -Wconversion -Wdouble-promotion -Wshadow -Werror"


def model_of(network, x_mean=(3.0, -40.0), y_mean=7.0, y_scale=2.0, **schema):
    rng, outputs = np.random.default_rng(0), network.n_outputs
    if network.layers[-1].activation != "identity":
        y_mean, y_scale = 0.0, 1.0
    weights = rng.normal(size=network.n_weights)
    weights[list(network.missing)] = 0
    targets = ("y",) if "classes" in schema else tuple(f"y{at}" for at in range(outputs))
    scales = np.array([2.0, 30.0])
    scaling = Scaling(np.array(x_mean), scales, np.full(outputs, y_mean), np.full(outputs, y_scale))
    schema = Schema(Encoding.numeric("ab"), targets, named_inputs=False, **schema)
    return Model(schema, network, scaling, weights)


def mlp(hidden=(4,), outputs=2, **options):
    return Network.mlp(2, hidden, outputs, **options)


CHAINS = {unit: model_of(mlp((4, 3), activation=unit)) for unit in UNITS} | {
    "linear": model_of(mlp(())),
    "one output": model_of(mlp(outputs=1)),
    "gain": model_of(mlp(activation="logistic", output_activation="logistic", gain=1.7)),
    "two classes": model_of(mlp(outputs=1, output_activation="logistic"), classes=("no", "yes")),
    "three classes": model_of(mlp(outputs=3, output_activation="softmax"), classes=(3, 5, 8)),
    "log target": model_of(mlp(), y_mean=1.0, y_scale=0.3, log_target=True),
    "timestamp": model_of(mlp(), x_mean=(1.7e9, 1.7e12)),
    "large target": model_of(mlp(), y_mean=1e6),
}
LINKS = [(0, 2), (1, 2), (1, 3), (2, 3), (3, 4), (1, 5), (4, 5)]
MODELS = CHAINS | {
    "skip": model_of(mlp((3, 2), skip_connections=True)),
    "skip and timestamp": model_of(mlp(skip_connections=True), x_mean=(1.7e9, 0.0)),
    "cascade": model_of(Network.from_links(2, 3, 1, LINKS)),
    "ignored input": model_of(Network(2, (Layer(2, reads=(1, 2)), Layer(1, "identity")))),
}


def rows_for(model):
    return model.scaling.x_mean + model.scaling.x_scale * np.random.default_rng(1).normal(
        size=(40, 2)
    )


def assert_agrees(outputs, model, precision="double"):
    X = rows_for(model)
    expected = model.probabilities(X) if model.schema.classes else model.outputs(X)
    tolerance = TOLERANCE[precision] * max(np.ptp(expected), 1.0)
    np.testing.assert_allclose(
        np.reshape(outputs, expected.shape), expected, rtol=0, atol=tolerance
    )


@pytest.mark.parametrize("precision", TOLERANCE)
@pytest.mark.parametrize("name", MODELS)
def test_onnx_agrees_with_predict(name, precision):
    proto = to_onnx(MODELS[name], precision)
    onnx.checker.check_model(proto, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(
        proto.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
    dtype = np.float32 if session.get_inputs()[0].type == "tensor(float)" else np.float64
    outputs = session.run(["output"], {"input": rows_for(MODELS[name]).astype(dtype)})[0]
    assert_agrees(outputs, MODELS[name], precision)


@pytest.mark.parametrize("precision", TOLERANCE)
def test_an_ordinary_network_is_plain_onnx(precision):
    proto = to_onnx(model_of(mlp()), precision)
    nodes = proto.graph.node
    assert [node.op_type for node in nodes] == ["Gemm", "Tanh", "Gemm"]
    assert {one.name for one in nodes[0].attribute} == {"alpha", "beta", "transA", "transB"}
    names = [one.name for one in (*nodes, *proto.graph.initializer)] + [n.output[0] for n in nodes]
    assert len(set(names)) == len(names)
    assert json.loads({p.key: p.value for p in proto.metadata_props}["inputs"]) == ["a", "b"]


@pytest.mark.parametrize("name", ["tanh", "logistic", "relu", "timestamp"])
def test_omlt_reads_the_onnx(name):
    omlt_io = pytest.importorskip("omlt.io", reason="OMLT is not installed")
    definition = omlt_io.load_onnx_neural_network(to_onnx(MODELS[name]))
    outputs = []
    for value in rows_for(MODELS[name]):
        for layer in definition.layers:
            value = layer.eval_single_layer(value)
        outputs.append(value)
    assert_agrees(outputs, MODELS[name])


def compiled(source, folder):
    if shutil.which("cc") is None:
        pytest.skip("there is no C compiler")
    (folder / "model.c").write_text(source, encoding="ascii")
    command = ["cc", *STRICT.split(), "-shared", "-fPIC", "model.c", "-o", "model.so", "-lm"]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr
    return ctypes.CDLL(str(folder / "model.so"))


@pytest.mark.parametrize("precision", TOLERANCE)
def test_c_agrees_with_predict(tmp_path, precision):
    models = {f"m{at}": model for at, model in enumerate(MODELS.values())}
    library = compiled("".join(to_c(m, name, precision) for name, m in models.items()), tmp_path)
    for name, model in models.items():
        X = rows_for(model)
        outputs = np.empty((len(X), len(model.schema.classes or model.schema.targets)))
        for row, output in zip(X, outputs, strict=True):
            library[f"{name}_predict"](row.ctypes, output.ctypes)
        assert_agrees(outputs, model, precision)
        if model.schema.classes:
            codes = [library[f"{name}_classify"](row.ctypes) for row in X]
            assert codes == model.class_codes(X).tolist()


def test_names_stay_text_in_c(tmp_path):
    labels = ('*/ #error\n"é\\', "??/ /* %s1")
    model = MODELS["two classes"]
    schema = replace(model.schema, encoding=Encoding.numeric(labels), classes=labels)
    library = compiled(to_c(replace(model, schema=schema)), tmp_path)
    stored = (ctypes.c_char_p * 2).in_dll(library, "gota_model_classes")
    assert tuple(label.decode() for label in stored) == labels
    with pytest.raises(InputError, match="not a C name"):
        to_c(model, "a;b")


def test_weights_beyond_single_precision_are_refused():
    model = replace(MODELS["tanh"], weights=MODELS["tanh"].weights * 1e40)
    for export in (to_c, to_onnx):
        with pytest.raises(InputError, match="too large for float"):
            export(model, precision="float")


SKLEARN_UNITS = {"identity", "tanh", "logistic", "relu"}
IN_SKLEARN = [name for name in CHAINS if name not in set(UNITS) - SKLEARN_UNITS]
IN_TORCH = [*IN_SKLEARN, "softsign", "ramp"]


@pytest.mark.parametrize("name", [*IN_SKLEARN, "ignored input"])
def test_sklearn_agrees_with_predict_and_comes_back(name):
    model, X = MODELS[name], rows_for(MODELS[name])
    exported = pickle.loads(pickle.dumps(to_sklearn(model)))
    if model.schema.classes:
        assert_agrees(exported.predict_proba(X), model)
        assert exported.predict(X).tolist() == [
            model.schema.classes[c] for c in model.class_codes(X)
        ]
    else:
        assert_agrees(exported.predict(X), model)
    np.testing.assert_allclose(read_sklearn(exported).outputs(X), model.outputs(X), atol=1e-9)


@pytest.mark.parametrize("name", IN_TORCH)
def test_torch_agrees_with_predict(name):
    torch = pytest.importorskip("torch", reason="PyTorch is not installed")
    model, scope = MODELS[name], {}
    exec(to_torch_source(model), scope)
    state = {key: torch.from_numpy(values) for key, values in to_torch_state(model).items()}
    scope["network"].load_state_dict(state)
    assert_agrees(scope["network"](torch.from_numpy(rows_for(model))).detach().numpy(), model)


def test_torch_state_is_a_plain_forward_pass():
    model = MODELS["one output"]
    state = to_torch_state(model)
    assert list(state) == ["0.weight", "0.bias", "2.weight", "2.bias"]
    hidden = np.tanh(rows_for(model) @ state["0.weight"].T + state["0.bias"])
    assert_agrees(hidden @ state["2.weight"].T + state["2.bias"], model)


@pytest.mark.parametrize("export", [to_sklearn, to_torch_state])
@pytest.mark.parametrize(("name", "cause"), [("skip", "skip a layer"), ("sine", "sine units")])
def test_an_export_that_cannot_represent_the_network_says_so(export, name, cause):
    with pytest.raises(InputError, match=cause):
        export(MODELS[name])


X = np.random.default_rng(2).normal(5, 3, size=(60, 2))
Y = np.column_stack([np.sin(X[:, 0]), X[:, 1] ** 2])


@pytest.mark.parametrize(
    "scalers",
    [
        [StandardScaler()],
        [StandardScaler(with_mean=False)],
        [MinMaxScaler((-1, 1)), RobustScaler(), MaxAbsScaler()],
    ],
)
def test_a_pipeline_is_imported_with_its_scalers_and_names(scalers):
    frame = pd.DataFrame(X, columns=["flow", "head"])
    pipeline = make_pipeline(
        *scalers, MLPRegressor(hidden_layer_sizes=(3,), max_iter=3, random_state=0)
    )
    fitted = TransformedTargetRegressor(pipeline, transformer=StandardScaler()).fit(frame, Y)
    model = read_sklearn(fitted)
    assert model.schema.encoding.names == ("flow", "head")
    np.testing.assert_allclose(model.outputs(X), fitted.predict(frame), rtol=1e-9)


def test_imported_alpha_gives_the_objective_that_was_minimised():
    fitted = MLPRegressor(
        hidden_layer_sizes=(3,), solver="lbfgs", alpha=2.0, max_iter=20, random_state=0
    )
    model = read_sklearn(fitted.fit(X, Y))
    penalty = model.alpha / 2 * np.sum(model.weights[model.network.is_connection] ** 2)
    objective = np.sum((model.outputs(X) - Y) ** 2) / 2 + penalty
    assert objective == pytest.approx(fitted.loss_ * Y.size)
    batched = MLPRegressor(alpha=2.0, batch_size=20, max_iter=2).fit(X, Y[:, 0])
    assert read_sklearn(batched).alpha == 6.0


def test_what_cannot_be_imported_is_refused():
    for estimator, cause in [
        (MLPRegressor(), "not fitted"),
        (PCA(), "got PCA"),
        (make_pipeline(PCA(), MLPRegressor(max_iter=1)).fit(X, Y), "PCA cannot be imported"),
        (MLPClassifier(max_iter=1).fit(X, Y > 0.5), "multilabel"),
    ]:
        with pytest.raises(InputError, match=cause):
            read_sklearn(estimator)
