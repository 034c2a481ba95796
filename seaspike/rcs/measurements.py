"""Reading RCS series and histograms from text, NumPy, MATLAB and HDF5 files."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seaspike.errors import InputError, SettingError
from seaspike.files import arrays
from seaspike.files.containers import list_arrays
from seaspike.files.faults import reading
from seaspike.files.kinds import kind_of
from seaspike.files.table import Table, read_table
from seaspike.rcs import headers
from seaspike.rcs.histograms import PAPER_BINS
from seaspike.rcs.options import Reading, Units

Numbers = NDArray[Any]

ZERO_DBSM = -300.0
"""What stands for no square metres at all."""
_BINS = PAPER_BINS.count  # of every model


@dataclass(frozen=True)
class Measurements:
    """What a file holds, a row for each target: observations in dBsm, or counts."""

    values: Numbers
    are_counts: bool
    range_m: Numbers | None = None
    axis_dbsm: Numbers | None = None
    """The bins' edges or centres, where the file gives them."""


def read_measurements(source: Path | bytes, options: Reading) -> Measurements:
    """Read a file, or text's bytes. Units come from its names or the option, never its values."""
    if isinstance(source, Path):
        with reading("input"):
            kind = kind_of(source)
        if kind != "text":
            return _from_arrays(list_arrays(source, kind), options)
    if options.variable is not None:
        raise SettingError("variable does not apply to text; choose by column")
    return _from_table(read_table(source, decimal=options.decimal), "", options)


def _from_arrays(found: list[arrays.Array], options: Reading) -> Measurements:
    real = [array for array in found if not array.is_complex]
    if found and not real:
        raise InputError("the file holds complex samples, not RCS values")

    def name(array: arrays.Array) -> str:
        return array.name.rpartition("/")[2]

    axes = [a for a in real if a.size in (_BINS, _BINS + 1) and headers.is_axis(name(a))]
    ranges = [array for array in real if headers.is_range(name(array))]
    rest = [array for array in real if array not in axes + ranges] or real
    if options.variable is not None:
        chosen = arrays.find(real, options.variable)
    else:
        named = [a for a in rest if headers.units_of(name(a)) or headers.names_rcs(name(a))]
        chosen = arrays.only([a for a in named or rest if a.size > 1] or rest)
    with reading("container"):
        values = np.squeeze(chosen.load())
        range_m, axis = (group[0].load().ravel() if group else None for group in (ranges, axes))
    if values.ndim > 2 or not values.size:
        raise InputError(f"{chosen} is neither a series nor a table")
    if not np.isfinite(values).all():
        place = np.argwhere(~np.isfinite(np.atleast_1d(values)))[0].tolist()
        raise InputError(f"{chosen} is NaN or infinite at {place}")
    counted = "counts" in (options.units, headers.units_of(name(chosen)))
    if counted and values.shape[-1:] != values.shape[:1] == (_BINS,) and options.column is None:
        options = options.model_copy(update={"each": "column"})  # as MATLAB's hist returns them
    table = Table(values if values.ndim == 2 else values.reshape(-1, 1), [], [])
    read = _from_table(table, name(chosen), options)
    fits = range_m is not None and len(range_m) in (1, len(read.values))
    return replace(
        read,
        range_m=range_m if fits else None,
        axis_dbsm=axis if read.are_counts and axis is not None else read.axis_dbsm,
    )


def _from_table(table: Table, name: str, options: Reading) -> Measurements:
    if options.column is not None and options.each is not None:
        raise SettingError("give column or each, not both")
    columns = [c for c in table.numeric if not (table.names and headers.is_aside(table.names[c]))]
    wide = len(columns) >= _BINS or (len(table.values) == 1 and not table.names)
    by_row = options.each == "row" or (wide and options.column is None and options.each is None)
    if by_row:
        values, axis = _rows(table, columns)
    else:
        scales = [c for c in columns if _is_axis(table.values[:, c])]
        axis = next((table.values[:, c] for c in scales if _holds_bins(table, c)), None)
        columns = [c for c in columns if not headers.is_axis(table.label(c))]
        columns = _chosen(table, [c for c in columns if c not in scales] or columns, options)
        values = table.columns(columns).T
    if not values.size:
        raise InputError("the file holds no column of RCS values or counts")

    names = {name, *(table.label(column) for column in columns)}
    units = _units(table, names, values, options, over_bins=axis is not None and not by_row)
    if units == "counts":
        ranges = [c for c, name in enumerate(table.names) if by_row and headers.is_range(name)]
        range_m = table.column(ranges[0]) if ranges else None
        return Measurements(values, True, range_m, axis)
    if by_row and options.each is None and len(values) > 1:
        raise SettingError(
            f"the table is {len(values)} x {values.shape[1]}: choose a column, or say by each "
            "whether every row or every column is a target"
        )
    return Measurements(values if units == "dbsm" else _in_dbsm(values), False)


def _rows(table: Table, columns: list[int]) -> tuple[Numbers, Numbers | None]:
    """A row a target, in the order of the columns' numbers; and those, where they are dBsm."""
    values = table.columns(columns)
    if table.names:
        marks = headers.numbers_in([table.names[column] for column in columns])
    elif len(values) > 1 and _is_axis(np.sort(values[0])):  # a header of bare numbers
        marks, values = values[0].tolist(), values[1:]
    else:
        marks = None
    if not marks:
        return values, None
    return values[:, np.argsort(marks)], None if min(marks) in (0, 1) else np.sort(marks)


def _chosen(table: Table, columns: list[int], options: Reading) -> list[int]:
    """The column asked for; else the only one that says RCS, or counts, or the only one."""
    if options.column is not None:
        return [table.find(options.column)]
    units = {column: headers.units_of(table.label(column)) for column in columns}
    series = [c for c in columns if units[c] in ("dbsm", "m2") or headers.names_rcs(table.label(c))]
    counts = [c for c in columns if units[c] == "counts"]
    likely = (counts if options.units == "counts" else series or counts) or columns
    if len(likely) > 1 and options.each is None:
        raise SettingError(
            f"choose a column; each has {len(table.values)} rows: "
            + "; ".join(f"{table.label(c)} (starts {table.values[0, c]:g})" for c in likely[:12])
        )
    return likely


def _units(
    table: Table, names: set[str], values: Numbers, options: Reading, over_bins: bool
) -> Units:
    stated = {units for name in names if (units := headers.units_of(name))}
    if len(stated) > 1:
        raise InputError(f"the columns are in different units: {' and '.join(sorted(stated))}")
    if options.units is not None:
        if stated - {options.units}:
            raise SettingError(f"units is {options.units}, but the file says {stated.pop()}")
        return options.units
    if stated:
        return stated.pop()
    if not any(map(headers.names_rcs, names)) and _is_histogram(values, over_bins):
        return "counts"
    if titled := headers.units_of_title(table.title, " ".join(names)):
        return titled
    raise SettingError(
        "the file does not say what its numbers are: set units to dbsm or m2 for observations, "
        "or to counts for a histogram"
    )


def _is_histogram(values: Numbers, over_bins: bool) -> bool:
    """Whether these can only be counts or shares: a value a bin, and some bin empty."""
    if values.shape[1] != _BINS or values.min() < 0:
        return False
    whole, shares = (values % 1 == 0).all(), np.allclose(values.sum(axis=1), 1, atol=0.01)
    return bool(over_bins or ((whole or shares) and values.min() == 0))


def _is_axis(values: Numbers) -> bool:
    """Whether values change in even steps, as bins, angles and row numbers do."""
    steps = np.diff(values.astype(float))
    return len(steps) >= 7 and bool(np.ptp(steps) < 0.02 * abs(steps[0]))


def _holds_bins(table: Table, column: int) -> bool:
    """Whether an even column is in dBsm: it says so, or has no name and is no row number."""
    if table.names:
        return headers.units_of(table.label(column)) == "dbsm"
    return bool(table.values[:, column].min() < 0)


def _in_dbsm(m2: Numbers) -> Numbers:
    if m2.min() < 0:
        raise InputError(f"an RCS in square metres cannot be {m2.min():g}; are these dBsm?")
    dbsm: Numbers = 10 * np.log10(np.maximum(m2, 10 ** (ZERO_DBSM / 10), dtype=np.float64))
    return dbsm
