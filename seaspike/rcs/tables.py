"""Finding the RCS series or histograms in a table, and their units."""

from collections import defaultdict

import numpy as np

from seaspike.errors import InputError, SettingError
from seaspike.files.table import Table
from seaspike.plurals import counted
from seaspike.rcs import headers
from seaspike.rcs.histograms import PAPER_BINS
from seaspike.rcs.measurements import Measurements, Numbers, Source
from seaspike.rcs.options import ReadOptions, Units

_BINS = PAPER_BINS.count  # of every model


def from_table(table: Table, name: str, options: ReadOptions) -> Measurements:
    """What a table holds. ``name`` is that of the array that it came from, if any."""
    if options.column is not None and options.each is not None:
        raise SettingError("give column or each, not both")
    columns = [
        c for c in _candidates(table) if not (table.names and headers.is_aside(table.names[c]))
    ]
    wide = len(columns) >= _BINS or (len(table.values) == 1 and not table.names)
    by_row = options.each == "row" or (wide and options.column is None and options.each is None)
    if by_row:
        values, axis = _rows(table, columns)
    else:
        scales = [c for c in columns if _is_axis(table.values[:, c])]
        scales += [c for c in columns if headers.is_axis(table.label(c))]
        axis = next((table.column(c) for c in scales if _holds_bins(table, c)), None)
        columns = [c for c in columns if not headers.is_axis(table.label(c))]
        columns = _chosen(table, [c for c in columns if c not in scales] or columns, options)
        values = table.columns(columns).T
    if not values.size:
        raise InputError("the file holds no column of RCS values or counts")

    labels = [table.label(column) for column in columns]
    units = _units(table, {name, *labels}, values, options, axis is not None and not by_row)
    source, owners = Source(_listed(labels, by_row), units), _target_of_each_row(table)
    names = owners if by_row else labels
    if units == "counts":
        ranges = [c for c, name in enumerate(table.names) if by_row and headers.is_range(name)]
        return Measurements(
            values, source, names, table.column(ranges[0]) if ranges else None, axis
        )
    if by_row and options.each is None and len(values) > 1:
        raise SettingError(
            f"the table is {len(values)} x {values.shape[1]}: choose a column, or say by each "
            "whether every row or every column is a target"
        )
    if units == "m2":
        values = _in_dbsm(values, options.zero_dbsm)
    if not by_row and len(values) == 1 and 1 < len(set(owners)) <= len(owners) / 2:
        return _by_target(values[0], owners, source)
    return Measurements(values, source, names)


def _candidates(table: Table) -> list[int]:
    """The columns of numbers, and those meant to be: passing one over would read its neighbour."""
    meant = [
        column
        for column, cells in table.text.items()
        if headers.is_series(table.label(column)) or headers.is_quantity(next(iter(cells()), ""))
    ]
    return sorted([*table.numeric, *meant])


def _listed(labels: list[str], by_row: bool) -> str:
    if len(labels) == 1:
        return f"column {labels[0]}"
    listed = ", ".join(labels) if len(labels) <= 4 else f"{labels[0]} to {labels[-1]}"
    return f"each row of columns {listed}" if by_row else f"columns {listed}"


def _target_of_each_row(table: Table) -> list[str]:
    """The cells of the column that says whose each row is, such as track_id; or none."""
    for column, name in enumerate(table.names):
        if headers.names_target(name):
            if column in table.text:
                return [" ".join(cell.split()) for cell in table.text[column]()]
            numbers, rows = np.unique(table.values[:, column], return_inverse=True)
            spelled = [f"{name} {number:.15g}" for number in numbers.tolist()]
            return [spelled[row] for row in rows.tolist()]
    return []


def _by_target(rcs_dbsm: Numbers, owners: list[str], source: Source) -> Measurements:
    """A series for each target, in the order in which they first appear."""
    rows = defaultdict(list)
    for row, owner in enumerate(owners):
        rows[owner].append(row)
    return Measurements([rcs_dbsm[own] for own in rows.values()], source, list(rows))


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


def _chosen(table: Table, columns: list[int], options: ReadOptions) -> list[int]:
    """The column asked for; else the only one that says RCS, or counts, or the only one."""
    if options.column is not None:
        return [table.find(options.column)]
    series = [c for c in columns if headers.is_series(table.label(c))]
    counts = [c for c in columns if headers.units_of(table.label(c)) == "counts"]
    likely = (counts if options.units == "counts" else series or counts) or columns
    if len(likely) > 1 and options.each is None:
        raise SettingError(
            f"choose a column; each has {counted(len(table.values), 'row')}: "
            + "; ".join(f"{table.label(c)} (starts {table.values[0, c]:g})" for c in likely[:12])
        )
    return likely


def _units(
    table: Table, names: set[str], values: Numbers, options: ReadOptions, over_bins: bool
) -> Units:
    stated = {units for name in names if (units := headers.units_of(name))}
    if len(stated) > 1:
        raise InputError(f"the columns are in different units: {' and '.join(sorted(stated))}")
    if options.units is not None:
        if options.units != "counts":
            stated = stated or headers.units_mentioned(table.title, " ".join(names))
        if stated and options.units not in stated:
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
    """Whether a scale is in dBsm: it says so, or has no name and is no row number."""
    if table.names:
        return headers.units_of(table.label(column)) == "dbsm"
    return bool(table.values[:, column].min() < 0)


def _in_dbsm(m2: Numbers, zero_dbsm: float | None) -> Numbers:
    if m2.min() < 0:
        raise InputError(f"an RCS in square metres cannot be {m2.min():g}; are these dBsm?")
    # A few values in a bin far below the rest can change the class, so no level is guessed.
    zeros = m2 == 0
    if zeros.any() and zero_dbsm is None:
        raise InputError(
            f"{zeros.sum()} of the {m2.size} values are zero square metres, which has no level in "
            "dBsm. If they were rounded to zero, save the file in dBsm or with more decimals; or "
            "set zero_dbsm to the level that they stand for"
        )
    dbsm: Numbers = 10 * np.log10(np.where(zeros, 1, m2), dtype=np.float64)
    dbsm[zeros] = zero_dbsm
    return dbsm
