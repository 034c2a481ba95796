"""The training loop, the export, and the commands that use them. One file, to import torch once."""

import re
import sys

import numpy as np
import pytest
import torch
from click.testing import CliRunner
from PIL import Image
from scipy import integrate, special
from sklearn.cluster import DBSCAN
from torch import nn

import seaspike
from seaspike import networks
from seaspike.clutter.shape_histograms import amplitude_histogram, log_power_histogram
from seaspike_app.cli.main import main
from seaspike_models.cfar_paper import clustering, detection, estimation
from seaspike_models.cfar_paper.run import UNDER_TEST, Run, Windows
from seaspike_models.export import to_onnx
from seaspike_models.fitting import fit
from seaspike_models.report import table
from seaspike_models.shape import seas

X = torch.from_numpy(np.random.default_rng(0).normal(size=(513, 3)).astype(np.float32))
Y = X @ torch.tensor([[1.0], [-2.0], [0.5]])


def line(seed=0, **options):
    torch.manual_seed(0)
    model = nn.Linear(3, 1)
    options = {"epochs": 20, "batch_size": 32, "learning_rate": 0.1, **options}
    return model, fit(model, nn.MSELoss(), (X, Y), seed=seed, **options)


def test_fit_learns_and_its_seed_fixes_the_result():
    model, history = line()
    assert model.weight[0].tolist() == pytest.approx([1, -2, 0.5], abs=1e-3)
    assert history == line()[1] != line(seed=1)[1]


def test_fit_stops_early_and_keeps_the_best_epoch():
    model, history = line(validation=(X, -Y), patience=3, learning_rate=0.01)
    assert len(history.validation) == 4
    assert nn.MSELoss()(model(X), -Y).item() == pytest.approx(history.validation[0])


def test_an_export_matches_torch_at_any_batch_size_and_holds_no_paths():
    model = nn.Sequential(nn.Linear(3, 8), nn.BatchNorm1d(8), nn.SiLU(), nn.Linear(8, 2))
    exported = to_onnx(model, 3)
    assert b".py" not in exported
    for rows in (X[:1], X):
        found = networks.open_network(exported)(rows.numpy())
        np.testing.assert_allclose(found, model(rows).detach(), atol=1e-5)


def test_table():
    assert table("ab", [(0.01234, "x"), (1234.5678, 7)]).splitlines() == [
        "| a | b |",
        "| --- | --- |",
        "| 0.0123 | x |",
        "| 1,235 | 7 |",
    ]


def test_a_seed_fixes_the_training_data():
    first, again = (seas.examples(40, np.random.default_rng(3)) for _ in range(2))
    np.testing.assert_equal(first, again)


def test_train_writes_networks_that_have_learnt(tmp_path):
    result = CliRunner().invoke(main, ["train", "shape", "--quick", "-o", str(tmp_path)])
    assert result.exit_code == 0, result.output
    readers = {
        "shape": log_power_histogram,
        "shape_ann": amplitude_histogram,
        "shape_bpnn": amplitude_histogram,
    }
    powers = [abs(seaspike.Sea(shape).frames(1, 5000, seed=0)[0]) ** 2 for shape in (0.5, 5)]
    for name, histogram in readers.items():
        network = networks.open_network((tmp_path / f"{name}.onnx").read_bytes())
        found = network(np.array([histogram(power) for power in powers]))[:, 0]
        assert found == pytest.approx(np.log([0.5, 5]), abs=0.7)


def test_a_quick_trial_cannot_replace_the_shipped_weights():
    result = CliRunner().invoke(main, ["train", "shape", "--quick"])
    assert result.exit_code == 2
    assert "--quick needs --out" in result.output


@pytest.mark.parametrize("command", [["train", "shape"], ["reproduce", "cfar"]])
def test_commands_stop_at_once_without_torch_or_a_folder(command, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    result = CliRunner().invoke(main, [*command, "-o", str(tmp_path / "file" / "out")])
    assert (result.exit_code, "cannot write to" in result.output) == (1, True)
    monkeypatch.setitem(sys.modules, "torch", None)
    result = CliRunner().invoke(main, [*command, "-o", str(tmp_path)])
    assert (result.exit_code, "train extra" in result.output) == (1, True)


def test_quick_reproduction_writes_every_section_and_figure(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(main, ["reproduce", "cfar", "--quick"])
    assert result.exit_code == 0, result.output
    out = tmp_path / "reproduction" / "cfar"
    text = (out / "results.md").read_text(encoding="utf-8")
    assert text.count("\n## ") == 10
    assert not re.search(r"\b(nan|inf)\b", text)
    figures = re.findall(r"\]\((.+\.png)\)", text)
    assert len(figures) == 8
    for name in figures:
        with Image.open(out / name) as image:
            assert len(image.getcolors()) > 10


def test_detection_chances_match_counted_detections_and_show_masking(tmp_path):
    rng, case = np.random.default_rng(0), detection.Case("", 2.0, 1e-4, 5, "")
    chances = detection.detection_chances(Run(tmp_path, True, rng), case, 400)
    at_20_db = dict(zip(detection.NAMES, chances[:, detection.SCR_DB == 20][:, 0], strict=True))
    iq = Windows.draw(rng, 3000, 2.0, 5).at(20)
    iq[:, UNDER_TEST] += rng.normal(0, np.sqrt(50), (3000, 2)) @ [1, 1j]
    for method in ("dbscan", "ca"):
        level = seaspike.background_level(iq, method=method)
        found = abs(iq) ** 2 > seaspike.threshold_factor(2.0, 1e-4, method) * level
        assert found[:, UNDER_TEST].mean() == pytest.approx(at_20_db[method.upper()], abs=0.03)
    assert at_20_db["Mean known"] > at_20_db["DBSCAN"] > at_20_db["OS"] + 0.3


def test_stacked_windows_cluster_as_they_do_alone():
    points = Windows.draw(np.random.default_rng(0), 20, 0.5, 5).at(15)
    alone = [DBSCAN(1.5, min_samples=4).fit_predict(np.c_[p.real, p.imag]) < 0 for p in points]
    assert np.array_equal(clustering.outliers(points, 1.5, 4), alone)


@pytest.mark.parametrize("shape", [0.55, 10])
def test_the_bound_matches_the_bessel_density(shape):
    t, step = np.linspace(-60, 6, 6000), 1e-4

    def log_density(log_shape, log_mean):  # of t, the log of power
        v = shape * np.exp(log_shape)
        x = v * np.exp(t - log_mean)
        return (
            np.log(2 * special.kv(v - 1, 2 * x**0.5)) + (v + 1) / 2 * np.log(x) - special.gammaln(v)
        )

    scores = np.array([log_density(*d) - log_density(*-d) for d in step * np.eye(2)]) / (2 * step)
    information = integrate.trapezoid(scores[:, None] * scores * np.exp(log_density(0, 0)), t)
    expected = shape * np.sqrt(2 / np.pi * np.linalg.inv(5000 * information)[0, 0])
    assert estimation.least_error(shape, 5000) == pytest.approx(expected, rel=0.01)
