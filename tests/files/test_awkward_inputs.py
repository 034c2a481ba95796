"""Inputs that trip other radar software, through files and the command line."""

import numpy as np
import pytest
from scipy.io import savemat

from seaspike.files.recording import CHUNK_CELLS


@pytest.fixture
def detect(result_of):
    def run(samples, *flags):
        np.save("x.npy", samples)
        return result_of("x.npy", *flags)

    return run


def cells(result):
    return [detection["cell"] for detection in result["detections"]]


def places(result):
    return [(detection["frame"], detection["cell"]) for detection in result["detections"]]


@pytest.mark.parametrize("cell", [0, 127])
def test_end_cells_are_tested(cell, sea, detect):
    assert cells(detect(sea(128, {cell: 30}))) == [cell]


def test_touching_detections_are_one_plot(sea, detect):
    result = detect(sea(128, {63: 27, 64: 30, 65: 27}))
    assert cells(result) == [63, 64, 65]
    assert [plot["cell"] for plot in result["plots"]] == [pytest.approx(64, abs=0.01)]


def test_a_strong_target_masks_its_neighbour_only_from_ca(sea, detect):
    iq = sea(256, {128: 40, 138: 20})
    assert cells(detect(iq, "--method=ca")) == [128]
    assert cells(detect(iq)) == [128, 138]


def test_sea_alone_is_a_success(sea, detect):
    result = detect(sea(256))
    assert (result["detections"], result["plots"]) == ([], [])


def test_a_reversed_frame_gives_mirrored_detections(sea, detect):
    iq, flags = sea(512, {3: 20, 300: 25}), ("--shape=20", "--pfa=1e-2")
    mirrored = [511 - cell for cell in reversed(cells(detect(iq, *flags)))]
    assert cells(detect(iq[::-1], *flags)) == mirrored


def test_blanked_cells_add_no_false_alarms_beside_them(sea, detect):
    iq = sea((400, 512)) + 3
    iq[:, 200:300] = 0
    beside = [cell for cell in cells(detect(iq, "--pfa=1e-3")) if 170 <= cell < 330]
    assert len(beside) <= 2 * 400 * 60 * 1e-3
    assert not any(200 <= cell < 300 for cell in beside)


def test_a_frame_of_zeros(detect):
    result = detect(np.zeros(128, complex))
    assert (result["detections"], result["shape"]) == ([], None)


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("frame", [0, CHUNK_CELLS // 1024 + 5])
def test_a_value_that_is_not_finite_is_named(value, frame, sea, refusal_of):
    iq = np.tile(sea(1024), (frame + 2, 1))
    iq[frame, 77] = value
    np.save("x.npy", iq)
    assert f"frame {frame}, cell 77" in refusal_of("x.npy")


def test_a_huge_echo_leaves_the_rest_alone(sea, detect):
    result = detect(sea(4096, {100: 100, 3000: 20}))
    limits = {detection["cell"]: detection["threshold_db"] for detection in result["detections"]}
    assert 100 in limits
    assert 8 < limits[3000] < 13


@pytest.mark.parametrize("gain", [32768, 1 / 32768])
def test_gain_changes_nothing(gain, counts, detect, result_of):
    counts.view(float).astype("i1").tofile("x.bin")
    expected = places(result_of("x.bin", "--format=ci8", "--cells=96"))
    assert len(expected) >= 3
    assert places(detect(counts * gain)) == expected


def test_lengths_that_do_not_divide_are_refused_with_both_numbers(tmp_path, refusal_of):
    (tmp_path / "a.bin").write_bytes(bytes(12))
    (tmp_path / "b.bin").write_bytes(bytes(800))
    line = refusal_of("a.bin", "--format=cf32_le", "--cells=1")
    assert "12 bytes" in line
    assert "8 bytes" in line
    line = refusal_of("b.bin", "--format=cf32_le", "--cells=64")
    assert "100 samples" in line
    assert "64 cells" in line


def test_real_values_need_their_setting(sea, refusal_of):
    np.save("x.npy", abs(sea(128)))
    assert "values" in refusal_of("x.npy")


def test_power_amplitude_and_decibels_agree(sea, detect):
    power = abs(sea((100, 1024)).astype(complex)) ** 2 / 1e6
    forms = {"power": power, "amplitude": np.sqrt(power), "db": 10 * np.log10(power)}
    found = [places(detect(forms[name], f"--values={name}", "--pfa=1e-3")) for name in forms]
    assert found[0] == found[1] == found[2]
    assert 0.5 < len(found[0]) / (1e-3 * power.size) < 2


def test_integer_powers_are_their_float_copy(counts, detect, result_of):
    power = (abs(counts) ** 2).round().astype("<u2")
    power.tofile("x.bin")
    expected = detect(power.astype(float), "--values=power")
    assert expected["detections"]
    assert detect(power, "--values=power") == expected
    assert result_of("x.bin", "--format=ru16_le", "--cells=96", "--values=power") == expected


@pytest.mark.parametrize(("dtype", "order"), [("<c8", "C"), ("<c8", "F"), (">c16", "C")])
def test_memory_layout_changes_nothing(dtype, order, sea, detect):
    assert places(detect(sea((2, 128), {(1, 64): 30}).astype(dtype, order))) == [(1, 64)]


def test_a_matlab_column_is_one_frame(sea, result_of):
    savemat("x.mat", {"x": sea(128, {64: 30})}, oned_as="column")
    result = result_of("x.mat")
    assert (result["frames"], result["cells"], places(result)) == (1, 128, [(0, 64)])


def test_short_frames(sea, detect, refusal_of):
    assert cells(detect(sea(28, {9: 30}))) == [9]
    np.save("x.npy", sea(4))
    assert "the minimum is" in refusal_of("x.npy")
