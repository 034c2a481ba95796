"""A run in a few lines, with its strongest plots."""

from dataclasses import replace
from heapq import nlargest

import numpy as np

from seaspike.files import Recording
from seaspike.plots import merge_touching
from seaspike.results import Detections, Plot

_STRONGEST = 10


def describe(source: str, recording: Recording, found: Detections) -> str:
    """What was read, the clutter, and the detections beside the false alarms asked for."""
    given = found.settings
    plots, strongest = _strongest(found)
    expected = given.pfa * found.frames * found.cells
    about = f"{expected:,.0f}" if expected >= 10 else f"{expected:.2g}"
    lines = [
        f"{source} ({recording.kind}, {recording.name}): "
        f"{_count(found.frames, 'frame')} of {_count(found.cells, 'cell')}",
        _clutter(found),
        f"{_count(len(found), 'detection')} in {_count(plots, 'plot')}, by "
        f"{given.method}; at pfa {given.pfa:g}, expect about {about} false",
    ]
    if strongest:
        heading = "Plots" if len(strongest) == plots else "The strongest plots"
        lines += ["", f"{heading}:", *_table([_row(plot) for plot in strongest])]
    return "\n".join(lines)


def _strongest(found: Detections) -> tuple[int, list[Plot]]:
    """How many plots there are, and the strongest, without making an object of each of millions."""
    if not len(found):
        return 0, []
    centroids, extents = merge_touching(found.frame, found.cell, found.power)
    near = np.zeros(len(found), bool)
    for first, last, low, high, _ in extents[np.argsort(-centroids[:, 2])[:_STRONGEST]]:
        rows = slice(*np.searchsorted(found.frame, (first, last + 1)))
        near[rows] |= (found.cell[rows] >= low) & (found.cell[rows] <= high)
    columns = "frame", "cell", "power", "threshold"
    few = replace(found, **{name: getattr(found, name)[near] for name in columns})
    return len(extents), nlargest(_STRONGEST, few.plots, key=lambda plot: plot.peak_db)


def _count(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def _clutter(found: Detections) -> str:
    if found.shape is None:
        return "No clutter to measure"
    shapes = [f"{shape:.3g}" for shape in sorted(zone.shape for zone in found.zones)]
    spread = "" if shapes[0] == shapes[-1] else f" ({shapes[0]} to {shapes[-1]} along range)"
    return f"K shape {found.shape:.3g}{spread}"


def _row(plot: Plot) -> dict[str, str]:
    def span(first: int, last: int) -> str:
        return str(first) if first == last else f"{first}-{last}"

    places = {
        "range m": (plot.range_m, 1),
        "time s": (plot.time, 3),
        "azimuth deg": (plot.azimuth_deg, 1),
    }
    return {
        "peak dB": f"{plot.peak_db:.1f}",
        "cell": f"{plot.cell:.1f}",
        "frame": f"{plot.frame:.1f}",
        **{name: f"{v:.{digits}f}" for name, (v, digits) in places.items() if v is not None},
        "hits": str(plot.hits),
        "cells": span(plot.first_cell, plot.last_cell),
        "frames": span(plot.first_frame, plot.last_frame),
    }


def _table(rows: list[dict[str, str]]) -> list[str]:
    lines = [list(rows[0]), *(list(row.values()) for row in rows)]
    widths = [max(map(len, column)) + 2 for column in zip(*lines, strict=True)]
    return ["".join(map(str.rjust, line, widths)) for line in lines]
