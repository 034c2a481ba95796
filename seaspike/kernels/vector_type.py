"""Teaching numba a type that holds thirty-two numbers, and operations on it."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.types.misc import VarArg
from numba.extending import lower_builtin, models, register_model, type_callable

WIDTH = 32

INT32 = ir.IntType(32)
NUMBERED = ir.VectorType(INT32, WIDTH)(list(range(WIDTH)))

Operation = Callable[..., Any]


class Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, WIDTH))


class Code:
    """The place in a kernel where an operation's instructions go."""

    def __init__(self, context: Any, builder: Any, kinds: tuple[Any, ...]) -> None:
        self.context, self.builder, self.kinds = context, builder, kinds

    def spread(self, number: Any) -> Any:
        first = self.builder.insert_element(
            ir.VectorType(number.type, WIDTH)(None), number, INT32(0)
        )
        return self.builder.shuffle_vector(first, first, NUMBERED.type(None))

    def as_vector(self, last_argument: Any) -> Any:
        """That argument as a vector of the first one's dtype."""
        first, last = self.kinds[0], self.kinds[-1]
        if isinstance(last, Vector):
            return last_argument
        return self.spread(self.context.cast(self.builder, last_argument, last, first.dtype))

    def locate(self, row: Any, at: Any) -> tuple[Any, Any, Any]:
        """The address of row[at], whether a whole vector fits there, and which places do."""
        builder, kind = self.builder, self.kinds[0]
        assert (kind.ndim, kind.layout) == (1, "C")
        array = self.context.make_array(kind)(self.context, builder, row)
        pointer = self.context.get_value_type(Vector(kind.dtype)).as_pointer()
        address = builder.bitcast(builder.gep(array.data, [at]), pointer)
        left = builder.sub(builder.extract_value(array.shape, 0), at)
        inside = builder.icmp_signed("<", NUMBERED, self.spread(builder.trunc(left, INT32)))
        return address, builder.icmp_signed(">=", left, left.type(WIDTH)), inside

    def call(self, name: str, result: Any, *operands: Any, **flags: Any) -> Any:
        kind = ir.FunctionType(result, [operand.type for operand in operands])
        function = cgutils.get_or_insert_function(self.builder.module, kind, f"llvm.{name}")
        return self.builder.call(function, operands, **flags)


def operation(typer: Operation, symbol: Any = None) -> Callable[[Operation], Operation]:
    """Let kernels call a function, or use an operator. ``typer`` gives the type of the result."""

    def register(emit: Operation) -> Operation:
        type_callable(symbol or emit)(lambda _: typer)
        accepted = (Vector, types.Any) if symbol else (VarArg(types.Any),)
        lower_builtin(symbol or emit, *accepted)(
            lambda context, builder, call, values: emit(Code(context, builder, call.args), *values)
        )
        return emit

    return register
