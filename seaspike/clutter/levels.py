"""The clutter's level along range, in each sector of azimuth."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seaspike.cfar.normalised import spread
from seaspike.clutter.ends import follow_steep_start
from seaspike.clutter.grid import Grid
from seaspike.clutter.normalise import find_scales
from seaspike.clutter.profile import KIND, LOG_LEVEL, add_tiles, draw_profile, fit_profile
from seaspike.clutter.schedule import Batch, spread_out
from seaspike.clutter.ships import Lengths
from seaspike.kernels.compiling import Floats, Indices, lean_kernel
from seaspike.kernels.vectors import WIDTH, load, smaller, store, zeros
from seaspike.snapshot import Stateful


class Sample(NamedTuple):
    """Some dwells of a batch, levelled by its sector's profile."""

    power: Floats  # (dwells, cells), NaN where blanked
    kinds: NDArray[np.uint8]  # (dwells, tiles): SEA, OBJECT or SHIP
    scatter: float  # of the summed tiles about the profile


def unknown(*shape: int) -> Floats:
    """All NaN. ``np.full`` takes several times as long, which one short block would notice."""
    values = np.empty(shape, np.float32)
    values.fill(np.nan)
    return values


class Levels(Stateful):
    """A sector that has learned nothing is NaN."""

    saved = ("sums", "log_level", "cell_scale")

    def __init__(self, grid: Grid, sectors: int) -> None:
        tiles = len(grid.tile_cells)
        self.edges = grid.tile_edges
        self.sums = np.zeros((sectors, 2, tiles), np.float32)  # dwells, and their log2 amplitudes
        self.log_level = unknown(sectors, tiles)
        self.cell_scale = unknown(sectors, grid.cells)

    def learn(self, batch: Batch, longest: Lengths) -> Sample:
        """Fit the sector's profile again."""
        sums, log_level = self.sums[batch.sector], self.log_level[batch.sector]
        add_tiles(batch.tiles, log_level, batch.kept, sums)
        profile, scatter = fit_profile(sums, self.edges, longest)
        log_level[:], drawn = profile[LOG_LEVEL], self.cell_scale[batch.sector]
        draw_profile(profile, drawn)
        for way in 1, -1:
            follow_steep_start(batch.amplitude[:, ::way], log_level[::way], drawn[::way])
        np.reciprocal(drawn, out=drawn)

        rows = spread_out(len(batch.tiles), batch.sampled)
        tiles = batch.tiles.take(rows, 0)
        kinds, scales = np.empty(tiles.shape, np.uint8), np.empty(tiles.shape, np.float32)
        kinds[:], only = profile[KIND], np.zeros(len(tiles), np.intp)
        given = self.log_level[batch.sector : batch.sector + 1], self.edges, longest
        find_scales(tiles, only, *given, scales, kinds)
        power = np.empty((len(rows), len(drawn)), np.float32)
        _powers(batch.amplitude, rows, scales, drawn, self.edges, power)
        return Sample(power, kinds, scatter)


@lean_kernel
def _powers(
    amplitude: Floats,
    rows: Indices,
    tile_scale: Floats,
    cell_scale: Floats,
    edges: Indices,
    out: Floats,
) -> None:
    for row in range(len(out)):
        spread(tile_scale[row], cell_scale, edges, out[row])
        for at in range(0, len(cell_scale), WIDTH):
            normalised = load(out[row], at, 0) * load(amplitude[rows[row]], at, 0)
            normalised = smaller(zeros() + 1e18, normalised)
            store(out[row], at, normalised * normalised)
