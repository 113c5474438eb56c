"""One C99 source file that needs only <math.h>: no allocation, no state, no input or output."""

import re
import textwrap
from collections.abc import Iterable

from gota.errors import InputError, check_choice
from gota.io.exports.dense import PRECISIONS, Dense, Plan, output_names, rounded, scaled_plan
from gota.model.model import Model
from gota.network import Array
from gota.tables.names import quoted

# "{f}" is the suffix of single-precision literals and functions.
_FORMULAS = {
    "identity": "z",
    "softmax": "z",  # normalised after the layer
    "tanh": "tanh{f}(z)",
    "logistic": "1.0{f} / (1.0{f} + exp{f}(-z))",
    "relu": "z < 0.0{f} ? 0.0{f} : z",
    "softsign": "z / (1.0{f} + fabs{f}(z))",
    "step": "z > 0.0{f} ? 1.0{f} : 0.0{f}",
    "ramp": "z < 0.0{f} ? 0.0{f} : z > 1.0{f} ? 1.0{f} : z",
    "centred_logistic": "0.5{f} * tanh{f}(0.5{f} * z)",
    "sine": "sin{f}(z)",
    "cosine": "cos{f}(z)",
    "gaussian": "exp{f}(-z * z)",
}
# No quote, backslash, "?" (trigraphs) or "*" (comment marks) reaches the source unescaped.
_PLAIN_BYTES = re.compile(rb"[^A-Za-z0-9 _.,:;=+\-/%()\[\]<>^#]")


def to_c(model: Model, name: str = "gota_model", precision: str = "double") -> str:
    """Source that defines `void NAME_predict(const double *input, double *output)`.

    With precision "float" the layers run in single precision. Inputs and outputs stay double, and
    are scaled in double, so that a large offset such as a timestamp's costs no accuracy.
    """
    check_choice("precision", precision, PRECISIONS)
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,40}", name):
        raise InputError(f"{quoted(name)} is not a C name: use up to 40 letters, digits and '_'")
    plan, writer = scaled_plan(model), _Writer(model, name, precision)
    parts = [writer.preamble(), writer.tables(plan), writer.predict(plan)]
    return "\n\n".join([*parts, writer.classify()] if model.schema.classes else parts) + "\n"


class _Writer:
    def __init__(self, model: Model, name: str, real: str) -> None:
        self.model, self.name, self.real = model, name, real
        self.suffix = "f" if real == "float" else ""
        self.inputs, self.outputs = f"{name.upper()}_INPUTS", f"{name.upper()}_OUTPUTS"
        self.signature = f"void {name}_predict(const double *input, double *output)"

    def preamble(self) -> str:
        network, features = self.model.network, self.model.schema.encoding.feature_names
        outputs = output_names(self.model)
        shape = "-".join(map(str, (network.n_inputs, *network.hidden, len(outputs))))
        lines = [f"/* A {shape} network exported by gota. C99; link with -lm.", " *"]
        lines += [f" * input[{at}]: {_text(name)}" for at, name in enumerate(features)]
        lines += [f" * output[{at}]: {_text(name)}" for at, name in enumerate(outputs)]
        lines += [" *", " * Inputs and outputs are in the units of the training table."]
        if self.model.schema.encoding.has_categories:
            lines += [' * An input "column=category" is 1 for that category and 0 for the others.']
        lines += [" */", "#include <math.h>", ""]
        lines += [
            f"#define {self.inputs} {len(features)}",
            f"#define {self.outputs} {len(outputs)}",
        ]
        lines += ["", f"{self.signature};"]
        if self.model.schema.classes:
            lines += [f"int {self.name}_classify(const double *input); /* an index of output */"]
            lines += [f"extern const char *const {self.name}_classes[{self.outputs}];"]
        return "\n".join(lines)

    def tables(self, plan: Plan) -> str:
        scalings = {
            "input_mean": plan.x_mean,
            "input_scale": plan.x_scale,
            "output_scale": plan.y_scale,
            "output_mean": plan.y_mean,
        }
        tables = [self._table(key, v, "double") for key, v in scalings.items() if v is not None]
        for number, layer in enumerate(plan.layers, 1):
            tables.append(self._table(f"weight{number}", layer.weight, self.real))
            tables.append(self._table(f"bias{number}", layer.bias, self.real))
        return "\n".join(tables)

    def predict(self, plan: Plan) -> str:
        name, first = self.name, self.model.network.n_inputs
        scaled = f"(input[i] - {name}_input_mean[i]) / {name}_input_scale[i]"
        lines = [
            f"{self.real} unit[{first + sum(len(layer.bias) for layer in plan.layers)}];",
            *_loop(self.inputs, f"unit[i] = {self._narrowed(scaled)};"),
        ]
        for number, layer in enumerate(plan.layers, 1):
            lines += self._layer(number, layer, first)
            first += len(layer.bias)
        first -= len(plan.layers[-1].bias)
        if plan.layers[-1].activation == "softmax":
            lines += self._softmax(f"unit[{first} + i]", first)
        value = f"{'(double)' * (self.real == 'float')}unit[{first} + i]"
        if plan.y_scale is not None:
            value = f"{value} * {name}_output_scale[i] + {name}_output_mean[i]"
        if self.model.schema.log_target:
            value = f"exp({value})"
        return _function(self.signature, [*lines, *_loop(self.outputs, f"output[i] = {value};")])

    def classify(self) -> str:
        labels = ", ".join(_text(str(label)) for label in self.model.schema.classes)
        lines = [
            f"double probability[{self.outputs}];",
            "int best = 0;",
            f"{self.name}_predict(input, probability);",
            *_loop(self.outputs, "if (probability[i] > probability[best]) best = i;"),
            "return best;",
        ]
        table = f"const char *const {self.name}_classes[{self.outputs}] = {{{labels}}};"
        return f"{table}\n\n" + _function(f"int {self.name}_classify(const double *input)", lines)

    def _narrowed(self, expression: str) -> str:
        return f"(float)({expression})" if self.real == "float" else expression

    def _layer(self, number: int, layer: Dense, first: int) -> list[str]:
        if layer.activation not in _FORMULAS:
            raise InputError(f"The C export cannot represent {layer.activation} units")
        units, sources = layer.weight.shape
        term = f"{self.name}_weight{number}[i][j] * unit[{layer.sources.start} + j]"
        return _loop(
            units,
            f"{self.real} z = {self.name}_bias{number}[i];",
            f"for (int j = 0; j < {sources}; j++) z += {term};",
            f"unit[{first} + i] = {_FORMULAS[layer.activation].format(f=self.suffix)};",
        )

    def _softmax(self, unit: str, first: int) -> list[str]:
        return [
            f"{self.real} largest = unit[{first}], total = 0.0{self.suffix};",
            *_loop(self.outputs, f"if ({unit} > largest) largest = {unit};"),
            *_loop(
                self.outputs, f"{unit} = exp{self.suffix}({unit} - largest);", f"total += {unit};"
            ),
            *_loop(self.outputs, f"{unit} /= total;"),
        ]

    def _table(self, key: str, values: Array, real: str) -> str:
        values = rounded(values, real)
        suffix = "f" if real == "float" else ""

        def row(numbers: Iterable[float]) -> str:
            return ", ".join(f"{number!s}{suffix}" for number in numbers)

        rows = [row(values)] if values.ndim == 1 else [f"{{{row(one)}}}," for one in values]
        indent = {"initial_indent": "    ", "subsequent_indent": "    " + " " * (values.ndim - 1)}
        body = "\n".join(
            textwrap.fill(one, 100, break_on_hyphens=False, **indent)  # type: ignore[arg-type]
            for one in rows
        )
        shape = "".join(f"[{size}]" for size in values.shape)
        return f"static const {real} {self.name}_{key}{shape} = {{\n{body}\n}};"


def _text(text: str) -> str:
    """A string literal that is also safe inside a comment."""
    data = text.encode(errors="replace")
    return '"' + _PLAIN_BYTES.sub(lambda byte: b"\\%03o" % ord(byte[0]), data).decode() + '"'


def _loop(count: int | str, *body: str) -> list[str]:
    return [f"for (int i = 0; i < {count}; i++) {{", *(f"    {line}" for line in body), "}"]


def _function(signature: str, lines: list[str]) -> str:
    return "\n".join([signature, "{", *(f"    {line}" for line in lines), "}"])
