"""Having the library answer jobs. Nothing here knows of queues."""

import struct
from pathlib import Path
from typing import Any

import numpy as np

from seaspike import records
from seaspike.detector import Detector
from seaspike.preview import Previewer
from seaspike.results import Detections
from seaspike.settings import Settings
from seaspike_workers import answers, one_off
from seaspike_workers.costs import check_cost
from seaspike_workers.decoding import as_array, as_keywords
from seaspike_workers.jobs import Answer, Bytes, Job

_CLOCK_ZERO = struct.Struct("<d")


class StreamDetector:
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
            return answers.plain(tracks=self._tracks())
        if job.task == "rcs":
            return answers.plain(**self._rcs_histogram(int(job.stamp.id or 0)))
        block, given = as_array(samples, job.layout), as_keywords(settings, self._models)
        if job.task == "detect":
            return one_off.detect(job, block, given)
        return one_off.shape(block, given)

    def process(self, job: Job, samples: Bytes, settings: bytes) -> Detections:
        block, stamp = as_array(samples, job.layout), job.stamp
        detector = self._detector_with(settings)
        if block.shape != self._affordable:
            check_cost(detector, block)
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
            self._detector = Detector(**as_keywords(settings, self._models))
            self.changes += 1
        elif settings == self._settings:
            return self._detector
        else:
            new = Settings.parse(as_keywords(settings, self._models))
            self.changes += new != self._detector.settings
            self._detector.settings = new
        self._settings, self._affordable = settings, ()
        return self._detector

    def _report(self, job: Job, found: Detections) -> Answer:
        assert self._detector
        shown = self._previewer.parts(
            self._detector, found, watched=job.watched, heading_deg=job.stamp.heading_deg
        )
        self._detector.drop_picture()
        names = {"stream": self._stream, "id": job.stamp.id}
        return answers.result(job, found, self._clock_zero, names, shown)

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
