"""Delimited text, as spreadsheets, MATLAB, instruments and people save it."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seaspike.errors import InputError, SettingError
from seaspike.files.faults import reading
from seaspike.files.spelling import Spelling, find_separator, find_spelling, is_number, split

_COMMENT = ("#", "%", "//", "!")
_FILLER = ' \t,;|"'
_MISSING = {"", "na", "n/a", "#n/a", "null", "none", "-"}
_UNIT = re.compile(r"([(\[].*[)\]])?")
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 100, 20_000


@dataclass(frozen=True)
class Table:
    """Rows of a file. Columns are numbered from 0, leaving out those that are wholly empty."""

    values: NDArray[Any]  # (rows, columns) floats; NaN in text columns and empty cells
    names: list[str]  # one a column, as written, units included; empty where there is no header
    title: list[str]  # the lines and comments above the header
    text: dict[int, list[str]] = field(default_factory=dict)  # the columns that are not numbers
    lines: Sequence[int] = ()  # each row's line in the file; known where a value is not finite

    @property
    def numeric(self) -> list[int]:
        """The columns that hold numbers."""
        return [column for column in range(self.values.shape[1]) if column not in self.text]

    def label(self, column: int) -> str:
        """A column's name, or its number where it has none."""
        return (self.names[column] if self.names else "") or str(column)

    def find(self, key: str | int) -> int:
        """The column with that name (in any letter case, with or without its unit) or number."""
        wanted, columns = str(key).strip().casefold(), range(self.values.shape[1])
        names = [name.casefold() for name in self.names]
        bare = [re.sub(r"\s*[(\[].*", "", name) for name in names]
        for spelled in (names, bare, [str(column) for column in columns]):
            if spelled.count(wanted) == 1:
                return spelled.index(wanted)
        choices = ", ".join(self.label(column) for column in self.numeric[:20])
        raise InputError(f"no single column is called {key!r}; choose from {choices}")

    def column(self, key: str | int) -> NDArray[Any]:
        """One column's values, all finite. An int is always the column's number."""
        return self.columns([key if key in range(self.values.shape[1]) else self.find(key)])[:, 0]  # type: ignore[list-item]

    def columns(self, columns: Sequence[int]) -> NDArray[Any]:
        """Those columns' values as (rows, columns), all finite."""
        for column in self.text.keys() & columns:
            example = self.text[column][0]
            raise InputError(f"column {self.label(column)} holds text, such as {example!r:.40}")
        values = self.values.take(columns, axis=1)
        if not np.isfinite(values).all():
            row, at = np.argwhere(~np.isfinite(values))[0]
            place = f"line {self.lines[row]}, column {self.label(columns[at])}"
            raise InputError(f"{place} is empty or not a finite number")
        return values


def read_table(
    source: Path | bytes, *, decimal: str | None = None, allow_complex: bool = False
) -> Table:
    """Read a table, finding its separator, decimal mark, title and header.

    ``decimal`` ("." or ",") settles a file that reads both ways. Blank rows and comments are
    passed over. Any other row that does not fit is refused, by its line number.
    """
    if decimal not in (None, ".", ","):
        raise SettingError(f"decimal must be '.' or ',', not {decimal!r:.20}")
    with reading("text"):
        data = source if isinstance(source, bytes) else source.read_bytes()
        text = data.decode(json.detect_encoding(data), "replace")
        if "\0" in text:
            raise InputError("the file is binary, not text")
        table = _parse(text.replace("\N{MINUS SIGN}", "-").splitlines(), decimal)
    if table.values.dtype.kind == "c" and not allow_complex:
        raise InputError("the file holds complex numbers, where real ones are needed")
    return table


def _parse(lines: list[str], decimal: str | None) -> Table:
    sample = _sample(lines)
    separator = find_separator(sample, decimal)
    rows = [row for row in split(sample, separator) if any(map(is_number, row))]
    if not rows:
        raise InputError("the file holds no rows of numbers" if sample else "the file is empty")
    # The table is the commonest pattern of numbers and text; in a tie, the lowest in the file.
    patterns = [_pattern(row) for row in rows]
    pattern = Counter(reversed(patterns)).most_common(1)[0][0]
    body = [row for row, found in zip(rows, patterns, strict=True) if found == pattern]
    spelling = find_spelling(body, separator, decimal)
    start = _first_row(lines, separator, pattern)
    names, title = _header(lines[:start], separator, len(pattern))

    if all(pattern) and not any(names[len(pattern) :]):
        with suppress(ValueError):  # NumPy is quicker; what it cannot read is read field by field
            plain = lines[start:]
            if spelling.decimal == ",":
                plain = [line.replace(".", "?").replace(",", ".") for line in plain]
            if separator != "," or spelling.decimal == ".":
                values = np.loadtxt(plain, delimiter=separator, comments=None, ndmin=2)
                if np.isfinite(values).all():
                    return Table(values, names[: len(pattern)], title)
    numbers = [at + 1 for at in range(start, len(lines)) if _is_row(lines[at])]
    fields = list(split((lines[number - 1] for number in numbers), separator))
    if separator is None:  # with no separator to mark a gap, a short row's values have no place
        _check_widths(fields, numbers, len(pattern), len(pattern))
    else:
        _check_widths(fields, numbers, 0, max(len(pattern), len(names)))
    return _read_fields(fields, numbers, spelling, names, title)


def _is_row(line: str) -> bool:
    content = line.strip(_FILLER)
    return bool(content) and (content.startswith("#N/A") or not content.startswith(_COMMENT))


def _sample(lines: list[str]) -> list[str]:
    """The first rows, then rows from all through the file."""
    longest = max(map(len, lines[len(lines) // 2 :][:3]), default=0)
    count = max(5, min(_SAMPLE_LINES, _SAMPLE_CHARACTERS // (longest + 1)))
    head = list(islice((at for at, line in enumerate(lines) if _is_row(line)), count))
    spread = range(head[-1] + 1, len(lines), len(lines) // (2 * count) | 1) if head else ()
    return [lines[at] for at in (*head, *spread) if _is_row(lines[at])]


def _trimmed(row: list[str]) -> list[str]:
    """The row without the empty cells that a spreadsheet pads it with."""
    end = len(row)
    while end and not row[end - 1]:
        end -= 1
    return row[:end]


def _pattern(row: list[str]) -> tuple[bool, ...]:
    return tuple(map(is_number, _trimmed(row)))


def _first_row(lines: list[str], separator: str | None, pattern: tuple[bool, ...]) -> int:
    """Where the rows start. Damaged ones count, so that they are refused and not taken as title."""
    above: list[tuple[int, list[str]]] = []
    for start, row in enumerate(split(lines, separator)):
        if _is_row(lines[start]):
            if _pattern(row) == pattern:
                break
            above.append((start, row))
    lead = pattern.index(True)
    for at, row in reversed(above):
        found = _pattern(row)
        numbered_header = len(found) > 2 and pattern[0] and not found[0] and all(found[1:])
        beside_numbers = len(found) == len(pattern) and separator and any(found[lead:])
        if numbered_header or not (any(found[lead : lead + 1]) or beside_numbers):
            break
        if separator is None and len(found) > len(pattern) and not all(found):
            break  # a sentence that has a number in it
        start = at
    return start


def _header(lines: list[str], separator: str | None, width: int) -> tuple[list[str], list[str]]:
    """Divide the lines above the rows into the columns' names and the title."""
    lines = [line for line in lines if line.strip(_FILLER + "-=_#%")]
    plain = [at for at, line in enumerate(lines) if _is_row(line)]
    lines = [line if _is_row(line) else line.lstrip("#%/! ") for line in lines]
    title = [line.strip(_FILLER) for line in lines]
    for at in dict.fromkeys([*plain[-1:], len(lines) - 1] if lines else []):
        if width == 1 and separator is None:
            return [title.pop(at)], title
        names = _trimmed(next(split([lines[at]], separator)))
        if at and all(map(_UNIT.fullmatch, names)):  # a row of units, under the names
            over = _trimmed(next(split([lines[at - 1]], separator)))
            if len(over) >= max(width, len(names)):
                units = names + [""] * (len(over) - len(names))
                names = [f"{name} {unit}".strip() for name, unit in zip(over, units, strict=True)]
                return names, title[: at - 1] + title[at + 1 :]
        if len(names) == width or (separator and len(names) > width):
            return names, title[:at] + title[at + 1 :]
    return [], title


def _check_widths(rows: list[list[str]], lines: list[int], least: int, most: int) -> None:
    for line, row in zip(lines, rows, strict=True):
        if len(row) < least or any(row[most:]):
            raise InputError(f"line {line} has {len(_trimmed(row))} fields, and the rest {most}")
        row[:] = row[:most] + [""] * (most - len(row))


def _read_fields(
    rows: list[list[str]], lines: list[int], spelling: Spelling, names: list[str], title: list[str]
) -> Table:
    columns: list[NDArray[Any]] = []
    kept, text = [], {}
    for at, fields in enumerate(zip(*rows, strict=True)):
        if not any(fields):
            continue
        name = names[at] if at < len(names) else ""
        numbers = [spelling.number(cell) for cell in fields]
        unread = [row for row, number in enumerate(numbers) if number is None]
        words = [row for row in unread if fields[row].lower() not in _MISSING]
        if len(words) > len(fields) - len(unread):
            text[len(columns)], numbers = list(fields), [None] * len(fields)
        elif words:
            place = f"line {lines[words[0]]}, column {name or len(columns)}"
            raise InputError(f"{place}: {fields[words[0]]!r:.40} is not a number like the rest")
        columns.append(np.array([np.nan if number is None else number for number in numbers]))
        kept.append(name)
    return Table(np.stack(columns, axis=1), kept if names else [], title, text, lines)
