"""One sector's Doppler filter: when it learns, when it is fitted again, and what it forgets.

Once started, all of that depends on the dwells and their times, not on how many arrive together.
"""

from dataclasses import asdict, dataclass
from math import exp
from typing import Any, Self

import numpy as np
from numpy import float32
from numpy.typing import NDArray

from seaspike.clutter.spectrum import Sums, empty_sums, lay_out
from seaspike.clutter.spectrum_fit import fit, has_stepped
from seaspike.clutter.spectrum_targets import Targets
from seaspike.kernels.compiling import Floats
from seaspike.pulses.doppler_bank import Samples, filter_bank
from seaspike.pulses.doppler_scan import EVERYTHING, LEVELS_AND_TAILS, NOTHING, scan
from seaspike.pulses.doppler_score import log_independent_bins, to_height

Real = NDArray[np.float64]

# Shares of memory_s. The first is not round, so that no rounding of a dwell's time decides it.
REFIT_AFTER, FORGOTTEN_AFTER = 0.2371, 5
YOUNG_KEEP = 0.7  # early sums were measured against poor models, so they fade sooner
CELLS_A_FIT = 5000  # for each zone. More would cost time, and teach little
DWELLS_A_PRODUCT = 8  # the weights need fewer samples than the tails do

TARGET_SCORES = 3.5, 5.0, 40.0  # likely, clear and certain: see ``Targets``
PRESENCE_S, PRESENCE_DWELLS = 1.0, 8  # a presence is measured over the longer of these
OFFSET_CELLS = 256


@dataclass
class Progress:
    """How far learning has come, in dwells."""

    seen: int
    learned_ahead: int  # at the start, before they were tested
    seen_at_fit: int
    time_of_fit: float
    stride: int = 1  # one dwell in this many is learned
    presence_fade: float = exp(-1 / PRESENCE_DWELLS)


class SectorFilter:
    """Tests dwells against the spectrum that it has learned from earlier ones."""

    def __init__(self, pulses: int, cells: int, gain: float, offset: complex, pfa: float) -> None:
        self.bank, self.layout = filter_bank(pulses), lay_out(pulses, cells)
        self.gain, self.offset, self.pfa = gain, offset, pfa
        self.target_heights = [to_height(s, log_independent_bins(pulses)) for s in TARGET_SCORES]
        self.presence = np.zeros(cells + 2, float32)
        self._fit(self._no_sums())
        self.progress = Progress(0, 0, 0, 0.0)

    @classmethod
    def learned_from(cls, dwells: Samples, time: float, pfa: float) -> Self:
        """A filter for these very dwells. Each pass over them learns what the next one needs."""
        count, pulses, cells = dwells.shape
        peak = float(np.abs(dwells[0].view(float32)).max())
        sector = cls(pulses, cells, 1 / max(peak, 1e-37), _offset(dwells[0], 0j), pfa)
        lines, nothing = np.empty((count, 4, cells), float32), sector.sums
        # The level needs two of the sums, the weights three, and the tails all four. The last pass
        # counts the tails again, without the targets that the first count gives away.
        for known in 2, 3, 4, 4:
            sector.presence[:] = 0
            sector._scan(dwells, np.full(count, EVERYTHING, np.uint8), lines)
            sector._fit(Sums(*sector.fresh[:known], *nothing[known:]))
        sector.progress = Progress(0, count, count, time)
        return sector

    def aim(self, pfa: float) -> None:
        """Fit the model to what it already rests on, so that it is right at this rate."""
        self.pfa, self.model = pfa, fit(self.layout, self.sums, pfa)
        self.first_shift = float(self.model.first_shift.mean())

    def keep_up(self, dwell: Samples, time: float, memory_s: float) -> bool:
        """Fit again if that is due before this dwell. False if what was learned no longer holds."""
        progress = self.progress
        elapsed, new = abs(time - progress.time_of_fit), progress.seen - progress.seen_at_fit
        young = elapsed < REFIT_AFTER * memory_s
        if young and new < progress.seen_at_fit:
            return True
        if (
            elapsed > FORGOTTEN_AFTER * memory_s
            or has_stepped(self.model, self.fresh)
            or _offset(dwell, self.offset) != self.offset
        ):
            return False
        keep_old, keep = float32(YOUNG_KEEP if young else 1), float32(exp(-elapsed / memory_s))
        pairs = zip(self.sums, self.fresh, strict=True)
        self._fit(Sums(*((old * keep_old + fresh) * keep for old, fresh in pairs)))
        zone_cells = dwell.shape[1] // len(self.model.origin)
        progress.stride = max(1, new * zone_cells // CELLS_A_FIT)
        dwells = min(PRESENCE_S * new / max(elapsed, 1e-9), progress.seen / 2)
        progress.presence_fade = exp(-1 / max(dwells, PRESENCE_DWELLS))
        progress.seen_at_fit, progress.time_of_fit = max(progress.seen, 1), time
        return True

    def test(self, dwells: Samples, times: Real, memory_s: float, lines: Floats) -> int:
        """Write the lines of as many dwells as come before the next fit, and say how many."""
        progress = self.progress
        in_time = int(times.searchsorted(progress.time_of_fit + REFIT_AFTER * memory_s))
        count = min(max(in_time, 1), 2 * progress.seen_at_fit - progress.seen)
        lessons = [self._lesson(progress.seen + index) for index in range(count)]
        self._scan(dwells[:count], np.array(lessons, np.uint8), lines)
        progress.seen += count
        return count

    def state(self) -> dict[str, Any]:
        return {
            "size": [len(self.bank.taper), len(self.presence) - 2],
            "samples": [self.gain, self.offset.real, self.offset.imag],
            "pfa": self.pfa,
            "presence": self.presence,
            "sums": list(self.sums),
            "fresh": list(self.fresh),
            "progress": asdict(self.progress),
        }

    @classmethod
    def restored(cls, state: dict[str, Any]) -> Self:
        gain, *offset = state["samples"]
        sector = cls(state["size"][0], state["size"][1], gain, complex(*offset), state["pfa"])
        sector.presence, sector.progress = state["presence"].copy(), Progress(**state["progress"])
        sector._fit(Sums(*state["sums"]))
        sector.fresh = Sums(*map(np.copy, state["fresh"]))
        return sector

    def _fit(self, sums: Sums) -> None:
        """``sums`` are those of the model in use, and ``fresh`` those gathered since."""
        self.sums, self.fresh = sums, self._no_sums()
        self.aim(self.pfa)

    def _lesson(self, dwell: int) -> int:
        turn, skipped = divmod(dwell, self.progress.stride)
        if skipped or dwell < self.progress.learned_ahead:
            return NOTHING
        return EVERYTHING if turn % DWELLS_A_PRODUCT == 0 or dwell < 8 else LEVELS_AND_TAILS

    def _no_sums(self) -> Sums:
        return empty_sums(self.layout, self.bank.bins)

    def _scan(self, dwells: Samples, lessons: NDArray[np.uint8], lines: Floats) -> None:
        targets = Targets(self.presence, self.progress.presence_fade, *self.target_heights)
        known = self.offset, self.gain, self.bank, self.layout, self.model, targets
        scan(dwells, *known, lessons, self.fresh, lines)


def _offset(dwell: Samples, assumed: complex) -> complex:
    """The receiver's DC offset: the median over range of each cell's mean.

    ``assumed`` stands unless it is clearly wrong. What it leaves is learned, like any steady line.
    """
    means = dwell[:, :: -(-dwell.shape[1] // OFFSET_CELLS)].mean(0, np.complex128)
    means = means[means != 0]
    if len(means) < 4:
        return assumed
    centre = complex(_median(means.real), _median(means.imag))
    doubt = _median(np.abs(means - centre)) * (1 + 4 / len(means) ** 0.5)
    return centre if abs(centre - assumed) > doubt + 1e-6 * abs(centre) else assumed


def _median(values: Real) -> float:
    """On so few values, this takes a tenth of the time of ``np.median``."""
    ordered = np.sort(values)
    return float(ordered[len(values) // 2] + ordered[(len(values) - 1) // 2]) / 2
