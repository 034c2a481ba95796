"""Doppler detection: one score for each range cell of a dwell, whatever the sea's spectrum."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import float32
from numpy.typing import NDArray

from seaspike.kernels.compiling import Floats, Indices
from seaspike.pulses.doppler_bank import Samples, filter_bank
from seaspike.pulses.doppler_scan import CYCLES
from seaspike.pulses.doppler_score import log_independent_bins, score_lines, to_powers
from seaspike.pulses.doppler_sector import SectorFilter

Real = NDArray[np.float64]

SECTORS = 16  # of azimuth: the sea's Doppler depends on the angle to the wind
AHEAD_DWELLS = 8  # learned before a first test; in more, a weak target would pass for sea


@dataclass(eq=False)
class Spectra:
    """The line that stands out most in each cell of some dwells."""

    # The first two are (dwells, cells), and NaN where blanked.
    root_score: Floats  # in clutter, a score is about a unit exponential
    amplitude: Floats  # of the line in one pulse, in the input's units
    offset: complex  # the DC offset that was taken from the last dwell
    first_shift: float  # of the log threshold, for a stream that has not counted its scores
    _lines: Floats
    _dwells: Samples

    def cycles(self, dwell: Indices, cell: Indices) -> Real:
        """These lines' Doppler, in cycles a pulse from -0.5 to 0.5. Positive is approaching."""
        return self._lines[dwell, CYCLES, cell].astype(float)

    def power_at(self, score: Real, dwell: Indices, cell: Indices) -> Real:
        """The powers at which these lines would have these scores, in the input's units."""
        power, log_bins = np.array(score, order="C"), log_independent_bins(self._dwells.shape[1])
        to_powers(power if power.ndim > 1 else power[None], dwell, cell, self._lines, log_bins)
        return power

    def map(self, dwell: int) -> Floats:
        """One dwell's (bins, cells) of power, from -0.5 cycles a pulse upwards."""
        pulses = self._dwells[dwell]
        bank, offset = filter_bank(len(pulses)), np.complex64(self.offset) * pulses.any(0)
        spectrum = np.fft.fft((pulses - offset) * bank.taper[:, None], bank.bins, axis=0)
        with np.errstate(over="ignore"):
            return np.asarray(np.abs(np.fft.fftshift(spectrum, 0)) ** 2, float32)


class DopplerFilter:
    """Learns the sea's spectrum along range, in each sector, and scores each cell against it.

    ``clutter/spectrum.py`` gives the test. A sector that starts afresh first learns from several
    of the dwells at hand, so that a lone block does well. Apart from that, scores do not depend
    on how many dwells come in each call. All the dwells must be of one size.
    """

    def __init__(self) -> None:
        self.sectors: dict[int, SectorFilter] = {}

    def process(
        self, dwells: Samples, times: Real, azimuth_deg: Real | None, memory_s: float, pfa: float
    ) -> Spectra:
        """Score (dwells, pulses, cells) of finite I/Q, given each dwell's time and bearing."""
        count, pulses, cells = dwells.shape
        dwells = dwells.view()
        dwells.setflags(write=False)  # the kernel would be compiled again for writeable arrays
        lines, offset, first_shift = np.empty((count, 4, cells), float32), 0j, 0.0
        for index, at, end in _runs(azimuth_deg, count):
            while at < end:
                if sector := self._ready(index, dwells[at:end], float(times[at]), memory_s, pfa):
                    at += sector.test(dwells[at:end], times[at:end], memory_s, lines[at:end])
                    offset, first_shift = sector.offset, sector.first_shift
                else:
                    lines[at], at = np.nan, at + 1
        root_score, amplitude = np.empty((count, cells), float32), np.empty((count, cells), float32)
        score_lines(lines, log_independent_bins(pulses), root_score, amplitude)
        return Spectra(root_score, amplitude, offset, first_shift, lines, dwells)

    def state(self) -> dict[str, Any]:
        return {str(index): sector.state() for index, sector in self.sectors.items()}

    def restore(self, state: dict[str, Any]) -> None:
        self.sectors = {int(index): SectorFilter.restored(part) for index, part in state.items()}

    def _ready(
        self, index: int, dwells: Samples, time: float, memory_s: float, pfa: float
    ) -> SectorFilter | None:
        """The filter for these dwells. None if one must be learned, and the first is blank."""
        sector = self.sectors.get(index)
        if sector is None or not sector.keep_up(dwells[0], time, memory_s):
            if not dwells[0].any():
                return None
            sector = self.sectors[index] = SectorFilter.learned_from(
                dwells[:AHEAD_DWELLS], time, pfa
            )
        elif sector.pfa != pfa:
            sector.aim(pfa)
        return sector


def _runs(azimuth_deg: Real | None, count: int) -> list[tuple[int, int, int]]:
    """(sector, start, end) for each run of dwells in one sector."""
    if azimuth_deg is None or not count:
        return [(0, 0, count)]
    sectors = np.rint(azimuth_deg * (SECTORS / 360)).astype(int) % SECTORS
    starts = [0, *(np.flatnonzero(np.diff(sectors)) + 1).tolist()]
    return list(zip(sectors[starts].tolist(), starts, [*starts[1:], count], strict=True))
