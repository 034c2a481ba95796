"""The short way through a step, for the frames of a stream that teach the memory nothing.

Those are nine in ten, and for them the interpreter costs more than the arithmetic. So the model
is unpacked once for all that share it, and one compiled call does the rest.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seaspike import memory
from seaspike.cfar.scan import Real, scan
from seaspike.cfar.window import Window, fit_window
from seaspike.clutter.adapt import look
from seaspike.clutter.model import Grid, Model, grid_for
from seaspike.compiled import Indices, kernel
from seaspike.frames import Frames, convert
from seaspike.pieces import PIECE_CELLS
from seaspike.results import Detections, Zone, zones_of
from seaspike.settings import Settings

Plain = tuple[Any, ...]  # numba takes a plain tuple several times faster than a named one


def step_routinely(recalled: bytes, block: NDArray[Any], settings: Settings) -> Detections | None:
    """The step's result; None if it has learning to do, or a frame is bad or mostly blank."""
    if block.size > PIECE_CELLS or not memory.is_routine(recalled):
        return None
    frames, cells = block.shape
    arguments, zones, warming_up = _unpack(recalled, settings, cells)
    has_phase = block.dtype.kind == "c"
    places, powers, done = _look_and_scan(convert(block, settings.values), has_phase, *arguments)
    if not done:
        return None
    found = places[0], places[1], powers[0], powers[1]
    return Detections(*found, frames, cells, list(zones), settings, warming_up)


@lru_cache(maxsize=256)
def _unpack(recalled: bytes, settings: Settings, cells: int) -> tuple[Plain, list[Zone], bool]:
    _, warming_up, (note,) = memory.unpack(recalled)
    grid, whole = grid_for(cells), slice(0, cells)
    model = Model.over(grid, note.model)
    arguments = tuple(grid), tuple(model), tuple(fit_window(settings, cells))
    return arguments, zones_of(model, settings, whole, whole), warming_up


@kernel
def _look_and_scan(
    frames: Frames, has_phase: bool, plain_grid: Plain, plain_model: Plain, plain_window: Plain
) -> tuple[Indices, Real, bool]:
    grid, model, window = Grid(*plain_grid), Model(*plain_model), Window(*plain_window)
    surveyed, _, usable = look(frames, has_phase, model.offset, grid)
    for count in surveyed.live_counts:
        usable &= count > window.size + 2 * window.guard
    rows, none = np.arange(len(frames) if usable else 0), np.empty((0, 0))
    places, powers = scan(surveyed, rows, grid, model.profile, model.zones, window, none)
    return places, powers, usable
