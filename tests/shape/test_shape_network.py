"""The shipped default network's errors, on scenes that it was not trained on."""

import numpy as np
import pytest

from seaspike import Sea, estimate_shape
from seaspike_models.shape import evaluation


@pytest.mark.parametrize(
    ("scene", "limits"),
    [
        (evaluation.clutter, (0.015, 0.075, 0.20)),
        (evaluation.with_targets, (0.02, 0.10, 0.25)),
        (evaluation.digitised, (0.04, 0.12, 0.25)),
        (evaluation.with_noise, (0.05, 0.17, 0.25)),
    ],
)
def test_mean_errors_at_5000_samples_and_unknown_gain(scene, limits):
    errors = evaluation.errors(scene, 400, np.random.default_rng(11), ["network"])
    np.testing.assert_array_less(errors[0], limits)


@pytest.mark.parametrize("shape", [0.05, 0.3, 2, 10])
def test_a_million_samples_pin_the_shape_down(shape):
    assert estimate_shape(Sea(shape).frames(250, 4000, seed=1)) == pytest.approx(shape, rel=0.06)


def test_noise_and_anything_smoother_read_as_a_large_shape():
    noise = Sea(1e6).frames(64, 4096, seed=1)
    assert estimate_shape(noise) > 50
    assert estimate_shape((abs(noise) ** 2).mean(axis=0), values="power") > 50


@pytest.mark.parametrize("level", [1e5, 1e30])
def test_one_huge_cell_changes_little(level):
    iq = Sea(2).frames(1, 5000, seed=1)
    before = estimate_shape(iq)
    iq[0, 0] = level
    assert estimate_shape(iq) == pytest.approx(before, rel=0.03)


@pytest.mark.parametrize("step_db", [0.5, 1, 3])
def test_log_video_in_coarse_steps(step_db):
    db = 20 * np.log10(abs(Sea(2).frames(10, 5000, seed=1)))
    assert estimate_shape(step_db * np.round(db / step_db), values="db") == pytest.approx(
        2, rel=0.1
    )


@pytest.mark.parametrize("shape", [2, 10])
@pytest.mark.parametrize("blur", [0, 0.03, 0.15])
def test_a_coarse_adc_whose_levels_were_blurred_by_later_correction(shape, blur):
    iq = Sea(shape).frames(50, 4096, seed=1)
    recorded = np.round(4 * iq + (0.3 - 0.2j)) + blur * Sea(1e6).frames(50, 4096, seed=2)
    assert estimate_shape(recorded) == pytest.approx(shape, rel=0.25)
