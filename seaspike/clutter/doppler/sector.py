"""One sector's Doppler filter: when it learns, when it is fitted again, and what it forgets.

Once started, all of that depends on the dwells and their times, not on how many arrive together.
"""

from dataclasses import asdict, dataclass
from math import exp
from typing import Any, NamedTuple, Self

import numpy as np
from numpy import float32
from numpy.typing import NDArray

from seaspike.clutter.doppler.fit import fit, has_stepped
from seaspike.clutter.doppler.scores import EVERYTHING, LEVELS_AND_TAILS, NOTHING, score_dwells
from seaspike.clutter.doppler.spectrum import Sums, empty_sums, lay_out
from seaspike.clutter.doppler.targets import Targets
from seaspike.kernels.compiling import Floats, Real
from seaspike.pulses.doppler_bank import Samples, filter_bank
from seaspike.pulses.doppler_offset import dc_offset
from seaspike.pulses.doppler_score import log_independent_bins, to_height

AHEAD_DWELLS = 8  # learned before a first test; in more, a weak target would pass for sea
# Shares of memory_s. The first is not round, so that no rounding of a dwell's time decides it.
REFIT_AFTER, FORGOTTEN_AFTER = 0.2371, 5
YOUNG_KEEP = 0.7  # early sums were measured against poor models, so they fade sooner
CELLS_A_FIT = 5000  # for each zone. More would cost time, and teach little
DWELLS_A_PRODUCT = 8  # the weights need fewer samples than the tails do

TARGET_SCORES = 3.5, 5.0, 40.0  # likely, clear and certain: see ``Targets``
PRESENCE_S, PRESENCE_DWELLS = 1.0, 8  # a presence is measured over the longer of these


class Conditions(NamedTuple):
    """What may change from one message to the next."""

    pfa: float
    memory_s: float


class Run(NamedTuple):
    """Consecutive dwells, and the room for their lines."""

    dwells: Samples  # (dwells, pulses, cells)
    times: Real
    land: NDArray[np.uint32]  # (dwells, tiles), with a bit for each cell
    lines: Floats  # (dwells, 4, cells)

    def part(self, start: int, end: int) -> "Run":
        return Run._make(rows[start:end] for rows in self)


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
        self._rest_on(empty_sums(self.layout, self.bank.bins))
        self.progress = Progress(0, 0, 0, 0.0)

    @classmethod
    def learned_from(cls, run: Run, conditions: Conditions) -> Self:
        """A filter for the run's first dwells. Each pass over them learns what the next needs."""
        run = run.part(0, AHEAD_DWELLS)
        (count, pulses, cells), first = run.dwells.shape, run.dwells[0]
        gain = 1 / max(float(np.abs(first.view(float32)).max()), 1e-37)
        sector = cls(pulses, cells, gain, dc_offset(first, 0j), conditions.pfa)
        nothing = sector.sums
        # The level needs two of the sums, the weights three, and the tails all four. The last pass
        # counts the tails again, without the targets that the first count gives away.
        for known in 2, 3, 4, 4:
            sector.presence[:] = 0
            sector._scan(run, [EVERYTHING] * count)
            sector._rest_on(Sums(*sector.fresh[:known], *nothing[known:]))
        sector.progress = Progress(0, count, count, float(run.times[0]))
        return sector

    def keep_up(self, run: Run, conditions: Conditions) -> bool:
        """Fit again if that is due before this run. False if what was learned no longer holds."""
        progress, time, memory_s = self.progress, float(run.times[0]), conditions.memory_s
        if self.pfa != conditions.pfa:
            self.pfa = conditions.pfa
            self._fit()
        elapsed, new = abs(time - progress.time_of_fit), progress.seen - progress.seen_at_fit
        young = elapsed < REFIT_AFTER * memory_s
        if young and new < progress.seen_at_fit:
            return True
        if (
            elapsed > FORGOTTEN_AFTER * memory_s
            or has_stepped(self.model, self.fresh)
            or dc_offset(run.dwells[0], self.offset) != self.offset
        ):
            return False
        keep_old, keep = float32(YOUNG_KEEP if young else 1), float32(exp(-elapsed / memory_s))
        pairs = zip(self.sums, self.fresh, strict=True)
        self._rest_on(Sums(*((old * keep_old + fresh) * keep for old, fresh in pairs)))
        zone_cells = self.layout.cells // len(self.model.origin)
        progress.stride = max(1, new * zone_cells // CELLS_A_FIT)
        dwells = min(PRESENCE_S * new / max(elapsed, 1e-9), progress.seen / 2)
        progress.presence_fade = exp(-1 / max(dwells, PRESENCE_DWELLS))
        progress.seen_at_fit, progress.time_of_fit = max(progress.seen, 1), time
        return True

    def test(self, run: Run, conditions: Conditions) -> int:
        """Write the lines of as many dwells as come before the next fit, and say how many."""
        progress = self.progress
        due = progress.time_of_fit + REFIT_AFTER * conditions.memory_s
        in_time = max(int(run.times.searchsorted(due)), 1)
        count = min(in_time, 2 * progress.seen_at_fit - progress.seen)
        learning = [self._to_learn(progress.seen + index) for index in range(count)]
        self._scan(run, learning)
        progress.seen += count
        return count

    def state(self) -> dict[str, Any]:
        return {
            "size": [len(self.bank.taper), self.layout.cells],
            "samples": [self.gain, self.offset.real, self.offset.imag],
            "pfa": self.pfa,
            "presence": self.presence,
            "sums": list(self.sums),
            "fresh": list(self.fresh),
            "progress": asdict(self.progress),
        }

    @classmethod
    def restored(cls, state: dict[str, Any]) -> Self:
        (pulses, cells), (gain, *offset) = state["size"], state["samples"]
        sector = cls(pulses, cells, gain, complex(*offset), state["pfa"])
        sector.presence, sector.progress = state["presence"].copy(), Progress(**state["progress"])
        sector._rest_on(Sums(*state["sums"]))
        sector.fresh = Sums(*map(np.copy, state["fresh"]))
        return sector

    def _rest_on(self, sums: Sums) -> None:
        """``sums`` are those of the model in use, and ``fresh`` those gathered since."""
        self.sums, self.fresh = sums, empty_sums(self.layout, self.bank.bins)
        self._fit()

    def _fit(self) -> None:
        self.model = fit(self.layout, self.sums, self.pfa)
        self.first_shift = float(self.model.first_shift.mean())

    def _to_learn(self, dwell: int) -> int:
        turn, skipped = divmod(dwell, self.progress.stride)
        if skipped or dwell < self.progress.learned_ahead:
            return NOTHING
        is_due = turn % DWELLS_A_PRODUCT == 0 or dwell < AHEAD_DWELLS
        return EVERYTHING if is_due else LEVELS_AND_TAILS

    def _scan(self, run: Run, learning: list[int]) -> None:
        """Test as many of the run's dwells as ``learning`` has entries."""
        targets = Targets(self.presence, self.progress.presence_fade, *self.target_heights)
        given = run.dwells[: len(learning)], run.land, self.offset, self.gain
        known = self.bank, self.layout, self.model, targets
        score_dwells(*given, *known, np.array(learning, np.uint8), self.fresh, run.lines)
