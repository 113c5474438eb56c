"""ONNX. An ordinary network becomes Gemm and activation nodes only, which OMLT can read."""

import json
import math
from typing import Any

import numpy as np

from gota.errors import InputError, require
from gota.io.exports.dense import PRECISIONS, Dense, Plan, folded_plan, output_names, rounded
from gota.model.model import Model
from gota.network import Array

_OPSET, _IR_VERSION = 13, 7  # from 2020, so that old runtimes and converters take the file
_OPERATORS = {"tanh": "Tanh", "logistic": "Sigmoid", "relu": "Relu", "sine": "Sin"}
_WIDEST_DIAGONAL = 256


def to_onnx(model: Model, precision: str = "double") -> Any:
    """An `onnx.ModelProto` from "input" [rows, inputs] to "output" [rows, targets or classes].

    With precision "float", an input or output stays double where single precision would lose it,
    as it would a timestamp.
    """
    plan = folded_plan(model, precision)
    graph = _Graph(precision)
    value = graph.layers(plan, graph.scaled_inputs(plan), model.network.n_inputs)
    value = graph.raw_outputs(plan, value)
    if model.schema.log_target:
        graph.node("Exp", value)
    graph.nodes[-1].output[0] = "output"

    helper, names = graph.onnx.helper, output_names(model)
    ends = [
        helper.make_tensor_value_info(
            name, graph.type("double" if wide else precision), ["rows", n]
        )
        for name, wide, n in [
            ("input", plan.x_mean is not None, model.network.n_inputs),
            ("output", plan.y_mean is not None, len(names)),
        ]
    ]
    proto = helper.make_model(
        helper.make_graph(graph.nodes, "gota_model", ends[:1], ends[1:], graph.constants),
        producer_name="gota",
        ir_version=_IR_VERSION,
        opset_imports=[helper.make_opsetid("", _OPSET)],
    )
    schema = model.schema
    facts = {"inputs": schema.encoding.feature_names, "outputs": names, "classes": schema.classes}
    helper.set_model_props(proto, {key: json.dumps(value) for key, value in facts.items()})
    return proto


class _Graph:
    def __init__(self, precision: str) -> None:
        self.onnx: Any = require("onnx", "onnx")
        self.precision = precision
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def type(self, precision: str) -> int:
        return int(self.onnx.helper.np_dtype_to_tensor_dtype(np.dtype(PRECISIONS[precision])))

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"{operator.lower()}{len(self.nodes)}"
        node = self.onnx.helper.make_node(operator, inputs, [f"{name}_out"], name, **attributes)
        self.nodes.append(node)
        return f"{name}_out"

    def constant(self, values: Array | float, precision: str | None = None) -> str:
        name = f"constant{len(self.constants)}"
        array = rounded(np.asarray(values), precision or self.precision).reshape(np.shape(values))
        self.constants.append(self.onnx.numpy_helper.from_array(array, name))
        return name

    def gemm(self, value: str, weight: Array, bias: Array) -> str:
        constants = self.constant(weight), self.constant(bias)
        return self.node("Gemm", value, *constants, alpha=1.0, beta=1.0, transA=0, transB=1)

    def scaled_inputs(self, plan: Plan) -> str:
        if plan.x_mean is None or plan.x_scale is None:
            return "input"
        count = len(plan.x_mean)
        if self.precision == "double" and count <= _WIDEST_DIAGONAL:
            # Diagonal layers subtract and scale as exactly as Sub and Div, and OMLT reads them.
            centred = self.gemm("input", np.eye(count), -plan.x_mean)
            return self.gemm(centred, np.diag(1 / plan.x_scale), np.zeros(count))
        value = self.node("Sub", "input", self.constant(plan.x_mean, "double"))
        value = self.node("Div", value, self.constant(plan.x_scale, "double"))
        return self._cast(value, self.precision)

    def raw_outputs(self, plan: Plan, value: str) -> str:
        if plan.y_mean is None or plan.y_scale is None:
            return value
        value = self.node("Mul", self._cast(value, "double"), self.constant(plan.y_scale, "double"))
        return self.node("Add", value, self.constant(plan.y_mean, "double"))

    def layers(self, plan: Plan, inputs: str, n_inputs: int) -> str:
        blocks = [(inputs, 0, n_inputs)]  # a tensor, and the range of units that it holds
        for layer in plan.layers:
            value = self._activated(self._weighted(layer, blocks), layer.activation)
            blocks.append((value, blocks[-1][2], blocks[-1][2] + len(layer.bias)))
        return blocks[-1][0]

    def _cast(self, value: str, precision: str) -> str:
        if self.precision == "double":
            return value
        return self.node("Cast", value, to=self.type(precision))

    def _weighted(self, layer: Dense, blocks: list[tuple[str, int, int]]) -> str:
        start, stop = layer.sources.start, layer.sources.stop
        read = [block for block in blocks if block[1] < stop and start < block[2]]
        names = [name for name, _, _ in read]
        value = self.node("Concat", *names, axis=1) if len(names) > 1 else names[0]
        weight = np.pad(layer.weight, [(0, 0), (start - read[0][1], read[-1][2] - stop)])
        return self.gemm(value, weight, layer.bias)

    def _activated(self, z: str, activation: str) -> str:
        node, constant = self.node, self.constant
        match activation:
            case "identity":
                return z
            case "softmax":
                return node("Softmax", z, axis=1)
            case "softsign":  # onnxruntime has Softsign and Cos in single precision only
                return node("Div", z, node("Add", node("Abs", z), constant(1.0)))
            case "cosine":
                return node("Sin", node("Add", z, constant(math.pi / 2)))
            case "step":
                return node("Relu", node("Sign", z))
            case "ramp":
                return node("Clip", z, constant(0.0), constant(1.0))
            case "centred_logistic":
                return node("Sub", node("Sigmoid", z), constant(0.5))
            case "gaussian":
                return node("Exp", node("Neg", node("Mul", z, z)))
        if activation not in _OPERATORS:
            raise InputError(f"The ONNX export cannot represent {activation} units")
        return node(_OPERATORS[activation], z)
