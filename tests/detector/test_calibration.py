"""Threshold factors against closed forms and counted false alarms."""

import numpy as np
import pytest
from scipy import special

import seaspike
from seaspike.cfar.k_law import survival


@pytest.mark.parametrize("shape", [0.05, 0.3, 1, 7, 30])
def test_survival_is_the_bessel_form(shape):
    power = np.geomspace(1e-6, 60, 40)
    root = np.sqrt(shape * power)
    expected = 2 * root**shape * special.kv(shape, 2 * root) / special.gamma(shape)
    np.testing.assert_allclose(survival(power, shape), expected, rtol=1e-4)


@pytest.mark.parametrize("pfa", [1e-1, 1e-4, 1e-8])
@pytest.mark.parametrize("size", [4, 16, 64])
def test_factors_in_gaussian_noise_meet_the_closed_forms(size, pfa):
    ca = seaspike.threshold_factor(1e6, pfa, "ca", reference_cells=size)
    assert (1 + ca / size) ** -size == pytest.approx(pfa, rel=0.15)
    rank = size * 3 // 4
    os = seaspike.threshold_factor(1e6, pfa, "os", reference_cells=size, rank=rank)
    rest = size - np.arange(rank)
    assert np.prod(rest / (rest + os)) == pytest.approx(pfa, rel=0.15)


@pytest.mark.parametrize("method", ["dbscan", "ca", "go", "so", "os", "cmld"])
@pytest.mark.parametrize(("shape", "size"), [(0.3, 16), (2, 64)])
def test_factor_times_level_gives_the_rate(method, shape, size):
    sea = seaspike.Sea(shape).frames(250, 4000, seed=5)
    level = seaspike.background_level(sea, method=method, reference_cells=size)
    factor = seaspike.threshold_factor(shape, 1e-3, method, reference_cells=size)
    assert np.mean(np.abs(sea) ** 2 > factor * level) == pytest.approx(1e-3, rel=0.15)
