"""A result as it is stored: JSON in lines, so that parts can be left out without parsing it."""

from collections.abc import Iterable
from typing import Any

from seaspike.records import as_json
from seaspike_workers.jobs import Cursor

PARTS = "detections", "plots", "tracks", "preview", "video"
USUAL_PARTS = 0, 1, 2
DISPLAY_PARTS = frozenset((3, 4))
_LABELS = [b'\n,"%b":' % name.encode() for name in PARTS]


def cut(names: dict[str, Any], always: Any, parts: Iterable[Any]) -> bytes:
    """A line of the members of ``names`` and ``always``, then a line for each of PARTS.

    The line of a part that is None is empty.
    """
    pieces = [as_json(names)[1:-1], b","] if names else []
    pieces.append(as_json(always)[1:-1])
    for label, part in zip(_LABELS, parts, strict=True):
        pieces += (b"\n",) if part is None else (label, as_json(part))
    return b"".join(pieces)


def render(
    result: bytes, include: Iterable[int], cursor: Cursor | None = None, duplicate: bool = False
) -> bytes:
    """The JSON object of a stored result, with the PARTS at those indices."""
    lines = result.split(b"\n")
    pieces = [b"{", lines[0]]
    if cursor:
        pieces.append(b',"cursor":"%d-%d"' % cursor)
    if duplicate:
        pieces.append(b',"duplicate":true')
    for index in include:
        pieces.append(lines[index + 1])
    pieces.append(b"}")
    return b"".join(pieces)


def has_display_parts(result: bytes) -> bool:
    return not result.endswith(b"\n" * len(DISPLAY_PARTS))
