"""Seas and echoes at 1 kHz, and a stream's detections by dwell."""

from functools import cache

import numpy as np

import seaspike

PRF_HZ = 1000


def noise(*size, seed=0):
    """Of unit power."""
    pairs = np.random.default_rng(seed).standard_normal((*size, 2), np.float32)
    return pairs.view(np.complex64)[..., 0] * np.float32(0.5**0.5)


@cache
def _sea():
    spiky = seaspike.Sea(1, cnr_db=25, doppler_hz=60, doppler_width_hz=30)
    return spiky.frames(8192, 256, seed=1)


def sea():
    """Eight seconds of 256 cells of K clutter at unit power, from about 0 to 120 Hz."""
    return _sea().copy()


@cache
def _breaking_sea():
    breaking = seaspike.Sea(0.7, cnr_db=25, doppler_hz=50, doppler_width_hz=25, doppler_swing_hz=12)
    return breaking.frames(8192, 256, seed=4)


def breaking_sea():
    """Like ``sea``, but its highest crests run at 250 Hz and more."""
    return _breaking_sea().copy()


def echo(level_db, doppler_hz, pulses=8192):
    return 10 ** (level_db / 20) * np.exp(2j * np.pi * doppler_hz / PRF_HZ * np.arange(pulses))


def by_dwell(frames, message=256, detector=None, **settings):
    """(dwells, cells) of each detection's power, threshold and Doppler; NaN where there is none."""
    detector = detector or seaspike.Detector(prf_hz=PRF_HZ, **settings)
    pulses = detector.settings.pulses
    fields = [(name, float) for name in ("power", "threshold", "doppler_hz")]
    table = np.full((len(frames) // pulses, frames.shape[1]), np.nan, fields).view(np.recarray)
    for first in range(0, len(frames), message):
        found = detector.process(frames[first : first + message])
        dwell, place = np.divmod(first + found.frame, pulses)
        assert (place == pulses - 1).all()
        for name, _ in fields:
            table[name][dwell, found.cell] = getattr(found, name)
    return table


def settled_hits(frames, **options):
    """Whether each cell is detected, in the last three quarters of the dwells."""
    power = by_dwell(frames, **options).power
    return ~np.isnan(power[len(power) // 4 :])
