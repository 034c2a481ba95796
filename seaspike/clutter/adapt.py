"""Learning a sea from frames and from what is remembered of it."""

from typing import NamedTuple

import numpy as np

from seaspike.clutter import factors
from seaspike.clutter.flatten import Surveyed, flatten, new_flat
from seaspike.clutter.histograms import count_cells, summarise
from seaspike.clutter.model import LOG_LEVEL, UNIT, Grid, Model, Tally, grid_for
from seaspike.clutter.offset import choose_offset, find_centre
from seaspike.clutter.profile import fit_profile, tally_tiles
from seaspike.clutter.survey import survey
from seaspike.compiled import Floats, Indices, kernel
from seaspike.frames import Frames
from seaspike.memory import FIT, RECENT_BYTES, Note
from seaspike.settings import Settings

COUNTED_CELLS = 2**15  # histograms take about this many cells of a block, in whole frames
COUNTED_FRAMES = 8  # and at least this many frames


class Learned(NamedTuple):
    """What one piece of input taught."""

    tally: Tally  # of this piece alone
    rows: Indices  # the frames counted in it
    inputs: Floats | None  # for the network, if the model was fitted


class BadSampleError(Exception):
    """The survey met a sample that is not finite. Only the caller knows where the frames lie."""


def adapt(
    frames: Frames, has_phase: bool, note: Note, settings: Settings
) -> tuple[Surveyed, Model | None, Note | None]:
    """Survey frames, and do the learning that the memory's note asks for.

    Returns the survey, the model to use (None if all is blank), and a note for the memory.
    """
    cells = frames.shape[1]
    grid = grid_for(cells)
    model = Model.over(grid, note.model)
    surveyed, centre, finite = look(frames, has_phase, model.offset, grid)
    if not finite:
        raise BadSampleError
    if not note.task:
        return surveyed, model, None
    learned = learn(surveyed, centre, note, model, grid, COUNTED_CELLS)
    if learned is None:
        return surveyed, model if note.model else None, None

    recent, fitted = b"", learned.inputs is not None
    if reads_samples(settings):
        rows = np.flatnonzero(surveyed.live_counts)
        recent = flat_powers(surveyed, rows, grid, model.profile, model.zones[UNIT]).tobytes()
    if learned.inputs is not None:
        samples = (note.recent + recent)[-max(RECENT_BYTES, len(recent)) :]
        _set_factors(learned.inputs, samples, settings, cells, model)
    stored = model.vector.tobytes() if fitted else b""
    tally, counted = learned.tally.vector.tobytes(), len(learned.rows) * cells
    return surveyed, model, Note(note.sector, counted, stored, tally, recent[-RECENT_BYTES:])


def reads_samples(settings: Settings) -> bool:
    """Whether the shape comes from one of the estimators that read samples, not histograms."""
    return settings.shape is None and settings.estimator != "network"


@kernel
def look(
    frames: Frames, has_phase: bool, known_offset: Floats, grid: Grid
) -> tuple[Surveyed, tuple[float, ...], bool]:
    """Survey frames about their DC offset; give their part of a tally's, and if all is finite."""
    centre, spread, samples = find_centre(frames)
    centre = centre if has_phase else 0j
    offset = choose_offset(centre, spread, samples, complex(known_offset[0], known_offset[1]))
    tiles, live_counts, finite = survey(frames, offset, spread, grid.tile_edges)
    sums = samples, samples * centre.real, samples * centre.imag, samples * spread
    return Surveyed(frames, offset, tiles, live_counts), sums, finite


def learn(
    surveyed: Surveyed,
    centre: tuple[float, ...],
    note: Note,
    model: Model,
    grid: Grid,
    counted_cells: int,
) -> Learned | None:
    """Tally frames and, if asked, fit all of the model but its factors. None if all is blank."""
    cells, own = surveyed.frames.shape[1], Tally.over(grid)
    own.offset[:] = centre
    tally_tiles(surveyed.tiles, model.profile[LOG_LEVEL], bool(note.model), own.tiles)
    if not np.count_nonzero(own.tiles[0]):
        return None
    rows = surveyed.live_counts.nonzero()[0]
    if len(rows) > (most := max(COUNTED_FRAMES, counted_cells // cells)):
        rows = rows[np.arange(len(rows) // 2, most * len(rows), len(rows)) // most]
    window = factors.default_window(cells)
    if note.task != FIT:
        count_cells(surveyed, rows, grid, model.profile, window, own.histograms)
        return Learned(own, rows, None)

    pooled = (
        Tally.over(grid, own.vector + np.frombuffer(note.tally, np.float32)) if note.tally else own
    )
    samples, x, y, spread = pooled.offset.tolist()
    if samples:
        offset = choose_offset(complex(x, y) / samples, spread / samples, samples, 0j)
        model.offset[:] = offset.real, offset.imag
    scatter = fit_profile(pooled.tiles, grid.tile_edges, model.profile)
    count_cells(surveyed, rows, grid, model.profile, window, own.histograms)
    summary = summarise(own.histograms if pooled is own else own.histograms + pooled.histograms)
    np.exp(summary[:-1, 0], out=model.zones[UNIT])
    return Learned(own, rows, factors.features(summary, scatter, cells))


def _set_factors(
    inputs: Floats, recent: bytes, settings: Settings, cells: int, model: Model
) -> None:
    if settings.shape is not None:
        factors.from_shape(settings.shape, settings, cells, model.zones)
    elif not reads_samples(settings):
        factors.from_network(inputs, settings, cells, model.zones)
    else:
        from seaspike.clutter.shape import shape_of

        power = np.frombuffer(recent, np.float32)
        shape = shape_of(power, settings.estimator) if power.any() else factors.SHAPES[1]
        factors.from_shape(shape, settings, cells, model.zones)


@kernel
def flat_powers(
    surveyed: Surveyed, rows: Indices, grid: Grid, profile: Floats, units: Floats
) -> Floats:
    flat, out, count = new_flat(grid, profile, units), np.empty(surveyed.frames.size, np.float32), 0
    for row in rows:
        for point in range(flatten(surveyed, row, grid, profile, flat)):
            out[count] = flat.points[2, point]
            count += 1
    return out[:count]
