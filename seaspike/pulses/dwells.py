"""Dwells: the pulses that are tested together, whichever messages they came in."""

from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seaspike.errors import LimitError, SettingError
from seaspike.kernels.compiling import Floats, Real, lean_kernel
from seaspike.pulses.clock import Pulses
from seaspike.pulses.doppler import Spectra
from seaspike.pulses.frames import Frames
from seaspike.settings import MAX_DWELL_CELLS, MAX_PULSES, Settings
from seaspike.snapshot import Stateful


@dataclass(slots=True)
class Dwells:
    """The dwells that one message completed, in the form that the clutter map and CFAR take."""

    amplitude: Floats  # (dwells, cells), NaN where blanked
    iq: Frames  # the samples themselves; or, where they have no phase, one row of made-up ones
    offset: complex | None  # their DC offset; None with made-up phases
    video: NDArray[Any]  # the counts of video, else the amplitudes again
    first_frame: int  # the first dwell's last, within the message
    pulses: int  # in each
    hop: int  # pulses from each to the next
    time: float  # of the first one's middle
    interval: float  # seconds from each to the next
    timed: bool
    azimuth_deg: Real | None  # of each one's middle
    scans: float  # that the antenna has made
    db_per_count: float | None = None  # that log video was read at
    spectra: Spectra | None = None  # with Doppler, where ``amplitude`` is the root of their score

    def envelope(self) -> Floats:
        """The echoes' amplitudes, which with Doppler are not those that are tested."""
        return self.spectra.envelope() if self.spectra else self.amplitude

    def bearings(self, heading_deg: float) -> Real:
        """Each one's true bearing."""
        azimuths = np.zeros(len(self.video)) if self.azimuth_deg is None else self.azimuth_deg
        return (azimuths + heading_deg) % 360 if heading_deg else azimuths


def dwell_size(settings: Settings, pulses: Pulses, in_use: int) -> tuple[int, int]:
    """The pulses in a dwell, and from each dwell to the next.

    A beam's dwells overlap by half, so that no target is split between two. Where the antenna's
    step is only measured, the size ``in_use`` is kept until it is clearly wrong.
    """
    if settings.values == "thresholded" or not (settings.pulses or settings.beamwidth_deg):
        return 1, 1
    count = hop = settings.pulses or 1
    if settings.beamwidth_deg and not settings.pulses and pulses.turning and pulses.step_deg:
        beam = settings.beamwidth_deg / pulses.step_deg
        settled = not settings.azimuth_step_deg and 0.7 < in_use / beam < 1.4
        count = in_use if settled else min(max(round(beam), 1), MAX_PULSES)
        hop = (count + 1) // 2
    if settings.integration == "doppler" and count < 2:
        raise SettingError(
            "integration doppler needs 2 or more pulses in a beam: give pulses, or an "
            "azimuth_step_deg under half of beamwidth_deg"
        )
    if count > 1 and count * pulses.samples.shape[1] > MAX_DWELL_CELLS:
        raise LimitError(
            f"a dwell of {count} pulses of {pulses.samples.shape[1]} cells is over the limit of "
            f"{MAX_DWELL_CELLS} samples; use fewer pulses or cells"
        )
    return count, hop


class Held(Stateful):
    """The pulses of dwells that are not finished yet."""

    saved = ("samples", "azimuths", "pulses")

    def __init__(self, count: int, hop: int) -> None:
        self.count, self.hop = count, hop
        self.samples: list[NDArray[Any]] = []
        self.azimuths: list[Real] = []
        self.pulses = 0

    def blanked(self) -> "Held":
        """As many pulses, all zeros, so that dwells keep their places."""
        held = copy(self)
        held.samples = [np.zeros_like(part) for part in self.samples]
        return held

    def join(self, samples: NDArray[Any], azimuths: Real | None) -> tuple[Any, Real | None, int]:
        """The held pulses and these, the middle azimuth of each whole dwell, and their number."""
        whole = max(0, (self.pulses + len(samples) - self.count) // self.hop + 1)
        if not whole:
            return samples[:0], None if azimuths is None else azimuths[:0], 0
        joined = np.concatenate([*self.samples, samples]) if self.samples else samples
        if azimuths is None:
            return joined, None, whole
        azimuths = np.concatenate([*self.azimuths, azimuths])
        if len(azimuths) < len(joined):  # the stream began without them
            azimuths = np.pad(azimuths, (len(joined) - len(azimuths), 0), "edge")
        middles = np.empty(whole)
        _middles(azimuths, self.count, self.hop, middles)
        return joined, middles, whole

    def keep(self, samples: NDArray[Any], azimuths: Real | None, whole: int) -> None:
        """Hold on to what later dwells need, now that ``whole`` more are done."""
        needed = self.pulses = self.pulses + len(samples) - whole * self.hop
        self.samples = _last(self.samples, samples, needed)
        if azimuths is not None:
            self.azimuths = _last(self.azimuths, azimuths, needed)


@lean_kernel
def _middles(azimuths: Real, count: int, hop: int, out: Real) -> None:
    for dwell in range(len(out)):
        before, after = azimuths[dwell * hop + (count - 1) // 2], azimuths[dwell * hop + count // 2]
        across_north = 180 if abs(after - before) > 180 else 0
        out[dwell] = ((before + after) / 2 + across_north) % 360


def _last(held: list[NDArray[Any]], new: NDArray[Any], rows: int) -> list[NDArray[Any]]:
    """The last rows of them all, copying only the new: the caller may use its buffer again."""
    if rows <= len(new):
        return [new[-rows:].copy()] if rows else []
    if rows == len(new) + sum(map(len, held)):
        return [*held, new.copy()]
    kept = [new.copy()]
    rows -= len(new)
    for part in reversed(held):
        if rows <= 0:
            break
        kept.append(part[-rows:])
        rows -= len(part)
    return kept[::-1]
