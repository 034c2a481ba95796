"""The JSON form of results, plots and tracks.

These records are its one schema: replies, feeds, saved files and the OpenAPI text all come from
them. A field that the settings do not allow is left out.
"""

from collections.abc import Iterable
from datetime import UTC, datetime
from functools import lru_cache
from itertools import starmap
from typing import Annotated, Any, Literal, get_type_hints

import msgspec
import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from seaspike.results import Detections, Plot, Zone, as_column
from seaspike.tracking.track import Track

Time = Annotated[str | float, Meta(description="RFC 3339 text, or seconds where there is no date.")]
Level = Annotated[float, Meta(description="In dB, or in counts where the result's units say so.")]


def _record_type(fields: Any, **types: Any) -> Any:
    """A record with the fields of a named tuple, some of which may take other types."""
    defaults = fields._field_defaults
    return msgspec.defstruct(
        fields.__name__,
        [
            (name, kind, defaults[name]) if name in defaults else (name, kind)
            for name, kind in (get_type_hints(fields) | types).items()
        ],
        namespace={"__doc__": fields.__doc__},
        omit_defaults=True,
        gc=False,
    )


ZoneRecord = _record_type(Zone)
PlotRecord = _record_type(Plot, peak_db=Level, time=Time | None)
TrackRecord = _record_type(Track, time=Time)


class Detection(Struct, omit_defaults=True, gc=False):
    """A cell over its threshold. ``frame`` is its dwell's last."""

    frame: int
    cell: int
    power_db: Level
    threshold_db: Level
    range_m: float | None = None
    doppler_hz: float | None = None
    velocity_mps: float | None = None


class Result(Struct, omit_defaults=True, kw_only=True):
    """What was found in one message. Indices start at 0 within it."""

    time: str | None = None
    azimuth_deg: float | None = None
    frames: int
    cells: int
    warming_up: bool
    units: Literal["db", "counts"] = "db"
    shape: float | None
    zones: list[ZoneRecord]  # type: ignore[valid-type]
    warnings: list[str] = []
    detections: list[Detection] | None = None
    plots: list[PlotRecord] | None = None  # type: ignore[valid-type]
    tracks: list[TrackRecord] | None = None  # type: ignore[valid-type]


def result_record(found: Detections, clock_zero: float | None = None) -> Result:
    """A whole result.

    For a message that had no time, ``clock_zero`` dates it: the POSIX time at which the stream's
    clock would have read 0.
    """
    if found.time is not None:
        clock_zero = 0.0
    return Result(
        time=None if found.time is None else format_time(found.time),
        azimuth_deg=found.azimuth_deg,
        frames=found.frames,
        cells=found.cells,
        warming_up=found.warming_up,
        units="counts" if found.settings.in_counts else "db",
        shape=found.shape,
        zones=list(starmap(ZoneRecord, found.zones)),
        warnings=list(found.warnings),
        detections=detection_records(found),
        plots=plot_records(found.plots, clock_zero),
        tracks=track_records(found.tracks, clock_zero) if found.settings.track else None,
    )


def detection_records(found: Detections) -> list[Detection]:
    if not len(found):
        return []
    places = found.frame.tolist(), found.cell.tolist()
    optional = map(as_column, (found.range_m, found.doppler_hz, found.velocity_mps))
    return list(map(Detection, *places, *found.reported_levels, *optional))


def plot_records(plots: Iterable[Plot], clock_zero: float | None = None) -> list[Any]:
    """Times stay seconds without ``clock_zero``. Give 0 where they are POSIX seconds."""
    return _dated(list(starmap(PlotRecord, plots)), clock_zero)


def track_records(tracks: Iterable[Track], clock_zero: float | None = None) -> list[Any]:
    """Times stay seconds without ``clock_zero``. Give 0 where they are POSIX seconds."""
    return _dated(list(starmap(TrackRecord, tracks)), clock_zero)


def as_data(records: Any) -> Any:
    """Records as plain dicts and lists."""
    return msgspec.to_builtins(records, enc_hook=_plain)


def format_time(seconds: float) -> str:
    """POSIX seconds as RFC 3339 text in UTC, to the microsecond."""
    whole, micro = divmod(round(seconds % 1 * 1e6), 10**6)
    return f"{_format_second(seconds // 1 + whole)}.{micro:06}Z"


@lru_cache(maxsize=16)
def _format_second(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat()[:-6]


def _dated(records: list[Any], clock_zero: float | None) -> list[Any]:
    if clock_zero is not None:
        for record in records:
            if record.time is not None:
                record.time = format_time(clock_zero + record.time)
    return records


def _plain(value: np.generic | NDArray[Any]) -> Any:
    return value.tolist()


as_json = msgspec.json.Encoder(enc_hook=_plain).encode
