"""The Doppler stage on its own."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import fft, signal

from seaspike.clutter.doppler.filter import DopplerFilter
from seaspike.clutter.doppler.sector import Conditions
from seaspike.pulses.doppler import Spectra
from tests.dwells.scenes import noise, sea


def scored(dwells, cuts=(), memory_s=10):
    count, pulses, _ = dwells.shape
    stage, times = DopplerFilter(), np.arange(count) * pulses / 1000
    parts = [*map(Spectra, np.split(dwells, cuts))]
    for spectra, at in zip(parts, np.split(times, cuts), strict=True):
        stage.process(spectra, at, None, None, Conditions(1e-3, memory_s))
    return parts


@settings(deadline=None, derandomize=True, max_examples=25)
@given(pulses=st.integers(2, 600), cells=st.integers(1, 100), gain_db=st.integers(-500, 500))
def test_lines_are_those_of_a_library_fft(pulses, cells, gain_db):
    cycles = np.random.default_rng(pulses).uniform(-0.5, 0.5, cells)
    dwells = noise(5, pulses, cells)
    dwells[-1] += 100 * np.exp(2j * np.pi * np.outer(np.arange(pulses), cycles))
    dwells[-1, :, 1::3] = dwells[-1, :, 2::3] = 0
    spectra = scored(dwells * np.float32(10 ** (gain_db / 20)), [4])[-1]

    taper = signal.windows.hann(pulses + 2)[1:-1, None]
    power = np.abs(fft.fft(dwells[-1, :, ::3] * taper / taper.sum(), 64 * pulses, axis=0)) ** 2
    error = (
        spectra.cycles(0, np.arange(0, cells, 3)) - power.argmax(0) / len(power) + 0.5
    ) % 1 - 0.5
    assert np.abs(error).max() < 0.04 / pulses
    expected = power.max(0) ** 0.5 * 10 ** (gain_db / 20)
    assert spectra.amplitude[0, ::3] / expected == pytest.approx(1, rel=0.045)
    assert np.isnan(spectra.root_score[0, 1::3]).all()


@pytest.mark.parametrize("pulses", [4, 20, 64])
def test_the_score_is_a_unit_exponential_in_noise(pulses):
    score = scored(noise(300, pulses, 256))[0].root_score[100:] ** 2
    for share in 0.5, 0.1, 0.01:
        assert np.mean(score > -np.log(share)) == pytest.approx(share, rel=0.25)


@settings(deadline=None, derandomize=True, max_examples=8)
@given(cuts=st.lists(st.integers(1, 256), max_size=12))
def test_scores_do_not_depend_on_how_many_dwells_come_together(cuts):
    dwells = sea().reshape(-1, 32, 256)
    whole, cut = (
        np.concatenate([part.root_score for part in scored(dwells, [1, *at], memory_s=2)])
        for at in ([], sorted(cuts))
    )
    assert np.array_equal(whole, cut)
