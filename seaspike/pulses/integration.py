"""The chain's first stage: from pulses of any kind to the amplitudes of dwells."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from seaspike.errors import SettingError
from seaspike.kernels.compiling import Floats, read_only
from seaspike.kernels.finite import all_finite
from seaspike.kernels.threads import by_rows
from seaspike.pulses import envelope
from seaspike.pulses.clock import Pulses
from seaspike.pulses.doppler import Spectra
from seaspike.pulses.dwells import Dwells, Held
from seaspike.pulses.frames import (
    Frames,
    bad_sample,
    check_not_faint,
    convert,
    made_up_phases,
    to_amplitude,
)
from seaspike.pulses.kinds import KindCheck
from seaspike.pulses.offset import Offset
from seaspike.pulses.video import LogCurve
from seaspike.settings import Settings
from seaspike.snapshot import Stateful

STREAK_DB = 9.0  # over both its neighbours, a pulse is taken for another radar's
_VIDEO_TYPES = np.dtype(np.uint8), np.dtype(np.uint16)  # which are used as they are


class Integrator(Stateful):
    """Checks samples, groups them into dwells, and adds up each dwell's powers.

    A message that is refused changes nothing.
    """

    saved = ("held", "offset", "curve", "kind")

    def __init__(self, settings: Settings, count: int, hop: int) -> None:
        self.settings, self.count, self.hop = settings, count, hop
        self.held, self.offset = Held(count, hop), Offset()
        self.curve = LogCurve(settings.db_per_count)
        self.kind = KindCheck()

    def add(self, pulses: Pulses, after_gap: bool) -> Dwells:
        """The dwells that these pulses complete. Any held from before a long gap are lost."""
        held = self.held.blanked() if after_gap else self.held
        samples = self._checked(pulses)
        azimuths, first_frame, spectra = pulses.azimuth_deg, self.count - 1 - self.held.pulses, None
        time = pulses.time + pulses.interval * (first_frame - (self.count - 1) / 2)
        interval = pulses.interval * self.hop
        if self.count == 1:
            amplitude, video, offset = self._single(samples)
            if pulses.masked is not None and self.settings.values != "thresholded":
                amplitude[pulses.masked] = np.nan
        else:
            joined, middles, whole = held.join(samples, azimuths)
            if self.settings.integration == "doppler":
                spectra = self._coherent(joined, whole, samples)
                amplitude, video = spectra.root_score, spectra.amplitude
            else:
                amplitude, video = self._summed(joined, whole, samples)
            held.keep(samples, azimuths, whole)
            self.held = held
            azimuths, offset = middles, None
        self.kind.passed(pulses.samples)
        return Dwells(
            amplitude,
            made_up_phases(samples.shape[1]) if offset is None else samples,
            offset,
            video,
            first_frame,
            self.count,
            self.hop,
            time,
            interval,
            pulses.timed,
            azimuths,
            pulses.scans,
            self.curve.db_per_count if self.settings.values == "log" else None,
            spectra,
        )

    def _checked(self, pulses: Pulses) -> NDArray[Any]:
        """I/Q as complex64, video as counts, and other real samples as amplitudes."""
        block, values = pulses.samples, self.settings.values
        if block.dtype.kind == "c":
            if self.settings.is_video:
                raise SettingError(f"these samples are I/Q, not {values} video: leave values unset")
            return convert(block, None)
        if self.settings.integration == "doppler":
            raise SettingError("integration doppler needs I/Q, and these samples are real")
        if pulses.masked is None:
            self.kind.check(block, values)
        if self.settings.is_video and block.dtype in _VIDEO_TYPES:
            return np.ascontiguousarray(block)
        levels = to_amplitude(block, values)
        if not all_finite(levels):
            raise bad_sample(block, values)
        if values == "amplitude":
            check_not_faint(levels)
        if pulses.masked is not None and values == "db":
            levels[pulses.masked] = 0
        return levels

    def _single(self, samples: NDArray[Any]) -> tuple[Floats, NDArray[Any], complex | None]:
        if self.settings.values == "thresholded":
            return samples, samples, None
        if self.settings.values == "log":
            self.curve.learn(samples)
            return self.curve.amplitude(samples), samples, None
        if samples.dtype.kind != "c":
            envelope.blank(samples)
            return samples, samples, None
        out = np.empty(samples.shape, np.float32)
        measure = by_rows(envelope.iq_amplitudes, out.size, all)
        for afresh in False, True:  # the gain may have leapt since the spread was measured
            centre = self.offset.find(samples, afresh)
            if measure(samples, centre.offset, centre.spread, out, 0, len(out)):
                self.offset.keep(centre, out.size)
                return out, out, centre.offset
        raise bad_sample(samples, None)

    def _summed(self, joined: NDArray[Any], whole: int, new: NDArray[Any]) -> tuple[Floats, Floats]:
        """The amplitude and video of whole dwells. Log video is averaged as counts."""
        mean = np.empty((whole, new.shape[1]), np.float32)
        if self.settings.values == "log":
            self.curve.learn(new)
            self._average(joined, (0.0, 0.0, 1.0), (1.0, STREAK_DB / self.curve.db_per_count), mean)
            return self.curve.amplitude(mean), mean
        unused = (len(joined) - (whole - 1) * self.hop - self.count) if whole else len(new)
        if unused and not all_finite(new[-unused:]):
            raise bad_sample(new, None)
        if not whole:
            return mean, mean
        centre = self.offset.centre
        if joined.dtype.kind == "c":
            centre = self.offset.find(read_only(joined))
            offset, spread, joined = centre.offset, centre.spread, joined.view(np.float32)
        else:
            offset, spread = 0j, float(joined.max()) * 1e-9 or 1.0
            joined = np.square(joined / np.float32(spread))
        streak = 10 ** (STREAK_DB / 10), 0.0
        self._average(joined, (offset.real, offset.imag, spread), streak, mean)
        envelope.to_amplitudes(mean, spread)
        if not envelope.blank(mean):
            if not all_finite(new):
                raise bad_sample(new, None)
            if new.dtype.kind == "c":
                check_not_faint(np.abs(new.view(np.float32)))
            mean[np.isinf(mean)] = np.nan  # a wild sample, perhaps one that was held
        self.offset.keep(centre, new.size)
        return mean, mean

    def _coherent(self, joined: Frames, whole: int, new: Frames) -> Spectra:
        """The pulses of whole dwells. The clutter map filters them, as it knows the land."""
        if not all_finite(new):
            raise bad_sample(new, None)
        if self.hop == self.count or not whole:
            return Spectra(joined[: whole * self.count].reshape(-1, self.count, new.shape[1]))
        return Spectra(sliding_window_view(joined, self.count, axis=0)[:: self.hop].mT.copy())

    def _average(
        self,
        pulses: NDArray[Any],
        centre: tuple[float, float, float],
        streak: tuple[float, float],
        out: Floats,
    ) -> None:
        average = by_rows(envelope.mean_levels, out.size * self.count // 4)
        average(read_only(pulses), self.count, self.hop, centre, streak, out, 0, len(out))
