"""Files with several readings, or none."""

import json
import tarfile

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy.io import savemat

import seaspike
from seaspike import InputError, SettingError


def test_several_arrays_are_listed_with_their_shapes(counts, tmp_path):
    savemat(path := tmp_path / "x.mat", {"small": counts[:2], "large": counts, "gain": 2.0})
    listed = r"variable: large \(12 x 96 complex\); small \(2 x 96 complex\)$"
    with pytest.raises(SettingError, match=listed):
        seaspike.read(path)
    with pytest.raises(SettingError, match=r"'other'.*large.*small.*gain"):
        seaspike.read(path, variable="other")
    assert seaspike.read(path, variable="Small").frames == 2


@pytest.mark.parametrize(
    ("shape", "options", "message"),
    [
        ((12, 3, 96), {}, r"channel, from 0 to 2.*12 x 3 x 96.*range_axis"),
        ((12, 3, 96), {"channel": 3}, "from 0 to 2"),
        ((12, 12, 96), {"channel": 0}, "frame_axis"),
        ((12, 96), {"channel": 1}, "only one"),
        ((12, 96), {"range_axis": 2}, "range_axis 2"),
        ((12, 96), {"iq_axis": 0}, "iq_axis"),
        ((12, 96), {"cells": 12}, "cells is 12.*96.*range_axis"),
        ((100,), {"cells": 64}, "100 samples.*64 cells"),
        ((0, 96), {}, "empty"),
        ((), {}, "no axis"),
        ((12, 96), {"format": "cf32_le"}, "format does not apply.*NumPy"),
        ((12, 96), {"colour": "red"}, "unknown setting 'colour'"),
    ],
)
def test_a_shape_that_the_options_do_not_settle(shape, options, message, tmp_path):
    np.save(tmp_path / "x.npy", np.ones(shape, complex))
    with pytest.raises(seaspike.SeaspikeError, match=message):
        seaspike.read(tmp_path / "x.npy", **options)


@settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.permutations(range(4)), st.sampled_from("CF"), st.integers(0, 2), st.integers(1, 7))
def test_axes_in_any_order_agree_with_numpy(tmp_path, order, layout, channel, step):
    numbers = np.arange(6 * 9 * 3 * 2.0).reshape(6, 9, 3, 2)
    np.save(tmp_path / "x.npy", numbers.transpose(order).copy(layout))
    axes = {"frame_axis": order.index(0), "range_axis": order.index(1), "iq_axis": order.index(3)}
    chunks = list(seaspike.read(tmp_path / "x.npy", channel=channel, **axes).chunks(step))
    assert max(map(len, chunks)) <= step
    np.testing.assert_array_equal(np.concatenate(chunks), numbers[:, :, channel] @ [1, 1j])


def test_a_range_column_is_not_taken_for_i(sea, tmp_path):
    power = abs(sea(64)) ** 2
    np.save(path := tmp_path / "x.npy", np.c_[15 * np.arange(64), power])
    with pytest.raises(SettingError, match="not I"):
        seaspike.read(path)
    np.testing.assert_array_equal(seaspike.read(path, range_axis=0, channel=1).iq, [power])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("x.npy", b"I,Q\n1,2\n", "named .npy, but holds text"),
        ("x.h5", bytes(range(256)), "named .h5, but holds binary"),
        ("x.csv", bytes(range(256)), "named .csv, but holds binary"),
        ("x.mat", bytes(range(256)), "MATLAB file is truncated or damaged"),
        ("x.sigmf", b"hello", "truncated or damaged"),
        ("x.sigmf-data", bytes(64), "x.sigmf-meta is missing"),
        ("x.sigmf-meta", b'{"global": {}, "captures": []}', "core:datatype"),
        ("x.dat", bytes(range(256)), "set format"),
        ("x.txt", b"Dear Ann,\nthe radar is off.\n", "no rows of numbers"),
    ],
)
def test_a_mistyped_file_gets_one_line(name, content, cause, tmp_path, refusal_of):
    (tmp_path / name).write_bytes(content)
    assert cause in refusal_of(name)


def test_a_path_that_is_no_file(refusal_of):
    assert "absent.npy: No such file" in refusal_of("absent.npy")
    assert "Is a directory" in refusal_of(".")
    assert "empty" in refusal_of("-", input=b"")


def test_a_piped_numpy_file_is_not_taken_for_raw_samples(counts, tmp_path, refusal_of):
    np.save("x.npy", counts)
    data = (tmp_path / "x.npy").read_bytes()
    assert "NumPy" in refusal_of("-", "--format=cf64_le", "--cells=8", input=data)


def test_nothing_is_unpickled(tmp_path):
    np.save(tmp_path / "x.npy", np.array([{"iq": 1}]))
    with pytest.raises(InputError, match="pickled"):
        seaspike.read(tmp_path / "x.npy")


def test_a_header_that_claims_terabytes_is_refused(tmp_path):
    with (tmp_path / "x.npy").open("wb") as stream:
        header = {"descr": "<c8", "fortran_order": False, "shape": (10**6, 10**6)}
        np.lib.format.write_array_header_1_0(stream, header)
    with pytest.raises(InputError, match="truncated"):
        seaspike.read(tmp_path / "x.npy")


def test_a_header_and_a_partial_frame_are_passed_over_only_when_asked(counts, tmp_path):
    (path := tmp_path / "x.bin").write_bytes(b"HEAD" + counts.astype("<c8").tobytes()[:-3])
    options = {"format": "cf32_le", "cells": 96, "skip_bytes": 4}
    with pytest.raises(InputError, match="partial"):
        seaspike.read(path, **options)
    np.testing.assert_array_equal(seaspike.read(path, partial="drop", **options).iq, counts[:-1])


def sigmf_pair(folder, name, data, captures=(), annotations=(), **stated):
    stated = {f"core:{key}": value for key, value in {"datatype": "cf32_le", **stated}.items()}
    metadata = {"global": stated, "captures": list(captures), "annotations": list(annotations)}
    (folder / f"{name}.sigmf-meta").write_text(json.dumps(metadata))
    (folder / stated.get("core:dataset", f"{name}.sigmf-data")).write_bytes(data)
    return folder / f"{name}.sigmf-meta"


def test_a_sigmf_dataset_in_another_container(counts, tmp_path):
    data = b"HEADER" + counts.astype("<c8").tobytes() + b"END"
    captures = [{"core:sample_start": 0, "core:header_bytes": 6}]
    path = sigmf_pair(tmp_path, "x", data, captures, dataset="x.dat", trailing_bytes=3)
    np.testing.assert_array_equal(seaspike.read(path, cells=96).iq, counts)
    with pytest.raises(SettingError, match="set cells"):
        seaspike.read(path)
    with pytest.raises(SettingError, match="says cf32_le"):
        seaspike.read(path, cells=96, format="ci16_le")


def test_a_sigmf_dataset_shorter_than_its_annotations(tmp_path):
    notes = [{"core:sample_start": 0, "core:sample_count": 32}]
    with pytest.raises(InputError, match="truncated: 16 samples, of 32"):
        seaspike.read(sigmf_pair(tmp_path, "x", bytes(128), annotations=notes), cells=8)


def test_a_sigmf_archive_of_several_recordings(counts, tmp_path):
    (folder := tmp_path / "day").mkdir()
    sigmf_pair(folder, "dawn", counts.astype("<c8").tobytes())
    sigmf_pair(folder, "dusk", bytes(8 * 96))
    with tarfile.open(path := tmp_path / "day.sigmf", "w") as tar:
        tar.add(folder, "day")
    with pytest.raises(SettingError, match="variable: day/dawn, day/dusk"):
        seaspike.read(path, cells=96)
    np.testing.assert_array_equal(seaspike.read(path, cells=96, variable="dawn").iq, counts)
