"""One state of the sea: its level, its law and its counted tail, sector by sector."""

from typing import Any, NamedTuple

import numpy as np

from seaspike.cfar.crossings import Crossings
from seaspike.cfar.normalised import FACTOR, SCALE, SLOPE, WEIGHT, Normalised
from seaspike.cfar.window import looks_further
from seaspike.clutter.change import Change
from seaspike.clutter.factors import Factors
from seaspike.clutter.grid import Zone, Zones, grid_for
from seaspike.clutter.law import LOG_FACTOR, UNIT
from seaspike.clutter.levels import Levels, unknown
from seaspike.clutter.normalise import find_scales
from seaspike.clutter.percentiles import Percentiles
from seaspike.clutter.schedule import Batch, ByClock, ByScan
from seaspike.clutter.ships import longest_tiles
from seaspike.clutter.tail import Tail
from seaspike.clutter.tail_fit import first_lift
from seaspike.kernels.compiling import Floats, Indices, lean_kernel
from seaspike.kernels.vectors import load, store
from seaspike.pulses.dwells import Dwells
from seaspike.pulses.video import NEPERS_PER_DB
from seaspike.settings import Settings
from seaspike.snapshot import Stateful

CEILING = 4.0  # times the sea's power: a window's level beyond that is a ship's, not a wave's
LEAST_SPREAD = 0.01
SPIKY_SLOPE = 2.0  # of the log factor against rarity; it is 1 in noise, and 1.7 in K of shape 1

_NO_KINDS = np.empty((0, 0), np.uint8)


class Signal(NamedTuple):
    """What a clutter map is made for. Another signal needs another map."""

    cells: int
    pulses: int  # in each dwell
    db_per_count: float | None  # that log video is read at
    turning: bool


class SeaState(Stateful):
    saved = ("levels", "laws", "schedule", "tail", "change", "tile_laws", "zones")

    def __init__(self, settings: Settings, signal: Signal, sectors: int) -> None:
        cells = signal.cells
        self.grid, self.sectors = grid_for(cells), sectors
        self.levels, self.change = Levels(self.grid, sectors), Change()
        self.schedule = ByScan(sectors) if sectors > 1 else ByClock()
        self.tail = Tail(settings.pfa, cells, sectors > 1)
        is_single = signal.pulses == 1 and signal.db_per_count is None
        self.laws = (Factors if is_single else Percentiles)(self.grid, sectors)
        one_count = 2 * NEPERS_PER_DB * (signal.db_per_count or 0) / signal.pulses**0.5
        self.least_spread = max(2 * one_count, LEAST_SPREAD)

        # What the levels and laws come to, in the form that each dwell uses.
        self.rules = unknown(sectors, 4, cells)
        self.tile_laws = unknown(sectors, 4, len(self.grid.tile_cells))
        self.tile_laws[:, SLOPE] = 1
        self.zones: list[Zones] = [()] * sectors
        self._take(settings)

    def configure(self, settings: Settings) -> None:
        """Take new settings that change no estimate, such as another ``pfa``."""
        self._take(settings)
        if settings.pfa != self.tail.pfa:
            self.tail = Tail(settings.pfa, self.rules.shape[2], self.sectors > 1)
            self._apply_laws()

    def _take(self, settings: Settings) -> None:
        self.settings, self.longest = (
            settings,
            longest_tiles(settings.range_step_m, self.grid.cells),
        )
        self.is_pure_k = settings.by_shape and isinstance(self.laws, Factors)
        self.ceiling = CEILING if looks_further(settings) and not self.is_pure_k else np.inf

    def _apply_laws(self) -> None:
        for sector in np.flatnonzero(np.isfinite(self.levels.log_level[:, 0])).tolist():
            self._apply_law(sector)

    def learn(self, amplitude: Floats, tiles: Floats, sector: Indices, dwells: Dwells) -> Zones:
        """Learn from these live dwells, if it is time to. Returns the last one's zones."""
        memory_s = self.settings.memory_s
        for batch in self.schedule.batches(amplitude, tiles, sector, dwells, memory_s):
            self._fit(batch)
        if not self.is_pure_k and self.tail.is_due(dwells):
            slopes = np.sort(self.tile_laws[:, SLOPE], None)
            self.tail.update(dwells, float(slopes[len(slopes) // 2]), memory_s)
            self._draw(0, self.sectors)
        return self.zones[sector[-1] if self.sectors > 1 else 0]

    def normalise(self, amplitude: Floats, tiles: Floats, sector: Indices) -> Normalised:
        scales, edges = np.empty(tiles.shape, np.float32), self.grid.tile_edges
        find_scales(tiles, sector, self.levels.log_level, edges, self.longest, scales, _NO_KINDS)
        return Normalised(amplitude, scales, edges, self.rules, sector, self.ceiling)

    def lift_first(self, crossings: Crossings, normalised: Normalised) -> Crossings:
        """Raise the thresholds of a message with no history, if its own count asks for it."""
        lift = first_lift(crossings, self.settings.pfa * normalised.amplitude.size)
        if (
            lift == 1
            or self.is_pure_k
            or self.tile_laws[normalised.rule[-1], SLOPE].mean() < SPIKY_SLOPE
        ):
            return crossings
        self.rules[:, FACTOR] *= lift  # until the next message draws them again
        crossings.powers[1] *= lift
        return crossings.where(crossings.powers[0] > crossings.powers[1])

    def state(self) -> dict[str, Any]:
        return super().state() | {"by_percentiles": isinstance(self.laws, Percentiles)}

    def restore(self, state: dict[str, Any]) -> None:
        self.laws = (Percentiles if state["by_percentiles"] else Factors)(self.grid, self.sectors)
        super().restore(state)
        self.zones = [tuple(map(Zone._make, zones)) for zones in self.zones]
        self._take(self.settings)
        self._draw(0, self.sectors)

    def _fit(self, batch: Batch) -> None:
        sample = self.levels.learn(batch, self.longest)
        if isinstance(self.laws, Percentiles):
            self.tail.blank_targets(sample.power, batch.sector, self.sectors)
            self.laws.learn(batch.sector, sample, batch.kept)
        elif not self.laws.learn(batch.sector, sample, batch.kept, self.settings):
            self.laws = Percentiles(self.grid, self.sectors)
            self.schedule.forget(np.flatnonzero(np.arange(self.sectors) != batch.sector))
            self.laws.learn(batch.sector, self.levels.learn(batch, self.longest), 0.0)
            self._take(self.settings)
            self._apply_laws()
        self._apply_law(batch.sector)

    def _apply_law(self, sector: int) -> None:
        if isinstance(self.laws, Percentiles):
            found = self.laws.law(sector, self.settings, self.least_spread)
        else:
            found = self.laws.law(sector, self.settings)
        self.tile_laws[sector] = found.tiles
        shapes = found.shapes if self.settings.shape else found.shapes.round(3)
        self.zones[sector] = tuple(map(Zone, *self.grid.zone_cells, shapes.tolist()))
        self._draw(sector, sector + 1)

    def _draw(self, first: int, stop: int) -> None:
        given = self.tile_laws, self.levels.cell_scale, self.grid.tile_edges
        _draw(*given, self.tail.shift - self.tail.depth, first, stop, self.rules)


@lean_kernel
def _draw(
    tile_laws: Floats,
    cell_scale: Floats,
    edges: Indices,
    shift: float,
    first: int,
    stop: int,
    rules: Floats,
) -> None:
    """Spread these sectors' laws from tiles to cells. Each factor moves by ``shift`` in rarity."""
    for sector in range(first, stop):
        laws, rule = tile_laws[sector], rules[sector]
        for tile in range(len(edges) - 1):
            unit, slope = 1 / np.sqrt(laws[UNIT, tile]), laws[SLOPE, tile]
            factor = np.exp(np.float32(min(laws[LOG_FACTOR, tile] + shift * slope, 80)))
            at = edges[tile]  # a tile is shorter than a vector, and the next is drawn over the rest
            store(rule[SCALE], at, load(cell_scale[sector], at, 0) * unit)
            store(rule[FACTOR], at, factor)
            store(rule[WEIGHT], at, laws[WEIGHT, tile])
            store(rule[SLOPE], at, slope)
