"""Land, learned on a grid that is fixed to the ground.

Land is a field of fixed echoes that is larger than any ship. Brightness does not make it land: far
or low land is patchy and faint, and a tanker is bright.
"""

import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seaspike.kernels.compiling import lean_kernel
from seaspike.tracking.geometry import Geometry
from seaspike.tracking.patches import choose_land
from seaspike.tracking.rasters import flags_of, runs_of
from seaspike.tracking.rows import Floats, Rows
from seaspike.tracking.squares import SIZE, Grid, Places, look_up, paint

MARGIN = 1.05  # beyond the radar's range, so that the grid need not follow each move
MEMORY_SCANS = 24
FIXED = 0.3  # the share of scans in which a fixed echo shows
STILL_FIXED = 0.2  # once it is land
SOLID = 0.7  # which sea clutter does not reach
EARLY_SCANS, SURVEY_SCANS = 8, 4  # land is surveyed in each early scan, then in one of so many
# The clutter map's land is kept for so many more surveys each time, up to a limit. Afloat it comes
# and goes, but what it shows only once may have been a shower.
CHARTED_SURVEYS, MOST_CHARTED = 3, 8


class LandMap:
    def __init__(self, reach_m: float, radar: complex) -> None:
        self.reach_m = reach_m
        self.square_m = 2 * MARGIN * reach_m / SIZE
        self.corner = radar - SIZE / 2 * self.square_m * (1 + 1j)
        self.scans = 0
        self.seen = np.zeros((SIZE, SIZE), np.uint8)  # in this scan
        self.share = np.zeros((SIZE, SIZE), np.uint8)  # of scans with an echo, in 255ths
        self.land = np.zeros((SIZE, SIZE), bool)
        self.solid = np.zeros((SIZE, SIZE), bool)  # land that is not merely a rough sea
        self.adopted = np.zeros((SIZE, SIZE), np.uint8)  # from the clutter map, in this scan
        self.charted = np.zeros((SIZE, SIZE), np.uint8)  # for how many more surveys that holds
        self._packed: list[bytes] | None = None

    def paint(self, runs: Rows, radar: complex, geometry: Geometry) -> None:
        """Mark these runs as seen, and those on land as land."""
        origin = (radar - self.corner) / self.square_m
        paint(runs, self.seen, self.land, origin, self.square_m, geometry)

    def at(self, places: Places) -> NDArray[np.bool_]:
        return look_up(self.land, (places - self.corner) / self.square_m)

    def adopt(self, land: Grid, bearing_deg: Floats, radar: complex, geometry: Geometry) -> None:
        """Take in the clutter map's land, as (dwells, cells), since it yields no detections."""
        runs = runs_of(land)
        # It comes with a strip of shore, which would reach out to the boats close inshore.
        shore, first = int(2 * self.square_m / geometry.range_step_m), runs["first"]
        first += np.minimum(shore, (runs["last"] - first) // 2)
        runs["bearing"] = bearing_deg[runs["line"].astype(np.intp)]
        origin = (radar - self.corner) / self.square_m
        paint(runs, self.adopted, self.land, origin, self.square_m, geometry)

    @property
    def surveys_next(self) -> bool:
        """Whether a survey is due at the end of this scan."""
        return self.scans < EARLY_SCANS or (self.scans + 1) % SURVEY_SCANS == 0

    def adopts_next(self, is_afloat: bool) -> bool:
        """Whether to adopt the clutter map's land in this scan. A fixed site's seldom changes."""
        is_rare = self.scans >= EARLY_SCANS and not is_afloat
        return self.surveys_next and not (is_rare and self.scans // SURVEY_SCANS % 2)

    def end_scan(self) -> None:
        self.scans += 1
        _learn(self.share.ravel(), self.seen.ravel(), 256 // min(self.scans, MEMORY_SCANS))
        self._packed = None

    def survey(self, radar: complex, beam_deg: float, vessels: Places, radii_m: Grid) -> None:
        """Decide what is land. Vessels under way are not, however slow or close inshore."""
        least = min(max(FIXED, 1.5 / self.scans), 0.9)  # twice, as soon as there are two scans
        fixed, solid = np.empty((2, SIZE, SIZE), bool)
        grids = self.share, self.land, self.adopted, self.charted, fixed, solid
        _find_fixed(int(255 * least), *(grid.ravel() for grid in grids))
        squares = (vessels - self.corner) / self.square_m
        for at, radius in zip(squares.tolist(), (radii_m / self.square_m).tolist(), strict=True):
            rows, columns = (
                slice(max(int(middle - radius), 0), max(int(middle + radius) + 1, 0))
                for middle in (at.imag, at.real)
            )
            fixed[rows, columns] = False
        runs = runs_of(fixed)
        origin = (radar - self.corner) / self.square_m
        chosen = choose_land(runs, solid, origin, self.square_m, beam_deg)
        self.land = flags_of(runs, chosen, fixed.shape, 1)
        self.solid, self._packed = self.land & solid, None
        self._follow(radar)

    def _follow(self, radar: complex) -> None:
        """Keep the radar near the middle, by moving the grid a whole number of squares."""
        off = (radar - self.corner) / self.square_m - SIZE / 2 * (1 + 1j)
        if abs(off) > SIZE / 2 * (1 - 1 / MARGIN) / 2:
            east, north = (min(max(round(part), -SIZE), SIZE) for part in (off.real, off.imag))
            for grid in self.share, self.charted, self.land, self.solid:
                grid[:] = np.pad(grid, SIZE)[SIZE + north :, SIZE + east :][:SIZE, :SIZE]
            self.corner += complex(round(off.real), round(off.imag)) * self.square_m

    def state(self) -> dict[str, Any]:
        if self._packed is None:
            flags = map(np.packbits, (self.land, self.solid))
            self._packed = [_pack(grid) for grid in (self.share, self.charted, *flags)]
        return {
            "reach_m": self.reach_m,
            "corner": [self.corner.real, self.corner.imag],
            "scans": self.scans,
            "grids": [*self._packed, *(_pack(np.packbits(g)) for g in (self.seen, self.adopted))],
        }

    @classmethod
    def restored(cls, state: dict[str, Any]) -> "LandMap":
        self = cls(state["reach_m"], 0j)
        self.corner, self.scans = complex(*state["corner"]), state["scans"]
        grids = [np.frombuffer(zlib.decompress(grid), np.uint8) for grid in state["grids"]]
        self.share.ravel()[:], self.charted.ravel()[:], *flags = grids
        for grid, bits in zip((self.land, self.solid, self.seen, self.adopted), flags, strict=True):
            grid.ravel()[:] = np.unpackbits(bits)
        return self


def _pack(grid: Grid) -> bytes:
    return zlib.compress(grid.tobytes(), 1)


@lean_kernel
def _learn(share: NDArray[np.uint8], seen: NDArray[np.uint8], rate: int) -> None:
    """Move each share ``rate`` 256ths of the way to all or none, and clear ``seen``."""
    for i in range(len(share)):
        mixed = share[i] * np.uint16(256 - rate) + seen[i] * np.uint16(255 * rate)
        share[i], seen[i] = np.uint16(mixed) >> 8, 0


@lean_kernel
def _find_fixed(
    least: int, share: Grid, land: Grid, adopted: Grid, charted: Grid, fixed: Grid, solid: Grid
) -> None:
    """Move what was adopted into ``charted``, which ages, and fill in ``fixed`` and ``solid``."""
    for i in range(len(share)):
        longer = min(charted[i] + np.uint8(CHARTED_SURVEYS), np.uint8(MOST_CHARTED))
        charted[i] = longer if adopted[i] else charted[i] - np.uint8(charted[i] > 0)
    for i in range(len(share)):
        adopted[i] = 0
    fixed_share, still_fixed = np.uint8(least), np.uint8(255 * STILL_FIXED)
    for i in range(len(share)):
        shows = (share[i] > fixed_share) | (land[i] & (share[i] > still_fixed))
        fixed[i] = shows | (charted[i] > 0)
    for i in range(len(share)):
        solid[i] = (share[i] > np.uint8(255 * SOLID)) | (charted[i] > 0)
