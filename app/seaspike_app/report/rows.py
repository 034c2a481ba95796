"""A run's saved forms: rows of CSV, JSON Lines or GeoJSON, and one JSON object.

Rows have the fields of the service's results. Those of detections and plots have no ``version``,
which means 1, since programs already read them.
"""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import IO, Any

import click
import numpy as np

from seaspike import records
from seaspike.outputs.geojson import feature
from seaspike.results import Detections, Plot
from seaspike.tracking.track import Track
from seaspike_app.destination import Outputs, blaming
from seaspike_app.recordings.playback import Playback
from seaspike_app.report.run import Run

VERSION = 1

Write = Callable[[Sequence[Any]], None]
SavePiece = Callable[[Detections, int], None]  # given the frames that came before it

_FORMULA_STARTS = "=", "+", "-", "@", "\t", "\r"


@contextmanager
def detections(outputs: Outputs, name: str, playback: Playback) -> Iterator[SavePiece]:
    """Save detections as they come, numbering frames from the start of the input."""
    fields = _fields(records.Detection.__struct_fields__, playback)
    with _rows(outputs, name, fields, _units(playback)) as write:
        yield lambda piece, first: write(
            records.detection_records(replace(piece, frame=piece.frame + first))
        )


@contextmanager
def plots(outputs: Outputs, name: str, playback: Playback) -> Iterator[Write]:
    """Save plots."""
    with _rows(outputs, name, _fields(Plot._fields, playback), _units(playback)) as write:
        yield lambda found: write(records.plot_records(found, playback.clock_zero))


@contextmanager
def tracks(outputs: Outputs, name: str, playback: Playback) -> Iterator[SavePiece]:
    """Save each change to each track as it comes."""

    def as_text(track: Track) -> Track:
        """A spreadsheet would run a class name that starts as a formula does."""
        formula = _is_csv(name) and (track.class_name or "").startswith(_FORMULA_STARTS)
        return track._replace(class_name=f"'{track.class_name}") if formula else track

    with _rows(outputs, name, Track._fields, {"version": VERSION}) as write:
        yield lambda piece, _: write(
            records.track_records(map(as_text, piece.tracks), playback.clock_zero)
        )


def save_rcs(run: Run, folder: Path, prefix: str) -> None:
    """Write a file of looks for each track."""
    from seaspike.rcs.vessels import save_series

    if not run.looks:
        return
    looks = np.concatenate(run.looks)
    looks = looks[np.argsort(looks["id"], kind="stable")]
    for series in np.split(looks, np.flatnonzero(np.diff(looks["id"])) + 1):
        save_series(folder / f"{prefix}{series['id'][0]}.csv", series["rcs_dbsm"], series["time"])


def whole_result(source: str, run: Run) -> bytes:
    """The result object, with what was read to get it."""
    recording = run.playback.recording
    read = {"file": source, "kind": recording.kind, "name": recording.name}
    read["units"] = recording.units or run.values or "iq"
    if recording.remarks:
        read["remarks"] = "; ".join(recording.remarks)
    result = records.result_record(run.found)
    many, result.detections = result.detections, []  # as dicts, millions would take gigabytes
    whole = {"version": VERSION, "read": read} | records.as_data(result) | {"detections": many}
    return records.as_json(whole)


def _fields(names: Iterable[str], playback: Playback) -> list[str]:
    """Those of a detection's or plot's fields that these settings give."""
    given = playback.settings
    doppler = given.integration == "doppler" and given.prf_hz is not None
    present = {
        "range_m": given.range_step_m is not None,
        "time": given.prf_hz is not None,
        "azimuth_deg": playback.has_azimuths,
        "doppler_hz": doppler,
        "velocity_mps": doppler and given.carrier_hz is not None,
        **dict.fromkeys(("length_m", "width_m", "range_error_m", "azimuth_error_deg"), given.track),
    }
    return [name for name in names if present.get(name, True)]


def _units(playback: Playback) -> dict[str, str]:
    return {"units": "counts"} if playback.settings.in_counts else {}


def _is_csv(name: str) -> bool:
    return name.lower().endswith(".csv")


@contextmanager
def _rows(
    outputs: Outputs, name: str, fields: Sequence[str], same: dict[str, Any]
) -> Iterator[Write]:
    """Write records in the format that the name ends in, with the ``same`` fields after each."""
    form = _csv if _is_csv(name) else _geojson if name.lower().endswith(".geojson") else _json_lines
    with (
        outputs.writing(name) as path,
        click.open_file(path, "w", encoding="utf-8") as stream,
        form(stream, fields, same) as write,
    ):

        def write_now(rows: Sequence[Any]) -> None:
            with blaming(name):  # and not whichever open output is closed first
                write(rows)
                stream.flush()

        yield write_now


@contextmanager
def _csv(stream: IO[str], fields: Sequence[str], same: dict[str, Any]) -> Iterator[Write]:
    writer, cells, last = (
        csv.writer(stream, lineterminator="\n"),
        attrgetter(*fields),
        (*same.values(),),
    )
    writer.writerow([*fields, *same])
    yield lambda rows: writer.writerows(cells(row) + last for row in rows)


@contextmanager
def _json_lines(stream: IO[str], _: Sequence[str], same: dict[str, Any]) -> Iterator[Write]:
    def write(rows: Sequence[Any]) -> None:
        rows = [row | same for row in records.as_data(rows)] if same else rows
        stream.write(b"\n".join([*map(records.as_json, rows), b""]).decode())

    yield write


@contextmanager
def _geojson(stream: IO[str], fields: Sequence[str], same: dict[str, Any]) -> Iterator[Write]:
    """A Point for each row. A track has many, so its id is a property, and not the feature's."""
    separator = ""

    def write(rows: Sequence[Any]) -> None:
        nonlocal separator
        for row in rows:
            point = feature(Track(*attrgetter(*fields)(row)))
            del point["id"]
            stream.write(f"{separator}\n{records.as_json(point).decode()}")
            separator = ","

    stream.write(f'{{"type":"FeatureCollection","version":{same["version"]},"features":[')
    yield write
    stream.write("\n]}\n")
