"""The quick ways to read rows that are all alike. Each raises ValueError on any others."""

from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from seaspike.files import outline
from seaspike.files.lines import Lines

Pattern = tuple[bool, ...]  # which of a row's fields are numbers

_BYTES = bytes(range(256))
_NUMBERS_ONLY = bytes(byte if byte in b"0123456789+-eE " else ord("?") for byte in _BYTES)


def read_regular(
    lines: Lines, separator: str | None, decimal: str, pattern: Pattern
) -> NDArray[Any]:
    """Rows that all have the pattern, with finite numbers. Text columns are NaN."""
    try:
        numbers = _by_json(lines, separator, decimal, pattern)
    except ValueError:
        numbers = _by_numpy(lines, separator, decimal, pattern)
    if not np.isfinite(numbers).all():
        raise ValueError("a value is not finite")
    if all(pattern):
        return numbers
    values = np.full((len(numbers), len(pattern)), np.nan)
    values[:, pattern] = numbers
    return values


def _by_json(lines: Lines, separator: str | None, decimal: str, pattern: Pattern) -> NDArray[Any]:
    """Unquoted rows of numbers that JSON allows: orjson parses those far sooner than NumPy."""
    if separator is None and not all(pattern):
        raise ValueError("text between spaces may be empty, or several words")
    if not pattern[0] and any(start in lines.initials for start in outline.DOUBTFUL_STARTS):
        raise ValueError("a comment could pass for text in the first column")
    mark = (separator or " ").encode()
    row = mark * (len(pattern) - 1) + b"\n"
    content = _BYTES.translate(None, mark + b'\n"')
    as_json = bytearray(_NUMBERS_ONLY)
    as_json[ord(decimal)] = ord(".")
    as_json[ord(mark)] = as_json[ord("\n")] = ord(",")

    parts = []
    for piece in lines.pieces():
        skeleton = piece.translate(None, content)
        if skeleton != row * (len(skeleton) // len(row)):
            raise ValueError("a row is quoted, or of another width")
        fields = piece.translate(as_json)
        if not all(pattern):
            fields = _without_text(fields, pattern)
        parts.append(np.fromiter(orjson.loads(b"[%b]" % fields[:-1]), float))
    return np.concatenate(parts).reshape(len(lines), sum(pattern))


def _without_text(fields: bytes, pattern: Pattern) -> bytes:
    """The numbers among whole rows of fields, each of which ends in a comma."""
    codes = np.frombuffer(fields, np.uint8)
    lengths = np.diff(np.flatnonzero(codes == ord(",")), prepend=-1)
    kept: NDArray[np.bool_] = np.tile(pattern, len(lengths) // len(pattern)).repeat(lengths)
    return codes[kept].tobytes()


def _by_numpy(lines: Lines, separator: str | None, decimal: str, pattern: Pattern) -> NDArray[Any]:
    """Also takes quotes, blank lines, runs of spaces, and numbers such as +1, .5 and 007."""
    numeric = [at for at, number in enumerate(pattern) if number]
    commas = numeric if decimal == "," else []
    kept = list(filter(str.strip if pattern[0] else outline.is_row, lines))
    rows = np.loadtxt(
        kept,
        [("", float if number else "U1") for number in pattern],
        delimiter=separator,
        converters=dict.fromkeys(commas, lambda field: field.replace(".", "?").replace(",", ".")),
        comments=None,
        quotechar='"',
        ndmin=1,
    )
    if len(rows) < len(kept):
        raise ValueError("a quote that is never closed took in the rows after it")
    return np.stack([rows[f"f{at}"] for at in numeric], axis=1)
