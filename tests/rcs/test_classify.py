import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from seaspike import SeaspikeError, rcs
from seaspike.networks import WEIGHTS
from seaspike_models.rcs.evaluation import (
    accuracy,
    calibration_error,
    conditions_table,
    other_targets_table,
)

SERIES = np.random.default_rng(0).normal(-10, 5, 300)
COUNTS = np.histogram(SERIES, 100, (-60, 40))[0]


@pytest.mark.parametrize(
    ("name", "floors"),
    [
        ("clean", (89.5, 93.5)),
        ("noise_2db", (74, 84)),
        ("noise_5db", (62, 73)),
        ("few_observations", (73, 80)),
        ("offset_2db", (85, 89)),
        ("misaligned", (69, 72)),
    ],
)
def test_accuracy_and_calibration_on_the_frozen_sets(shared, name, floors):
    data = dict(np.load(shared / "rcs_plates" / f"{name}.npz"))
    for range_m, floor in zip((None, data["range_m"]), floors, strict=True):
        found = rcs.classify(data["counts"], range_m)
        probabilities = found.probabilities
        assert np.mean(found.label == -1) <= 0.02
        assert accuracy(probabilities, data["label"]) >= floor
        assert calibration_error(probabilities, data["label"]) <= 5


def test_accuracy_on_new_plates(plates):
    choices = (None, "knn"), (None, "ann"), (None, None), (plates.range_m, None)
    knn, ann, default, ranged = (
        np.mean(rcs.classify(plates.counts, *choice).label == plates.label) for choice in choices
    )
    assert min(knn, ann) > 0.72
    assert default > max(knn, ann, 0.8) + 0.07
    assert ranged > default + 0.02


def test_the_model_cards_table_has_every_condition():
    rows = [line.split(" | ") for line in conditions_table(per_class=60).splitlines()[2:]]
    assert len(rows) == 7
    assert all(float(with_range) > float(knn) for _, knn, _, _, with_range, *_ in rows)
    assert "| Swerling 3 |" in other_targets_table(targets=10)


def test_calibration_error_of_known_cases():
    probabilities = np.tile([0.75, 0.25], (8, 1))
    assert calibration_error(probabilities, np.array([0, 0, 0, 1] * 2)) == 0
    assert calibration_error(probabilities, np.array([0, 1] * 4)) == 25


def test_knn_is_scikit_learns(plates):
    references = dict(np.load(WEIGHTS / "rcs_knn.npz"))
    assert references["counts"].shape == (21_000, 100)
    oracle = make_pipeline(StandardScaler(), KNeighborsClassifier(5, p=1))
    expected = oracle.fit(references["counts"], references["label"]).predict_proba(
        plates.counts[::4]
    )
    np.testing.assert_allclose(
        rcs.classify(plates.counts[::4], model="knn").probabilities, expected
    )


@pytest.mark.parametrize("model", ["default", "knn", "ann"])
def test_every_form_of_one_target_gets_one_answer(model):
    expected = rcs.classify(COUNTS, 30, model)
    assert (expected.model, type(expected.label)) == (model, int)
    assert expected.range_used == (model == "default")
    forms = [
        {"counts": COUNTS.tolist()},
        {"counts": COUNTS.astype(">f4")},
        {"counts": COUNTS.astype(np.uint8)},
        {"counts": COUNTS / 300, "observations": 300},
        {"counts": COUNTS / 3, "observations": 300},
        {"rcs_dbsm": SERIES},
        {"rcs_dbsm": SERIES[:, None]},
        {"counts": np.asfortranarray([COUNTS[::-1], COUNTS])},
        {"rcs_dbsm": [SERIES - 9, SERIES]},
        {"rcs_dbsm": [[1.0, 2.0], SERIES]},
    ]
    for form in forms:
        found = rcs.classify(range_m=30, model=model, **form).probabilities
        np.testing.assert_allclose(np.atleast_2d(found)[-1], expected.probabilities, atol=1e-4)


def test_a_label_is_the_likeliest_class_or_unknown(plates):
    found = rcs.classify(np.vstack([plates.counts[::100], np.eye(100, dtype=int)[60] * 500]))
    likeliest = found.probabilities.argmax(axis=1)[:-1].tolist()
    assert found.label.tolist() == [*likeliest, -1]
    assert found.class_name == [*(found.classes[label] for label in likeliest), "unknown"]
    assert found.reason == [None] * 6 + ["unlike the classes that the model knows"]


@pytest.mark.parametrize(
    ("law", "floor"),
    [
        (stats.uniform(1, 0), 0.95),
        (stats.lognorm(np.log(10) / 10), 0.95),
        (stats.ncx2(2, 2 * 4), 0.95),
        (stats.ncx2(2, 2 * 30), 0.95),
        (stats.chi2(4), 0.85),
    ],
    ids=["steady", "steady with 1 dB of noise", "Rician, 6 dB", "Rician, 15 dB", "Swerling 3"],
)
def test_other_targets_are_no_plates(law, floor):
    rng = np.random.default_rng(3)
    powers = law.rvs((300, 1000), rng)
    series = 10 * np.log10(powers / powers.mean()) + np.linspace(-30, 20, 300)[:, None]
    for choice in (None, "default"), (rng.uniform(10, 100, 300), "default"), (None, "ann"):
        assert np.mean(rcs.classify(None, *choice, rcs_dbsm=series).label == -1) >= floor


def test_a_measured_aircraft_is_no_plate(shared):
    files = list((shared / "austin_rcs" / "aircraft").iterdir())
    assert [rcs.classify_file(file, column=3, units="dbsm").label for file in files] == [-1, -1]


@pytest.mark.parametrize("model", ["default", "knn", "ann"])
def test_one_observation_gets_no_class(model):
    for form in {"rcs_dbsm": [5.0]}, {"counts": np.eye(100)[65]}, {"rcs_dbsm": SERIES[:9]}:
        found = rcs.classify(model=model, **form)
        assert (found.label, found.reason) == (-1, "too few observations")


def test_a_batch_is_its_targets_one_by_one(plates):
    batch = rcs.classify(plates.counts, plates.range_m)
    for row in (0, 255, 256, 599):
        alone = rcs.classify(plates.counts[row], plates.range_m[row])
        np.testing.assert_allclose(batch.probabilities[row], alone.probabilities, atol=1e-4)
        assert batch.class_name[row] == alone.class_name


def test_a_normalised_histogram_stands_for_a_thousand_unless_told(plates):
    counted = rcs.classify(plates.counts).probabilities
    np.testing.assert_allclose(rcs.classify(plates.counts / 1000).probabilities, counted, atol=1e-4)
    few = rcs.classify(plates.counts / 1000, observations=10).probabilities
    assert few.max(axis=1).mean() < counted.max(axis=1).mean() - 0.1


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(arrays(float, 98, elements=st.floats(0, 1e300)).filter(np.any), st.floats(10, 100))
def test_any_histogram_gets_probabilities(inner, range_m):
    probabilities = rcs.classify(np.pad(inner, 1), range_m).probabilities
    assert probabilities.min() >= 0
    assert probabilities.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ({}, "either counts or rcs_dbsm"),
        ({"counts": COUNTS, "rcs_dbsm": SERIES}, "either counts or rcs_dbsm"),
        ({"counts": COUNTS[:64]}, "has 64 bins.*takes 100"),
        ({"counts": []}, r"not \(0,\)"),
        ({"counts": [COUNTS, COUNTS[1:]]}, "differ in length"),
        ({"counts": [COUNTS, COUNTS - 1]}, "target 1: bin 0 has a negative count"),
        ({"counts": [COUNTS, 0 * COUNTS]}, "target 1: the histogram is empty"),
        ({"counts": np.r_[COUNTS[1:], np.nan]}, "bin 99 is NaN"),
        ({"counts": np.full(100, 1e308)}, "too large"),
        ({"counts": ["1"] * 100}, "real numbers"),
        ({"counts": np.r_[COUNTS[1:], 400]}, "57% .* outside"),
        ({"counts": COUNTS, "model": "drones"}, "unknown model 'drones'; choose from default"),
        ({"counts": COUNTS, "range_m": 5000}, "range_m is 5000, and must be from 10 to 100"),
        ({"counts": COUNTS, "range_m": np.nan}, "range_m is nan"),
        ({"counts": COUNTS, "range_m": -1, "model": "knn"}, "above zero"),
        ({"counts": [COUNTS] * 3, "range_m": [20, 30]}, "2 values for 3 targets"),
        ({"counts": COUNTS, "observations": 0}, "observations is 0"),
        ({"rcs_dbsm": SERIES, "observations": 9}, "normalised"),
        ({"rcs_dbsm": []}, "series"),
        ({"rcs_dbsm": [1, None]}, "none missing"),
        ({"rcs_dbsm": np.ma.masked_less(SERIES, -10)}, "masked"),
        ({"rcs_dbsm": [[1], [2, np.inf]]}, "target 1: observation 1 is NaN or infinite"),
        ({"rcs_dbsm": SERIES + 80}, "outside .* -60 to 40 dBsm"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(SeaspikeError, match=cause):
        rcs.classify(**call)


def test_classifying_serving_and_learning_import_no_torch():
    program = (
        "import sys, seaspike, seaspike_app.rcs.routes, seaspike_models.rcs.measured\n"
        "for name in 'default', 'knn', 'ann': seaspike.rcs.classify([1] * 100, model=name)\n"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_column_of_counts_is_one_histogram():
    assert rcs.classify(COUNTS[:, None]).to_dict() == rcs.classify(COUNTS).to_dict()
