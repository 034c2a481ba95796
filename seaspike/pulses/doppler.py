"""Dwells of coherent pulses, and the line that stands out most in each cell's spectrum."""

import numpy as np
from numpy import float32

from seaspike.kernels.compiling import Floats, Indices, Real, read_only
from seaspike.pulses.doppler_bank import Samples, filter_bank
from seaspike.pulses.doppler_offset import dc_offset
from seaspike.pulses.doppler_score import CYCLES, log_independent_bins, score_lines, to_powers

ENVELOPE_PULSES = 8  # of a dwell, that its envelope is measured on


class Spectra:
    """It is made with its samples, and ``DopplerFilter`` fills in the rest.

    ``root_score`` and ``amplitude`` are (dwells, cells), and NaN where blanked. In clutter a score
    is about a unit exponential. The amplitude is the line's in one pulse, in the input's units.
    """

    def __init__(self, samples: Samples) -> None:
        dwells, pulses, cells = samples.shape
        self.samples = read_only(samples)
        self.log_bins = log_independent_bins(pulses)
        self.offset = 0j  # the DC offset that was taken from the last dwell
        self.lines = np.empty((dwells, 4, cells), float32)
        self.root_score = np.empty((dwells, cells), float32)
        self.amplitude = np.empty((dwells, cells), float32)

    def envelope(self) -> Floats:
        """(dwells, cells) of mean amplitude, unfiltered: the picture that land shows in."""
        some = self.samples[:, :: -(-self.samples.shape[1] // ENVELOPE_PULSES)]
        offset = np.complex64(dc_offset(some[0], 0j) if len(some) else 0)
        with np.errstate(over="ignore"):
            return np.asarray(np.abs(some - offset * (some != 0) if offset else some).mean(1))

    def score(self) -> None:
        """Work out ``root_score`` and ``amplitude``, once the lines are known."""
        score_lines(self.lines, self.log_bins, self.root_score, self.amplitude)

    def cycles(self, dwell: Indices, cell: Indices) -> Real:
        """These lines' Doppler, in cycles a pulse from -0.5 to 0.5. Positive is approaching."""
        return np.asarray(self.lines[dwell, CYCLES, cell], float)

    def power_at(self, score: Real, dwell: Indices, cell: Indices) -> Real:
        """The powers at which these lines would have these scores, in the input's units."""
        power = np.array(score, order="C")
        to_powers(power if power.ndim > 1 else power[None], dwell, cell, self.lines, self.log_bins)
        return power

    def map(self, dwell: int) -> Floats:
        """One dwell's (bins, cells) of power, from -0.5 cycles a pulse upwards."""
        pulses = self.samples[dwell]
        bank, offset = filter_bank(len(pulses)), np.complex64(self.offset) * pulses.any(0)
        spectrum = np.fft.fft((pulses - offset) * bank.taper[:, None], bank.bins, axis=0)
        with np.errstate(over="ignore"):
            return np.asarray(np.abs(np.fft.fftshift(spectrum, 0)) ** 2, float32)
