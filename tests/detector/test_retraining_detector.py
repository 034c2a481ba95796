"""The detector network's labels against the calibration, and its training from end to end."""

import numpy as np
import pytest
import torch

import seaspike
from seaspike.clutter.factors import FEATURES, OUTPUTS, PFAS
from seaspike.clutter.network import Network
from seaspike_models.detector import textures, training
from seaspike_models.detector.labels import examples
from seaspike_models.detector.scenes import Scene


def test_labels_in_pure_k_clutter_are_the_calibrated_factors():
    sea = seaspike.Sea(1)
    frames = sea.frames(32, 4096, seed=1)
    truth = np.ones(frames.shape, np.float32), sea.texture_at(textures.SCORES), 0.0
    scene = Scene(frames, *truth, np.zeros(frames.shape, bool), is_even=False)
    labels = examples(scene, np.random.default_rng(1))
    factors = np.exp(labels.log_factors[:, -len(PFAS) :].mean(0))
    assert factors == pytest.approx([seaspike.threshold_factor(1, pfa) for pfa in PFAS], rel=0.05)


def test_quick_training_writes_a_network_that_runs(tmp_path):
    training.train(tmp_path, seed=0, quick=True)
    inputs = training.simulate(20, (1,)).inputs
    assert inputs.shape[1] == FEATURES
    outputs = Network.load(tmp_path / "detector.npz")(inputs)
    assert outputs.shape == (len(inputs), OUTPUTS)
    assert np.isfinite(outputs).all()


@pytest.mark.parametrize("zones", [1, 7, 31])
def test_the_served_network_gives_what_torch_does(zones):
    torch.manual_seed(zones)
    trained = training.FactorNetwork(torch.randn(50, FEATURES), torch.randn(OUTPUTS))
    inputs = 4 * torch.randn(zones, FEATURES)
    served = trained.for_serving()(inputs.numpy())
    np.testing.assert_allclose(served, trained(inputs).detach(), atol=2e-5)
