"""Detections, thresholds, plots and pieces agree with each other and with plain definitions."""

import multiprocessing
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

import seaspike
from seaspike.cfar.normalised import SCALE
from seaspike.detector import detect_recording
from seaspike.results import concatenate
from tests.detector.scenes import hit_mask, noise, with_targets

SEEDED = settings(max_examples=25, deadline=None, derandomize=True, database=None)
every_method = pytest.mark.parametrize("method", ["dbscan", "ca", "go", "so", "os", "cmld"])


@st.composite
def blocks(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    sea = seaspike.Sea(
        draw(st.sampled_from([0.1, 0.5, 2, 30])),
        cnr_db=draw(st.sampled_from([None, 30])),
        fade_cells=draw(st.sampled_from([None, 200])),
        swell_cells=draw(st.sampled_from([0, 0, 60])),
    )
    block = sea.frames(
        draw(st.integers(1, 9)), draw(st.sampled_from([14, 75, 400, 1700])), seed=rng
    )
    block[rng.random(block.shape) < draw(st.sampled_from([0, 0.01, 0.2]))] *= 15
    return block


@every_method
@SEEDED
@given(blocks(), st.sampled_from([{}, {"reference_cells": 16}, {"shape": 1}]), st.booleans())
def test_detections_are_the_cells_over_their_thresholds(method, block, more, blank):
    if blank:
        block[0, 20:60] = 0
    given = {"method": method, "pfa": 1e-2, **more}
    found, limits = seaspike.detect(block, **given), seaspike.thresholds(block, **given)
    power = np.abs(block.astype(complex)) ** 2
    assert (hit_mask(found) == (power > limits)).all()
    np.testing.assert_allclose(found.power, power[found.frame, found.cell])
    np.testing.assert_allclose(found.threshold, limits[found.frame, found.cell], rtol=1e-4)


@every_method
@SEEDED
@given(blocks())
def test_thresholds_are_the_factor_times_the_level_of_the_normalised_frame(method, block):
    given = {"method": method, "reference_cells": 8, "shape": 0.7, "pfa": 1e-3}
    detector = seaspike.Detector(**given)
    centred = block.astype(complex) - detector.process(block).dc_offset
    used = detector._tested.normalised
    scale = np.repeat(used.tile_scale, np.diff(used.edges), 1) * used.rules[used.rule, SCALE]
    gain = scale.astype(float) ** 2
    level = seaspike.background_level(centred * np.sqrt(gain), **given)
    factor = seaspike.threshold_factor(0.7, 1e-3, method, reference_cells=8)
    np.testing.assert_allclose(seaspike.thresholds(block, **given) * gain, factor * level, 1e-4)


@pytest.mark.parametrize("estimator", ["ann", "bpnn", "mom12", "mom24", "zlogz"])
def test_an_estimator_and_a_window_give_the_papers_pipeline(estimator):
    sea = seaspike.Sea(1.5).frames(16, 4096, seed=6)
    given = {"estimator": estimator, "reference_cells": 64}
    shape = seaspike.detect(sea, **given).shape
    assert shape == pytest.approx(seaspike.estimate_shape(sea, method=estimator), rel=0.06)
    known = seaspike.thresholds(sea, shape=shape, reference_cells=64)
    np.testing.assert_allclose(seaspike.thresholds(sea, **given), known, rtol=1e-3)


@SEEDED
@given(st.integers(0, 2**32))
def test_plots_are_the_connected_detections(seed):
    found = seaspike.detect(noise(40, 100, seed=seed), pfa=0.1)
    labels, count = ndimage.label(hit_mask(found), np.ones((3, 3)))
    power = np.zeros(labels.shape)
    power[found.frame, found.cell] = found.power
    assert len(found.plots) == count
    for label, (plot, (rows, cells)) in enumerate(
        zip(found.plots, ndimage.find_objects(labels), strict=True), 1
    ):
        assert plot[:2] == pytest.approx(ndimage.center_of_mass(power, labels, label))
        assert plot[2:6] == (rows.start, rows.stop - 1, cells.start, cells.stop - 1)
        assert plot.hits == (labels == label).sum()
        assert plot.peak_db == pytest.approx(10 * np.log10(power[labels == label].max()), abs=0.01)


def test_plots_carry_range_time_and_azimuth():
    block = noise(4, 128)
    block[2, 50] = 100
    geometry = {"range_start_m": 100, "range_step_m": 3, "prf_hz": 10, "azimuth_step_deg": 1}
    found = seaspike.Detector(**geometry).process(block, time=86400, azimuth_deg=359)
    (plot,) = found.to_dict()["plots"]
    assert (plot["range_m"], plot["azimuth_deg"]) == (250, 1)
    assert plot["time"] == "1970-01-02T00:00:00.200000Z"
    assert found.range_m.tolist() == [250]


@pytest.mark.parametrize("more", [{}, {"azimuth_step_deg": 0.2}])
@pytest.mark.parametrize("chunk", [7, 64, 1000])
def test_chunks_of_any_size_give_the_whole_inputs_result(chunk, more):
    sea = seaspike.Sea(1).frames(600, 4096, [seaspike.Target(900, 40, fluctuating=False)], seed=7)
    whole = seaspike.detect(sea, **more)
    chunks = np.split(sea, range(chunk, len(sea), chunk))
    joined = concatenate(list(detect_recording(chunks, seaspike.Detector(**more))))
    assert joined.to_dict()["detections"] == whole.to_dict()["detections"]
    assert max(plot.hits for plot in joined.plots) >= 600


def test_a_very_long_frame():
    frame = with_targets(noise(300_000), c65535=25, c65536=25, c299999=25)
    found = seaspike.detect(frame)
    assert {65535, 65536, 299999} <= set(found.cell.tolist())
    assert (
        found.cell.tolist() == np.flatnonzero(abs(frame) ** 2 > seaspike.thresholds(frame)).tolist()
    )
    edges = [(zone.first_cell, zone.last_cell + 1) for zone in found.zones]
    assert [first for first, _ in edges] + [300_000] == [0] + [stop for _, stop in edges]


def test_long_inputs_work_in_a_forked_child_and_name_their_first_bad_sample():
    block = noise(520, 4096)
    expected = len(seaspike.detect(block))
    with (
        warnings.catch_warnings(action="ignore"),
        multiprocessing.get_context("fork").Pool(1) as pool,
    ):
        assert len(pool.apply_async(seaspike.detect, [block]).get(60)) == expected
    block[[305, 430, 510], 7] = np.nan
    with pytest.raises(seaspike.InputError, match="frame 305, cell 7"):
        list(detect_recording([block], seaspike.Detector()))
