"""Which dwells the clutter map learns from, and how fast it forgets them."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby
from math import ceil, exp, log
from typing import NamedTuple

import numpy as np

from seaspike.kernels.compiling import Floats, Indices
from seaspike.pulses.dwells import Dwells
from seaspike.snapshot import Stateful

FADES = 5  # a dwell's weight falls by this many factors of e over the memory's length
HELD_CELLS = 2**15, 2**17  # one dwell in 24 is learned, or what keeps this many cells in mind
WARM_CELLS = 2**14
SAMPLED_CELLS = 2**15  # of a batch, for the law of its clutter; its level takes them all
BATCH_CELLS = 2**19

YOUNG_VISITS, VISITS_APART, HELD_VISITS = 4, 4, 4  # a sector learns at each, then at every fourth
LONG_STAY_CELLS = 2**17  # an antenna that lingers this long in a sector has come to it again


class Batch(NamedTuple):
    """Dwells of one sector, none of them wholly blanked."""

    sector: int
    amplitude: Floats
    tiles: Floats
    kept: float  # the weight that stays on what the sector had learned

    @property
    def sampled(self) -> int:
        """How many of the dwells are enough for the clutter's law."""
        cells = self.amplitude.shape[1]
        return min(len(self.tiles), max(SAMPLED_CELLS // cells, min(8, 2**18 // cells), 1))


@lru_cache(maxsize=64)
def spread_out(rows: int, most: int) -> Indices:
    """Up to ``most`` of so many rows, evenly spaced."""
    return np.arange(rows) if rows <= most else (rows // 2 + np.arange(most) * rows) // most


class _Waiting(Stateful):
    """Dwells are learned in batches, since a fit costs as much as testing 50,000 cells."""

    def __init__(self) -> None:
        self.amplitudes: list[Floats] = []
        self.tiles: list[Floats] = []
        self.waiting = 0  # cells

    def _wait(self, amplitude: Floats, tiles: Floats, most: int) -> None:
        if len(tiles) > most:
            rows = spread_out(len(tiles), max(most, 1))
            amplitude, tiles = amplitude.take(rows, 0), tiles.take(rows, 0)
        self.amplitudes.append(amplitude)
        self.tiles.append(tiles)
        self.waiting += amplitude.size

    def _batch(self, sector: int, kept: float) -> Batch:
        amplitude, tiles = self.amplitudes[0], self.tiles[0]
        if len(self.tiles) > 1:
            amplitude, tiles = np.concatenate(self.amplitudes), np.concatenate(self.tiles)
        self.amplitudes, self.tiles, self.waiting = [], [], 0
        return Batch(sector, amplitude, tiles, kept)


class ByClock(_Waiting):
    """A staring radar's one sector, which fades by the clock."""

    saved = (
        *("amplitudes", "tiles", "waiting", "held", "seen"),
        *("learned_at", "started_at", "full_until"),
    )

    def __init__(self) -> None:
        super().__init__()
        self.held, self.seen = 0.0, 0  # cells: in mind at the last batch, and ever
        self.learned_at = self.started_at = self.full_until = 0.0

    def warming_up(self, dwells: Dwells, memory_s: float, sector: Indices) -> bool:
        if self.seen >= WARM_CELLS:
            return False
        return not self.seen or abs(dwells.time - self.started_at) < _life(dwells, memory_s)

    def batches(
        self, amplitude: Floats, tiles: Floats, sector: Indices, dwells: Dwells, memory_s: float
    ) -> Iterable[Batch]:
        if self.learned_at <= dwells.time < self.full_until:
            return ()
        cells, life = amplitude.shape[1], _life(dwells, memory_s)
        kept = exp(-abs(dwells.time - self.learned_at) / life) if self.held else 0.0
        passing = life / (dwells.interval or np.inf) * cells
        held, enough = self.held * kept, min(max(passing / 24, HELD_CELLS[0]), HELD_CELLS[1])
        if held + self.waiting >= enough:
            self.full_until = dwells.time + life * log(max(held / max(enough - self.waiting, 1), 1))
            return ()
        wanted = enough - held - self.waiting if held > enough / 4 else BATCH_CELLS
        self._wait(amplitude, tiles, ceil(wanted / cells))
        self.started_at = self.started_at if self.seen else dwells.time
        self.seen += amplitude.size
        if self.waiting < min(held / 2, SAMPLED_CELLS):
            return ()
        batch = self._batch(0, kept if kept > 1e-4 else 0.0)
        self.held, self.learned_at = held + batch.sampled * cells, dwells.time
        return (batch,)

    def forget(self, sectors: Indices) -> None:
        self.amplitudes, self.tiles, self.waiting, self.held = [], [], 0, 0.0
        self.full_until = self.learned_at


def _life(dwells: Dwells, memory_s: float) -> float:
    """The time in which a dwell's weight falls by e; without a clock, that of a fair sample."""
    if dwells.timed:
        return memory_s / FADES
    return dwells.interval * max(256, 2**16 / dwells.amplitude.shape[1])


class ByScan(_Waiting):
    """A turning radar's sectors. Each learns as the beam leaves it, and fades by the scan."""

    saved = ("amplitudes", "tiles", "waiting", "held", "visits", "sector", "stayed", "learning")

    def __init__(self, sectors: int) -> None:
        super().__init__()
        self.held, self.visits = np.zeros(sectors), np.zeros(sectors, np.int64)
        self.sector, self.stayed, self.learning = -1, 0, False  # of the present visit

    def warming_up(self, dwells: Dwells, memory_s: float, sector: Indices) -> bool:
        return dwells.scans < 3 and bool((self.visits[sector] - (sector == self.sector) < 1).any())

    def batches(
        self, amplitude: Floats, tiles: Floats, sector: Indices, dwells: Dwells, memory_s: float
    ) -> Iterator[Batch]:
        stop = 0
        for here, run in groupby(sector.tolist()):
            first, stop = stop, stop + len([*run])
            if here != self.sector or self.stayed >= LONG_STAY_CELLS:
                if self.waiting:
                    yield self._leave()
                self._enter(here)
            self.stayed += (stop - first) * amplitude.shape[1]
            if self.learning:
                self._wait(
                    amplitude[first:stop], tiles[first:stop], BATCH_CELLS // len(amplitude.T)
                )
        if self.waiting and self.waiting >= 2 * self.held[self.sector]:  # it cannot wait
            yield self._leave()

    def forget(self, sectors: Indices) -> None:
        self.held[sectors] = 0

    def _enter(self, sector: int) -> None:
        self.visits[sector] += 1
        visits = int(self.visits[sector])
        is_young = visits <= YOUNG_VISITS or self.held[sector] < WARM_CELLS
        self.sector, self.stayed = sector, 0
        self.learning = bool(is_young or (visits + sector) % VISITS_APART == 0)

    def _leave(self) -> Batch:
        held, new = self.held[self.sector], self.waiting
        room = max(HELD_VISITS * max(new, self.stayed), 2 * WARM_CELLS) - new
        kept = float(min(room / held, 1)) if held else 0.0
        self.held[self.sector] = held * kept + new
        return self._batch(self.sector, kept)
