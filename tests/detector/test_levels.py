"""Each method's level against scikit-learn or plain NumPy, window by window."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.cluster import DBSCAN

import seaspike

SEEDED = settings(max_examples=30, deadline=None, derandomize=True, database=None)


def reference(frame, cell, size, guard=4):
    """The ``size`` cells nearest to ``cell`` and outside its guard, in order of range."""
    distance = np.abs(np.arange(len(frame)) - cell)
    outside = np.flatnonzero(distance > guard // 2)
    return frame[np.sort(outside[np.argsort(distance[outside], kind="stable")[:size]])]


def dbscan_level(points, eps, min_pts):
    points = points.astype(complex)
    model = DBSCAN(eps=eps, min_samples=min_pts, algorithm="kd_tree")
    kept = model.fit_predict(np.c_[points.real, points.imag]) >= 0
    return np.mean(np.abs(points[kept] if kept.any() else points) ** 2)


@st.composite
def frames(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    cells = draw(st.integers(70, 110))
    frame = seaspike.Sea(np.exp(rng.uniform(np.log(0.1), np.log(30)))).frames(1, cells, seed=rng)[0]
    kind = draw(st.sampled_from(["sea", "dense targets", "tied", "clusters", "no cluster"]))
    if kind == "dense targets":
        frame[rng.random(cells) < 0.3] *= 12
    elif kind == "tied":
        frame = np.round(frame * 2) + 1
    elif kind == "clusters":
        frame += rng.choice([0, 9, -7j, 20 + 20j], cells, p=[0.6, 0.25, 0.1, 0.05])
    elif kind == "no cluster":
        frame = frame / np.abs(frame) * rng.uniform(100, 900, cells)
    return frame.astype(np.complex64)


@SEEDED
@given(frames(), st.sampled_from([16, 30, 64]), st.sampled_from([0.5, 1, 2, 3]), st.integers(1, 7))
def test_dbscan_level_is_scikit_learns(frame, size, eps, min_pts):
    expected = [dbscan_level(reference(frame, c, size), eps, min_pts) for c in range(len(frame))]
    level = seaspike.background_level(frame, reference_cells=size, eps=eps, min_pts=min_pts)
    np.testing.assert_allclose(level, expected, rtol=1e-5)


@pytest.mark.parametrize("method", ["ca", "go", "so", "os", "cmld"])
@SEEDED
@given(frames(), st.sampled_from([16, 30, 64]), st.sampled_from([0, 4]), st.integers(1, 15))
def test_other_levels_are_numpys(method, frame, size, guard, order):
    power = np.abs(frame.astype(complex)) ** 2
    windows = np.array([reference(power, cell, size, guard) for cell in range(len(frame))])
    halves = windows.reshape(len(frame), 2, -1).mean(2)
    expected = {
        "ca": windows.mean(1),
        "go": halves.max(1),
        "so": halves.min(1),
        "os": np.sort(windows)[:, order - 1],
        "cmld": np.sort(windows)[:, :-order].mean(1),
    }[method]
    level = seaspike.background_level(
        frame, method=method, reference_cells=size, guard_cells=guard, rank=order, censor=order
    )
    np.testing.assert_allclose(level, expected, rtol=1e-5, atol=1e-30)


def test_rank_and_censor_default_to_the_papers():
    frame = seaspike.Sea().frames(1, 200, seed=1)[0]
    window = np.sort(np.abs(reference(frame, 100, 64)) ** 2)
    assert seaspike.background_level(frame, method="os")[100] == pytest.approx(window[59])
    assert seaspike.background_level(frame, method="cmld")[100] == pytest.approx(window[:63].mean())


def test_windows_pass_over_blanked_cells():
    frame = seaspike.Sea().frames(1, 300, seed=2)[0]
    level = seaspike.background_level(np.insert(frame, 100, np.zeros(16)))
    assert np.isnan(level[100:116]).all()
    np.testing.assert_allclose(np.delete(level, np.s_[100:116]), seaspike.background_level(frame))


@pytest.mark.parametrize("gain", [1024, 1 / 1024])
def test_eps_is_in_the_samples_own_units(gain):
    frame = seaspike.Sea(0.5).frames(1, 300, seed=3)[0]
    scaled = seaspike.background_level(frame * gain, eps=2 * gain)
    np.testing.assert_allclose(scaled, seaspike.background_level(frame) * gain**2)
    with pytest.raises(seaspike.SettingError, match="eps"):
        seaspike.background_level(frame, eps=-gain)
