"""The columns of a table that describe its samples: their ranges, times and bearings."""

import re
from functools import cache

import numpy as np
from numpy.typing import NDArray

from seaspike.errors import InputError, SettingError
from seaspike.files import geometry
from seaspike.files.arrays import Array, in_memory
from seaspike.files.options import FileOptions
from seaspike.files.spelling import find_spelling
from seaspike.files.table import Table

_QUANTITY = re.compile(
    r"(.*\d)\s*(k?m|met(?:re|er)s?|°|deg(?:rees?)?|rad(?:ians?)?|[mun]?s|sec)", re.IGNORECASE
)
_THOUSANDS = re.compile(r"[.,]\d{3}(?!\d)")  # or three decimals


def asked_for(table: Table, options: FileOptions) -> list[int]:
    """The columns that an option names as times, azimuths, positions or headings."""
    keys = [options.azimuths, options.times, options.headings]
    keys += (options.positions or "").split(",")
    return [table.find(key) for key in keys if key and key != "none"]


def describing(table: Table, asked: list[int]) -> list[Array]:
    """The columns that may describe the samples. Those of a frame's cells are numbered.

    One of text counts where its name has a role that no column of numbers has.
    """
    named = [c for c in table.numeric if table.names and not re.search(r"\d", table.label(c))]
    taken = {None, *(geometry.role_of(table.label(column)) for column in named)}
    named += [column for column in table.text if geometry.role_of(table.label(column)) not in taken]
    return [as_array(table, column) for column in sorted({*named, *asked})]


def as_array(table: Table, column: int) -> Array:
    """A column's numbers. Text must all be in one unit, as "150 m" is, or loading it raises."""
    name = table.label(column)
    if column not in table.text:
        return in_memory(name, table.values[:, column].real)[0]
    first = _QUANTITY.fullmatch(next(iter(table.text[column]())))
    units = first[2] if first else ""
    numbers = cache(lambda: _quantities(table, column, units))
    return Array(name, (len(table.values),), False, lambda at: numbers()[at], units=units)


def _quantities(table: Table, column: int, units: str) -> NDArray[np.float64]:
    def unread(cell: str) -> InputError:
        wanted = f"a number in {units} like its first" if units else "a number"
        return InputError(f"column {table.label(column)} holds {cell!r:.40}, which is not {wanted}")

    fields = {}  # a range axis repeats with each frame, so each spelling is read once
    for cell in dict.fromkeys(table.text[column]()):
        if not (found := _QUANTITY.fullmatch(cell)) or found[2] != units:
            raise unread(cell)
        fields[cell] = found[1]
    # Text keeps its own decimal mark when a file's numbers are given another.
    mark = table.decimal if any(map(_THOUSANDS.search, fields.values())) else None
    spelling = find_spelling([[field] for field in fields.values()], None, mark)
    numbers: dict[str, float] = {}
    for cell, field in fields.items():
        if not isinstance(number := spelling.number(field), float):
            raise unread(cell)
        numbers[cell] = number
    return np.array([numbers[cell] for cell in table.text[column]()])


def refuse_unnamed_axis(table: Table, column: int, options: FileOptions) -> None:
    """Refuse a first cell that may be a clock or a bearing: it would shift every range."""
    if "none" not in (options.azimuths, options.times) and _advances(table.values[:, column].real):
        raise SettingError(
            f"column {column} has no name, and moves as a time or an azimuth does: set times or "
            f"azimuths to {column}; or, if it holds samples, set azimuths to none"
        )


def _advances(values: NDArray[np.float64]) -> bool:
    """Whether values go in even steps; or one way, but for pauses and a rare return to zero."""
    steps = np.diff(values)
    if len(steps) >= 3 and np.ptp(steps) < 0.01 * abs(steps[0]):
        return True
    back, forward = sorted((steps[steps < 0], steps[steps > 0]), key=len)
    return len(forward) >= 6 * max(len(back), 1) and bool((abs(back) > np.ptp(values) / 2).all())


def remarks_on_unnamed(left_out: list[int]) -> tuple[str, ...]:
    """What to say of the columns of a table with no header that are not samples."""
    return tuple(
        f"Not used: column {column} has no name; if it holds times or azimuths, set that option "
        f"to {column}, or add a header"
        for column in left_out
    )
