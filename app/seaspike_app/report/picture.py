"""The picture of a run: range against time, one profile, and a view that suits the radar."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy import ndimage, special

from seaspike.plurals import counted
from seaspike.results import LIGHT_MPS, Detections
from seaspike_app.report.run import Run
from seaspike_app.report.sketch import BEARINGS, Closeup, Sketch

Real = NDArray[np.float64]

_SEA, _THRESHOLD, _DETECTION, _TRACK = "#2b6a99", "#e08a00", "#e6194b", "#7CFC00"
_TREND_CELLS = 129
_PLAN_PIXELS = 800
_MOST_LABELS = 60


def draw(source: str, run: Run) -> Figure:
    """Draw the panels: map and profile, with a range-Doppler map, a plan view or a histogram."""
    sketch, found, given = run.sketch, run.found, run.playback.settings
    assert sketch is not None
    figure = Figure(figsize=(12, 8), dpi=120, layout="constrained")
    how = "" if given.values == "thresholded" else f" by {given.method} at Pfa {given.pfa:g}"
    figure.suptitle(f"{source}: {counted(run.detections, 'detection')}{how}", parse_math=False)
    if (closeup := sketch.closeup) is None:
        return figure
    if closeup.range_doppler:
        panels = figure.subplot_mosaic("dd;mp", height_ratios=(3, 2))
        _range_doppler(panels["d"], closeup, *closeup.range_doppler)
    elif sketch.last_scan.size:
        panels = figure.subplot_mosaic("sm;sp", width_ratios=(5, 3))
        _plan(panels["s"], run, sketch)
    elif closeup.picture.in_counts or closeup.picture.pulses > 1:  # the K law is one pulse's
        panels = figure.subplot_mosaic("m;p", height_ratios=(3, 2))
    else:
        panels = figure.subplot_mosaic("mmm;pph", height_ratios=(3, 2))
        _histogram(panels["h"], closeup)
    _map(panels["m"], found, sketch, closeup.picture.in_counts)
    _profile(panels["p"], closeup)
    return figure


def _db(power: Any) -> Real:
    """Decibels, with a gap where data is blanked."""
    usable = (power > 0) & np.isfinite(power)
    decibels: Real = 10 * np.log10(np.where(usable, power, np.nan))
    return decibels


def _shown(levels: Any, in_counts: bool) -> Real:
    return np.where(np.isfinite(levels), levels, np.nan) if in_counts else _db(levels)


def _unit(in_counts: bool) -> str:
    return "Level (counts)" if in_counts else "Power (dB)"


def _range_axis(axes: Axes, found: Detections) -> None:
    axes.set_xlabel("Range (m)" if found.settings.range_step_m else "Range (cell)")
    axes.set_xlim(found.settings.range_m(-0.5), found.settings.range_m(found.cells - 0.5))


def _image(axes: Axes, level: Real, extent: Any, label: str | None) -> None:
    """Show levels, with their first row at the top of the extent."""
    low, high = (0, 1) if np.isnan(level).all() else np.nanpercentile(level, (5, 99.9))
    image = axes.imshow(
        level,
        cmap="bone",
        vmin=low,
        vmax=max(high, low + 10),
        aspect="auto",
        interpolation="nearest",
        extent=extent,
    )
    axes.set_facecolor("black")  # shows where there is no power at all
    if label:
        axes.figure.colorbar(image, ax=axes, label=label, pad=0.01, aspect=30)


def _mark(axes: Axes, x: Any, y: Any) -> None:
    size = float(np.clip(120 / np.sqrt(len(x) + 1), 0.8, 5))
    axes.plot(x, y, "o", ms=size, mew=0, color=_DETECTION, rasterized=True)


def _map(axes: Axes, found: Detections, sketch: Sketch, in_counts: bool) -> None:
    _range_axis(axes, found)
    period = 1 / (found.settings.prf_hz or 1.0)
    level = _shown(sketch.levels, in_counts)
    height = period * sketch.dwells_a_row * found.frames / sketch.dwells
    top = -period / 2

    def range_m(column: Any) -> Any:
        return found.settings.range_m(column * sketch.cells_a_column - 0.5)

    extent = range_m(0), range_m(level.shape[1]), top + height * len(level), top
    _image(axes, level, extent, _unit(in_counts))
    row, column = np.nonzero(sketch.detected)
    _mark(axes, range_m(column + 0.5), top + height * (row + 0.5))
    axes.set_ylim(period * (found.frames - 0.5), top)
    axes.set_ylabel("Time (s)" if found.settings.prf_hz else "Time (frame)")
    if not found.settings.prf_hz:
        axes.locator_params("y", integer=True, min_n_ticks=1)
    axes.set_title("The run, with detections in red", loc="left")


def _range_doppler(axes: Axes, closeup: Closeup, doppler: Real, power: Real) -> None:
    found, picture, given = closeup.found, closeup.picture, closeup.found.settings
    _range_axis(axes, found)
    scale, label = 1.0, "Doppler (Hz)" if given.prf_hz else "Doppler (cycles a pulse)"
    if given.prf_hz and given.carrier_hz:
        scale, label = -LIGHT_MPS / 2 / given.carrier_hz, "Velocity (m/s, positive away)"
    half = (doppler[1] - doppler[0]) / 2
    first, last = scale * (doppler[0] - half), scale * (doppler[-1] + half)
    # The strongest of each few cells, since one that falls between pixels would not be drawn.
    level = _db(np.maximum.reduceat(power, np.arange(0, found.cells, -(-found.cells // 1024)), 1))
    _image(axes, level, (*axes.get_xlim(), last, first), "Power (dB)")
    if picture.doppler_hz is not None:
        hits = picture.dwell == closeup.dwell
        marks = given.range_m(picture.cell[hits]), scale * picture.doppler_hz[hits]
        axes.plot(*marks, "o", ms=9, mfc="none", color=_DETECTION)
    axes.set(ylabel=label, ylim=sorted((first, last)))
    axes.set_title(f"Range-Doppler map of the dwell that ends at frame {closeup.frame}", loc="left")


def _plan(axes: Axes, run: Run, sketch: Sketch) -> None:
    """The last scan from above, with the tracks' trails unless the radar moves under them."""
    given = run.playback.settings
    start, reach = given.range_m(0), given.range_m(run.found.cells)
    width = given.range_m(sketch.cells_a_column) - start
    across = np.linspace(-reach, reach, _PLAN_PIXELS)
    east, north = np.meshgrid(across, across[::-1])
    azimuth = np.degrees(np.arctan2(east, north)) - (given.heading_deg or 0.0)
    row = _nearest_painted(sketch)[(azimuth * BEARINGS / 360 % BEARINGS).astype(int) % BEARINGS]
    column = np.floor((np.hypot(east, north) - start) / width).astype(int)
    inside = (column >= 0) & (column < sketch.last_scan.shape[1])
    at = row, column * inside
    level = np.where(inside, _shown(sketch.last_scan[at], run.playback.settings.in_counts), np.nan)
    _image(axes, level, (-reach, reach, -reach, reach), None)
    detected = inside & sketch.last_detected[at]
    _mark(axes, east[detected], north[detected])
    for number, trail in {} if run.playback.moves else sketch.trails.items():
        axes.plot(*np.transpose(trail), color=_TRACK, lw=1)
        if len(sketch.trails) <= _MOST_LABELS:
            axes.annotate(f" {number}", trail[-1], color=_TRACK, fontsize="small")
    unit = "m" if given.range_step_m else "cells"
    axes.set(aspect="equal", xlim=(-reach, reach), ylim=(-reach, reach), xlabel=unit, ylabel=unit)
    up = "azimuth 0" if given.heading_deg is None else "north"
    axes.set_title(f"The last scan, with {up} at the top", loc="left")


def _nearest_painted(sketch: Sketch) -> NDArray[np.intp]:
    """For each bearing, the row to show: dwells lie further apart than rows do."""
    rows = np.arange(BEARINGS)
    painted = rows[~np.isnan(sketch.last_scan).all(axis=1)]
    apart = np.abs((rows[:, np.newaxis] - painted + BEARINGS // 2) % BEARINGS - BEARINGS // 2)
    usual = np.median(np.diff(painted)) if len(painted) > 1 else 1
    return np.where(apart.min(axis=1) <= usual, painted[apart.argmin(axis=1)], rows)


def _profile(axes: Axes, closeup: Closeup) -> None:
    picture, in_counts = closeup.picture, closeup.picture.in_counts
    _range_axis(axes, closeup.found)
    ranges = closeup.found.settings.range_m(np.arange(picture.cells))
    level = _shown(picture.video[closeup.dwell], in_counts)
    limits, label = _shown(closeup.thresholds, in_counts), _unit(in_counts)
    if closeup.range_doppler:  # each cell has its own best Doppler bin, and that bin's threshold
        level, limits, label = level - limits, 0 * limits, "Best bin over its threshold (dB)"
    hits = picture.cell[picture.dwell == closeup.dwell]
    axes.plot(ranges, level, color=_SEA, lw=0.6, label="level")
    axes.plot(ranges, limits, color=_THRESHOLD, lw=1.2, label="threshold")
    axes.plot(ranges[hits], level[hits], "o", ms=4, color=_DETECTION, label="detection")
    if not np.isnan(level).all():
        axes.set_ylim(bottom=np.nanpercentile(level, 2) - 1)
    axes.set_ylabel(label)
    axes.set_title(f"Frame {closeup.frame}", loc="left")
    tight = {"columnspacing": 0.8, "handlelength": 1.0, "handletextpad": 0.4, "borderaxespad": 0}
    axes.legend(
        loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False, fontsize=9, **tight
    )


def _histogram(axes: Axes, closeup: Closeup) -> None:
    """The clutter of the zone with the median shape, levelled along range."""
    piece, power = closeup.found, closeup.picture.video.astype(float)
    axes.set(xlabel="Power over the local mean (dB)", ylabel="Share of cells per dB")
    axes.set_title("No clutter to measure", loc="left")
    if not piece.zones:
        return
    first, last, shape = sorted(piece.zones, key=lambda zone: zone.shape)[len(piece.zones) // 2]
    usable = power > 0
    clutter = usable.copy()
    clutter[piece.frame, piece.cell] = False
    sums = np.log(power, where=clutter, out=np.zeros_like(power)).sum(axis=0), clutter.sum(axis=0)
    logs, counts = (ndimage.uniform_filter1d(s.astype(float), _TREND_CELLS) for s in sums)
    levelled = power / np.exp(logs / np.maximum(counts, 1e-9))
    zone = np.s_[:, first : last + 1]
    usable, clutter, levelled = usable[zone], clutter[zone], levelled[zone]
    if not clutter.any():
        return
    level = _db(levelled / levelled[clutter].mean())

    width = 1.0 if clutter.sum() > 2000 else 2.0
    edges = np.arange(-30, 30 + width, width)
    cells = clutter.sum() * width
    for chosen, colour, label in ((usable, _DETECTION, "detected"), (clutter, _SEA, "clutter")):
        share = np.histogram(level[chosen], edges)[0] / cells
        axes.stairs(share, edges, fill=True, color=colour, label=label)
    fine = np.linspace(-30, 30, 241)
    axes.plot(fine, _k_density(fine, shape), color=_THRESHOLD, lw=2, label=f"K, shape {shape:.3g}")
    axes.plot(fine, _k_density(fine, 1e6), "k:", lw=1, label="Rayleigh")
    axes.set(yscale="log", xlim=(-30, 30), ylim=(0.5 / cells, 5))
    axes.set_title(f"Cells {first} to {last}", loc="left")
    axes.legend(loc="upper center", ncols=2, fontsize="small", frameon=False)


def _k_density(level_db: Real, shape: float) -> Real:
    """The density per dB of unit-mean K clutter's power: the speckle's, averaged over textures."""
    scores = np.linspace(-6, 6, 241)
    texture = np.maximum(special.gammainccinv(shape, special.ndtr(-scores)) / shape, 1e-100)
    ratio = 10 ** (level_db[:, np.newaxis] / 10) / texture
    density: Real = np.average(ratio * np.exp(-ratio), axis=1, weights=np.exp(-(scores**2) / 2))
    return density * float(np.log(10) / 10)
