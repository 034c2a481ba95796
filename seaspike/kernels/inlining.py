"""Compiling an inner kernel no further than its callers need.

numba would optimise it and make its machine code, and then do both again inside each caller, whose
copy is the only one that runs. Leaving that out saves a quarter of a first run's wait. There is no
public way to, which is why this file uses numba's internals.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class InlineOnly(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _Unfinished(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class _Unfinished(JITCodeLibrary):  # type: ignore[misc]
    @property
    def codegen(self) -> "_Unfinished":
        return self

    def set_env(self, *_: Any) -> None:
        """With no machine code, there is nowhere to put an environment."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
