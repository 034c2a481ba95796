"""What every shape estimator promises, and the closed forms against independent oracles."""

import subprocess
import sys
import tracemalloc
from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import optimize, special

from seaspike import InputError, Sea, SettingError, estimate_shape
from seaspike.clutter.shape import shape_of
from seaspike.settings import Estimator

every_method = pytest.mark.parametrize("method", get_args(Estimator))


def sea(shape=1.5, frames=10, cells=2000):
    return Sea(shape).frames(frames, cells, seed=7)


@every_method
@pytest.mark.parametrize("shape", [0.15, 0.5, 1.5, 5])
def test_finds_the_shape(method, shape):
    assert estimate_shape(sea(shape, frames=100), method) == pytest.approx(shape, rel=0.1)


@every_method
@pytest.mark.parametrize("gain", [1e-30, 1 / 32768, 3.7, 32768, 1e30])
def test_gain_changes_nothing(method, gain):
    iq = sea()
    assert estimate_shape(iq * gain, method) == pytest.approx(estimate_shape(iq, method), rel=1e-3)


@every_method
@pytest.mark.parametrize("shape", [0.2, 3])
def test_offset_and_blanked_cells_are_left_out(method, shape):
    iq = sea(shape)
    received = np.insert(iq + (30 - 4j), [0] * 16 + [700] * 900 + [2000] * 17, 0, axis=1)
    received = np.insert(received, 3, 0, axis=0)
    assert estimate_shape(received, method) == pytest.approx(estimate_shape(iq, method), rel=0.04)


def test_fifteen_zeros_are_samples():
    iq = sea(frames=1, cells=200)[0]
    plain = estimate_shape(iq, "mom24")
    assert estimate_shape(np.insert(iq, [50] * 16, 0), "mom24") == pytest.approx(plain)
    assert estimate_shape(np.insert(iq, [50] * 15, 0), "mom24") < 0.95 * plain


@every_method
def test_real_values_agree_with_iq(method):
    iq = sea()
    forms = {"amplitude": abs(iq), "power": abs(iq) ** 2, "db": 20 * np.log10(abs(iq)) - 90}
    for values, samples in forms.items():
        found = estimate_shape(samples, method, values)
        assert found == pytest.approx(estimate_shape(iq, method), rel=1e-3)


def test_layout_changes_nothing():
    iq = sea()
    for same in (np.asfortranarray(iq), iq.astype(">c16"), iq.reshape(-1, 1), iq.ravel().tolist()):
        assert estimate_shape(same) == estimate_shape(iq)


@every_method
@pytest.mark.parametrize("gain", [1e-30, 1, 1e33])
def test_shape_of_takes_powers_and_leaves_them_alone(method, gain):
    power = abs(sea().ravel()) ** 2 * np.float32(gain)
    before = power.copy()
    assert shape_of(power, method) == pytest.approx(estimate_shape(sea(), method), rel=0.02)
    assert np.array_equal(power, before)


@pytest.mark.parametrize("shape", [0.1, 0.7, 4])
def test_closed_forms_match_their_equations(shape):
    iq = sea(shape)
    z = abs(iq.astype(complex)) ** 2
    ratio = np.sqrt(z).mean() ** 2 / z.mean()
    expected = {
        "mom12": optimize.brentq(
            lambda v: np.pi / 4 * special.poch(v, 0.5) ** 2 / v - ratio, 0.01, 99
        ),
        "mom24": 1 / (np.mean(z**2) / (2 * z.mean() ** 2) - 1),
        "zlogz": 1 / (np.mean(z * np.log(z)) / z.mean() - np.log(z).mean() - 1),
    }
    assert {m: estimate_shape(iq, m) for m in expected} == pytest.approx(expected, rel=1e-3)


def test_zlogz_is_exact_for_the_faintest_powers():
    power = (abs(sea(0.06).astype(complex).ravel()) ** 2 * 1e-20).astype(np.float32)
    z = power[power > 0].astype(float)
    assert np.mean(z < np.finfo(np.float32).tiny) > 0.01
    expected = 1 / (np.mean(z * np.log(z)) / z.mean() - np.log(z).mean() - 1)
    assert shape_of(power[power > 0], "zlogz") == pytest.approx(expected, rel=1e-6)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    arrays.arrays(
        np.complex64,
        arrays.array_shapes(max_dims=2, max_side=40),
        elements=st.complex_numbers(width=64, allow_nan=False, allow_infinity=False),
    ),
    st.sampled_from(get_args(Estimator)),
)
def test_any_finite_samples_give_a_shape_in_range_or_say_why_not(iq, method):
    refusal = None
    try:
        shape = estimate_shape(iq, method)
    except InputError as error:
        refusal = str(error)
    if refusal:
        assert "no clutter" in refusal
        assert len(np.unique(iq[iq != 0])) <= 1
    else:
        assert type(shape) is float
        assert 0.05 <= shape <= 100


@every_method
@pytest.mark.parametrize(
    ("iq", "error", "cause"),
    [
        (np.zeros(500, complex), InputError, "every sample is zero"),
        (np.zeros((4, 5), complex), InputError, "every sample is zero"),
        (np.full(500, 3 + 1j), InputError, "every sample is the same"),
        (np.zeros(0, complex), InputError, "sample"),
        (np.array([[1, 2j, 3], [4, np.nan, 5]]), InputError, "frame 1, cell 1"),
        (np.array([[0] * 20, [1j] * 19 + [np.inf]]), InputError, "frame 1, cell 19"),
        (np.arange(100.0), SettingError, "values"),
    ],
)
def test_bad_samples_are_refused(method, iq, error, cause):
    with pytest.raises(error, match=cause):
        estimate_shape(iq, method)


def test_bad_settings_are_refused():
    with pytest.raises(SettingError, match=r"'mle'.*zlogz"):
        estimate_shape(sea(), "mle")
    with pytest.raises(SettingError, match="values"):
        estimate_shape(abs(sea()), values="volts")
    with pytest.raises(InputError, match="no clutter"):
        shape_of(np.zeros(0, np.float32), "ann")


@pytest.mark.parametrize("wrong", [{"texture": "log-normal"}, {"swell_cells": -3}])
def test_a_sea_that_cannot_be_drawn_is_refused(wrong):
    with pytest.raises(SettingError, match=next(iter(wrong))):
        Sea(**wrong)


def test_a_long_input_gives_one_answer_in_any_layout():
    long = np.tile(sea(frames=100) + np.complex64(3), (11, 1))
    assert estimate_shape(long) == estimate_shape(np.asfortranarray(long))


def test_estimating_does_not_import_torch():
    script = (
        "import sys, seaspike; seaspike.estimate_shape([1j, 2, 3]); print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


@pytest.mark.parametrize("cells", [2000, -1])
def test_a_long_input_is_worked_in_pieces(cells):
    iq = sea(frames=100)
    long = np.tile(iq + np.complex64(3), (25, 1))
    long[:1200] = 0
    long = long.reshape(-1, cells) if cells > 0 else long.ravel()
    assert estimate_shape(long) == pytest.approx(estimate_shape(iq), rel=0.02)
    with pytest.raises(InputError, match="every sample is zero"):
        estimate_shape(np.zeros_like(long))
    long.flat[-1] = np.nan
    with pytest.raises(InputError, match=f"cell {long.shape[-1] - 1} is"):
        estimate_shape(long)


def test_a_long_input_costs_little_more_than_its_powers():
    video = np.tile((abs(sea()) * 30).astype(np.uint8), (1600, 1))
    estimate_shape(video[:10], values="amplitude")
    tracemalloc.start()
    try:
        estimate_shape(video, values="amplitude")
        assert tracemalloc.get_traced_memory()[1] < 8 * video.size
    finally:
        tracemalloc.stop()
