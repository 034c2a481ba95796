"""The parts of a text file: its title, its header, its rows, and the lines to pass over."""

import re
from collections.abc import Sequence
from itertools import dropwhile, islice

import numpy as np

from seaspike.files.arrays import is_scale
from seaspike.files.spelling import is_number, split

_COMMENT = ("#", "%", "//", "!", "```")
_FILLER = ' \t,;|"'
# A line of ASCII that starts with none of these bytes is no comment.
DOUBTFUL_STARTS = frozenset("".join([*_COMMENT, _FILLER]).encode())
_MISSING = {"", "na", "n/a", "null", "none", "-"}
_SHEET_ERROR = re.compile(r"#N/[AV]\b|#[A-Z]+(/0)?[!?]|#{3,}(?=\"?[,;\t]\"?-?\d)")
_TOTAL = re.compile(r"[\s,;|\"]*(totals?|sum|mean|average)\b", re.IGNORECASE)
_STATISTIC = re.compile(r"\w* ?total|sum|mean|average|median|min|max|std|count", re.IGNORECASE)
_UNIT = re.compile(r"([(\[].*[)\]]|-|[kMGm]?(V|W|Hz|m|s)|dB\w*|m\^?[2²]|deg|counts)?")
_WORDS = re.compile(r"[\W_]*$|[\W_]*[^\W\d_]{2}")  # or a ruled line
_DIGITS = re.compile(r"\d+")
# A number with a stray sign or a word, as "<-90", "2.5 dB" and "about -50.3" are; not "Run 3".
_REMARKED = re.compile(
    r"(about|approx|ca)?\W*+\d++([.,]++\d++)?+\W*+[a-z]*+\W*+"
    r"|[a-z]++\s++(-\d++([.,]\d++)?|\d++[.,]\d++)",
    re.IGNORECASE,
)
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 100, 20_000


def is_row(line: str) -> bool:
    """Whether a line is neither blank nor a comment."""
    content = line.strip(_FILLER).strip()
    return bool(content) and (not content.startswith(_COMMENT) or bool(_SHEET_ERROR.match(content)))


def is_missing(field: str) -> bool:
    """Whether a field is one of the ways to write that there is no value."""
    return field.lower() in _MISSING or bool(_SHEET_ERROR.fullmatch(field))


def sample_of(lines: Sequence[str]) -> list[str]:
    """The first rows, then rows from all through the file."""
    longest = max(map(len, lines[len(lines) // 2 :][:3]), default=0)
    count = max(5, min(_SAMPLE_LINES, _SAMPLE_CHARACTERS // (longest + 1)))
    head = dict(islice(((at, line) for at, line in enumerate(lines) if is_row(line)), count))
    spread = range(max(head) + 1, len(lines), len(lines) // (2 * count) | 1) if head else ()
    return [*head.values(), *filter(is_row, (lines[at] for at in spread))]


def trimmed(row: list[str]) -> list[str]:
    """The row without the empty cells that a spreadsheet pads it with."""
    end = len(row)
    while end and not row[end - 1]:
        end -= 1
    return row[:end]


def pattern_of(row: list[str]) -> tuple[bool, ...]:
    """Which of a row's fields are numbers."""
    return tuple(map(is_number, trimmed(row)))


def first_row(lines: Sequence[str], separator: str | None, pattern: tuple[bool, ...]) -> int:
    """Where the rows start. Damaged ones count, so that they are refused and not taken as title."""
    above: list[tuple[int, list[str]]] = []
    for start, sound in enumerate(split(lines, separator)):
        if is_row(lines[start]):
            if pattern_of(sound) == pattern:
                break
            above.append((start, sound))
    for at, row in reversed(above):
        remarked = len(pattern) == 1 and _REMARKED.fullmatch(lines[at].strip(_FILLER))
        if not (remarked or _resembles(row, sound, spaced=separator is None)):
            break
        start = at
    return start


def numbers_its_columns(rows: list[list[str]]) -> bool:
    """Whether the first of these rows is the 0,1,... that pandas writes above fractions."""
    counts = len(rows) > 1 and rows[0] == [str(at) for at in range(max(len(rows[0]), 2))]
    return counts and all("." in field or "," in field for row in rows[1:] for field in row)


def _resembles(row: list[str], sound: list[str], spaced: bool) -> bool:
    """Whether a row just above the sound ones is one of them, rather than a header or a title."""
    indexed = not row[0] and row[1:2] == sound[:1] == ["0"]  # as pandas writes a table
    if (len(row) > 3 or indexed) and not is_number(row[0]) and all(map(str.isdecimal, row[1:])):
        numbers = [int(field) for field in row[1:]]
        if numbers == list(range(numbers[0], numbers[0] + len(numbers))):
            return False  # a header of column numbers
    if _names_then_scale(trimmed(row)):
        return False
    alike = [
        is_number(field) or is_missing(field)
        if is_number(below)
        else _DIGITS.sub("0", field) == _DIGITS.sub("0", below)
        for field, below in zip(row, sound, strict=False)
        if field.strip("-")
    ] or [False]
    if spaced:  # any sentence splits into fields, and some of them may be numbers
        return alike[0] and (len(row) <= len(sound) or all(alike))
    return any(alike)


def _names_then_scale(row: list[str]) -> bool:
    """Whether a row is a header such as time,azimuth,500,507.5,..., with each cell's range."""
    marks = list(dropwhile(lambda field: field[:1].isalpha() and not is_number(field), row))
    if not 8 <= len(marks) < len(row):
        return False
    try:
        return is_scale(np.array([mark.replace(",", ".") for mark in marks], float))
    except ValueError:
        return False


def last_row(lines: Sequence[str]) -> int:
    """Where the rows end: before a spreadsheet's closing totals."""
    end = len(lines)
    while end and (not is_row(lines[end - 1]) or _TOTAL.match(lines[end - 1])):
        end -= 1
    return end


def last_sound_row(lines: Sequence[str], separator: str | None, sound: list[str]) -> int:
    """Where the rows end, before any closing words. A damaged row counts, to be refused."""
    while (end := last_row(lines)) and _closes(lines[end - 1], separator, sound):
        lines = lines[: end - 1]
    return end


def _closes(line: str, separator: str | None, sound: list[str]) -> bool:
    row, content = next(split([line], separator)), line.strip(_FILLER)
    if is_number(sound[0]) and is_statistic(content):
        return True
    if is_missing(content) or (len(sound) == 1 and _REMARKED.fullmatch(content)):
        return False
    # Any sentence splits at its spaces into fields, and some of them may be numbers.
    holds_a_value = separator is not None and any(map(is_number, row))
    damaged = holds_a_value or _resembles(row, sound, spaced=separator is None)
    return not damaged and bool(_WORDS.match(content))


def is_statistic(label: str) -> bool:
    """Whether a row that starts so sums the others up."""
    return bool(_STATISTIC.match(label))


def short_header(lines: Sequence[str], separator: str | None, width: int) -> list[str]:
    """The last of the lines above the rows, if it reads as names, but too few of them."""
    if separator is None or not lines or not is_row(line := lines[len(lines) - 1]):
        return []
    names = trimmed(next(split([line], separator)))
    prose = f"{separator} " in line and any(" " in name for name in names)
    named = all(name and not is_number(name) for name in names)
    return names if named and not prose and 1 < len(names) < width - 1 else []


def header_of(
    lines: Sequence[str], separator: str | None, width: int
) -> tuple[list[str], list[str]]:
    """Divide the lines above the rows into the columns' names and the title."""
    lines = [line for line in lines if line.strip(_FILLER + "-=_#%")]
    plain = [at for at, line in enumerate(lines) if is_row(line)]
    lines = [line if is_row(line) else line.lstrip("#%/! ") for line in lines]
    title = [line.strip(_FILLER) for line in lines]
    for at in dict.fromkeys([*plain[-1:], len(lines) - 1] if lines else []):
        if width == 1 and separator is None:
            return [title.pop(at)], title
        names = trimmed(next(split([lines[at]], separator)))
        if at and all(map(_UNIT.fullmatch, names)):  # a row of units, under the names
            over = trimmed(next(split([lines[at - 1]], separator)))
            if len(over) >= max(width, len(names)):
                units = names + [""] * (len(over) - len(names))
                names = list(map(_with_unit, over, units))
                return names, title[: at - 1] + title[at + 1 :]
        if len(names) == width or (separator and len(names) > width):
            return names, title[:at] + title[at + 1 :]
    return [], title


def _with_unit(name: str, unit: str) -> str:
    return name if name.endswith(f"_{unit}") else f"{name} {unit}".strip(" -")
