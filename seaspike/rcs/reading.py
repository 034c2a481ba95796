"""Reading RCS series and histograms from text, NumPy, MATLAB, HDF5 and netCDF files."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from seaspike.errors import InputError, LimitError, SettingError
from seaspike.files import arrays
from seaspike.files.containers import list_arrays
from seaspike.files.faults import reading
from seaspike.files.kinds import kind_of
from seaspike.files.table import Table, read_table
from seaspike.rcs import headers
from seaspike.rcs.histograms import PAPER_BINS
from seaspike.rcs.measurements import SERIES_VERSION, SET_VERSION, Measurements, Numbers, Source
from seaspike.rcs.options import ReadOptions
from seaspike.rcs.tables import from_table


def read_measurements(
    source: Path | bytes, options: ReadOptions, most_values: int | None = None
) -> Measurements:
    """Read a file, or text's bytes. Units come from its names or the option, never its values."""
    if isinstance(source, Path):
        with reading("input"):
            kind = kind_of(source)
        if kind == "binary":
            raise InputError(
                "the file is not text, NumPy, MATLAB, HDF5 or netCDF; save its table as CSV"
            )
        if kind != "text":
            return _from_arrays(list_arrays(source, kind), options, most_values)
    if options.variable is not None:
        raise SettingError("variable does not apply to text; choose by column")
    table = read_table(source, decimal=options.decimal)
    _check_series_version(table)
    return from_table(table, "", options)


def _from_arrays(
    found: list[arrays.Array], options: ReadOptions, most_values: int | None
) -> Measurements:
    real = [array for array in found if not array.is_complex]
    if found and not real:
        raise InputError("the file holds complex samples, not RCS values")
    _check_set_version({array.name: array for array in real})

    def name(array: arrays.Array) -> str:
        own = array.name.rpartition("/")[2]
        return f"{own} ({array.units})" if array.units else own

    bins = PAPER_BINS.count  # of every model
    axes = [a for a in real if a.size in (bins, bins + 1) and headers.is_axis(name(a))]
    ranges = [array for array in real if headers.is_range(name(array))]
    rest = [array for array in real if array not in axes + ranges] or real
    if options.variable is not None:
        chosen = arrays.find(real, options.variable)
    else:
        named = [a for a in rest if headers.units_of(name(a)) or headers.names_rcs(name(a))]
        chosen = arrays.only([a for a in named or rest if a.size > 1] or rest)
    if most_values is not None and chosen.size > most_values:
        raise LimitError(f"{chosen} is over the limit of {most_values} values")
    values = _load_table(chosen)
    ranges = [array for array in ranges if array.size in (1, *values.shape)]
    with reading("container"):
        range_m, axis = (_load_row(group[0]) if group else None for group in (ranges, axes))
    counted = "counts" in (options.units, headers.units_of(name(chosen)))
    if counted and len(values) == bins != values.shape[1] and options.column is None:
        options = options.model_copy(update={"each": "column"})  # as MATLAB's hist returns them
    read = from_table(Table(values, [], [f"units: {chosen.units}"]), name(chosen), options)
    part = f", {read.source.name}" if values.shape[1] > 1 else ""
    fits = range_m is not None and len(range_m) in (1, len(read.values))
    return replace(
        read,
        source=Source(f"array {chosen.name}{part}", read.source.units),
        range_m=range_m if fits else None,
        axis_dbsm=axis if read.are_counts and axis is not None else read.axis_dbsm,
    )


def _check_set_version(named: dict[str, arrays.Array]) -> None:
    """Refuse a set from a later `seaspike rcs simulate`, whose arrays may mean something else."""
    if {"version", "counts", "label", "bin_edges_dbsm"} <= named.keys():
        with reading("container"):
            version = named["version"].load().item()
        if version > SET_VERSION:
            raise InputError(
                f"the file is a simulated set of version {version}, and this seaspike reads "
                f"versions up to {SET_VERSION}"
            )


def _check_series_version(table: Table) -> None:
    """Refuse a series from a later `save_series`, whose columns may mean something else."""
    names = [name.casefold() for name in table.names]
    if names[:3] == ["time_s", "rcs_dbsm", "version"] or names[:2] == ["rcs_dbsm", "version"]:
        versions = table.values[:, names.index("version")]
        if (later := versions[versions > SERIES_VERSION]).size:
            raise InputError(
                f"the file is a saved series of version {later[0]:g}, and this seaspike reads "
                f"versions up to {SERIES_VERSION}; if that column is your own, rename it"
            )


def _load_row(array: arrays.Array) -> Numbers:
    """NaN stands for a filled cell, whose stored number would pass for a value."""
    return np.ma.filled(array.load().astype(float), np.nan).ravel()


def _load_table(array: arrays.Array) -> Numbers:
    """An array as (rows, columns). A series leaves out the cells that its file marks as filled."""
    with reading("container"):
        values = np.squeeze(array.load())
    if values.ndim < 2:
        values = np.ma.compressed(values)
    if values.ndim > 2 or not values.size:
        raise InputError(f"{array} is neither a series nor a table")
    if (missing := np.ma.getmaskarray(values) | ~np.isfinite(np.ma.getdata(values))).any():
        place = np.argwhere(missing)[0].tolist()
        raise InputError(f"{array} is missing, NaN or infinite at {place}")
    return np.asarray(values).reshape(len(values), -1)
