"""The one way that kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numpy.typing import NDArray

from seaspike.kernels.cache import cache_on_disk
from seaspike.kernels.inlining import InlineOnly

Function = TypeVar("Function", bound=Callable[..., object])
Array = TypeVar("Array", bound=NDArray[Any])
Floats = NDArray[np.float32]
Real = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]


def kernel(function: Function, **options: Any) -> Function:
    """Compile on first use, cache on disk, and release the GIL while running."""
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled = numba.njit(**options)(function)
    cache_on_disk(compiled)
    return cast(Function, compiled)


def lean_kernel(function: Function) -> Function:
    """A kernel that neither makes nor returns an array, and so need count no references."""
    return kernel(function, _nrt=False)


def inner_kernel(function: Function) -> Function:
    """A hot loop that only kernels call, and that allocates nothing.

    Its sums may be reordered, which lets them vectorise. It counts no references to its arrays,
    which would otherwise cost more than a short loop does; so it must never return one.
    """
    compile_inner = numba.njit(
        error_model="numpy",
        fastmath={"reassoc"},
        no_cpython_wrapper=True,
        no_cfunc_wrapper=True,
        forceinline=True,
        _nrt=False,
        pipeline_class=InlineOnly,
    )
    return cast(Function, compile_inner(function))


def read_only(samples: Array) -> Array:
    """A view of a caller's array. A kernel would be compiled twice if some were writeable."""
    view = samples.view()
    view.setflags(False)  # type: ignore[call-arg]  # by keyword, it takes twice as long
    return view


def on_compile(callback: Callable[[], object]) -> None:
    """Call back once, before the first kernel that is not in the cache is compiled."""
    pending = [callback]

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: Any) -> None:
            while pending:
                pending.pop()()

        def on_end(self, _: Any) -> None:
            pass

    event.register("numba:compile", Listener())
