"""Having the library answer jobs. Nothing here knows of queues."""

import struct
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

import seaspike
from seaspike import records
from seaspike.detector import Detector, detect
from seaspike.errors import LimitError
from seaspike.preview import Previewer
from seaspike.rcs.catalogue import served_file
from seaspike.results import Detections
from seaspike.settings import Settings
from seaspike_workers import parts
from seaspike_workers.decoding import as_array
from seaspike_workers.jobs import Answer, Bytes, Job

MAX_DETECTIONS = 100_000
MAX_SHAPE_SAMPLES = 1 << 24
MAX_COST_S = 5
_POSITION = "latitude", "longitude", "heading_deg"
_CLOCK_ZERO = struct.Struct("<d")


class Detection:
    """One stream's ``Detector``, and the answers to its jobs. ``models`` holds RCS models."""

    def __init__(self, stream: str, models: Path | None, snapshot: bytes | None = None) -> None:
        self._stream, self._models = stream, models
        self._previewer = Previewer()
        self._detector: Detector | None = None
        self._settings = b""  # the detector's, as they were sent
        self._clock_zero = 0.0  # the POSIX time at which the stream's clock would have read 0
        self._affordable: tuple[int, ...] = ()  # a message's shape, with those settings
        self.changes = 0  # to the detector, by messages and by their settings
        if snapshot:
            (self._clock_zero,) = _CLOCK_ZERO.unpack_from(snapshot)
            self._detector = Detector.from_bytes(snapshot[_CLOCK_ZERO.size :])

    def snapshot(self) -> bytes | None:
        if self._detector is None:
            return None
        return _CLOCK_ZERO.pack(self._clock_zero) + self._detector.to_bytes()

    def answer(self, job: Job, samples: Bytes, settings: bytes) -> Answer:
        """A message may be refused after it has changed the detector: ``changes`` shows that."""
        if job.task == "process":
            return self._report(job, self.process(job, samples, settings))
        if job.task == "tracks":
            return _plain(tracks=self._tracks())
        if job.task == "rcs":
            return _plain(**self._rcs_histogram(int(job.stamp.id or 0)))
        block, given = as_array(samples, job.layout), _parse(settings, self._models)
        return _detect(job, block, given) if job.task == "detect" else _shape(block, given)

    def process(self, job: Job, samples: Bytes, settings: bytes) -> Detections:
        block, stamp = as_array(samples, job.layout), job.stamp
        detector = self._detector_with(settings)
        if block.shape != self._affordable:
            _check_cost(detector, block)
            self._affordable = block.shape
        found = detector.process(
            block,
            time=stamp.time,
            azimuth_deg=stamp.azimuth_deg,
            latitude=stamp.latitude,
            longitude=stamp.longitude,
            heading_deg=stamp.heading_deg,
        )
        self.changes += 1
        if stamp.time is not None or not detector.settings.track:
            self._clock_zero, found.time = 0.0, job.captured
        elif (picture := detector.picture) and len(picture.frame):
            # Whole plots and tracks are on the stream's clock, which the first dwell ties to ours.
            middle = picture.frame[0] - (picture.pulses - 1) / 2
            since_capture_s = middle / (detector.settings.prf_hz or np.inf)
            self._clock_zero = float(job.captured + since_capture_s - picture.time[0])
        return found

    def _detector_with(self, settings: bytes) -> Detector:
        if self._detector is None:
            self._detector = Detector(**_parse(settings, self._models))
            self.changes += 1
        elif settings == self._settings:
            return self._detector
        elif (new := Settings.parse(_parse(settings, self._models))) != self._detector.settings:
            self._detector.settings = new
            self.changes += 1
        self._settings, self._affordable = settings, ()
        return self._detector

    def _report(self, job: Job, found: Detections) -> Answer:
        assert self._detector
        shown = self._previewer.parts(
            self._detector, found, watched=job.watched, heading_deg=job.stamp.heading_deg
        )
        self._detector.drop_picture()
        names = {"stream": self._stream, "id": job.stamp.id}
        return _result(job, found, self._clock_zero, names, shown)

    def _tracks(self) -> list[Any]:
        tracks = self._detector.tracks if self._detector else []
        return records.track_records(tracks, self._clock_zero)

    def _rcs_histogram(self, id: int) -> dict[str, Any]:
        tracking = self._detector and self._detector.tracking
        series = tracking.rcs_series(id) if tracking else np.empty(0)
        counts, edges = np.empty(0), np.empty(0)
        if len(series):
            counts, edges = np.histogram(
                series, np.arange(series.min() // 1, series.max() // 1 + 2)
            )
        return {"id": id, "looks": len(series), "counts": counts, "bin_edges_dbsm": edges}


def _detect(job: Job, block: NDArray[Any], given: dict[str, Any]) -> Answer:
    stamp = job.stamp._asdict()
    position = {name: stamp[name] for name in _POSITION if stamp[name] is not None}
    _check_cost(Detector(**given), block)
    found = detect(block, time=job.captured, azimuth_deg=stamp["azimuth_deg"], **given, **position)
    return _result(job, found, 0.0, {} if stamp["id"] is None else {"id": stamp["id"]}, {})


def _shape(block: NDArray[Any], given: dict[str, Any]) -> Answer:
    if block.size > MAX_SHAPE_SAMPLES:
        raise LimitError(f"a shape takes at most {MAX_SHAPE_SAMPLES:,} samples, not {block.size:,}")
    settings = Settings.parse(given)
    shape = seaspike.estimate_shape(block, method=settings.estimator, values=settings.values)
    return _plain(shape=shape, method=settings.estimator, samples=block.size)


def _plain(**members: Any) -> Answer:
    return Answer(parts.cut({}, members, (None,) * len(parts.PARTS)))


def _result(
    job: Job, found: Detections, clock_zero: float, names: dict[str, Any], shown: dict[str, Any]
) -> Answer:
    if (count := len(found)) > MAX_DETECTIONS:
        raise LimitError(
            f"{count:,} detections are more than the {MAX_DETECTIONS:,} that one result "
            "may hold; send fewer frames at a time, or lower pfa"
        )
    record = records.result_record(found, clock_zero)
    record.time = record.time or records.format_time(job.captured)
    optional = record.detections, record.plots, record.tracks, *map(shown.get, ("preview", "video"))
    record.detections = record.plots = record.tracks = None
    result = parts.cut(names, record, optional)
    return Answer(result, found.frames, found.cells, count, record.shape)


def _check_cost(detector: Detector, block: NDArray[Any]) -> None:
    if (cost_s := detector.cost(*block.shape)) > MAX_COST_S:
        raise LimitError(
            f"with these settings a message may have about {block.size * MAX_COST_S / cost_s:,.0f} "
            f"cells, not {block.size:,}; send fewer frames at a time"
        )


@lru_cache(maxsize=16)
def _parse(settings: bytes, models: Path | None) -> dict[str, Any]:
    """A sender names its RCS model; only the name of one that is served leads to a file."""
    given: dict[str, Any] = msgspec.json.decode(settings)
    if "rcs_model" in given:
        given["rcs_model"] = served_file(models, given["rcs_model"])
    return given
