"""What a file of RCS values holds."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import NDArray

from seaspike.rcs import headers
from seaspike.rcs.options import Units

Numbers = NDArray[Any]

SET_VERSION = 1
"""Of the files that `seaspike rcs simulate` writes."""

SERIES_VERSION = 1
"""Of the files that `save_series` writes."""


class Source(NamedTuple):
    """What was read from a file, such as "column rcs_dbsm", and the units that it was in."""

    name: str
    units: Units

    def __str__(self) -> str:
        return f"{self.name}, in {headers.SPELLED[self.units]}"


@dataclass(frozen=True)
class Measurements:
    """What a file holds, a row for each target: observations in dBsm, or counts."""

    values: Numbers | list[Numbers]
    """A list where the series differ in length."""
    source: Source
    names: list[str]
    """What the file calls each target; empty for rows that have no names."""
    range_m: Numbers | None = None
    axis_dbsm: Numbers | None = None
    """The bins' edges or centres, where the file gives them."""

    @property
    def are_counts(self) -> bool:
        return self.source.units == "counts"
