"""Motion over the ground.

A place is the complex number north + i east, in metres, so that its angle is its true bearing.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf

import numpy as np
from numpy.typing import ArrayLike

from seaspike.errors import SettingError
from seaspike.simulation.checks import require, require_finite
from seaspike.simulation.sea import Complex, Real


@dataclass(frozen=True)
class Route:
    """A start, and a steady speed from there.

    Each of the ``legs`` is (seconds, degrees a second to starboard), and they repeat:
    ``[(120, 0), (30, 6)]`` plies to and fro for ever. With none, the course is straight.
    """

    east_m: float = 0.0
    north_m: float = 0.0
    speed_mps: float = 0.0
    course_deg: float = 0.0
    legs: Sequence[tuple[float, float]] = ()

    def __post_init__(self) -> None:
        require_finite(self, "east_m", "north_m", "course_deg")
        require(self, "finite, and 0 or more", lambda speed: 0 <= speed < inf, "speed_mps")
        if not all(0 < seconds < inf and abs(rate) < inf for seconds, rate in self.legs):
            raise SettingError("each leg must be (seconds over 0, degrees a second), both finite")

    def at(self, time: ArrayLike) -> tuple[Complex, Complex]:
        """The place at each time, and the heading as a unit vector."""
        starts, rates, turned, run = self._lap
        laps, within = np.divmod(time, starts[-1])
        leg = np.searchsorted(starts[:-1], within, "right") - 1
        seconds = within - starts[leg]

        # Whole laps are equal steps, each turned from the last: a geometric series.
        lap_turn = np.angle(np.exp(1j * turned[-1]))
        whole_laps = run[-1] * _arc(laps, lap_turn) / _arc(1, lap_turn)
        this_lap = run[leg] + np.exp(1j * turned[leg]) * _arc(seconds, rates[leg])
        course = np.exp(1j * np.radians(self.course_deg))
        way = course * (whole_laps + np.exp(1j * laps * lap_turn) * this_lap)
        heading = course * np.exp(1j * (laps * lap_turn + turned[leg] + rates[leg] * seconds))
        return complex(self.north_m, self.east_m) + self.speed_mps * way, heading

    @cached_property
    def _lap(self) -> tuple[Real, Real, Real, Complex]:
        """Each leg's start and rate of turn, and the angle and the way made before it."""
        seconds, rates_deg = np.array(self.legs or [(1, 0)], float).T
        rates = np.radians(rates_deg)
        turned = np.cumulative_sum(seconds * rates, include_initial=True)
        steps = np.exp(1j * turned[:-1]) * _arc(seconds, rates)
        starts = np.cumulative_sum(seconds, include_initial=True)
        return starts, rates, turned, np.cumulative_sum(steps, include_initial=True)


def _arc(length: ArrayLike, curvature: ArrayLike) -> Complex:
    """The chord of an arc that sets out along the real axis."""
    angle = np.multiply(length, curvature)
    return np.asarray(length * np.sinc(angle / (2 * np.pi)) * np.exp(0.5j * angle))
