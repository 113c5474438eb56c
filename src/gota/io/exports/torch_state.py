"""The state of a PyTorch `nn.Sequential`, as NumPy arrays. PyTorch itself is not needed."""

import math

import numpy as np

from gota.errors import InputError
from gota.io.exports.dense import folded_plan
from gota.model.model import Model
from gota.network import Array

_MODULES = {
    "identity": "nn.Identity()",
    "tanh": "nn.Tanh()",
    "logistic": "nn.Sigmoid()",
    "relu": "nn.ReLU()",
    "softsign": "nn.Softsign()",
    "ramp": "nn.Hardtanh(0.0, 1.0)",
    "softmax": "nn.Softmax(dim=-1)",
}
# torch.nn has no exponential. This one has state, so that loading the arrays into a network
# without it fails instead of predicting logarithms.
_POWER = """
class Power(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("base", torch.zeros(()))

    def forward(self, x):
        return self.base**x

"""

Module = tuple[str, dict[str, Array]]  # its source and its state


def to_torch_state(model: Model) -> dict[str, Array]:
    """The state dict, in double precision, of the network that `to_torch_source` builds."""
    return {
        f"{position}.{key}": np.array(values)
        for position, (_, state) in enumerate(_modules(model))
        for key, values in state.items()
    }


def to_torch_source(model: Model) -> str:
    """Python source that builds `network`, the `nn.Sequential` that takes `to_torch_state`."""
    modules = "".join(f"    {source},\n" for source, _ in _modules(model))
    power = "\n" + _POWER if model.schema.log_target else ""
    imports = "import torch\nfrom torch import nn\n"
    return f"{imports}{power}\nnetwork = nn.Sequential(\n{modules}).double()\n"


def _modules(model: Model) -> list[Module]:
    plan = folded_plan(model)
    if not plan.is_chain:
        raise InputError("nn.Sequential cannot represent links that skip a layer; use ONNX or C")
    modules = []
    if plan.x_mean is not None and plan.x_scale is not None:
        modules.append(_linear(np.eye(len(plan.x_mean)), -plan.x_mean))
        modules.append(_linear(np.diag(1 / plan.x_scale), np.zeros_like(plan.x_mean)))
    for layer in plan.layers:
        if layer.activation not in _MODULES:
            raise InputError(f"torch.nn has no {layer.activation} units; use ONNX or C")
        modules += [_linear(layer.weight, layer.bias), (_MODULES[layer.activation], {})]
    if plan.layers[-1].activation == "identity":
        modules.pop()
    if plan.y_mean is not None and plan.y_scale is not None:
        modules.append(_linear(np.diag(plan.y_scale), plan.y_mean))
    if model.schema.log_target:
        modules.append(("Power()", {"base": np.array(math.e)}))
    return modules


def _linear(weight: Array, bias: Array) -> Module:
    return f"nn.Linear({weight.shape[1]}, {len(bias)})", {"weight": weight, "bias": bias}
