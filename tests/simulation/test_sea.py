"""A staring radar's sea and targets, against closed forms."""

import numpy as np
import pytest
from scipy import signal

from seaspike import Sea, SettingError, Target


def spectrum(block, pulses=256):
    """Hertz at 1 kHz, and the share of the power in each bin."""
    hertz, power = signal.welch(
        block, 1000, "blackmanharris", pulses, detrend=False, return_onesided=False, axis=0
    )
    return hertz, power.sum(1) / power.sum()


def test_a_seed_gives_the_block_that_it_gave_in_release_0_2():
    sea = Sea(0.7, "gamma", 10, 30, 2, 3, 2, 2)
    block = sea.frames(9, 99, [Target(90, 20, 2), Target(5, 20, 0, False)], seed=3)
    released = [-0.415292 + 3.646278j, -2.2135 - 2.105453j, -8.192673 - 1.925752j]
    np.testing.assert_allclose(block[[0, 4, 8], [90, 98, 5]], released, rtol=1e-5)


@pytest.mark.parametrize(("centre", "width"), [(60, 25), (-200, 60), (0, 12)])
def test_the_spectrum_is_gaussian_with_the_centre_and_width_asked_for(centre, width):
    block = Sea(2, doppler_hz=centre, doppler_width_hz=width).frames(1024, 400, seed=1)
    hertz, share = spectrum(block)
    assert hertz @ share == pytest.approx(centre, abs=1)
    assert np.sqrt((hertz - centre) ** 2 @ share) == pytest.approx(width, rel=0.05)
    assert share[abs(hertz - centre) > 6 * width].sum() < 1e-6
    assert np.mean(abs(block) ** 2) == pytest.approx(1, rel=0.1)


def test_a_doppler_sea_is_still_k_distributed_in_every_frame():
    power = abs(Sea(2, doppler_width_hz=30).frames(16, 100_000, seed=2)) ** 2
    np.testing.assert_allclose(power.mean(1), 1, rtol=0.02)
    np.testing.assert_allclose((power**2).mean(1), 2 * (1 + 1 / 2), rtol=0.06)


def test_crests_run_faster():
    block = Sea(1, doppler_width_hz=20, doppler_swing_hz=30).frames(128, 3000, seed=3)
    hertz, share = spectrum(block, 128)
    assert hertz @ share == pytest.approx(30, rel=0.15)  # the mean of t * 30 (t - 1), at variance 1


@pytest.mark.parametrize("velocity_mps", [-5, 0, 3])
def test_a_target_that_moves_away_has_a_negative_shift(velocity_mps):
    target = Target(4, 80, fluctuating=False, velocity_mps=velocity_mps)
    echo = Sea(carrier_hz=3e9, prf_hz=500).frames(64, 8, [target], seed=4)[:, 4]
    hertz = np.angle(echo[1:] / echo[:-1]) / (2 * np.pi) * 500
    np.testing.assert_allclose(hertz, -2 * velocity_mps / 0.09993, atol=0.1)
    np.testing.assert_allclose(abs(echo), 1e4, rtol=1e-3)


def test_a_fluctuating_target_has_the_line_width_asked_for():
    target = Target(0, 80, length_cells=20, velocity_mps=-1, doppler_width_hz=15)
    block = Sea().frames(2048, 24, [target], seed=5)
    hertz, share = spectrum(block)
    assert np.sqrt((hertz - 62.7) ** 2 @ share) == pytest.approx(15, rel=0.07)
    assert (np.mean(abs(block) ** 2, axis=0) > 1e7).tolist() == [True] * 20 + [False] * 4


@pytest.mark.parametrize(
    "fields",
    [
        {"doppler_hz": 50},
        {"doppler_width_hz": 0},
        {"doppler_width_hz": 2000},
        {"doppler_width_hz": 20, "speckle_frames": 3},
        {"prf_hz": float("nan")},
        {"cnr_db": float("nan")},
        {"texture": "weibull"},
    ],
)
def test_a_sea_that_makes_no_sense_is_refused_by_name(fields):
    with pytest.raises(SettingError, match=next(iter(fields)).replace("doppler_hz", "Doppler")):
        Sea(**fields)
