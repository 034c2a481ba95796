"""Small inputs that trip radar software, each with its right answer."""

import json
from pathlib import Path

import numpy as np
import pytest

import seaspike
from tests.detector.scenes import hit_mask, noise, with_targets

METHODS = ["dbscan", "ca", "go", "so", "os", "cmld"]
SEEDS = range(5)


def cells(iq, **settings):
    return seaspike.detect(iq, **settings).cell.tolist()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("end", [0, 127])
def test_end_cells_are_tested(end, method):
    for seed in SEEDS:
        assert end in cells(with_targets(noise(128, seed=seed), **{f"c{end}": 30}), method=method)


@pytest.mark.parametrize("seed", SEEDS)
def test_touching_cells_make_one_plot(seed):
    found = seaspike.detect(with_targets(noise(128, seed=seed), c63=27, c64=30, c65=27))
    assert found.cell.tolist() == [63, 64, 65]
    (plot,) = found.plots
    assert plot.cell == pytest.approx(64)
    assert (plot.first_cell, plot.last_cell, plot.hits, plot.peak_db) == (63, 65, 3, 30)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_strong_ship_masks_the_next_in_ca_only(seed):
    frame = with_targets(noise(256, seed=seed), c128=40, c138=20)
    assert cells(frame, method="ca") == [128]
    assert cells(frame) == [128, 138]


def test_sea_alone_gives_empty_lists():
    result = seaspike.detect(noise(128)).to_dict()
    assert (result["detections"], result["plots"]) == ([], [])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("length", [14, 127, 500, 1001, 4096])
def test_a_reversed_frame_gives_mirrored_detections(length, method):
    sea = seaspike.Sea(2, cnr_db=25, fade_cells=300).frames(3, length, seed=length)
    sea[:, length // 3 :] *= 5
    settings = {"shape": 2, "pfa": 0.03, "method": method}
    forward = hit_mask(seaspike.detect(sea, **settings))
    assert forward.any() or length < 100
    assert (hit_mask(seaspike.detect(sea[:, ::-1], **settings))[:, ::-1] == forward).all()


def test_blanked_cells_are_no_part_of_any_estimate():
    sea = noise(600, 512) + np.complex64(3 - 2j)
    sea[:, 200:300] = 0
    hits = np.vstack([hit_mask(seaspike.detect(frame, pfa=1e-2)) for frame in sea])
    assert not hits[:, 200:300].any()
    assert 0.5e-2 < hits[:, np.r_[170:200, 300:330]].mean() < 1.5e-2
    assert seaspike.detect(sea).shape > 15


def test_a_frame_that_is_nearly_all_blank_takes_a_smaller_window():
    block = with_targets(noise(8, 512), c10=35)
    block[3, 30:] = block[5] = 0
    found = seaspike.detect(block, pfa=1e-6)
    assert (found.frame.tolist(), set(found.cell)) == ([0, 1, 2, 3, 4, 6, 7], {10})


@pytest.mark.parametrize("length", [10, 256])
def test_a_frame_of_zeros_has_no_shape(length):
    result = seaspike.detect(np.zeros(length, complex)).to_dict()
    assert (result["shape"], result["detections"]) == (None, [])
    json.dumps(result, allow_nan=False)


@pytest.mark.parametrize("method", METHODS)
def test_a_constant_frame_has_no_detections_but_a_spike(method):
    frame = np.full(300, 2 + 1j)
    assert cells(frame, method=method) == []
    assert cells(with_targets(frame, c70=40), method=method) == [70]
    pfa = 0.01 if method == "os" else 0.1  # at 0.1 the right factor for rank 60 of 64 is under 1
    assert cells(np.full(300, 5.0), method=method, values="power", pfa=pfa) == []


@pytest.mark.parametrize("bad", [np.nan, np.inf, complex(0, -np.inf), 1e200])
@pytest.mark.parametrize("call", [seaspike.detect, seaspike.thresholds, seaspike.background_level])
def test_a_bad_sample_is_named(call, bad):
    block = noise(270, 4096).astype(complex)
    block[141, 77] = bad
    with pytest.raises(seaspike.InputError, match="frame 141, cell 77"):
        call(block)


@pytest.mark.parametrize("method", METHODS)
def test_a_huge_cell_leaves_no_trace(method):
    frame = with_targets(noise(4096), c100=100, c3000=20)
    assert {100, 3000} <= set(cells(frame, method=method))
    plain = seaspike.thresholds(noise(4096), method=method)[2900:2960]
    np.testing.assert_allclose(seaspike.thresholds(frame, method=method)[2900:2960], plain, 0.1)


@pytest.mark.parametrize(
    ("values", "wild"), [(None, 1e15), ("amplitude", 1e15), ("amplitude", 1e30)]
)
def test_wild_samples_hide_no_target_in_their_frame(values, wild):
    block = with_targets(noise(32, 1024), c300=25)
    block[9, [700, 900]] = wild
    found = seaspike.detect(abs(block) if values else block, values=values)
    assert found.frame[found.cell == 300].tolist() == list(range(32))


@pytest.mark.parametrize("gain", [32768, 1 / 32768, 3.7e-21, 9e24])
@pytest.mark.parametrize("counts", [None, 6])
def test_gain_changes_nothing(counts, gain):
    sea = seaspike.Sea(1).frames(4, 1000, [seaspike.Target(400, 25)], seed=3)
    sea = np.round(sea * counts) + (9 - 4j) if counts else sea
    expected = hit_mask(seaspike.detect(sea, pfa=1e-2))
    assert (hit_mask(seaspike.detect(sea * gain, pfa=1e-2)) == expected).all()


@pytest.mark.parametrize("pulses", [1, 2])
@pytest.mark.parametrize(("dtype", "values"), [(np.complex64, None), (np.float32, "amplitude")])
def test_integers_that_are_read_as_floats_are_refused(dtype, values, pulses):
    counts = np.abs(noise(4, 128) * 1000).astype(np.int32)
    with pytest.raises(seaspike.InputError, match="check their format"):
        seaspike.detect(counts.view(dtype), values=values, pulses=pulses)


def test_a_spoke_too_faint_to_have_a_level_is_blanked():
    spokes = np.abs(noise(8, 64)).astype(np.float32)
    spokes[3] = np.where(np.arange(64) % 3, 0, 1e-45)
    limits = seaspike.thresholds(spokes, values="amplitude", azimuth_step_deg=45)
    assert np.isinf(limits[3]).all()
    assert np.isfinite(np.delete(limits, 3, 0)).all()


def test_real_values_must_say_what_they_are():
    with pytest.raises(seaspike.SettingError, match="values"):
        seaspike.detect(np.ones(100))
    with pytest.raises(seaspike.InputError, match=r"cell 3 is -1\.0: power cannot be negative"):
        seaspike.detect(np.r_[1, 1, 1, -1, np.ones(96)], values="power")


def test_power_amplitude_and_db_agree():
    amplitude = np.abs(seaspike.Sea(1).frames(64, 4096, seed=4)).astype(float) * 1e-3
    forms = {"amplitude": amplitude, "power": amplitude**2, "db": 20 * np.log10(amplitude)}
    masks = [hit_mask(seaspike.detect(x, values=name, pfa=1e-3)) for name, x in forms.items()]
    assert (masks[0] == masks[1]).all()
    assert (masks[0] == masks[2]).all()
    assert 0.7e-3 < masks[0].mean() < 1.4e-3


def test_integer_powers_are_their_float_copy():
    power = (np.abs(with_targets(noise(512), c99=25)) ** 2 * 100).astype(np.uint16)
    as_integers, as_floats = (seaspike.detect(x, values="power") for x in (power, power * 1.0))
    assert 99 in as_integers.cell
    assert as_integers.to_dict() == as_floats.to_dict()


@pytest.mark.parametrize("store", [np.asarray, np.asfortranarray, lambda x: x.astype(">c16")])
def test_memory_layout_changes_nothing(store):
    block = noise(2, 128)
    block[1, 64] = 40
    found = seaspike.detect(store(block))
    assert (found.frame.tolist(), found.cell.tolist()) == ([1], [64])


def test_a_column_is_one_frame():
    found = seaspike.detect(with_targets(noise(128), c64=30)[:, None])
    assert (found.frames, found.cells, found.cell.tolist()) == (1, 128, [64])


@pytest.mark.parametrize("method", METHODS)
def test_the_window_shrinks_to_fit_and_the_factor_follows(method):
    rate = hit_mask(seaspike.detect(noise(8000, 28), method=method, pfa=1e-3)).mean()
    assert 0.5e-3 < rate < 2e-3
    with pytest.raises(seaspike.InputError, match="minimum is 9"):
        seaspike.detect(noise(8), method=method)


@pytest.mark.parametrize(
    ("iq", "settings", "cause"),
    [
        ([], {}, "empty"),
        (np.ones((2, 3, 40), complex), {}, r"\(2, 3, 40\)"),
        ([[1j] * 20, [1j] * 21], {}, "differ in length"),
        (["a"] * 20, {}, "numbers"),
        (noise(99), {"values": "log"}, "I/Q, not log"),
        (noise(7, 99), {"pulses": 8}, "7 frames are fewer than one dwell, of 8"),
        (noise(2, 2**14), {"pulses": 4096}, "over the limit"),
        (noise(99), {"pfa": 0.5}, "pfa"),
        (noise(99), {"pfa": [1]}, "pfa"),
        (noise(99), {"treshold": 3}, "unknown setting 'treshold'"),
        (noise(99), {"pfaa": 3}, "did you mean pfa"),
        (noise(99), {"mask": "marina.geojson"}, "give a pathlib.Path"),
        (noise(99), {"mask": Path("absent.geojson")}, "mask: cannot read it"),
        (noise(99), {"reference_cells": 15}, "reference_cells"),
        (noise(99), {"method": "os", "rank": 65}, "rank 65"),
    ],
)
def test_errors_name_their_cause(iq, settings, cause):
    with pytest.raises(seaspike.SeaspikeError, match=cause):
        seaspike.detect(iq, **settings)


def test_a_mask_file_is_read_again_once_it_has_changed(tmp_path):
    file, given = tmp_path / "mask.geojson", {"range_step_m": 10, "latitude": 0, "longitude": 0}
    frame = with_targets(noise(512), c200=30)
    for north, reported in (0.01, True), (0.03, False):
        corners = [[-0.01, -0.01], [0.01, -0.01], [0.01, north], [-0.01, north], [-0.01, -0.01]]
        file.write_text(json.dumps({"type": "Polygon", "coordinates": [corners]}))
        assert (200 in cells(frame, mask=file, **given)) == reported


def test_a_position_that_is_no_number_is_refused():
    with pytest.raises(seaspike.SettingError, match="latitude must be from -90 to 90, not '50'"):
        seaspike.Detector().process(noise(99), latitude="50", longitude=1)
