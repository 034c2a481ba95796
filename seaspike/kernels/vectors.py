"""Thirty-two numbers at once, for kernels.

numba vectorises a long plain loop well. A window or a tile is too short for that to pay, and a
running total or a search is not plain. These operations are LLVM's own vector instructions, so
they compile for any processor. Each function below runs when a kernel that calls it is compiled.

Lanes are float32 or int32. They add, subtract and multiply, with each other or with a number.
Floats also divide, and compare, with <, <=, >= and >, to an integer with a bit for each lane.
"""

import operator
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from seaspike.kernels.lanes import INT32, NUMBERED, Code, Lanes, Operation, operation
from seaspike.kernels.lanes import WIDTH as WIDTH

ALL = (1 << WIDTH) - 1  # a bit for every lane

_BITS = ir.IntType(WIDTH)


@operation(lambda row, at, beyond: Lanes(row.dtype))
def load(code: Code, row: Any, at: Any, beyond: Any) -> Any:
    """row[at : at + WIDTH], for at >= 0. Lanes past the row's end hold ``beyond``."""
    builder, rest = code.builder, code.as_lanes(beyond)
    address, whole, inside = code.locate(row, at)
    lanes = cgutils.alloca_once(builder, rest.type)
    with builder.if_else(whole, likely=True) as (all_inside, some_inside):
        with all_inside:
            builder.store(builder.load(address, align=4), lanes)
        with some_inside:
            name = f"masked.load.v{WIDTH}{rest.type.element.intrinsic_name}.p0"
            builder.store(code.call(name, rest.type, address, INT32(4), inside, rest), lanes)
    return builder.load(lanes)


@operation(lambda row, at, value: types.none)
def store(code: Code, row: Any, at: Any, value: Any) -> Any:
    """Write lanes, or one number, from row[at] to no further than the row's end."""
    lanes = code.as_lanes(value)
    address, whole, inside = code.locate(row, at)
    with code.builder.if_else(whole, likely=True) as (all_inside, some_inside):
        with all_inside:
            code.builder.store(lanes, address, align=4)
        with some_inside:
            name = f"masked.store.v{WIDTH}{lanes.type.element.intrinsic_name}.p0"
            code.call(name, ir.VoidType(), lanes, address, INT32(4), inside)
    return code.context.get_dummy_value()


@operation(lambda lanes, bits: lanes)
def only(code: Code, lanes: Any, bits: Any) -> Any:
    """The lanes whose bits are set, and zero in the others."""
    flags = code.builder.bitcast(
        code.builder.trunc(bits, _BITS), ir.VectorType(ir.IntType(1), WIDTH)
    )
    return code.builder.select(flags, lanes, lanes.type(None))


@operation(lambda lanes: types.float32)
def total(code: Code, lanes: Any) -> Any:
    """The sum of floats."""
    name, zero = f"vector.reduce.fadd.v{WIDTH}f32", ir.FloatType()(-0.0)
    return code.call(name, zero.type, zero, lanes, fastmath=["reassoc"])


@operation(lambda lanes: lanes)
def running(code: Code, lanes: Any) -> Any:
    """The running total of integers. Each step carries every other group's into the next."""
    for group in (1 << step for step in range(WIDTH.bit_length() - 1)):
        sources = [lane // group * group - 1 if lane & group else WIDTH for lane in range(WIDTH)]
        carried = code.builder.shuffle_vector(lanes, lanes.type(None), NUMBERED.type(sources))
        lanes = code.builder.add(lanes, carried)
    return lanes


@operation(lambda lanes: lanes.dtype)
def last(code: Code, lanes: Any) -> Any:
    return code.builder.extract_element(lanes, INT32(WIDTH - 1))


@operation(lambda lanes, other: lanes)
def larger(code: Code, lanes: Any, other: Any) -> Any:
    """Of each pair of floats; ``other`` where either is NaN."""
    other = code.as_lanes(other)
    return code.builder.select(code.builder.fcmp_ordered(">", lanes, other), lanes, other)


@operation(lambda lanes, other: lanes)
def smaller(code: Code, lanes: Any, other: Any) -> Any:
    other = code.as_lanes(other)
    return code.builder.select(code.builder.fcmp_ordered("<", lanes, other), lanes, other)


@operation(lambda lanes: lanes)
def size_of(code: Code, lanes: Any) -> Any:
    """The absolute value of floats."""
    return code.call(f"fabs.v{WIDTH}f32", lanes.type, lanes)


@operation(lambda lanes: lanes)
def root(code: Code, lanes: Any) -> Any:
    return code.call(f"sqrt.v{WIDTH}f32", lanes.type, lanes)


@operation(lambda lanes, number: lanes)
def filled(code: Code, lanes: Any, number: Any) -> Any:
    """Floats with a number in place of each NaN."""
    is_number = code.builder.fcmp_ordered("ord", lanes, lanes)
    return code.builder.select(is_number, lanes, code.as_lanes(number))


@operation(lambda: Lanes(types.float32))
def zeros(code: Code) -> Any:
    return ir.VectorType(ir.FloatType(), WIDTH)(None)


@operation(lambda first, second: first)
def evens(code: Code, first: Any, second: Any) -> Any:
    """Every other lane of the two together: of interleaved I and Q, the I."""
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
    @operation(lambda left, right: left if isinstance(left, Lanes) else None, symbol)
    def _(code: Code, left: Any, right: Any) -> Any:
        name = symbol.__name__.removeprefix("true")
        name = name if left.type.element == INT32 else f"f{name}"
        return getattr(code.builder, name)(left, code.as_lanes(right))


def _comparison(symbol: Operation, sign: str) -> None:
    @operation(lambda left, right: types.int64 if isinstance(left, Lanes) else None, symbol)
    def _(code: Code, left: Any, right: Any) -> Any:
        flags = code.builder.fcmp_ordered(sign, left, code.as_lanes(right))
        return code.builder.zext(code.builder.bitcast(flags, _BITS), ir.IntType(64))


_arithmetic(operator.add)
_arithmetic(operator.sub)
_arithmetic(operator.mul)
_arithmetic(operator.truediv)
_comparison(operator.lt, "<")
_comparison(operator.le, "<=")
_comparison(operator.ge, ">=")
_comparison(operator.gt, ">")
