"""The rate that was asked for, on seas that the detector is told nothing about."""

import numpy as np
import pytest

import seaspike
from seaspike import Sea, Target
from tests.detector.scenes import hit_mask, in_blocks

PFA = 1e-3
SIZE = 192, 2048  # about 400 false alarms

SEAS = {
    "spiky": Sea(0.15),
    "moderate": Sea(2),
    "noise": Sea(1e6),
    "clutter in noise": Sea(0.4, cnr_db=3),
    "short swell": Sea(1.5, swell_cells=12),
    "long swell": Sea(1.5, swell_cells=80),
    "oversampled": Sea(3, oversampling=3),
    "log-normal": Sea(0.5, "lognormal"),
    "Pareto": Sea(1, "inverse_gamma"),
    "correlated pulses": Sea(1, texture_frames=40, speckle_frames=4),
}


@pytest.mark.parametrize("sea", SEAS.values(), ids=SEAS)
def test_the_rate_holds(sea):
    assert 0.5 < in_blocks(sea.frames(*SIZE, seed=1) * 300, pfa=PFA).mean() / PFA < 1.7


def test_the_rate_and_shape_follow_clutter_that_fades_into_noise():
    sea = Sea(0.5, cnr_db=35, fade_cells=80).frames(384, 4096, seed=2)
    for stretch in np.split(in_blocks(sea, pfa=PFA), [500, 1200, 2500], axis=1):
        assert 0.5 < stretch.mean() / PFA < 1.7
    zones = seaspike.detect(sea).zones
    assert zones[0].shape < 0.9
    assert zones[-1].shape > 15


def test_the_rate_holds_at_clutter_edges():
    sea = Sea(3).frames(640, 1024, seed=3)
    sea[:, 301:650] *= 12
    hits = in_blocks(sea, pfa=PFA)
    assert 0.5 < hits.mean() / PFA < 1.5
    assert hits[:, np.r_[285:317, 634:666]].mean() / PFA < 2


def test_the_rate_holds_with_a_coarse_adc_and_an_offset():
    counts = np.round(Sea(1).frames(*SIZE, seed=4) * 2.5 + (40.3 - 7.7j))
    assert 0.6 < in_blocks(counts, pfa=PFA).mean() / PFA < 1.5


def test_the_rate_holds_when_each_frame_has_its_own_gain():
    gains = 10 ** np.random.default_rng(5).uniform(-2, 2, (SIZE[0], 1))
    assert 0.6 < in_blocks(Sea(1).frames(*SIZE, seed=5) * gains, pfa=PFA).mean() / PFA < 1.5


@pytest.mark.parametrize("moving", [0, 37.3])
def test_groups_of_targets_do_not_raise_the_threshold(moving):
    at = np.add.outer([100, 600, 900], np.arange(0, 32, 4)).ravel()
    targets = [Target(cell, 24, moving) for cell in at]
    alone, beside = (seaspike.thresholds(Sea(3).frames(32, 4096, t, 6)) for t in ((), targets))
    assert np.mean(10 * np.log10(beside / alone)[0, at]) < 1


@pytest.mark.parametrize("method", ["dbscan", "ca", "go", "so", "os", "cmld"])
@pytest.mark.parametrize("shape", [0.3, 1, 10])
def test_every_method_and_window_holds_the_rate(shape, method):
    sea = Sea(shape).frames(128, 2048, seed=8)
    for size in 16, 64, 128:
        found = seaspike.detect(sea, pfa=PFA, method=method, reference_cells=size)
        assert 0.5 < hit_mask(found).mean() / PFA < 2, size


@pytest.mark.parametrize("shape", [0.2, 1, 5])
def test_the_reported_shape_is_the_seas(shape):
    assert seaspike.detect(Sea(shape).frames(32, 4096, seed=9)).shape == pytest.approx(shape, 0.15)
