"""Detection as a pure step: from frames and a memory's notes, to a result and new notes."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seaspike import memory
from seaspike.cfar.scan import scan
from seaspike.cfar.window import fit_window, min_cells
from seaspike.clutter.adapt import BadSampleError, adapt
from seaspike.clutter.factors import rescaled
from seaspike.clutter.flatten import Surveyed
from seaspike.clutter.model import FACTOR, WEIGHT, Model, grid_for
from seaspike.compiled import Indices
from seaspike.frames import as_block, bad_sample, convert
from seaspike.memory import Note
from seaspike.pieces import STRETCH_CELLS, Part, map_on_cores, split
from seaspike.plots import count_hits
from seaspike.results import Detections, Preview, Zone, median_zones, zones_of
from seaspike.routine import step_routinely
from seaspike.settings import Settings

Real = NDArray[np.float64]

PREVIEW_POINTS = 512
SURVIVING = 0.25  # of surprising hits; with fewer left by a fresh fit, they were false alarms


class Outcome(NamedTuple):
    """What was found in a part or a block."""

    places: Indices  # rows frame and cell
    powers: Real  # rows power and threshold
    zones: list[Zone]
    notes: list[Note]
    offset: complex

    def detections(self, block: NDArray[Any], settings: Settings) -> Detections:
        columns = self.places[0], self.places[1], self.powers[0], self.powers[1]
        frames, cells = block.shape
        return Detections(*columns, frames, cells, self.zones, settings, dc_offset=self.offset)


def step(
    recalled: bytes,
    iq: ArrayLike,
    settings: Settings,
    *,
    time: float | None = None,
    azimuth_deg: float | None = None,
    preview: bool = False,
) -> tuple[Detections, bytes]:
    """Detect in frames, given ``Memory.recall`` or b""; return the result and memory's update."""
    block = as_block(iq)
    cells = block.shape[1]
    if not preview and (found := step_routinely(recalled, block, settings)) is not None:
        found.time, found.azimuth_deg = time, azimuth_deg
        return found, b""
    key, warming_up, notes = memory.unpack(recalled) if recalled else (0, False, [])
    last = np.full((1, cells), np.inf) if preview else None
    outcome = work(block, settings, notes, azimuth_deg, last)
    found = outcome.detections(block, settings)
    found.time, found.azimuth_deg = time, azimuth_deg
    found.warming_up = warming_up and cells < 2 * STRETCH_CELLS  # longer frames need no memory
    if last is not None:
        samples = convert(block[-1:], settings.values)[0].astype(complex) - outcome.offset
        found.preview = _thin(np.abs(samples) ** 2, last[0])
    return found, memory.pack(key, False, outcome.notes) if outcome.notes and recalled else b""


def work(
    block: NDArray[Any],
    settings: Settings,
    notes: list[Note],
    azimuth_deg: float | None = None,
    thresholds: Real | None = None,
    first_frame: int = 0,
) -> Outcome:
    """Test a block, and fill in ``thresholds`` for as many of its last frames as that has rows."""
    frames, cells = block.shape
    fit_window(settings, cells)
    by_sector = {note.sector: note for note in notes}
    parts = split(frames, cells, settings, azimuth_deg)
    try:
        outcomes = map_on_cores(
            lambda part: _work_part(block, part, by_sector, settings, thresholds), parts
        )
    except BadSampleError:
        raise bad_sample(block, settings.values, first_frame) from None
    if len(outcomes) == 1:
        return outcomes[0]
    places = np.concatenate([outcome.places for outcome in outcomes], axis=1)
    powers = np.concatenate([outcome.powers for outcome in outcomes], axis=1)
    order = np.argsort(places[0] * cells + places[1], kind="stable")
    zones = median_zones(outcome.zones for outcome in outcomes)
    latest = {note.sector: note for outcome in outcomes for note in outcome.notes}
    return Outcome(
        places.take(order, 1), powers.take(order, 1), zones, [*latest.values()], outcomes[-1].offset
    )


def _work_part(
    block: NDArray[Any],
    part: Part,
    notes: dict[int, Note],
    settings: Settings,
    thresholds: Real | None,
) -> Outcome:
    frames = convert(block[part.rows, part.read], settings.values)
    note, has_phase = notes.get(part.sector) or Note(part.sector), block.dtype.kind == "c"
    surveyed, model, answer = adapt(frames, has_phase, note, settings)
    if model is None or not np.count_nonzero(surveyed.live_counts):
        return Outcome(np.empty((2, 0), np.intp), np.empty((2, 0)), [], [], 0j)

    if thresholds is None:
        places, powers = _scan(surveyed, model, settings, np.empty((0, 0)))
    else:
        rows = part.frame_numbers() - (len(block) - len(thresholds))
        limits = np.full((np.count_nonzero(rows >= 0), frames.shape[1]), np.inf)
        places, powers = _scan(surveyed, model, settings, limits)
        owned = slice(part.owned.start - part.read.start, part.owned.stop - part.read.start)
        thresholds[rows[rows >= 0], part.owned] = limits[:, owned]
    answer = _report(surveyed, count_hits(places) / len(frames), has_phase, note, answer, settings)
    if frames.shape != block.shape:
        places[0], places[1] = part.frame_numbers()[places[0]], places[1] + part.read.start
    if frames.shape[1] != block.shape[1]:
        ours = (places[1] >= part.owned.start) & (places[1] < part.owned.stop)
        places, powers, answer = places.compress(ours, 1), powers.compress(ours, 1), None
    zones = zones_of(model, settings, part.read, part.owned)
    return Outcome(places, powers, zones, [answer] if answer else [], surveyed.offset)


def _report(
    surveyed: Surveyed,
    hits: float,
    has_phase: bool,
    note: Note,
    answer: Note | None,
    settings: Settings,
) -> Note | None:
    """What the memory should hear of frames that had this many hits each.

    A surprising number is either many targets or a new sea. Targets are still there when the
    frames are judged on their own, and the false alarms of a stale model are not.
    """
    if note.model and hits > note.hits:
        frames = len(surveyed.frames)
        surveyed, model, fresh = adapt(surveyed.frames, has_phase, Note(note.sector), settings)
        if model and fresh:
            left = count_hits(_scan(surveyed, model, settings, np.empty((0, 0)))[0]) / frames
            if left < SURVIVING * hits:
                return fresh._replace(hits=left, refuting=frames)
        answer = answer or Note(note.sector, 0)
    return answer and answer._replace(hits=hits)


def _scan(
    surveyed: Surveyed, model: Model, settings: Settings, thresholds: Real
) -> tuple[Indices, Real]:
    """Test every frame. One that blanking leaves too short takes a smaller window."""
    cells, live = surveyed.frames.shape[1], surveyed.live_counts
    grid, window = grid_for(cells), fit_window(settings, cells)
    spare = settings.guard_cells + 1
    rows = (live >= window.size + spare).nonzero()[0]
    places, powers = scan(surveyed, rows, grid, model.profile, model.zones, window, thresholds)
    if len(rows) == len(live):
        return places, powers
    short = np.flatnonzero((live < window.size + spare) & (live >= min_cells(settings)))
    sizes = 2 ** np.log2(live[short] - spare).astype(int)  # few sizes, so few calibrations
    for size in np.unique(sizes).tolist():
        smaller, zones = fit_window(settings, size + spare), model.zones.copy()
        zones[FACTOR], zones[WEIGHT] = rescaled(zones, window, smaller, settings.pfa), 1
        more = scan(surveyed, short[sizes == size], grid, model.profile, zones, smaller, thresholds)
        places, powers = np.hstack([places, more[0]]), np.hstack([powers, more[1]])
    order = np.argsort(places[0], kind="stable")
    return places.take(order, 1), powers.take(order, 1)


def _thin(power: Real, threshold: Real) -> Preview:
    """Keep the strongest of every few cells, with its threshold. Blanked cells become None."""
    every = -(-len(power) // PREVIEW_POINTS)
    live = np.pad(np.where(np.isfinite(threshold), power, 0), (0, -len(power) % every))
    kept = np.arange(0, len(live), every) + live.reshape(-1, every).argmax(1)
    with np.errstate(divide="ignore"):
        rows = np.round(10 * np.log10([live[kept], threshold[kept]]), 1)
    return Preview(every, *np.ma.masked_invalid(rows).tolist())
