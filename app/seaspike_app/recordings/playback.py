"""A recording as a radar would have sent it: its settings, and each frame's time and place."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seaspike.angles import wrapped
from seaspike.errors import SettingError
from seaspike.files import Recording
from seaspike.settings import Settings

# A message reports each track once, and has one position and one heading.
_FIXED_DEG, _MOVING_DEG, _STARING_S = 180.0, 22.5, 0.5
_PAUSE_S = 10.0
_DATES_FROM = 1e8  # smaller times count from the recording's start or from midnight, not from 1970


class Playback:
    """What the user states goes before what the file does. ``azimuth_deg`` is the first frame's."""

    def __init__(
        self, recording: Recording, stated: dict[str, Any], azimuth_deg: float | None
    ) -> None:
        self.recording = recording
        self.given = recording.settings | stated  # the keywords for a detector or a client
        self.first_deg = azimuth_deg
        stepped = "azimuth_step_deg" in stated
        placed = stated.get("track") or stated.get("mask")
        needed = {"azimuth_deg": not stepped, "time": stated.get("track")}
        self.per_frame = {
            name: values
            for name, values in recording.per_frame.items()
            if needed.get(name, placed) and name not in stated
        }
        self.settings = _parse(self.given, from_file=recording.settings.keys() - stated.keys())
        if "time" in self.per_frame:
            self.given["prf_hz"] = _frame_rate(self.per_frame["time"], self.settings.prf_hz)
            self.settings = Settings.parse(self.given)
        if (azimuths := self.per_frame.get("azimuth_deg")) is not None and azimuth_deg is not None:
            self.per_frame["azimuth_deg"] = azimuths - azimuths[0] + azimuth_deg
        if recording.spokes and stepped:  # each turn may be only a sector
            spoke = np.arange(recording.frames or 0) % recording.spokes
            step = self.settings.azimuth_step_deg or 0.0
            self.per_frame["azimuth_deg"] = (azimuth_deg or 0.0) + step * spoke

    @property
    def clock_zero(self) -> float | None:
        """0 if the run's times are POSIX seconds, as ``records`` takes it."""
        return 0.0 if self.per_frame.get("time", [0])[0] > _DATES_FROM else None

    @property
    def moves(self) -> bool:
        return bool(self.per_frame.keys() & {"latitude", "heading_deg"})

    @property
    def needs_short_messages(self) -> bool:
        """Whether the frames must go through ``cut``: for tracks, or for a mask under way."""
        return self.settings.track or self.moves

    @property
    def has_azimuths(self) -> bool:
        stated = self.first_deg, self.settings.azimuth_step_deg
        return "azimuth_deg" in self.per_frame or stated != (None, None)

    @property
    def step_deg(self) -> float:
        """How far the antenna turns from frame to frame, on average."""
        if len(azimuths := self.per_frame.get("azimuth_deg", np.zeros(0))) > 1:
            return float(np.abs(wrapped(np.diff(azimuths))).mean())
        return abs(self.settings.azimuth_step_deg or 0.0)

    def cut(self, chunks: Iterable[NDArray[Any]]) -> Iterator[NDArray[Any]]:
        """The frames in messages short enough to track by, none of which spans a pause."""
        turn_deg = _MOVING_DEG if self.moves else _FIXED_DEG
        step_deg, prf_hz = self.step_deg, self.settings.prf_hz or 0
        longest = turn_deg / step_deg if step_deg else _STARING_S * prf_hz
        size = max(int(longest), self.settings.pulses or 1)
        after_pauses = np.flatnonzero(_pauses(self.per_frame.get("time", np.zeros(1)))) + 1
        first = 0
        for chunk in chunks:
            inside = after_pauses[(after_pauses > first) & (after_pauses < first + len(chunk))]
            yield from np.split(
                chunk, np.union1d(np.arange(size, len(chunk), size), inside - first)
            )
            first += len(chunk)

    def message(self, first: int, frames: int) -> dict[str, Any]:
        """The keywords of ``Detector.process`` for so many frames from that one.

        A position or heading that was not logged is not given.
        """
        fields = {name: float(values[first]) for name, values in self.per_frame.items()}
        if np.isnan(fields.get("latitude", 0) + fields.get("longitude", 0)):
            del fields["latitude"], fields["longitude"]
        message: dict[str, Any] = {name: v for name, v in fields.items() if not np.isnan(v)}
        if (azimuths := self.per_frame.get("azimuth_deg")) is not None:
            message["azimuth_deg"] = azimuths[first : first + frames]
        elif self.has_azimuths:
            turned = (self.settings.azimuth_step_deg or 0.0) * first
            message["azimuth_deg"] = ((self.first_deg or 0.0) + turned) % 360
        return message


def _parse(given: dict[str, Any], from_file: set[str]) -> Settings:
    try:
        return Settings.parse(given)
    except SettingError as error:
        if blamed := sorted(name for name in from_file if name in str(error)):
            raise SettingError(f"{error} (the file gives {' and '.join(blamed)})") from None
        raise


def _frame_rate(times: NDArray[np.float64], prf_hz: float | None) -> float:
    """Frames a second, from each frame's time. A stated rate stands, if it roughly agrees."""
    steps = np.diff(times)
    measured = 1 / float(steps[~_pauses(times)].mean() or steps.mean())
    if prf_hz is not None and not 0.2 < prf_hz / measured < 5:
        raise SettingError(
            f"prf_hz is {prf_hz:g}, but the file's times, taken as seconds, give {measured:.4g} "
            "frames a second; to leave them out, set times to none"
        )
    return prf_hz or measured


def _pauses(times: NDArray[np.float64]) -> NDArray[np.bool_]:
    steps = np.diff(times)
    return steps > _PAUSE_S + 10 * np.median(steps) if len(steps) else np.zeros(0, bool)
