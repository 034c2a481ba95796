"""What one picture completed, before it is put in users' terms."""

from dataclasses import dataclass

from seaspike.tracking.rows import Rows


@dataclass(slots=True)
class Changes:
    echoes: list[Rows]
    reports: list[list[float]]  # from ``TrackTable``
    looks: list[Rows]
