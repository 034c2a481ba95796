"""The background level of every cell, on samples as they are given."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seaspike.cfar.dbscan import HELD_ROWS
from seaspike.cfar.methods import frame_levels
from seaspike.cfar.window import Window, fit_window, min_cells
from seaspike.errors import SettingError
from seaspike.kernels.compiling import Floats, Indices, kernel, lean_kernel
from seaspike.pulses.blanking import blank_zeros
from seaspike.pulses.frames import Frames, as_frames
from seaspike.settings import EPS, Settings


def background_level(iq: ArrayLike, *, eps: float = EPS, **settings: Any) -> NDArray[np.float64]:
    """The paper's Z for every cell of (cells,) or (frames, cells) samples, in their power units.

    Nothing is flattened, so ``eps`` is in the samples' own units of amplitude. Windows pass over
    blanked cells, whose own level is NaN. Takes the keywords of ``detect``.
    """
    given = Settings.parse(settings)
    if not (isinstance(eps, Real) and 0 < eps < np.inf):
        raise SettingError(f"eps must be a positive number, not {eps!r}")
    frames = as_frames(iq, given.values)
    fit_window(given, frames.shape[1])
    # A power of two changes no comparison, and keeps float32 powers in range at any gain.
    scale = 2.0 ** (20 - max(-100, np.frexp(np.abs(frames.view(np.float32)).max())[1].item()))
    levels = np.zeros(frames.shape, np.float32)
    _blank(frames, levels)
    live = np.count_nonzero(levels == 0, 1)
    levels[live < min_cells(given)] = np.nan
    for cells in np.unique(live[live >= min_cells(given)]).tolist():
        window = fit_window(given, cells)._replace(eps=min(float(eps) * scale, 2.0**40))
        _levels(frames, np.flatnonzero(live == cells), scale, window, levels)
    return np.divide(levels, scale**2, dtype=np.float64).reshape(np.shape(iq))


@lean_kernel
def _blank(frames: Frames, out: Floats) -> None:
    for row in range(len(frames)):
        blank_zeros(frames[row], out[row])


@kernel
def _levels(frames: Frames, rows: Indices, scale: float, window: Window, out: Floats) -> None:
    """Fill in the cells of these rows that are not NaN."""
    width = frames.shape[1]
    points, held = np.empty((5, width), np.float32), np.empty((HELD_ROWS, window.size), np.float32)
    live, level = np.empty(width, np.intp), points[4]
    for row in rows:
        cells = 0
        for cell in range(width):
            sample = frames[row, cell] * scale
            points[0, cells], points[1, cells] = sample.real, sample.imag
            points[2, cells], live[cells] = sample.real**2 + sample.imag**2, cell
            cells += out[row, cell] == 0
        frame_levels(window, points, cells, held, level)
        for point in range(cells):
            out[row, live[point]] = level[point]
