"""Samples in a table: columns of I and Q, one column of values, or one row a frame."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seaspike.errors import InputError, SettingError
from seaspike.files import axes, geometry, side_columns
from seaspike.files.arrays import Array, in_memory, iq_pairs, is_scale, join, name_and_units
from seaspike.files.options import FileOptions
from seaspike.files.recording import Recording
from seaspike.files.spelling import is_number
from seaspike.files.table import Table, read_table
from seaspike.plurals import counted

_FRAME = re.compile(r"(frame|pulse|sweep|chirp)(s|[ _]?(no\.?|number|index|id|#))?", re.IGNORECASE)
_CELL = re.compile(
    r"(range[ _]?)?(cell|bin|gate)(s|[ _]?(no\.?|number|index|id|#))?", re.IGNORECASE
)
_SCALE = re.compile(
    r"(time(stamp)?|date|index|range|azimuth|bearing|heading)([ _].*)?", re.IGNORECASE
)
_RANGE = re.compile(r"range([ _]*[(\[]?k?m[)\]]?)?", re.IGNORECASE)
_CHANNEL = re.compile(r"ch(an(nel)?)?|rx|pol(ari[sz]ation)?", re.IGNORECASE)
_WIDE = 8  # no frame is shorter, so fewer columns than this are never the cells of one


def read_text(path: Path, options: FileOptions) -> Recording:
    """The samples of a text file, which is loaded whole."""
    options.allow("text", "variable", "decimal", "range_axis", "channel", *geometry.OPTIONS)
    table = _one_channel(read_table(path, decimal=options.decimal, allow_complex=True), options)
    options = options.model_copy(update={"channel": None})
    left_out = []
    if table.short_header and table.values.shape[1] >= len(table.short_header) + _WIDE:
        table, name, values = _under_last_name(table, options)
    elif options.variable is None:
        asked = side_columns.asked_for(table, options)
        aside = [c for c in range(table.values.shape[1]) if c in table.text or _is_index(table, c)]
        left_out = [] if table.names else [column for column in aside if column not in asked]
        name, values = _samples(table, sorted({*table.numeric} - {*aside, *asked}), options)
    else:
        name, values = _chosen(table, options.variable)
    others = side_columns.describing(table, side_columns.asked_for(table, options))
    if values.ndim == 1:
        rows = _by_frame(table)
        values, others = values[rows], _axes_among(others, rows)
    if values.ndim == 2 and options.range_axis is None and 1 not in values.shape:
        options = options.model_copy(update={"range_axis": 1})
    recording = axes.arrange("text", in_memory("the table", values)[0], options)
    remarks = recording.remarks + side_columns.remarks_on_unnamed(left_out)
    recording = replace(recording, name=name, units=name_and_units(name)[1], remarks=remarks)
    return geometry.with_geometry(recording, others, options)


def _under_last_name(table: Table, options: FileOptions) -> tuple[Table, str, NDArray[Any]]:
    """Rows of a few named fields and then a frame's echoes, which share the header's last name."""
    *fields, last = table.short_header
    width = table.values.shape[1]
    if (options.variable or "").casefold() != last.casefold():
        raise SettingError(
            f"the header has {len(fields) + 1} names, and the rows {width} fields: if the last "
            f"{width - len(fields)} are the cells, set variable to {last}; if that line is a "
            "title, start it with #"
        )
    named = replace(table, names=fields + [""] * (width - len(fields)))
    return named, f"columns {last}", table.columns(range(len(fields), width))


def _axes_among(arrays: list[Array], rows: NDArray[np.intp]) -> list[Array]:
    """Of columns with a row for each sample: those that follow only the cell, or only the frame."""
    found = []
    for array in (a for a in arrays if rows.ndim == 2 or _RANGE.fullmatch(a.name)):
        along = 0 if _RANGE.fullmatch(array.name) else 1
        try:
            laid_out = np.atleast_2d(array.load()[rows])
        except InputError:  # it is text, and will say so again if it is wanted
            found.append(replace(array, shape=(rows.shape[along - 1],)))
            continue
        if not np.ptp(laid_out, along).any(where=~np.isnan(laid_out).any(along)):
            (axis,) = in_memory(array.name, laid_out.min(along))  # NaN where a value is missing
            found.append(replace(axis, units=array.units))
    return found


def _one_channel(table: Table, options: FileOptions) -> Table:
    """The chosen channel's rows, where a column says which of several each row belongs to."""
    for column, name in enumerate(table.names):
        if _CHANNEL.fullmatch(name) and len(table.names) > 1:
            labels = _labels(table, column)
            channels = sorted(rows := Counter(labels))
            few_or_even = len(rows) <= _WIDE or len(set(rows.values())) == 1
            if len(rows) == len(labels) or not few_or_even:
                continue  # samples, in a column named after their receiver
            wanted = channels[0] if len(channels) == 1 else None
            if (wanted := options.channel or wanted) is None or wanted.casefold() not in channels:
                raise SettingError(f"choose a channel: column {name} has {', '.join(channels)}")
            kept = np.array(labels) == wanted.casefold()
            return replace(
                table,
                values=table.values[kept],
                text={column: labels.__iter__}
                | {at: partial(_kept, cells, kept) for at, cells in table.text.items()},
                lines=list(compress(table.lines, kept)),
            )
    if options.channel is not None:
        raise SettingError("channel does not apply to this file, which has no column of channels")
    return table


def _kept(cells: Callable[[], Iterable[str]], kept: NDArray[np.bool_]) -> Iterable[str]:
    return compress(cells(), kept)


def _labels(table: Table, column: int) -> list[str]:
    if column in table.text:
        return [cell.casefold() for cell in table.text[column]()]
    return [f"{value:g}" for value in table.values[:, column].real.tolist()]


def _chosen(table: Table, variable: str) -> tuple[str, NDArray[Any]]:
    whole = variable.count(",") != 1 or variable in table.names
    return _columns(
        table, [table.find(key) for key in ([variable] if whole else variable.split(","))]
    )


def _columns(table: Table, columns: list[int]) -> tuple[str, NDArray[Any]]:
    """One column as it is, or two as I and Q."""
    values = _real_if_written_so(table.columns(columns))
    name = ",".join(map(table.label, columns))
    if len(columns) == 1:
        return f"column {name}", values[:, 0]
    if values.dtype.kind == "c":
        raise SettingError(f"columns {name} are complex already, so they are not I and Q")
    return f"columns {name}", join(*values.T)


def _real_if_written_so(values: NDArray[Any]) -> NDArray[Any]:
    return values.real if values.dtype.kind == "c" and not values.imag.any() else values


def _samples(table: Table, rest: list[int], options: FileOptions) -> tuple[str, NDArray[Any]]:
    """The table's one sensible reading. ``rest`` are the columns that could be samples."""
    named = {table.label(column): column for column in range(table.values.shape[1])}
    pairs = [[named[i], named[q]] for i, q in iq_pairs(named)]
    if any(table.names.count(table.label(column)) > 1 for pair in pairs for column in pair):
        raise SettingError("several columns have one name: choose two by number, as variable 0,1")
    if len(pairs) == 1:
        return _columns(table, pairs[0])
    if len(pairs) >= _WIDE:
        pairs.sort(key=lambda pair: [int(n) for n in re.findall(r"\d+", table.label(pair[0]))])
        i, q = np.transpose(pairs).tolist()
        return "a row a frame", join(table.columns(i), table.columns(q))
    if not pairs and (cells := _numbered(table)):
        return "a table", table.columns(cells)
    if not pairs and len(rest) == 1 and (table.names or len(table.numeric) == 1):
        return _columns(table, rest)
    if not pairs and (len(rest) >= _WIDE or options.range_axis is not None):
        values = table.columns(rest)
        if not table.names and len(rest) > _WIDE:
            side_columns.refuse_unnamed_axis(table, rest[0], options)
        numbered = len(values) > 1 and not table.names and is_scale(values[0].real)
        return "a table", values[1:] if numbered else values  # under a header of cells or ranges
    real = table.values.dtype.kind != "c"
    unnamed = table.names == ["", "0", "1"] or (not table.names and table.values.shape[1] == 2)
    if real and unnamed and len(rest) == 2:
        return _columns(table, rest)
    if not table.numeric:
        return _columns(table, [max(table.text)])  # which says what is wrong with it
    choices = [",".join(map(table.label, c)) for c in pairs or [[c] for c in table.numeric]]
    raise SettingError(
        "choose a column, or two as I,Q, by variable; "
        f"each has {counted(len(table.values), 'row')}: {'; '.join(choices)}"
    )


def _numbered(table: Table) -> list[int]:
    """The columns named alike but for a number, as c0, c1, ... are, if they can be a frame."""
    families: dict[str, list[int]] = {}
    for column, name in enumerate(table.names):
        if (family := "#" if is_number(name) else re.sub(r"\d[\d.,]*", "#", name)) != name:
            families.setdefault(family, []).append(column)
    wide = {family: columns for family, columns in families.items() if len(columns) >= _WIDE}
    if len(wide) > 1:
        raise InputError(f"a row holds several frames, {' and '.join(wide)}: keep one in the file")
    cells = next(iter(wide.values()), [])
    numbers = [re.fullmatch(r"\D+(\d+)", table.names[column]) for column in cells]
    by_number = {int(found[1]): c for c, found in zip(cells, numbers, strict=True) if found}
    return [by_number[n] for n in sorted(by_number)] if len(by_number) == len(cells) else cells


def _is_index(table: Table, column: int) -> bool:
    """Whether a column counts rows, frames or cells, or is a clock or a range axis."""
    name = table.label(column)
    if geometry.role_of(name) or any(kind.fullmatch(name) for kind in (_FRAME, _CELL, _SCALE)):
        return True
    return column < 2 and is_scale(table.values[:, column].real)


def _by_frame(table: Table) -> NDArray[np.intp]:
    """Each sample's row: as (frames, cells) by columns that number them, or else in a run."""
    in_a_run = np.arange(len(table.values))

    def column(name: re.Pattern[str]) -> NDArray[Any] | None:
        named = (c for c in table.numeric if name.fullmatch(table.label(c)))
        return next((table.column(c).real for c in named), None)

    frame, cell = column(_FRAME), column(_CELL)
    if frame is None:
        if cell is None:
            ranges = _ranges_in_text(table) if (ranges := column(_RANGE)) is None else ranges
            cell = ranges if ranges is not None and ranges[0] in ranges[1:] else None
        if cell is None:
            return in_a_run
        frame = np.cumsum(cell == cell[0])
    frames, row = np.unique(frame, return_inverse=True)
    counts = np.bincount(row)
    if counts.max() == 1:  # the rows are one cell's pulses
        return in_a_run
    if (short := counts.argmin()) != counts.argmax():
        rows = counted(int(counts[short]), "row")
        raise InputError(f"frame {short} has {rows}, and frame {counts.argmax()} {counts.max()}")
    order = np.lexsort((row,) if cell is None else (cell, row)).reshape(len(frames), -1)
    if cell is not None and (
        (cell[order] != cell[order[0]]).any() or not np.diff(cell[order]).all()
    ):
        raise InputError("the frames do not each have one row for every cell")
    return order


def _ranges_in_text(table: Table) -> NDArray[Any] | None:
    """A range column such as "150 m". If it starts again it marks frames, so it must be read."""
    for column in (c for c in table.text if _RANGE.fullmatch(table.label(c))):
        first, *later = table.text[column]()
        if 0 < later.count(first) < len(later):
            return side_columns.as_array(table, column).load()
    return None
