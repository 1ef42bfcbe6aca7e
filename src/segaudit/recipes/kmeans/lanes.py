"""Arithmetic on 32 doubles at once, for use inside numba kernels.

Left to itself the compiler keeps running distances in memory. With this type they stay in vector
registers. LLVM maps it to whatever the processor has, and every operation is exact IEEE arithmetic
in a fixed order, so all machines give the same bits.

numba's cache does not notice a change to this file: touch `kernels.py` after editing it.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

WIDTH = 32
_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_INDEX = ir.IntType(32)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_LANES = _LanesType()


def _emit(instructions: Callable[..., Any]) -> Callable[..., Any]:
    return lambda context, builder, signature, values: instructions(builder, *values)


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INDEX, len(order))(order))


def _address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    if array_type.layout != "C":
        raise TypeError("lanes are read from contiguous arrays only")
    first = builder.gep(context.make_array(array_type)(context, builder, array).data, [offset])
    element = context.get_data_type(array_type.dtype)
    return builder.bitcast(first, ir.VectorType(element, WIDTH).as_pointer())


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    """The values from a flat offset of a C-contiguous array of doubles or signed integers."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        loaded = builder.load(_address(context, builder, array, *values), align=1)
        return loaded if array.dtype == types.float64 else builder.sitofp(loaded, _VECTOR)

    return _LANES(array, types.intp), generate


@intrinsic
def store(typing: Any, array: Any, offset: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address, stored = _address(context, builder, array, *values[:2]), values[2]
        if array.dtype != types.float64:
            stored = builder.fptosi(stored, address.type.pointee)
        builder.store(stored, address, align=1)

    return types.void(array, types.intp, _LANES), generate


@intrinsic
def repeat(typing: Any, value: Any) -> Any:
    def instructions(builder: Any, value: Any) -> Any:
        return _shuffle(
            builder, builder.insert_element(_VECTOR(None), value, _INDEX(0)), [0] * WIDTH
        )

    return _LANES(types.float64), _emit(instructions)


@intrinsic
def subtract(typing: Any, a: Any, b: Any) -> Any:
    return _LANES(a, b), _emit(lambda builder, a, b: builder.fsub(a, b))


@intrinsic
def multiply(typing: Any, a: Any, b: Any) -> Any:
    return _LANES(a, b), _emit(lambda builder, a, b: builder.fmul(a, b))


@intrinsic
def multiply_add(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, rounded once."""

    def instructions(builder: Any, *values: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        fused = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fma.v{WIDTH}f64")
        return builder.call(fused, values)

    return _LANES(a, b, c), _emit(instructions)


@intrinsic
def if_less(typing: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    def instructions(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)

    return _LANES(a, b, then, otherwise), _emit(instructions)


@intrinsic
def less_bits(typing: Any, a: Any, b: Any) -> Any:
    """An integer whose bit i says whether a[i] < b[i]."""

    def instructions(builder: Any, a: Any, b: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<", a, b), ir.IntType(WIDTH))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(a, b), _emit(instructions)


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    return types.int64(bits), _emit(lambda builder, bits: builder.cttz(bits, ir.IntType(1)(0)))


@intrinsic
def count_bits(typing: Any, bits: Any) -> Any:
    return types.int64(bits), _emit(lambda builder, bits: builder.ctpop(bits))


@intrinsic
def total(typing: Any, lanes: Any) -> Any:
    """The sum of all lanes, added pairwise."""

    def instructions(builder: Any, vector: Any) -> Any:
        while (half := vector.type.count // 2) > 0:
            low, high = list(range(half)), list(range(half, 2 * half))
            vector = builder.fadd(_shuffle(builder, vector, low), _shuffle(builder, vector, high))
        return builder.extract_element(vector, _INDEX(0))

    return types.float64(lanes), _emit(instructions)
