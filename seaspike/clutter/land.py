"""A stream's land: when to look for it, and blanking it."""

import numpy as np
from numpy import float32

from seaspike.clutter.ground import BLOCK_CELLS, Ground
from seaspike.clutter.schedule import spread_out
from seaspike.clutter.shores import find_land
from seaspike.kernels.compiling import Flags, Floats, Real, lean_kernel
from seaspike.pulses.dwells import Dwells
from seaspike.settings import Settings
from seaspike.snapshot import Stateful

FEWEST_CELLS = 64
QUICK_LOOKS, SURE_LOOKS, LOOKS_APART_S = 8, 16, 1.0  # when staring
YOUNG_SCANS, SCANS_APART = 4, 8  # when turning, it looks in each scan, then in every eighth


class Land(Stateful):
    saved = ("ground", "is_land", "looked_at")

    def __init__(self, cells: int, turning: bool) -> None:
        self.cells, self.turning, self.ground = cells, turning, Ground(cells, turning)
        self.is_land: Flags | None = None  # for each place of the ground; None if there is none
        self.looked_at = 0.0  # the time or, when turning, the scan

    def learn(
        self, dwells: Dwells, bearings: Real, settings: Settings, under_way: bool
    ) -> Real | None:
        """Look at these dwells if it is time to. Returns any bearings where the land changed."""
        if self.cells < FEWEST_CELLS:
            return None
        if not (
            self._scan(dwells, bearings, under_way)
            if self.turning
            else self._stare(dwells, bearings)
        ):
            return None
        brief = not self.turning and self.ground.looks[0] < SURE_LOOKS
        old, self.is_land = self.is_land, find_land(self.ground, settings, brief, under_way)
        maps = [flags for flags in (old, self.is_land) if flags is not None]
        if not maps:
            return None
        changed = (maps[0] if len(maps) == 1 else maps[0] != maps[1]).mean(1)
        return (np.flatnonzero(changed > 0.1) + 0.5) * (360 / len(changed))

    def blank(self, amplitude: Floats, bearings: Real) -> tuple[Floats, Flags | None, int]:
        """The amplitudes with NaN on land, those cells' flags if there are any, and their count."""
        if self.is_land is None:
            return amplitude, None, 0
        blanked, flags = np.empty_like(amplitude), np.empty(amplitude.shape, bool)
        count = _blank(amplitude, bearings, self.is_land, blanked, flags)
        return blanked, flags if count else None, count

    def _scan(self, dwells: Dwells, bearings: Real, under_way: bool) -> bool:
        """True at the end of a scan that was looked at, from the second on."""
        scan, was = int(dwells.scans + 1e-6), int(self.looked_at)
        self.looked_at = scan
        if is_due := under_way or was < YOUNG_SCANS or was % SCANS_APART == 0:
            self.ground.look(dwells.envelope(), np.arange(len(bearings)), bearings, under_way)
        return is_due and scan > max(was, 1)

    def _stare(self, dwells: Dwells, bearings: Real) -> bool:
        """True after each look, from the third on."""
        looks = self.ground.looks.item(0)
        if looks >= QUICK_LOOKS and abs(dwells.time - self.looked_at) < LOOKS_APART_S:
            return False
        self.looked_at = dwells.time
        rows = spread_out(len(dwells.amplitude), max(QUICK_LOOKS - looks, 1))
        self.ground.look(dwells.envelope(), rows, bearings, False)
        return bool(self.ground.looks[0] >= 3)


@lean_kernel
def _blank(amplitude: Floats, bearings: Real, is_land: Flags, out: Floats, flags: Flags) -> int:
    count, (rows, blocks) = 0, is_land.shape
    for dwell in range(len(out)):
        land = is_land[int(bearings[dwell] * (rows / 360)) % rows if len(bearings) else 0]
        given, blanked, flagged = amplitude[dwell], out[dwell], flags[dwell]
        fours = flagged[: BLOCK_CELLS * blocks].view(np.int32)
        for block in range(blocks):
            fours[block] = 0x01010101 if land[block] else 0
        flagged[BLOCK_CELLS * blocks :] = land[-1]
        for cell in range(len(given)):
            blanked[cell] = float32(np.nan) if flagged[cell] else given[cell]
            count += flagged[cell]
    return count
