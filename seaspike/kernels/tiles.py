"""Tiles, for kernels: float32 arrays of (rows, TILE), read and written a whole row at a time.

A row is never short, so unlike ``vectors.load`` these operations check nothing.
"""

from functools import partial
from math import log
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types
from numba.np.arrayobj import populate_array

from seaspike.kernels.compiling import Floats, kernel
from seaspike.kernels.vector_type import NUMBERED, WIDTH, Code, Vector, operation

TILE = WIDTH
CACHE_LINE = 64
_LOG_SERIES = -0.0543709, 0.2164487, -0.4650204, 0.9959658, 0.0000794  # log(1 + x), from 0 to 1


@kernel
def new_tile(rows: int) -> Floats:
    """Rows start on a cache line: a vector that straddles two takes twice as long."""
    room = np.empty(rows * TILE + CACHE_LINE // 4, np.float32)
    start = -np.intp(room.ctypes.data) % CACHE_LINE // 4
    return room[start : start + rows * TILE].reshape(rows, TILE)


@operation(lambda tile, rows, columns: tile)
def reshaped(code: Code, tile: Any, rows: Any, columns: Any) -> Any:
    """The start of a tile's memory in another shape, which the compiler then knows."""
    array = code.context.make_array(code.kinds[0])(code.context, code.builder, tile)
    strides = code.builder.mul(columns, array.itemsize), array.itemsize
    populate_array(array, array.data, (rows, columns), strides, array.itemsize, None)
    return array._getvalue()


def _address(code: Code, array: Any, index: Any, kind: Any) -> Any:
    """Of item ``index``, if the array's memory is taken as items of this kind."""
    assert code.kinds[0].layout == "C"
    data = code.context.make_array(code.kinds[0])(code.context, code.builder, array).data
    return code.builder.gep(code.builder.bitcast(data, kind.as_pointer()), [index])


@operation(lambda tile, index: Vector(tile.dtype))
def row(code: Code, tile: Any, index: Any) -> Any:
    vector = ir.VectorType(ir.FloatType(), TILE)
    return code.builder.load(_address(code, tile, index, vector), align=4)


@operation(lambda tile, index, value: types.none)
def set_row(code: Code, tile: Any, index: Any, value: Any) -> Any:
    """Write a vector, or one number all along the row."""
    vector = code.as_vector(value)
    code.builder.store(vector, _address(code, tile, index, vector.type), align=4)
    return code.context.get_dummy_value()


@operation(lambda vector: vector)
def rough_log(code: Code, vector: Any) -> Any:
    """The log of positive normal floats, to 1e-4: the exponent, and a polynomial for the rest."""
    builder, floats = code.builder, vector.type
    bits = builder.bitcast(vector, NUMBERED.type)
    exponent = builder.sub(builder.lshr(bits, bits.type(23)), bits.type(127))
    rest = builder.bitcast(builder.sub(bits, builder.shl(exponent, bits.type(23))), floats)
    fraction, series = builder.fsub(rest, floats(1.0)), floats(_LOG_SERIES[0])
    multiply_add = partial(code.call, f"fmuladd.v{TILE}f32", floats)
    for term in _LOG_SERIES[1:]:
        series = multiply_add(series, fraction, floats(term))
    return multiply_add(builder.sitofp(exponent, floats), floats(log(2)), series)


@operation(lambda array, byte: types.none)
def prefetch(code: Code, array: Any, byte: Any) -> Any:
    """Start to bring a byte's cache line from memory. It may lie past the array's end."""
    read, to_second_level, data = (ir.IntType(32)(flag) for flag in (0, 2, 1))
    address = _address(code, array, byte, ir.IntType(8))
    code.call("prefetch.p0", ir.VoidType(), address, read, to_second_level, data)
    return code.context.get_dummy_value()
