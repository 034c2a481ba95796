import json
import re
from pathlib import Path

import numpy as np
import pytest

from seaspike import SeaspikeError, rcs
from seaspike.rcs.catalogue import load_folder, served_file
from seaspike.rcs.options import TrainOptions
from seaspike.rcs.vessels import name_tracks, open_vessel_model
from seaspike_models.rcs import measured
from seaspike_models.rcs.series import class_files, divide, read_classes

STORED = Path(__file__).parent / "stored"  # written by release 0.2.0


def test_training_reports_both_models_on_what_was_held_out(trained):
    _, printed = trained
    assert "whole files (contiguous stretches of drone), in 2 folds; windows of 64" in printed
    assert "Held-out accuracy, network: 100.0% (30 of 30)" in printed
    assert "Read column RCS (dBsm), in dBsm, from 3 of 4 files." in printed
    assert "Passed over 1 series too short" in printed
    assert "with 3 dB of calibration error: 100.0%" in printed
    assert re.search(r"left out is rejected.*\n +bird +100.0%\n +drone +100.0%", printed)
    assert re.search(
        r"KNN: [\d.]+% \(\d+ of 30\)\n +called +bird +drone\n +bird +\d+ +\d+", printed
    )


@pytest.mark.parametrize("length", [32, 64, 5000])
def test_the_model_knows_new_series_of_any_length(trained, flyers, length):
    series = [flyers(name, length, 99) for name in ("bird", "drone")]
    found = rcs.classify(rcs_dbsm=series, model=trained[0])
    assert (found.model, found.class_name) == ("flyers", ["bird", "drone"])
    assert found.probabilities.max(axis=1).min() > 0.8


STRANGERS = {
    "a steady target": lambda rng, size: rng.normal(-20, 0.2, size),
    "a louder drone": lambda rng, size: rng.normal(-11, 2, size),
    "a fainter bird": lambda rng, size: 10 * np.log10(rng.exponential(0.001, size)),
    "two levels": lambda rng, size: rng.normal(-26, 1, size) + 12 * rng.integers(2, size=size),
    "beyond the bins": lambda rng, size: rng.normal(30, 2, size),
}


@pytest.mark.parametrize("stranger", STRANGERS)
def test_what_the_model_was_not_shown_is_unknown(trained, stranger):
    series = STRANGERS[stranger](np.random.default_rng(5), (100, 200))
    found = rcs.classify(rcs_dbsm=series, model=trained[0])
    assert found.class_name.count("unknown") == (found.label == -1).sum() >= 95
    np.testing.assert_allclose(found.probabilities.sum(axis=1), 1)


@pytest.mark.parametrize("error_db", [-3, 0, 3])
@pytest.mark.parametrize("length", [64, 500])
def test_the_model_withstands_3_db_of_calibration_error(trained, flyers, error_db, length):
    for label, name in enumerate(("bird", "drone")):
        series = flyers(name, (100, length), 7) + error_db
        assert np.mean(rcs.classify(rcs_dbsm=series, model=trained[0]).label == label) >= 0.93


def test_a_level_is_not_trusted_beyond_the_calibration():
    """Each class is the other's shape at 4 dB from it, but for a little more spread."""
    rng = np.random.default_rng(0)
    laws = {"narrow": (0, 2), "wide": (4, 3)}
    classes = {name: [[rng.normal(*law, 600)] for _ in "ab"] for name, law in laws.items()}
    model = measured.learn(classes, TrainOptions(window=200, noise_db=0)).learned.model("m")
    series = rng.normal(3, 2, 200), rng.normal(1, 3, 200)
    assert rcs.classify(rcs_dbsm=series, model=model).class_name == ["narrow", "wide"]


@pytest.mark.parametrize("length", [1, 9])
def test_a_few_observations_get_no_class(trained, flyers, length):
    found = rcs.classify(rcs_dbsm=flyers("drone", length, 0), model=trained[0])
    assert (found.label, found.class_name, found.reason) == (-1, "unknown", "too few observations")


def test_what_0_2_0_stored_gives_the_answers_that_it_gave():
    given = json.loads((STORED / "answers-0.2.0.json").read_text())
    found = rcs.classify(rcs_dbsm=given["rcs_dbsm"], model=STORED / "model-0.2.0.npz")
    np.testing.assert_allclose(found.probabilities, given["model"], atol=1e-5)
    assert found.label.tolist() == [*np.argmax(given["model"], axis=1)[:-1], -1]  # the last has 5
    found = rcs.classify_file(STORED / "plates-0.2.0.npz")
    np.testing.assert_allclose(found.probabilities, given["plates"], atol=1e-4)


def test_a_later_simulated_set_is_refused(tmp_path):
    np.savez(tmp_path / "set.npz", **dict(np.load(STORED / "plates-0.2.0.npz")) | {"version": 2})
    with pytest.raises(SeaspikeError, match="set of version 2"):
        rcs.classify_file(tmp_path / "set.npz")


def test_tracks_are_named_once_they_have_enough_looks(trained, flyers):
    model = open_vessel_model(str(trained[0]))
    looks = [np.empty(0), flyers("bird", 31, 0), flyers("bird", 32, 0), np.full(40, 60.0)]
    names = name_tracks(model, np.vstack([model.bins.histograms(x[None]) for x in looks]))
    sure = pytest.approx(1, abs=0.1)
    assert names == [(None, None), (None, None), ("bird", sure), ("unknown", None)]


@pytest.mark.parametrize("name", ["default", "KNN", "ann"])
def test_a_plate_model_names_no_vessel(trained, name):
    with pytest.raises(SeaspikeError, match="cannot name vessels"):
        open_vessel_model(name)
    with pytest.raises(SeaspikeError, match="cannot name vessels"):
        served_file(trained[0].parent, name)


def test_a_served_name_is_never_a_path(trained):
    folder = trained[0].parent
    assert served_file(folder, "flyers") == trained[0]
    for name in str(trained[0]), "flyers.npz", "../models/flyers", "":
        with pytest.raises(SeaspikeError, match="choose from flyers"):
            served_file(folder, name)
    with pytest.raises(SeaspikeError, match="--models"):
        served_file(None, "flyers")


def test_training_replaces_no_file_unasked_and_never_an_input(cli, trained):
    model, data = trained[0], trained[0].parents[1] / "data"
    for out, words, cause in (model, [], "--force"), (data / "bird/a.csv", ["--force"], "an input"):
        before = out.read_bytes()
        assert cause in cli("rcs", "train", data, "-o", out, *words, code=2)
        assert out.read_bytes() == before


def test_simulating_replaces_a_file_only_by_force(cli, tmp_path):
    (out := tmp_path / "set.npz").write_bytes(b"mine")
    words = "rcs", "simulate", "--per-class", 1, "-o", out
    assert "--force" in cli(*words, code=2)
    assert out.read_bytes() == b"mine"
    cli(*words, "--force")
    assert len(rcs.classify_file(out).label) == 6


def test_folds_share_nothing_and_keep_files_and_stretches_whole():
    files = [[np.arange(100) + 1000 * file] for file in range(5)]
    folds = divide({"several": files, "one": [[np.arange(100) + 9000]]}, window=30)
    parts = [fold.held for fold in folds]
    assert len(parts) == 3
    for fold in folds:
        both = np.concatenate([series for group in fold.known + fold.held for series in group])
        assert len(both) == len(set(both)) == 600
    every = np.concatenate([series for part in parts for group in part for series in group])
    assert len(every) == len(set(every)) == 600
    for several, (stretch,) in parts:
        assert {len(series) for series in several} == {100}
        assert (np.diff(stretch) == 1).all()


def test_what_only_a_leak_could_tell_is_not_told(tmp_path, monkeypatch):
    """Each file has its own level, and the nearest to each is of another class."""
    monkeypatch.setattr(measured, "WINDOWS_A_CLASS", 300)
    rng = np.random.default_rng(0)
    for at, name in enumerate(("a/0", "b/1", "c/0", "a/1", "b/0", "c/1")):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        np.save(tmp_path / name, rng.normal((0, 1, 20, 21, 40, 41)[at], 0.3, 100))
    options = TrainOptions(units="dbsm", noise_db=0, offset_db=0)
    outcome = measured.learn(read_classes(class_files(tmp_path), options)[0], options)
    for confusion in outcome.confusion.values():
        assert confusion.sum() == 36
        assert confusion.trace() <= 6
    found = rcs.classify(rcs_dbsm=rng.normal(20, 0.3, 16), model=outcome.learned.model("m"))
    assert found.probabilities.max() < 0.6  # the held-out failures have humbled it


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a/x.csv": "rcs_dbsm\n1\n2"}, "needs 2 to 200 folders"),
        ({"a/x.csv": "rcs_dbsm\n1\n2", "b/README.md": "."}, "holds no file"),
        ({"a/x.csv": "rcs_dbsm\n1\n2", "b/y.csv": "1\n2"}, "y.csv: the file does not say"),
        ({"a/x.csv": "rcs_dbsm\n1\n2", "b/y.csv": "count\n1\n2"}, "holds histograms"),
        ({"a/x.csv": "rcs_dbsm\n1\n2", "b/y.csv": "rcs_dbsm\n1\n2"}, "shorter window"),
        ({"a/x.csv": "rcs_dbsm\n1\n2", "Unknown/y.csv": "rcs_dbsm\n1\n2"}, "rename it"),
    ],
)
def test_bad_folders(cli, tmp_path, files, cause):
    for name, content in files.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(content)
    assert cause in cli("rcs", "train", tmp_path, "-o", tmp_path / "m.npz", code=1)
    assert not (tmp_path / "m.npz").exists()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 3}, "version 3"),
        ({"format": "other"}, "not a model"),
        ({"classes": ["a", "b", "c"]}, "do not fit"),
        ({"biases_1": np.full(64, np.nan)}, "layer 1"),
        ({"limits_db": np.ones((1, 2))}, "references do not fit"),
        ({"classes": np.array([{}, {}])}, "damaged"),
    ],
)
def test_a_model_file_is_checked(trained, tmp_path, change, cause):
    np.savez(tmp_path / "m.npz", **dict(np.load(trained[0])) | change)
    with pytest.raises(SeaspikeError, match=cause):
        rcs.load_model(tmp_path / "m.npz")


def test_a_file_that_changes_is_read_again(trained, tmp_path):
    for classes in (("a", "b"), ("gull", "kite")):
        np.savez(tmp_path / "m.npz", **dict(np.load(trained[0])) | {"classes": classes})
        assert rcs.load_model(tmp_path / "m.npz").classes == classes


def test_a_folder_of_models(trained, tmp_path):
    (tmp_path / "README").write_text("Ours.")
    with pytest.raises(SeaspikeError, match="holds no model"):
        load_folder(tmp_path)
    (tmp_path / "harbour").write_bytes(trained[0].read_bytes())
    assert list(load_folder(tmp_path)) == ["harbour"]
    (tmp_path / "knn.npz").write_bytes(trained[0].read_bytes())
    with pytest.raises(SeaspikeError, match="called 'knn' already"):
        load_folder(tmp_path)
