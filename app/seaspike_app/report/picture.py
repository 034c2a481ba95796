"""The picture of a run: range against time, one profile, and the clutter against its law."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy import ndimage, special

from seaspike.results import Detections
from seaspike_app.report.sketch import Closeup, Sketch

Real = NDArray[np.float64]

_SEA, _THRESHOLD, _DETECTION = "#2b6a99", "#e08a00", "#e6194b"
_MOST_MARKS = 1024  # along each axis
_TREND_CELLS = 129


def draw(source: str, found: Detections, sketch: Sketch) -> Figure:
    """Draw the three panels."""
    assert sketch.closeup is not None
    given = found.settings
    figure = Figure(figsize=(12, 8), dpi=120, layout="constrained")
    panels = figure.subplot_mosaic("mmm;pph", height_ratios=(3, 2))
    figure.suptitle(
        f"{source}: {len(found):,} detections by {given.method} at Pfa {given.pfa:g}",
        parse_math=False,
    )
    _map(panels["m"], found, sketch)
    _profile(panels["p"], sketch.closeup)
    _histogram(panels["h"], sketch.closeup)
    return figure


def _db(power: Any) -> Real:
    """Decibels, with a gap where data is blanked."""
    usable = (power > 0) & np.isfinite(power)
    decibels: Real = 10 * np.log10(np.where(usable, power, np.nan))
    return decibels


def _range(axes: Axes, found: Detections) -> tuple[float, float]:
    """Label the range axis, and return its value at cell 0 and its step."""
    start, step = found.settings.range_start_m or 0.0, found.settings.range_step_m or 1.0
    axes.set_xlabel("Range (m)" if found.settings.range_step_m else "Range (cell)")
    axes.set_xlim(start - step / 2, start + step * (found.cells - 0.5))
    return start, step


def _map(axes: Axes, found: Detections, sketch: Sketch) -> None:
    start, step = _range(axes, found)
    period = 1 / (found.settings.prf_hz or 1.0)
    level = _db(sketch.power)
    rows, columns = level.shape
    right = start + step * (columns * sketch.cells_a_column - 0.5)
    bottom = period * (rows * sketch.frames_a_row - 0.5)
    low, high = (0, 1) if np.isnan(level).all() else np.nanpercentile(level, (5, 99.9))
    image = axes.imshow(
        level,
        cmap="bone",
        vmin=low,
        vmax=max(high, low + 10),
        aspect="auto",
        interpolation="nearest",
        extent=(start - step / 2, right, bottom, -period / 2),
    )
    axes.set_facecolor("black")  # shows where there is no power at all
    axes.figure.colorbar(image, ax=axes, label="Power (dB)", pad=0.01, aspect=30)

    # Marks that would fall on one spot are drawn once.
    spot = found.frame * _MOST_MARKS // found.frames * _MOST_MARKS
    shown = np.unique(spot + found.cell * _MOST_MARKS // found.cells, return_index=True)[1]
    size = float(np.clip(120 / np.sqrt(len(shown) + 1), 1.5, 5))
    x, y = start + step * found.cell[shown], period * found.frame[shown]
    axes.plot(x, y, "o", ms=size, mew=0, color=_DETECTION, rasterized=True)
    axes.set_ylim(period * (found.frames - 0.5), -period / 2)
    axes.set_ylabel("Time (s)" if found.settings.prf_hz else "Time (frame)")
    if not found.settings.prf_hz:
        axes.locator_params("y", integer=True, min_n_ticks=1)
    axes.set_title("Power, with detections in red", loc="left")


def _profile(axes: Axes, closeup: Closeup) -> None:
    first, piece, power, limits = closeup
    start, step = _range(axes, piece)
    frame = piece.frame[np.argmax(piece.power / piece.threshold)] if len(piece) else 0
    ranges, level = start + step * np.arange(piece.cells), _db(power[frame])
    hits = piece.frame == frame
    axes.plot(ranges, level, color=_SEA, lw=0.6, label="power")
    axes.plot(ranges, _db(limits[frame]), color=_THRESHOLD, lw=1.2, label="threshold")
    marks = ranges[piece.cell[hits]], _db(piece.power[hits])
    axes.plot(*marks, "o", ms=4, color=_DETECTION, label="detection")
    if not np.isnan(level).all():
        axes.set_ylim(bottom=np.nanpercentile(level, 2) - 1)
    axes.set_ylabel("Power (dB)")
    axes.set_title(f"Frame {first + frame}", loc="left")
    axes.legend(loc="lower right", bbox_to_anchor=(1, 0.98), ncols=3, frameon=False)


def _histogram(axes: Axes, closeup: Closeup) -> None:
    """The clutter of the zone with the median shape, levelled along range."""
    piece, power = closeup.found, closeup.power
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
