"""Keeping compiled kernels on disk, for as long as every source that went into them is unchanged.

numba stamps a cached kernel with its own file alone, and pip leaves the cache behind, so after an
upgrade it would go on running the old version of whatever that kernel calls. It has no public way
to change the stamp, which is why this file uses its internals.
"""

import re
import sys
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

_IMPORT = re.compile(rb"^from (seaspike[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def cache_on_disk(kernel: Any) -> None:
    """With nowhere to write, as in a read-only container, each process compiles for itself."""
    with suppress(RuntimeError):
        kernel._cache = _Cache(kernel.py_func)


class _Cache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        # The version is checked before the old index is loaded, which may name types now gone.
        self._cache_file._version += _stamp(Path(function.__code__.co_filename)).hex()

    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba's own first imports all that compiling needs, which takes 30 MB and a while."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # a full disk costs only the next start
            super().save_overload(signature, compiled)


@cache
def _stamp(path: Path) -> bytes:
    """A hash of a source file, and of each of ours that it imports, directly or not."""
    stamp, reached = sha256(), [path]
    for source in reached:
        digest, imported = _read(source)
        stamp.update(digest)
        reached += [other for other in imported if other not in reached]
    return stamp.digest()


@cache
def _read(path: Path) -> tuple[bytes, list[Path]]:
    """A file's hash, and the files that its imports at the top level name."""
    text, modules = path.read_bytes(), {}
    for package, names in _IMPORT.findall(text):
        for name in package, *(package + b"." + name for name in re.findall(rb"\w+", names)):
            modules[name] = sys.modules.get(name.decode())
    files = [Path(module.__file__) for module in modules.values() if module and module.__file__]
    return sha256(text).digest(), [file for file in files if file.name != "__init__.py"]
