"""What a radar sees besides sea and vessels: land and rain."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from seaspike.errors import SettingError
from seaspike.simulation.checks import require_finite, require_positive
from seaspike.simulation.route import Route
from seaspike.simulation.sea import Complex, Real


@dataclass(frozen=True)
class Land:
    """A coast, an island or a breakwater: a polygon of (east_m, north_m) corners.

    Its echo is patchy, fixed to the ground, and fades inland as the nearer ground shades it.
    """

    outline: Sequence[tuple[float, float]]
    reflectivity_db: float = -18.0  # the median RCS of a square metre at the shore
    spread_db: float = 8.0  # log-normal, from patch to patch
    shading_db_per_km: float = 20.0

    def __post_init__(self) -> None:
        require_finite(self, "reflectivity_db", "spread_db", "shading_db_per_km")
        in_pairs = all(np.shape(corner) == (2,) for corner in self.outline)
        if len(self.outline) < 3 or not in_pairs or not np.isfinite(self._corners).all():
            raise SettingError("an outline needs 3 or more finite (east_m, north_m) corners")

    @cached_property
    def _corners(self) -> Complex:
        return np.array([complex(north, east) for east, north in self.outline])

    def covers(self, origin: Complex, direction: Complex, range_m: Real) -> NDArray[np.bool_]:
        """Which (ray, cell) lie on it: those with an odd number of its edges beyond them."""
        start = (self._corners - origin[:, None]) / direction[:, None]  # each ray is the real axis
        end = np.roll(start, -1, axis=1)
        ray, edge = np.nonzero((start.imag > 0) != (end.imag > 0))
        start, end = start[ray, edge], end[ray, edge]
        crossing_m = start.real + (end.real - start.real) * start.imag / (start.imag - end.imag)
        covered = np.zeros((len(origin), len(range_m)), bool)
        np.logical_xor.at(covered, ray, range_m < crossing_m[:, None])
        return covered


@dataclass(frozen=True)
class Rain:
    """A shower, whose echo is ``level_db`` over the noise at its heart and half at its radius."""

    route: Route
    radius_m: float = 600.0
    level_db: float = 15.0

    def __post_init__(self) -> None:
        require_positive(self, "radius_m")
        require_finite(self, "level_db")

    def power(self, origin: Complex, direction: Complex, range_m: Real, time: Real) -> Real:
        """Its mean power over the noise, in each (ray, cell)."""
        heart = ((self.route.at(time)[0] - origin) / direction)[:, None] / self.radius_m
        radii_squared = (range_m / self.radius_m - heart.real) ** 2 + heart.imag**2
        fall = np.minimum(radii_squared**2, 60)  # any further, and denormals slow everything
        return np.asarray(10 ** (self.level_db / 10) * np.exp2(-fall))
