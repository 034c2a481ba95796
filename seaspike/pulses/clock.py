"""When each pulse of a stream was sent, and which way the antenna pointed."""

from dataclasses import dataclass
from datetime import datetime
from math import isfinite
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seaspike.angles import wrapped
from seaspike.errors import SettingError
from seaspike.kernels.compiling import Real
from seaspike.pulses.frames import as_block, masked_cells
from seaspike.pulses.ramps import ramp
from seaspike.settings import Settings
from seaspike.snapshot import Stateful

ASSUMED_PRF_HZ = 1000.0  # paces the memory of a stream that has no clock
STARING_DEG = 2.0  # an antenna that stays this near its first azimuth is not turning
JUMP_DEG, MEASURED_DEG = 3.0, 360.0  # an antenna's step is measured over the last of these

_NO_TRAVEL = [0.0, 0.0, 0.0]


@dataclass(slots=True)
class Pulses:
    """One message's frames, and their place in the stream."""

    samples: NDArray[Any]  # (frames, cells)
    masked: NDArray[np.bool_] | None
    given_time: float | None
    time: float  # of the first, on the stream's clock
    interval: float  # seconds from one to the next; 0 if that is not known yet
    timed: bool  # false if the clock is only counting frames
    azimuth_deg: Real | None  # of each
    step_deg: float  # from one to the next, either way; 0 if that is not known
    turning: bool
    scans: float  # that the antenna has made, by the last of them
    travel: list[float]  # that the step was measured from


class Clock(Stateful):
    """Carries the time and the azimuth on from each message to the next."""

    saved = (
        *("time", "given_time", "frames", "interval", "timed"),
        *("first_deg", "last_deg", "travel", "turning", "scans"),
    )

    def __init__(self) -> None:
        self.time, self.frames, self.interval, self.timed = 0.0, 0, 0.0, False  # the last message's
        self.given_time: float | None = None
        self.first_deg: float | None = None
        self.last_deg: float | None = None
        self.travel, self.turning, self.scans = _NO_TRAVEL, False, 0.0

    def stamp(
        self,
        iq: ArrayLike,
        time: float | datetime | None,
        azimuth_deg: ArrayLike | None,
        settings: Settings,
    ) -> Pulses:
        """Place a message in the stream. Nothing changes until ``advance``."""
        block = as_block(iq)
        if time is not None:
            time = _seconds(time)
        now, interval, timed = self._times(time, settings.prf_hz)
        azimuths, travel, step, turning = None, self.travel, settings.azimuth_step_deg or 0.0, False
        if azimuth_deg is not None or step or self.last_deg is not None:
            azimuths = self._azimuths(azimuth_deg, len(block), step)
            turning = self.turning or bool(step) or self._has_turned(azimuths)
            if not step:
                travel = self._travelled(azimuths, np.ndim(azimuth_deg) > 0)  # type: ignore[arg-type]
                step = travel[0] / (travel[1] or 1)
            step = abs(wrapped(step))
        masked, scans = masked_cells(iq), self.scans + len(block) * step / 360
        return Pulses(
            block, masked, time, now, interval, timed, azimuths, step, turning, scans, travel
        )

    def advance(self, pulses: Pulses) -> None:
        self.time, self.given_time, self.frames = (
            pulses.time,
            pulses.given_time,
            len(pulses.samples),
        )
        self.interval, self.timed = pulses.interval, pulses.timed
        if pulses.azimuth_deg is not None:
            if self.first_deg is None:
                self.first_deg = float(pulses.azimuth_deg[0])
            self.last_deg = float(pulses.azimuth_deg[-1])
            self.travel, self.turning, self.scans = pulses.travel, pulses.turning, pulses.scans

    def _times(self, given: float | None, prf_hz: float | None) -> tuple[float, float, bool]:
        """The first frame's time, the interval, and whether those are real.

        Where a time is missing, or is the last one again, frames are counted.
        """
        if given is None or given == self.given_time:
            interval = 1 / prf_hz if prf_hz else self.interval or 1 / ASSUMED_PRF_HZ
            timed = bool(given is not None or prf_hz or (self.timed and self.interval))
            return self.time + self.frames * (self.interval or interval), interval, timed
        if prf_hz or not self.timed:
            return given, 1 / (prf_hz or np.inf), True
        latest = (given - self.time) / self.frames  # a gap can at most double the interval
        return (
            given,
            min(latest, 2 * self.interval or latest) if latest > 0 else self.interval,
            True,
        )

    def _azimuths(self, given: ArrayLike | None, frames: int, step: float) -> Real:
        if given is None:
            given = 0.0 if self.last_deg is None else self.last_deg + step
        if not isinstance(given, float):
            given = _numbers(given, frames)
        if not isinstance(given, float):
            return given % 360
        if not isfinite(given):
            raise SettingError(f"azimuth_deg must be finite, not {given}")
        azimuths, last = ramp(given, step, frames), given + step * (frames - 1)
        return azimuths if 0 <= given < 360 and 0 <= last < 360 else azimuths % 360

    def _travelled(self, azimuths: Real, each: bool) -> list[float]:
        """Fading sums of the degrees turned, either way, and of the frames that took.

        A jump, as over an arc that is not sent, and a long halt are left out.
        """
        degrees, frames, halted = self.travel
        before = [] if self.last_deg is None else [self.last_deg]
        steps = np.abs(wrapped(np.diff(np.concatenate([before, azimuths[: None if each else 1]]))))
        if not len(steps):
            return self.travel
        apart = 1 if each else self.frames
        usual = degrees / frames * apart if frames else float(np.median(steps))
        kept = steps[steps <= max(JUMP_DEG, 4 * usual)]
        if not kept.any():
            return [degrees, frames, halted + len(kept) * apart]
        halted = min(halted, JUMP_DEG * frames / degrees) if degrees else halted
        fade = min(1.0, MEASURED_DEG / (degrees + 1e-9))
        return [degrees * fade + float(kept.sum()), frames * fade + halted + len(kept) * apart, 0.0]

    def _has_turned(self, azimuths: Real) -> bool:
        first = azimuths[0] if self.first_deg is None else self.first_deg
        return bool(np.abs(wrapped(azimuths - first)).max() > STARING_DEG)


def _seconds(time: Any) -> float:
    if isinstance(time, datetime):
        return time.timestamp()
    if isinstance(time, np.datetime64):
        time = (time - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    if not isinstance(time, float | int | np.number) or not abs(float(time)) < 1e10:
        raise SettingError(f"time must be a datetime or POSIX seconds, not {time!r:.60}")
    return float(time)


def _numbers(azimuth_deg: ArrayLike, frames: int) -> float | Real:
    try:
        numbers = np.asarray(azimuth_deg, float)
    except (TypeError, ValueError):
        raise SettingError(f"azimuth_deg must be in degrees, not {azimuth_deg!r:.60}") from None
    if numbers.size == 1:
        return float(numbers.item())
    if numbers.shape != (frames,):
        raise SettingError(
            f"azimuth_deg must be one number, or one for each of the {frames} frames; "
            f"its shape is {numbers.shape}"
        )
    if not np.isfinite(numbers).all():
        frame = int(np.argmin(np.isfinite(numbers)))
        raise SettingError(f"azimuth_deg must be finite; frame {frame}'s is {numbers[frame]}")
    return numbers
