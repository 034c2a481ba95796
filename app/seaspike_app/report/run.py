"""Running a recording through a detector, and keeping only what the reports will need."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from numpy.typing import NDArray

from seaspike.detector import Detector, detect_recording
from seaspike.results import Detections, concatenate
from seaspike.tracking.track import Track
from seaspike_app.recordings.playback import Playback
from seaspike_app.report.sketch import Sketch


class Vessel(NamedTuple):
    """A track over the whole run."""

    first_time: float
    seen: Track  # when it last had a plot
    latest: Track


class Run:
    """``whole`` keeps every detection even with tracks, which otherwise stand in for them."""

    def __init__(self, playback: Playback, *, whole: bool, drawn: bool, rcs: bool) -> None:
        self.playback = playback
        self.detector = Detector(**playback.given)
        self.values = playback.settings.values  # or None, once the samples prove to be I/Q
        self.frames = self.detections = 0
        self.tests = 0  # range cells in each dwell, over all dwells
        self.vessels: dict[int, Vessel] = {}
        self.sketch = Sketch(turning=playback.step_deg > 0) if drawn else None
        self.looks: list[NDArray[Any]] = []
        self._pieces: list[Detections] = []
        self._whole, self._rcs = whole or not playback.settings.track, rcs

    def results(self, chunks: Iterable[NDArray[Any]]) -> Iterator[tuple[int, Detections]]:
        """Detect in each piece of the recording in turn; yield its first frame and its result."""
        playback, detector, chunks = self.playback, self.detector, map(self._take, chunks)
        if playback.needs_short_messages:
            pieces: Iterator[Detections] = (
                detector.process(frames, **playback.message(self.frames, len(frames)))
                for frames in playback.cut(chunks)
            )
        else:
            azimuth_deg = playback.per_frame.get("azimuth_deg", playback.first_deg)
            pieces = detect_recording(chunks, detector, azimuth_deg)
        for piece in pieces:
            yield self.frames, piece
            self._keep(piece)

    def _take(self, chunk: NDArray[Any]) -> NDArray[Any]:
        if chunk.dtype.kind == "c":
            self.values = None
        return chunk

    def _keep(self, piece: Detections) -> None:
        detector = self.detector
        assert detector.picture is not None
        self.frames += piece.frames
        self.detections += len(piece)
        self.tests += len(detector.picture.frame) * piece.cells
        for track in piece.tracks:
            first_time, seen, _ = self.vessels.get(track.id, (track.time, track, track))
            seen = track if track.status == "tracking" else seen
            self.vessels[track.id] = Vessel(first_time, seen, track)
        if self.sketch:
            self.sketch.add(piece, detector.picture)
        if self._rcs and detector.tracking and len(detector.tracking.looks):
            self.looks.append(detector.tracking.looks)
        self._pieces.append(piece if self._whole else _without_detections(piece))

    @cached_property
    def found(self) -> Detections:
        """The whole run's result, with each track's latest state. Ask once it has ended."""
        found = concatenate(self._pieces)
        self._pieces.clear()
        # A recording is worked as ``detect`` works it: these three fields are a stream's.
        return replace(
            found,
            warming_up=False,
            time=None if self.playback.clock_zero is None else found.time,
            azimuth_deg=self.playback.first_deg,
        )


def _without_detections(piece: Detections) -> Detections:
    names = "frame", "cell", "power", "threshold", "doppler_hz"
    held = {name: getattr(piece, name) for name in names}
    return replace(piece, **{name: v[:0].copy() for name, v in held.items() if v is not None})
