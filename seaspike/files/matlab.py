"""MATLAB files up to v7. Version 7.3 is HDF5."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat, whosmat

from seaspike.files.arrays import Array, in_memory


def matlab_arrays(path: Path) -> list[Array]:
    """Every array of numbers, those in structs and cell arrays included, loaded whole."""
    with warnings.catch_warnings(action="ignore"):
        classes = {name: kind for name, _, kind in whosmat(str(path), appendmat=False)}
        variables = loadmat(str(path), appendmat=False)
    return [
        array
        for name, kind in classes.items()
        if kind != "logical" and name in variables and not name.startswith("__")
        for array in _unpack(name, variables[name], unsigned=kind.startswith("uint"))
    ]


def _unpack(name: str, value: Any, unsigned: bool = False) -> Iterator[Array]:
    if not isinstance(value, np.ndarray):
        return
    if value.dtype.names:
        for at, item in enumerate(value.ravel("F"), 1):
            for field in value.dtype.names:
                owner = name if value.size == 1 else f"{name}({at})"
                yield from _unpack(f"{owner}.{field}", item[field])
    elif value.dtype.hasobject:
        for at, item in enumerate(value.ravel("F"), 1):
            yield from _unpack(f"{name}{{{at}}}", item)
    elif value.dtype.kind == "u" and not unsigned:
        # MATLAB stores whole doubles as the smallest integers that hold them: they are not counts.
        yield from in_memory(name, value.astype(float))
    else:
        yield from in_memory(name, value)
