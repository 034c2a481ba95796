"""HDF5 files, which include netCDF-4 and MATLAB v7.3."""

from pathlib import Path
from typing import Any

import h5py
from numpy.typing import NDArray

from seaspike.files.arrays import Array, Index, stored


def hdf5_arrays(path: Path) -> list[Array]:
    """Every dataset of numbers, read a piece at a time. MATLAB's have the shape that it shows."""
    arrays: list[Array] = []

    def visit(name: str, dataset: Any) -> None:
        if not isinstance(dataset, h5py.Dataset) or dataset.shape is None:
            return
        matlab = dataset.attrs.get("MATLAB_class")
        if matlab in (b"char", b"logical") or dataset.attrs.get("MATLAB_empty"):
            return
        way = 1 if matlab is None else -1  # MATLAB stores columns first

        def take(index: Index) -> NDArray[Any]:
            part: NDArray[Any] = dataset[index[::way]]
            return part if matlab is None else part.T

        blocks = dataset.chunks and dataset.chunks[::way]
        arrays.extend(stored(name, dataset.shape[::way], dataset.dtype, take, blocks))

    h5py.File(path, "r").visititems(visit)  # it stays open for as long as a dataset is in use
    return arrays
