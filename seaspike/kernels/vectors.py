"""Thirty-two numbers at once, for kernels.

numba vectorises a long plain loop well. A window or a tile is too short for that to pay, and a
running total or a search is not plain. These operations are LLVM's own vector instructions, so
they compile for any processor. Each function below runs when a kernel that calls it is compiled.

Vectors hold float32 or int32. They add, subtract and multiply, by each other or by a number.
Floats also divide, and compare, with <, <=, >= and >, to an integer with a bit for each number.
"""

import operator
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from seaspike.kernels.vector_type import INT32, NUMBERED, Code, Operation, Vector, operation
from seaspike.kernels.vector_type import WIDTH as WIDTH

ALL = (1 << WIDTH) - 1  # a bit for every number

_BITS = ir.IntType(WIDTH)


@operation(lambda row, at, beyond: Vector(row.dtype))
def load(code: Code, row: Any, at: Any, beyond: Any) -> Any:
    """row[at : at + WIDTH], for at >= 0. Places past the row's end hold ``beyond``."""
    builder, rest = code.builder, code.as_vector(beyond)
    address, whole, inside = code.locate(row, at)
    vector = cgutils.alloca_once(builder, rest.type)
    with builder.if_else(whole, likely=True) as (all_inside, some_inside):
        with all_inside:
            builder.store(builder.load(address, align=4), vector)
        with some_inside:
            name = f"masked.load.v{WIDTH}{rest.type.element.intrinsic_name}.p0"
            builder.store(code.call(name, rest.type, address, INT32(4), inside, rest), vector)
    return builder.load(vector)


@operation(lambda row, at, value: types.none)
def store(code: Code, row: Any, at: Any, value: Any) -> Any:
    """Write a vector, or one number, from row[at] to no further than the row's end."""
    vector = code.as_vector(value)
    address, whole, inside = code.locate(row, at)
    with code.builder.if_else(whole, likely=True) as (all_inside, some_inside):
        with all_inside:
            code.builder.store(vector, address, align=4)
        with some_inside:
            name = f"masked.store.v{WIDTH}{vector.type.element.intrinsic_name}.p0"
            code.call(name, ir.VoidType(), vector, address, INT32(4), inside)
    return code.context.get_dummy_value()


@operation(lambda vector, bits: vector)
def only(code: Code, vector: Any, bits: Any) -> Any:
    """The numbers whose bits are set, and zero in the others."""
    flags = code.builder.bitcast(
        code.builder.trunc(bits, _BITS), ir.VectorType(ir.IntType(1), WIDTH)
    )
    return code.builder.select(flags, vector, vector.type(None))


@operation(lambda vector: types.float32)
def total(code: Code, vector: Any) -> Any:
    """The sum of floats."""
    name, zero = f"vector.reduce.fadd.v{WIDTH}f32", ir.FloatType()(-0.0)
    return code.call(name, zero.type, zero, vector, fastmath=["reassoc"])


@operation(lambda vector: vector)
def running(code: Code, vector: Any) -> Any:
    """The running total of integers. Each step carries every other group's into the next."""
    for group in (1 << step for step in range(WIDTH.bit_length() - 1)):
        sources = [place // group * group - 1 if place & group else WIDTH for place in range(WIDTH)]
        carried = code.builder.shuffle_vector(vector, vector.type(None), NUMBERED.type(sources))
        vector = code.builder.add(vector, carried)
    return vector


@operation(lambda vector: vector.dtype)
def last(code: Code, vector: Any) -> Any:
    return code.builder.extract_element(vector, INT32(WIDTH - 1))


@operation(lambda vector, other: vector)
def larger(code: Code, vector: Any, other: Any) -> Any:
    """Of each pair of floats; ``other`` where either is NaN."""
    other = code.as_vector(other)
    return code.builder.select(code.builder.fcmp_ordered(">", vector, other), vector, other)


@operation(lambda vector, other: vector)
def smaller(code: Code, vector: Any, other: Any) -> Any:
    other = code.as_vector(other)
    return code.builder.select(code.builder.fcmp_ordered("<", vector, other), vector, other)


@operation(lambda vector: vector)
def size_of(code: Code, vector: Any) -> Any:
    """The absolute value of floats."""
    return code.call(f"fabs.v{WIDTH}f32", vector.type, vector)


@operation(lambda vector: vector)
def root(code: Code, vector: Any) -> Any:
    return code.call(f"sqrt.v{WIDTH}f32", vector.type, vector)


@operation(lambda vector, number: vector)
def filled(code: Code, vector: Any, number: Any) -> Any:
    """Floats with a number in place of each NaN."""
    is_number = code.builder.fcmp_ordered("ord", vector, vector)
    return code.builder.select(is_number, vector, code.as_vector(number))


@operation(lambda: Vector(types.float32))
def zeros(code: Code) -> Any:
    return ir.VectorType(ir.FloatType(), WIDTH)(None)


@operation(lambda first, second: first)
def evens(code: Code, first: Any, second: Any) -> Any:
    """Every other number of the two together: of interleaved I and Q, the I."""
    return code.builder.shuffle_vector(first, second, NUMBERED.type([*range(0, 2 * WIDTH, 2)]))


@operation(lambda first, second: first)
def odds(code: Code, first: Any, second: Any) -> Any:
    return code.builder.shuffle_vector(first, second, NUMBERED.type([*range(1, 2 * WIDTH, 2)]))


@operation(lambda bits: types.int64)
def count(code: Code, bits: Any) -> Any:
    """How many bits are set."""
    return code.builder.ctpop(bits)


@operation(lambda bits: types.int64)
def lowest(code: Code, bits: Any) -> Any:
    """The place of the lowest bit that is set."""
    return code.builder.cttz(bits, cgutils.true_bit)


def _arithmetic(symbol: Operation) -> None:
    @operation(lambda left, right: left if isinstance(left, Vector) else None, symbol)
    def _(code: Code, left: Any, right: Any) -> Any:
        name = symbol.__name__.removeprefix("true")
        name = name if left.type.element == INT32 else f"f{name}"
        return getattr(code.builder, name)(left, code.as_vector(right))


def _comparison(symbol: Operation, sign: str) -> None:
    @operation(lambda left, right: types.int64 if isinstance(left, Vector) else None, symbol)
    def _(code: Code, left: Any, right: Any) -> Any:
        flags = code.builder.fcmp_ordered(sign, left, code.as_vector(right))
        return code.builder.zext(code.builder.bitcast(flags, _BITS), ir.IntType(64))


_arithmetic(operator.add)
_arithmetic(operator.sub)
_arithmetic(operator.mul)
_arithmetic(operator.truediv)
_comparison(operator.lt, "<")
_comparison(operator.le, "<=")
_comparison(operator.ge, ">=")
_comparison(operator.gt, ">")
