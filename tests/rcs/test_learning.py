import re

import numpy as np
import pytest

from seaspike import SeaspikeError, rcs
from seaspike.rcs.catalogue import load_folder
from seaspike.rcs.options import Lesson
from seaspike_models.rcs import measured
from seaspike_models.rcs.series import folds


def test_training_reports_both_models_on_what_was_held_out(trained):
    _, printed = trained
    assert "whole files (contiguous stretches of drone), in 2 folds; windows of 64" in printed
    assert "Held-out accuracy, network: 100.0% (30 of 30)" in printed
    assert re.search(
        r"KNN: [\d.]+% \(\d+ of 30\)\n +called +bird +drone\n +bird +\d+ +\d+", printed
    )


@pytest.mark.parametrize("length", [32, 64, 5000])
def test_the_model_knows_new_series_of_any_length(trained, flyers, length):
    series = [flyers(name, length, 99) for name in ("bird", "drone")]
    found = rcs.classify(rcs_dbsm=series, model=trained[0])
    assert (found.model, found.class_name) == ("flyers", ["bird", "drone"])
    assert found.probabilities.max(axis=1).min() > 0.8


def test_the_model_has_its_own_span(trained):
    with pytest.raises(SeaspikeError, match=r"outside .* 'flyers'"):
        rcs.classify(rcs_dbsm=[20.0, 21.0], model=str(trained[0]))


def test_folds_share_nothing_and_keep_files_and_stretches_whole():
    files = [[np.arange(100) + 1000 * file] for file in range(5)]
    parts = folds({"several": files, "one": [[np.arange(100) + 9000]]}, window=30)
    assert len(parts) == 3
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
    outcome = measured.learn(tmp_path, Lesson(units="dbsm", noise_db=0))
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
        ({"version": 2}, "version 2"),
        ({"format": "other"}, "not a model"),
        ({"classes": ["a", "b", "c"]}, "do not fit"),
        ({"biases_1": np.full(64, np.nan)}, "layer 1"),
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
