"""A turning radar: its antenna's pattern, and its receiver."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from seaspike.simulation.checks import (
    require,
    require_choice,
    require_count,
    require_finite,
    require_positive,
)
from seaspike.simulation.sea import Real

Output = Literal["log", "thresholded", "power", "iq"]

_CUT_DB = 11  # thresholded video keeps what stands this far over the mean sea and noise


@dataclass(frozen=True)
class Radar:
    """A point of RCS s dBsm at R metres, on the beam's axis, gives a level in dB of

        s + ``radar_constant_db`` - 40 log10 R

    and the noise lies at ``noise_db``. The defaults put 1 m² at 2 km 20 dB over the noise.
    """

    cells: int = 1024
    range_step_m: float = 7.5
    range_start_m: float = 0.0
    spokes: int = 2048  # in each scan
    scan_s: float = 2.5
    beamwidth_deg: float = 1.3  # one way, between the half-power points
    side_lobe_db: float = -27.0  # one way, of the first; the others fall off with angle
    radar_constant_db: float = 167.0
    noise_db: float = 15.0
    output: Output = "log"  # log and thresholded are 8-bit counts, which clip
    db_per_count: float = 0.4
    silent_deg: tuple[float, float] | None = None  # it sends nothing from one azimuth to the other
    latitude: float = 50.0
    longitude: float = -5.0

    def __post_init__(self) -> None:
        require_count(self, "cells", "spokes")
        require_positive(self, "range_step_m", "scan_s", "db_per_count")
        require_finite(self, "radar_constant_db", "noise_db", "longitude")
        require(self, "0 or more", lambda metres: metres >= 0, "range_start_m")
        require(self, "from 0.1 to 30", lambda width: 0.1 <= width <= 30, "beamwidth_deg")
        require(self, "under 0", lambda level: level < 0, "side_lobe_db")
        require(self, "from -90 to 90", lambda degrees: abs(degrees) <= 90, "latitude")
        require_choice("output", self.output, get_args(Output))

    @property
    def prf_hz(self) -> float:
        return self.spokes / self.scan_s

    @property
    def range_m(self) -> Real:
        return self.range_start_m + self.range_step_m * np.arange(self.cells, dtype=float)

    @property
    def settings(self) -> dict[str, Any]:
        """What a ``Detector`` needs to know of this radar."""
        settings: dict[str, Any] = {
            "range_start_m": self.range_start_m,
            "range_step_m": self.range_step_m,
            "prf_hz": self.prf_hz,
            "azimuth_step_deg": 360 / self.spokes,
            "beamwidth_deg": self.beamwidth_deg,
            "radar_constant_db": self.radar_constant_db,
            "latitude": self.latitude,
            "longitude": self.longitude,
        }
        if self.output != "iq":
            settings["values"] = self.output
        if self.output in ("log", "thresholded"):
            settings["db_per_count"] = self.db_per_count
        return settings

    def snr(self, rcs_m2: Real, range_m: Real) -> Real:
        """The radar equation: an echo's power over the noise, on the beam's axis."""
        gain = 10 ** ((self.radar_constant_db - self.noise_db) / 10)
        return np.asarray(gain * rcs_m2 / np.maximum(range_m, self.range_step_m) ** 4)

    def gain(self, off_axis_rad: Real) -> Real:
        """The two-way power pattern: a Gaussian beam, with a side lobe in each beamwidth beyond."""
        beams = np.abs(off_axis_rad) / np.radians(self.beamwidth_deg)
        lobes = (beams > 1.5) * (2 * np.cos(np.pi * beams) / np.maximum(beams, 1.5)) ** 2
        return np.asarray((np.exp2(-4 * beams**2) + 10 ** (self.side_lobe_db / 10) * lobes) ** 2)

    def transmits(self, azimuth_deg: Real) -> NDArray[np.bool_]:
        first, last = self.silent_deg or (0, 0)
        return np.asarray((azimuth_deg - first) % 360 >= (last - first) % 360)

    def receive(self, iq: NDArray[np.complex64], background: NDArray[Any]) -> NDArray[Any]:
        """The radar's output, from I/Q and the background's mean power, both over the noise."""
        if self.output == "iq":
            return np.asarray(iq * 10 ** (self.noise_db / 20))
        power = iq.real**2 + iq.imag**2
        if self.output == "power":
            return np.asarray(power * 10 ** (self.noise_db / 10))
        level_db = 10 * np.log10(power + 1e-30) + self.noise_db
        counts = np.rint(level_db / self.db_per_count).clip(0, 255).astype(np.uint8)
        if self.output == "thresholded":
            counts *= power > background * 10 ** (_CUT_DB / 10)
        return np.asarray(counts)
