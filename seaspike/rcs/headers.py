"""What the names in a file say of its numbers."""

import re

from seaspike.rcs.options import Units

_START, _END = r"(?<![^\W\d_])", r"(?![^\W_])"  # as \b, but an underscore parts words too
_METRES_SQUARED = r"(?:m(?:\^|\*\*)?2|m²|sq\.? ?m|square[ _]met(?:re|er)s?)"
_DBSM = re.compile(rf"db[ _.(·]?(?:sm|{_METRES_SQUARED}){_END}", re.IGNORECASE)
_M2 = re.compile(_START + _METRES_SQUARED + _END, re.IGNORECASE)
_DB = re.compile(rf"{_START}db", re.IGNORECASE)
_RCS = re.compile(r"rcs|sigma|\N{GREEK SMALL LETTER SIGMA}|cross.?section|unit", re.IGNORECASE)
_COUNTS = re.compile(
    rf"{_START}(?:counts?|hist(?:ogram)?s?|shares?|fraction|probability|percent){_END}",
    re.IGNORECASE,
)
_RANGE = re.compile(r"(?:range|distance)(?:[ _]*[(\[]?m[)\]]?){1,2}", re.IGNORECASE)
_AXIS = re.compile(rf"{_START}(?:bins?|edges?|cent(?:re|er)s?){_END}", re.IGNORECASE)
_NUMBER = re.compile(rf"(?:{_START}-)?\d+(?:[.,]\d+)?")
_ASIDE = re.compile(r"(?:range|distance|label|class|target|id|index|name)(?:[ _(\[].*)?", re.I)


def units_of(name: str) -> Units | None:
    """The units in a column's or an array's name. Square metres may be a mere area."""
    if _DBSM.search(name):
        return "dbsm"
    if _M2.search(name) and not _DB.search(name):
        return "m2" if _RCS.search(name) or not _M2.sub("", name).strip(" ()[]") else None
    return "counts" if _COUNTS.search(name) else None


def units_of_title(title: list[str], name: str) -> Units | None:
    """The one unit of RCS that a title states. One after a number, as in 10 dBsm, states none."""
    lines = [re.sub(r"(?<![\w^*])\d[\d.,]*\s*\S+", "", line) for line in title]
    found = {units_of(line) for line in lines if _RCS.search(line)} - {None, "counts"}
    if found == {"m2"} and _DB.search(name):
        return None
    return found.pop() if len(found) == 1 else None


def names_rcs(name: str) -> bool:
    """Whether a name says RCS, with or without units."""
    return bool(re.search(_START + "(?:rcs|sigma)" + _END, name, re.IGNORECASE))


def is_range(name: str) -> bool:
    """Whether a name says range, in metres."""
    return bool(_RANGE.fullmatch(name))


def is_aside(name: str) -> bool:
    """Whether a column describes a target, and is no part of its histogram or series."""
    return not name or (bool(_ASIDE.fullmatch(name)) and units_of(name) is None)


def is_axis(name: str) -> bool:
    """Whether a name says a histogram's bins."""
    return bool(_AXIS.search(name)) and units_of(name) != "counts"


def numbers_in(names: list[str]) -> list[float] | None:
    """The first number in each name, as in bin_7 or -59.5 dBsm, if each has its own."""
    found = [_NUMBER.search(name) for name in names]
    numbers = [float(number[0].replace(",", ".")) for number in found if number]
    return numbers if len(set(numbers)) == len(names) else None
