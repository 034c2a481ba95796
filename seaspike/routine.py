"""The short way through a step, for a few frames of a stream whose model is not due for a fit.

Nearly all single frames go this way, and for them the interpreter costs more than the arithmetic.
So a model is unpacked once for all the frames that share it, and one compiled call does the rest.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seaspike import memory
from seaspike.cfar.scan import Real, scan
from seaspike.cfar.window import Window, fit_window
from seaspike.clutter.adapt import COUNTED_FRAMES, look, reads_samples
from seaspike.clutter.factors import default_window
from seaspike.clutter.histograms import count_cells
from seaspike.clutter.model import LOG_LEVEL, Grid, Model, Tally, grid_for
from seaspike.clutter.profile import tally_tiles
from seaspike.compiled import Indices, kernel
from seaspike.frames import Frames, convert
from seaspike.pieces import STRETCH_CELLS
from seaspike.results import Detections, Zone, zones_of
from seaspike.settings import Settings

Plain = tuple[Any, ...]  # numba takes a plain tuple several times faster than a named one


class Routine(NamedTuple):
    key: int
    warming_up: bool
    note: memory.Note
    zones: list[Zone]
    grid: Grid
    arguments: tuple[Plain, Plain, Plain]  # the grid, the model and the window


def step_routinely(
    recalled: bytes, block: NDArray[Any], settings: Settings
) -> tuple[Detections, bytes] | None:
    """What ``step`` returns; None if it has more to do, or a frame is bad or mostly blank."""
    if block.size > STRETCH_CELLS or not memory.is_routine(recalled):
        return None
    frames, cells = block.shape
    key, warming_up, note, zones, grid, arguments = _unpack(recalled, settings, cells)
    tally, learning = None, _NO_LEARNING
    if note.task == memory.TALLY:
        if frames > COUNTED_FRAMES or reads_samples(settings):
            return None
        tally = Tally.over(grid)
        learning = *tally[1:], tuple(default_window(cells))
    samples, has_phase = convert(block, settings.values), block.dtype.kind == "c"
    places, powers, done = _run(samples, has_phase, *arguments, learning)
    if not done:
        return None
    columns = places[0], places[1], powers[0], powers[1]
    found = Detections(*columns, frames, cells, list(zones), settings, warming_up)
    if tally is None:
        return found, b""
    answer = memory.Note(note.sector, block.size, tally=tally.vector.tobytes())
    return found, memory.pack(key, False, [answer])


@lru_cache(maxsize=256)
def _unpack(recalled: bytes, settings: Settings, cells: int) -> Routine:
    key, warming_up, (note,) = memory.unpack(recalled)
    grid, whole = grid_for(cells), slice(0, cells)
    model = Model.over(grid, note.model)
    arguments = tuple(grid), tuple(model), tuple(fit_window(settings, cells))
    return Routine(key, warming_up, note, zones_of(model, settings, whole, whole), grid, arguments)


# An empty tally, of the same types as a real one so that one compiled kernel serves both.
_NO_LEARNING = *(part[:0] for part in Tally.over(grid_for(9))[1:]), tuple(default_window(9))


@kernel
def _run(
    frames: Frames,
    has_phase: bool,
    plain_grid: Plain,
    plain_model: Plain,
    plain_window: Plain,
    learning: Plain,
) -> tuple[Indices, Real, bool]:
    grid, model, window = Grid(*plain_grid), Model(*plain_model), Window(*plain_window)
    surveyed, centre, usable = look(frames, has_phase, model.offset, grid)
    for count in surveyed.live_counts:
        usable &= count > window.size + 2 * window.guard
    rows, (offset, tiles, histograms, default) = np.arange(len(frames) if usable else 0), learning
    if len(offset):
        offset[0], offset[1], offset[2], offset[3] = centre
        tally_tiles(surveyed.tiles, model.profile[LOG_LEVEL], usable, tiles)
        count_cells(surveyed, rows, grid, model.profile, Window(*default), histograms)
    none = np.empty((0, 0))
    places, powers = scan(surveyed, rows, grid, model.profile, model.zones, window, none)
    return places, powers, usable
