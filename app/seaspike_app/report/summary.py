"""A run in a few lines, with its vessels or its strongest plots."""

from heapq import nlargest

from seaspike.plurals import counted
from seaspike.results import Detections, Plot
from seaspike_app.report.run import Run, Vessel

_STRONGEST, _LONGEST = 10, 50
_STATED = {
    "azimuth_deg": "azimuths",
    "time": "times",
    "latitude": "positions",
    "heading_deg": "headings",
}


def describe(source: str, run: Run) -> str:
    """What was read, the clutter, and the detections beside the false alarms asked for."""
    found, given = run.found, run.playback.settings
    plots = len(found.plots)
    lines = [_read(source, run), *_clutter(found), _detections(run, plots)]
    lines += [*_from_the_file(run), *run.playback.recording.remarks]
    lines += [f"Warning: {warning}" for warning in found.warnings]
    if given.track:
        lines += ["", *_vessels(list(run.vessels.values()))]
    elif strongest := nlargest(_STRONGEST, found.plots, key=lambda plot: plot.peak_db):
        heading = "Plots" if len(strongest) == plots else "The strongest plots"
        unit = "counts" if run.playback.settings.in_counts else "dB"
        lines += ["", f"{heading}:", *_table([_plot_row(plot, unit) for plot in strongest])]
    return "\n".join(lines)


def _read(source: str, run: Run) -> str:
    recording, values = run.playback.recording, run.values
    units = f", in {recording.units}" if recording.units else f", as {values}" if values else ""
    frames = counted(run.frames, "frame")
    if spokes := recording.spokes:
        frames = f"{counted(run.frames // spokes, 'turn')} of {counted(spokes, 'spoke')}"
    return (
        f"{source} ({recording.kind}, {recording.name}{units}): "
        f"{frames} of {counted(recording.cells, 'cell')}"
    )


def _from_the_file(run: Run) -> list[str]:
    """The file's own facts that the run used."""
    recording, given = run.playback.recording, run.playback.settings
    used = [
        f"{name} {value:g}"
        for name, value in recording.settings.items()
        if name != "values" and getattr(given, name) == value
    ]
    stated = run.playback.per_frame.keys() & recording.per_frame.keys()
    used += [words for name, words in _STATED.items() if name in stated]
    return [f"From the file: {', '.join(used)}"] if used else []


def _detections(run: Run, plots: int) -> str:
    given = run.playback.settings
    line = f"{counted(run.detections, 'detection')} in {counted(plots, 'plot')}"
    if given.values == "thresholded":
        return f"{line}; the radar has set the threshold"
    line += f", by {given.method}"
    if (dwells := run.tests // run.found.cells) != run.frames:
        line += f" on the {'Doppler' if given.integration == 'doppler' else 'power'} of "
        line += counted(dwells, "dwell")
    expected = given.pfa * run.tests
    about = f"{expected:,.0f}" if expected >= 10 else f"{expected:.2g}"
    return f"{line}; at pfa {given.pfa:g}, expect about {about} false"


def _vessels(vessels: list[Vessel]) -> list[str]:
    if not vessels:
        return ["No tracks"]
    longest = nlargest(_LONGEST, vessels, key=lambda vessel: vessel.seen.time - vessel.first_time)
    held = sum(vessel.latest.status != "lost" for vessel in vessels)
    heading = f"{counted(len(vessels), 'track')}, {held:,} still held at the end"
    heading += f". The {_LONGEST} longest" if len(vessels) > _LONGEST else ", each"
    rows = [_vessel_row(vessel) for vessel in sorted(longest, key=lambda vessel: vessel.seen.id)]
    return [f"{heading} as last seen:", *_table(rows)]


def _clutter(found: Detections) -> list[str]:
    if found.settings.in_counts or found.settings.values == "thresholded":
        return []  # on an unknown curve, a K shape says nothing of the sea
    if found.settings.integration == "doppler":
        return []  # each bin has a law of its own
    if found.shape is None:
        return ["No clutter to measure"]
    shapes = [f"{shape:.3g}" for shape in sorted(zone.shape for zone in found.zones)]
    spread = "" if shapes[0] == shapes[-1] else f" ({shapes[0]} to {shapes[-1]} along range)"
    return [f"K shape {found.shape:.3g}{spread}"]


def _plot_row(plot: Plot, unit: str) -> dict[str, str]:
    def span(first: int, last: int) -> str:
        return str(first) if first == last else f"{first}-{last}"

    return {
        f"peak {unit}": _digits(plot.peak_db, 1),
        "cell": _digits(plot.cell, 1),
        "frame": _digits(plot.frame, 1),
        "range m": _digits(plot.range_m, 1 if abs(plot.range_m or 0) >= 10 else 3),
        "time s": _digits(plot.time, 3),
        "azimuth deg": _digits(plot.azimuth_deg, 1),
        "Doppler Hz": _digits(plot.doppler_hz, 1),
        "velocity m/s": _digits(plot.velocity_mps, 2),
        "hits": str(plot.hits),
        "cells": span(plot.first_cell, plot.last_cell),
        "frames": span(plot.first_frame, plot.last_frame),
    }


def _vessel_row(vessel: Vessel) -> dict[str, str]:
    first_time, seen, latest = vessel
    probability = f" {latest.class_probability:.0%}" if latest.class_probability else ""
    return {
        "track": str(seen.id),
        "status": latest.status,
        "held s": _digits(seen.time - first_time, 1),
        "range m": _digits(seen.range_m, 0 if seen.range_m >= 100 else 2),
        "azimuth deg": _digits(seen.azimuth_deg, 1),
        "speed m/s": _digits(seen.speed_mps, 1),
        "course deg": _digits(seen.course_deg, 0),
        "length m": _digits(seen.length_m, 0 if seen.length_m >= 10 else 1),
        "latitude": _digits(seen.latitude, 5),
        "longitude": _digits(seen.longitude, 5),
        "RCS dBsm": _digits(latest.rcs_dbsm, 1),
        "class": (latest.class_name or "") + probability,
    }


def _digits(value: float | None, digits: int) -> str:
    return "" if value is None else f"{value:.{digits}f}"


def _table(rows: list[dict[str, str]]) -> list[str]:
    """Aligned columns, without those that are empty."""
    names = [name for name in rows[0] if any(row[name] for row in rows)]
    lines = [names, *([row[name] for name in names] for row in rows)]
    widths = [max(map(len, column)) + 2 for column in zip(*lines, strict=True)]
    return ["".join(map(str.rjust, line, widths)).rstrip() for line in lines]
