"""Vector (SIMD) arithmetic for use inside numba kernels.

Left to itself the compiler keeps running distances in memory. As lanes they stay in vector
registers. LLVM maps them to whatever the processor has, and every operation is exact IEEE
arithmetic in a fixed order, so all machines give the same bits. A plain number among the
operands is repeated in every lane.
"""

import inspect
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

WIDTH = 32  # rows side by side
QUAD = 4  # variables side by side, as doubles
_INDEX = ir.IntType(32)


class _Lanes(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(name=f"Lanes({dtype} x {count})")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Any) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INDEX, len(order))(order))


def _converted(context: Any, builder: Any, value: Any, given: Any, wanted: _Lanes) -> Any:
    vector = context.get_value_type(wanted)
    if not isinstance(given, _Lanes):
        number = context.cast(builder, value, given, wanted.dtype)
        first = builder.insert_element(vector(None), number, _INDEX(0))
        return _shuffle(builder, first, [0] * wanted.count)
    if given == wanted:
        return value
    if isinstance(wanted.dtype, types.Integer):
        return builder.fptosi(value, vector)
    widens = wanted.dtype.bitwidth > given.dtype.bitwidth
    return (builder.fpext if widens else builder.fptrunc)(value, vector)


def _address(context: Any, builder: Any, kind: Any, values: Any, count: int) -> Any:
    """`values` begin with the array and the offset."""
    array, offset = values[:2]
    if kind.layout != "C":
        raise TypeError("lanes are read from contiguous arrays only")
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [offset])
    return builder.bitcast(first, context.get_value_type(_Lanes(kind.dtype, count)).as_pointer())


def _loading(array: Any, result: _Lanes) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        loaded = builder.load(_address(context, builder, array, values, result.count), align=1)
        return _converted(context, builder, loaded, _Lanes(array.dtype, result.count), result)

    return result(array, types.intp), generate


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    """WIDTH values from a flat offset of a C-contiguous array."""
    return _loading(array, _Lanes(array.dtype, WIDTH))


@intrinsic
def load_quad(typing: Any, array: Any, offset: Any) -> Any:
    return _loading(array, _Lanes(types.float64, QUAD))


@intrinsic
def store(typing: Any, array: Any, offset: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        stored = _converted(context, builder, values[2], lanes, _Lanes(array.dtype, lanes.count))
        builder.store(stored, _address(context, builder, array, values, lanes.count), align=1)

    return types.void(array, types.intp, lanes), generate


def _operation(instructions: Callable[..., Any], gives: Any = None) -> Any:
    """An intrinsic from a function of an LLVM builder and vectors. It gives lanes by default."""

    def typed(typing: Any, *operands: Any) -> Any:
        lanes = next(each for each in operands if isinstance(each, _Lanes))

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            pairs = zip(values, operands, strict=True)
            return instructions(builder, *(_converted(context, builder, *p, lanes) for p in pairs))

        return (gives or lanes)(*operands), generate

    typed.__signature__ = inspect.signature(instructions)  # type: ignore[attr-defined]
    return intrinsic(typed)


def _llvm(builder: Any, name: str, *vectors: Any) -> Any:
    kind = vectors[0].type
    suffix = f"v{kind.count}{kind.element.intrinsic_name}"
    signature = ir.FunctionType(kind, [kind] * len(vectors))
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}")
    return builder.call(function, vectors)


def _bits(builder: Any, truths: Any) -> Any:
    return builder.zext(builder.bitcast(truths, ir.IntType(WIDTH)), ir.IntType(64))


def _total(builder: Any, vector: Any) -> Any:
    while (half := vector.type.count // 2) > 0:
        low, high = list(range(half)), list(range(half, 2 * half))
        vector = builder.fadd(_shuffle(builder, vector, low), _shuffle(builder, vector, high))
    number = builder.extract_element(vector, _INDEX(0))
    return number if number.type == ir.DoubleType() else builder.fpext(number, ir.DoubleType())


repeat = _operation(lambda builder, number, like: number)
add = _operation(lambda builder, a, b: builder.fadd(a, b))
subtract = _operation(lambda builder, a, b: builder.fsub(a, b))
multiply = _operation(lambda builder, a, b: builder.fmul(a, b))
divide = _operation(lambda builder, a, b: builder.fdiv(a, b))
root = _operation(lambda builder, a: _llvm(builder, "sqrt", a))
# a * b + c, rounded once
multiply_add = _operation(lambda builder, a, b, c: _llvm(builder, "fma", a, b, c))
if_less = _operation(
    lambda builder, a, b, then, otherwise: builder.select(
        builder.fcmp_ordered("<", a, b), then, otherwise
    )
)
# The sum of all lanes, added pairwise.
total = _operation(_total, types.float64)
# These two give an integer with one bit for each lane; the second compares integers.
less_bits = _operation(
    lambda builder, a, b: _bits(builder, builder.fcmp_ordered("<", a, b)), types.int64
)
unequal_bits = _operation(
    lambda builder, a, b: _bits(builder, builder.icmp_signed("!=", a, b)), types.int64
)


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    return types.int64(bits), lambda _, builder, __, v: builder.cttz(v[0], ir.IntType(1)(0))


@intrinsic
def count_bits(typing: Any, bits: Any) -> Any:
    return types.int64(bits), lambda _, builder, __, v: builder.ctpop(v[0])


@intrinsic
def is_double(typing: Any, array: Any) -> Any:
    """Known when the kernel is compiled, so the other precision's branch costs nothing."""
    answer = array.dtype == types.float64
    return types.boolean(array), lambda *_: ir.IntType(1)(answer)
