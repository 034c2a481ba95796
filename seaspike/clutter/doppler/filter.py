"""Doppler detection: one score for each range cell of a dwell, whatever the sea's spectrum."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from seaspike.clutter.doppler.sector import Conditions, Run, SectorFilter
from seaspike.kernels.compiling import Flags, Indices, Real
from seaspike.kernels.tiles import TILE
from seaspike.pulses.doppler import Spectra

SECTORS = 16  # of azimuth: the sea's Doppler depends on the angle to the wind


class DopplerFilter:
    """Learns the sea's spectrum along range, in each sector, and scores each cell against it.

    ``spectrum.py`` gives the test. A sector that starts afresh first learns from several
    of the dwells at hand, so that a lone block does well. Apart from that, scores do not depend
    on how many dwells come in each call. All the dwells must be of one size.
    """

    def __init__(self) -> None:
        self.sectors: dict[int, SectorFilter] = {}
        self.first_shift = 0.0  # the last sector's

    def process(
        self,
        spectra: Spectra,
        times: Real,
        azimuth_deg: Real | None,
        land: Flags | None,
        conditions: Conditions,
    ) -> None:
        """Fill in the spectra, given each dwell's time and azimuth, and its cells on land."""
        count, _, cells = spectra.samples.shape
        whole = Run(spectra.samples, times, _tile_bits(land, count, cells), spectra.lines)
        for index, at, end in _runs(azimuth_deg, count):
            while at < end:
                run = whole if end - at == count else whole.part(at, end)
                if sector := self._ready(index, run, conditions):
                    at += sector.test(run, conditions)
                    spectra.offset, self.first_shift = sector.offset, sector.first_shift
                else:
                    spectra.lines[at], at = np.nan, at + 1
        spectra.score()

    def forget(self, azimuth_deg: Real, step_deg: float) -> None:
        """Learn afresh each sector that these azimuths, each so wide, fill a quarter of."""
        filled = np.bincount(_sectors(azimuth_deg)) * step_deg >= 360 / SECTORS / 4
        for index in np.flatnonzero(filled).tolist():
            self.sectors.pop(index, None)

    def state(self) -> dict[str, Any]:
        return {str(index): sector.state() for index, sector in self.sectors.items()}

    def restore(self, state: dict[str, Any]) -> None:
        self.sectors = {int(index): SectorFilter.restored(part) for index, part in state.items()}

    def _ready(self, index: int, run: Run, conditions: Conditions) -> SectorFilter | None:
        """The filter for this run. None if one must be learned, and the first dwell is blank."""
        sector = self.sectors.get(index)
        if sector is None or not sector.keep_up(run, conditions):
            if not run.dwells[0].any():
                return None
            sector = self.sectors[index] = SectorFilter.learned_from(run, conditions)
        return sector


def _sectors(azimuth_deg: Real) -> Indices:
    return np.rint(azimuth_deg * (SECTORS / 360)).astype(np.intp) % SECTORS


def _runs(azimuth_deg: Real | None, count: int) -> list[tuple[int, int, int]]:
    """(sector, start, end) for each run of dwells in one sector."""
    if azimuth_deg is None or not count:
        return [(0, 0, count)]
    sectors = _sectors(azimuth_deg)
    starts = [0, *(np.flatnonzero(np.diff(sectors)) + 1).tolist()]
    return list(zip(sectors[starts].tolist(), starts, [*starts[1:], count], strict=True))


def _tile_bits(flags: Flags | None, dwells: int, cells: int) -> NDArray[np.uint32]:
    """(dwells, tiles), with a bit for each cell that is flagged."""
    bits = np.zeros((dwells, -(-cells // TILE)), "<u4")
    if flags is not None:
        packed = np.packbits(flags, axis=1, bitorder="little")
        bits.view(np.uint8)[:, : packed.shape[1]] = packed
    return bits
