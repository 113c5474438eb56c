"""Vectors of floats as a Numba type, which LLVM maps to the processor's own registers.

Explicit vectors keep sums in registers, compile far sooner than loops that LLVM must analyse,
and let one kernel serve both precisions: a number that meets a vector takes its precision.
Arithmetic, `abs`, `above` and `sqrt` also accept plain floats.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

Lanes = Any  # a Vector or a float, inside a kernel
Typed = tuple[Any, Callable[..., Any]]  # a signature and its code generator

NARROW_BYTES = 32  # four doubles
WIDE_BYTES = 128  # several registers, to hide the latency of a multiply-add
REGISTER_BYTES = 64 if "+avx512f" in (config.CPU_FEATURES or get_host_cpu_features()) else 32


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def _common_type(*operands: Any) -> Any:
    return next((kind for kind in operands if isinstance(kind, Vector)), types.float64)


def _shuffle(builder: Any, first: Any, second: Any, lanes: Any) -> Any:
    order = list(lanes)
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(order)), order)
    return builder.shuffle_vector(first, second, mask)


def _convert(context: Any, builder: Any, value: Any, source: Any, target: Any) -> Any:
    if source == target or not isinstance(target, Vector):
        return context.cast(builder, value, source, target)
    element = context.cast(builder, value, source, target.dtype)
    empty = ir.Constant(context.get_value_type(target), ir.Undefined)
    first = builder.insert_element(empty, element, ir.IntType(32)(0))
    return _shuffle(builder, first, empty, [0] * target.lanes)


def lanewise(emit: Callable[..., Any]) -> Callable[..., Any]:
    """A code generator that brings its operands to the result's type, then calls `emit`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        result = signature.return_type
        return emit(builder, *(_convert(context, builder, *pair, result) for pair in pairs))

    return generate


def call_llvm(builder: Any, name: str, value: Any) -> Any:
    """One of LLVM's own functions of one argument."""
    kind = value.type
    is_vector = isinstance(kind, ir.VectorType)
    suffix = f"v{kind.count}{kind.element.intrinsic_name}" if is_vector else kind.intrinsic_name
    declared = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(kind, [kind]), f"llvm.{name}.{suffix}"
    )
    return builder.call(declared, [value])


def _define_binary(symbols: tuple[Any, ...], instruction: str) -> None:
    def result_type(left: Any, right: Any) -> Any:
        kind = _common_type(left, right)
        return kind if isinstance(kind, Vector) else None

    generate = lanewise(lambda builder, *pair: getattr(builder, instruction)(*pair))
    for symbol in symbols:
        type_callable(symbol)(lambda _: result_type)
        for pair in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
            lower_builtin(symbol, *pair)(generate)


def _define_unary(symbol: Any, emit: Callable[..., Any]) -> None:
    type_callable(symbol)(lambda _: lambda value: value if isinstance(value, Vector) else None)
    lower_builtin(symbol, Vector)(lanewise(emit))


_define_binary((operator.add, operator.iadd), "fadd")
_define_binary((operator.sub, operator.isub), "fsub")
_define_binary((operator.mul, operator.imul), "fmul")
_define_binary((operator.truediv,), "fdiv")
_define_unary(operator.neg, lambda builder, value: builder.fneg(value))
_define_unary(abs, lambda builder, value: call_llvm(builder, "fabs", value))


@intrinsic
def above(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Typed:
    """In each lane, `then` if left > right, and `otherwise` if not or if either is NaN."""

    def emit(builder: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", left, right), then, otherwise)

    operands = (left, right, then, otherwise)
    return _common_type(*operands)(*operands), lanewise(emit)


@intrinsic
def sqrt(_: Any, value: Any) -> Typed:
    return value(value), lanewise(lambda builder, value: call_llvm(builder, "sqrt", value))


@intrinsic
def filled(_: Any, like: Any, number: Any) -> Typed:
    """`number` in every lane of a vector of the same type as `like`."""
    return like(like, number), lanewise(lambda builder, like, number: number)


def _address(context: Any, builder: Any, signature: Any, values: Any, vector: Any) -> Any:
    """Of array[row, column], the first three arguments. No index is checked or wrapped."""
    array = context.make_array(signature.args[0])(context, builder, values[0])
    row, column = (context.cast(builder, values[i], signature.args[i], types.intp) for i in (1, 2))
    offset = builder.add(builder.mul(row, builder.extract_value(array.shape, 1)), column)
    return builder.bitcast(builder.gep(array.data, [offset]), vector.as_pointer())


def _loader(size: int) -> Any:
    @intrinsic
    def load(_: Any, array: Any, row: Any, column: Any) -> Typed:
        assert array.ndim == 2 and array.layout == "C"
        vector = Vector(array.dtype, size * 8 // array.dtype.bitwidth)

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            kind = context.get_value_type(vector)
            return builder.load(_address(context, builder, signature, values, kind), align=4)

        return vector(array, row, column), generate

    return load


load = _loader(WIDE_BYTES)
load_narrow = _loader(NARROW_BYTES)
load_register = _loader(REGISTER_BYTES)


@intrinsic
def lanes(_: Any, vector: Any) -> Typed:
    """How many numbers a vector holds."""
    return types.intp(vector), lambda context, *_: context.get_constant(types.intp, vector.lanes)


@intrinsic
def store(_: Any, array: Any, row: Any, column: Any, vector: Any) -> Typed:
    assert array.dtype == vector.dtype and array.layout == "C"

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[3], _address(context, builder, signature, values, values[3].type), 4)

    return types.none(array, row, column, vector), generate


def _fold(builder: Any, vector: Any, count: int) -> Any:
    """Add the upper half of a vector to its lower half until `count` lanes are left."""
    while (size := vector.type.count) > count:
        halves = (range(size // 2), range(size // 2, size))
        vector = builder.fadd(*(_shuffle(builder, vector, vector, half) for half in halves))
    return vector


@intrinsic
def total(_: Any, vector: Any) -> Typed:
    """The sum of the lanes, in double precision."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        last = builder.extract_element(_fold(builder, values[0], 1), ir.IntType(32)(0))
        return context.cast(builder, last, vector.dtype, types.float64)

    return types.float64(vector), generate


@intrinsic
def totals(_: Any, a: Any, b: Any, c: Any, d: Any) -> Typed:
    """The sums of four vectors as one narrow vector of doubles: cheaper than four `total`s."""
    result = Vector(types.float64, 4)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def add_neighbours(left: Any, right: Any) -> Any:
            size = left.type.count
            evens = [
                i + 2 * k + side for i in range(0, size, 4) for side in (0, size) for k in (0, 1)
            ]
            odds = [lane + 1 for lane in evens]
            return builder.fadd(*(_shuffle(builder, left, right, order) for order in (evens, odds)))

        pairs = add_neighbours(*values[:2]), add_neighbours(*values[2:])
        sums = _fold(builder, add_neighbours(*pairs), 4)
        return (
            sums
            if a.dtype == types.float64
            else builder.fpext(sums, context.get_value_type(result))
        )

    return result(a, b, c, d), generate
