"""Listing the arrays of any container file, importing only the library that it needs."""

from importlib import import_module
from pathlib import Path

from seaspike.errors import InputError
from seaspike.files.arrays import Array
from seaspike.files.faults import reading

CONTAINERS = {  # each kind's module and function
    "NumPy": ("npy", "npy_arrays"),
    "zip": ("npy", "npz_arrays"),
    "MATLAB": ("matlab", "matlab_arrays"),
    "MATLAB v7.3": ("hdf5", "hdf5_arrays"),
    "HDF5": ("hdf5", "hdf5_arrays"),
    "netCDF": ("netcdf", "netcdf_arrays"),
}


def list_arrays(path: Path, kind: str) -> list[Array]:
    """The arrays of numbers in a NumPy, MATLAB, HDF5 or netCDF file, of the kind given.

    Choose with ``arrays.find`` or ``arrays.only``, and load inside ``faults.reading``.
    """
    if kind not in CONTAINERS:
        raise InputError(f"the file holds {kind}, not named arrays")
    module, function = CONTAINERS[kind]
    lister = getattr(import_module(f"seaspike.files.{module}"), function)
    with reading(kind):
        arrays: list[Array] = lister(path)
    return arrays
