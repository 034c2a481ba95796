"""Delimited text, as spreadsheets, MATLAB, instruments and people save it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Any

import charset_normalizer
import numpy as np
from numpy.typing import NDArray

from seaspike.errors import InputError, SettingError
from seaspike.files import outline
from seaspike.files.faults import reading
from seaspike.files.foreign import OCTAVE
from seaspike.files.lines import Lines
from seaspike.files.regular import read_regular
from seaspike.files.spelling import Spelling, find_separator, find_spelling, is_number, split
from seaspike.plurals import counted

_BROKEN_CELL = re.compile(r'(?:^|(?<=[,;\t]))"[^"]{0,200}"(?=[,;\t\r]|$)', re.MULTILINE)
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252", "latin_1"]
_OCTAVE_VARIABLE = re.compile(r"^# name: .*\n# type: (.*\n# \w+)", re.MULTILINE)

Text = dict[int, Callable[[], Iterable[str]]]  # cells are seldom wanted, so each is read on call


@dataclass(frozen=True)
class Table:
    """Rows of a file. Columns are numbered from 0, leaving out those with no name or value."""

    values: NDArray[Any]  # (rows, columns) floats; NaN in text columns and bad cells
    names: list[str]  # one a column, as written, units included; empty where there is no header
    title: list[str]  # the lines and comments above the header
    text: Text = field(default_factory=dict)  # the columns that are not numbers
    lines: Sequence[int] = ()  # each row's line in the file; known where a value is not finite
    faults: dict[int, str] = field(default_factory=dict)  # of columns with a cell that is no number
    short_header: list[str] = field(default_factory=list)  # too few names, which are in the title
    decimal: str | None = None  # the mark, where it was given or the numbers show it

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
        numbered = isinstance(key, int) and 0 <= key < self.values.shape[1]
        return self.columns([int(key) if numbered else self.find(key)])[:, 0]

    def columns(self, columns: Sequence[int]) -> NDArray[Any]:
        """Those columns' values as (rows, columns), all finite."""
        for column in self.text.keys() & columns:
            words = (
                f"text, such as {t!r:.40}" for t in self.text[column]() if t and not is_number(t)
            )
            raise InputError(f"column {self.label(column)} holds {next(words, 'no numbers')}")
        for column in self.faults.keys() & columns:
            raise InputError(self.faults[column])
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

    ``decimal`` ("." or ",") settles a file that reads both ways. Blank rows, comments, and closing
    totals or words are passed over. Any other row that does not fit is refused, by its line; so
    is a cell that is no number, when its column is asked for.
    """
    if decimal not in (None, ".", ","):
        raise SettingError(f"decimal must be '.' or ',', not {decimal!r:.20}")
    with reading("text"):
        data = source if isinstance(source, bytes) else source.read_bytes()
        text = decode_text(data)
        if "\0" in text:
            raise InputError("the file is binary, not text")
        _refuse_octave(text)
        if '"' in text:  # a spreadsheet's cell may hold line breaks
            text = _BROKEN_CELL.sub(lambda cell: " ".join(cell[0].splitlines()), text)
        lines = Lines.of(text)
        table = _parse(lines[: outline.last_row(lines)], decimal)
    if table.values.dtype.kind == "c" and not allow_complex:
        raise InputError("the file holds complex numbers, where real ones are needed")
    return table


def decode_text(data: bytes) -> str:
    """UTF-8, UTF-16 or Windows-1252, however little a table of numbers looks like a language."""
    return str(
        charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=np.inf).best()
    )


def _refuse_octave(text: str) -> None:
    """Octave's text holds one table only if it is of one real matrix."""
    if "# type: " in text[:1024]:
        variables = _OCTAVE_VARIABLE.findall(text.replace("\r", ""))
        if variables not in ([], ["matrix\n# rows"]):
            raise InputError(f"the file is {OCTAVE}")


def _parse(lines: Lines, decimal: str | None) -> Table:
    sample = outline.sample_of(lines)
    separator = find_separator(sample, decimal)
    rows = [row for row in split(sample, separator) if any(map(is_number, row))]
    if not rows:
        raise InputError("the file holds no rows of numbers" if sample else "the file is empty")
    # The table is the commonest pattern of numbers and text; in a tie, the lowest in the file.
    patterns = [outline.pattern_of(row) for row in rows]
    pattern = Counter(reversed(patterns)).most_common(1)[0][0]
    body = [row for row, found in zip(rows, patterns, strict=True) if found == pattern]
    spelling = find_spelling(body, separator, decimal)
    if any(spelling.decimal in cell for row in body for cell in compress(row, pattern)):
        decimal = spelling.decimal
    lines = lines[: outline.last_sound_row(lines, separator, body[-1])]
    start = outline.first_row(lines, separator, pattern)
    names, title = outline.header_of(lines[:start], separator, len(pattern))
    if not names and outline.numbers_its_columns(list(split(lines[start : start + 4], separator))):
        start += 1
    short = [] if names else outline.short_header(lines[:start], separator, len(pattern))

    def cells(column: int) -> Iterator[str]:
        rows = split(filter(outline.is_row, lines[start:]), separator)
        return ("".join(row[column : column + 1]) for row in rows)

    text: Text = {at: partial(cells, at) for at, number in enumerate(pattern) if not number}
    # What looks like text may be a gap in numbers, or an empty margin.
    gaps = any(outline.is_missing(next(cells(at), "")) for at in text)
    if len(names) <= len(pattern) and not gaps:
        with suppress(ValueError):
            values = read_regular(lines[start:], separator, spelling.decimal, pattern)
            return Table(values, names, title, text, short_header=short, decimal=decimal)
    kept = {at: line for at, line in enumerate(lines[start:], start + 1) if outline.is_row(line)}
    numbers, fields = list(kept), list(split(kept.values(), separator))
    # A row may stop short only where separators and a header say which cells it leaves out.
    least = 0 if separator and names else len(pattern)
    _check_widths(fields, numbers, least, max(len(pattern), len(names)))
    table = _read_fields(fields, numbers, spelling, names, title)
    return replace(table, short_header=short, decimal=decimal)


def _check_widths(rows: list[list[str]], lines: list[int], least: int, most: int) -> None:
    for line, row in zip(lines, rows, strict=True):
        if len(row) < least or any(row[most:]):
            fields = counted(len(outline.trimmed(row)), "field")
            raise InputError(f"line {line} has {fields}, and the rest {most}")
        row[:] = row[:most] + [""] * (most - len(row))


def _read_fields(
    rows: list[list[str]], lines: list[int], spelling: Spelling, names: list[str], title: list[str]
) -> Table:
    columns: list[NDArray[Any]] = []
    kept: list[str] = []
    text: Text = {}
    faults: dict[int, str] = {}
    for at, fields in enumerate(zip(*rows, strict=True)):
        name = names[at] if at < len(names) else ""
        if not (name or any(fields)):
            continue
        numbers = [spelling.number(cell) for cell in fields]
        unread = [row for row, number in enumerate(numbers) if number is None]
        words = [row for row in unread if not outline.is_missing(fields[row])]
        if len(words) > len(fields) - len(unread) or not any(fields):
            text[len(columns)], numbers = fields.__iter__, [None] * len(fields)
        elif words:
            place = f"line {lines[words[0]]}, column {name or len(columns)}"
            fault = f"{place}: {fields[words[0]]!r:.40} is not a number like the rest"
            # A word that starts a row may label it, and then none of its numbers is a sample.
            ends = {len(rows) - 1} if names else {0, len(rows) - 1}
            if not columns and any(r in ends or outline.is_statistic(fields[r]) for r in words):
                raise InputError(fault)
            faults[len(columns)] = fault
        columns.append(np.array([np.nan if number is None else number for number in numbers]))
        kept.append(name)
    return Table(np.stack(columns, axis=1), kept if names else [], title, text, lines, faults)
