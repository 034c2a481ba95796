"""Detections and plots as CSV, JSON Lines or one JSON object, with the fields of the service."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import IO, Any, Self

import click
import orjson

from seaspike.results import Detections, Plot
from seaspike_app.report.destination import writing


class DetectionRows:
    """Writes each piece's detections as they come. The file is untouched until the first does."""

    def __init__(self, name: str) -> None:
        self._name, self._frames = name, 0
        self._stream = click.open_file(name, "w", lazy=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: Any) -> None:
        with writing(self._name):
            self._stream.__exit__(*details)

    def add(self, piece: Detections) -> None:
        """Write the next piece's detections, numbering frames from the start of the input."""
        rows = replace(piece, frame=piece.frame + self._frames).to_dict()["detections"]
        fields = ["frame", "cell", "power_db", "threshold_db"]
        fields += ["range_m"] if piece.settings.range_step_m else []
        with writing(self._name):
            _write(self._stream, self._name, fields, rows, header=not self._frames)
        self._frames += piece.frames


def save_plots(found: Detections, name: str) -> None:
    """Write every plot."""
    given = found.settings
    optional = given.range_step_m, given.prf_hz, given.azimuth_step_deg
    unset = dict(zip(("range_m", "time", "azimuth_deg"), optional, strict=True))
    fields = [field for field in Plot._fields if unset.get(field, True) is not None]
    rows = ({field: getattr(plot, field) for field in fields} for plot in found.plots)
    with writing(name), click.open_file(name, "w") as stream:
        _write(stream, name, fields, rows, header=True)


def as_json(found: Detections) -> str:
    """The result object."""
    return orjson.dumps(found.to_dict(), option=orjson.OPT_SERIALIZE_NUMPY).decode()


def _write(
    stream: IO[str], name: str, fields: Sequence[str], rows: Iterable[dict[str, Any]], header: bool
) -> None:
    if name.lower().endswith(".csv"):
        writer = csv.DictWriter(stream, fields, lineterminator="\n")
        if header:
            writer.writeheader()
        writer.writerows(rows)
    else:
        stream.writelines(orjson.dumps(row).decode() + "\n" for row in rows)
    stream.flush()
