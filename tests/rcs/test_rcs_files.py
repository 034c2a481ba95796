import json
import re

import h5py
import numpy as np
import pytest
from scipy.io import savemat

from seaspike import SeaspikeError, rcs

SERIES = np.random.default_rng(1).normal(-5, 6, 240).round(3) + 0.0005
M2 = 10 ** (SERIES / 10)
COUNTS, EDGES = np.histogram(SERIES, 100, (-60, 40))
OTHER = np.roll(COUNTS, -7)
ANGLE = np.random.default_rng(2).uniform(3, 5, 240).round(2)
TIME = ANGLE.cumsum().round(2)
BRACKETED = [f"({-value})" if value < 0 else value for value in SERIES]
BINS = [f"bin_{i}" for i in range(100)]


def text(header, *columns, separator=","):
    rows = [separator.join(map(str, row)) for row in zip(*columns, strict=True)]
    return "\n".join([header, *rows]).encode()


def wide(*rows):
    return "\n".join(",".join(map(str, row)) for row in rows).encode()


SPREADSHEET = text("Angle;RCS [dBsm]", ANGLE, SERIES, separator=";").replace(b".", b",")
ONE_TARGET = {
    "named": (text("angle_deg,rcs_dbsm", ANGLE, SERIES), {}),
    "spreadsheet": (b"\xef\xbb\xbfRun 7\r\n\r\n" + SPREADSHEET.replace(b"\n", b"\r\n"), {}),
    "capitals and tabs": (text("ANGLE\tSIGMA DBSM", ANGLE, SERIES, separator="\t"), {}),
    "square metres": (text("area_m2,RCS (m²)", ANGLE, M2), {}),
    "dB square metres": (text("angle,level dB(m^2)", ANGLE, SERIES), {}),
    "units in the title": (text("# RCS in dBsm, of a 2 m2 plate\nangle,rcs", ANGLE, SERIES), {}),
    "units by option": (text("angle,rcs", ANGLE, M2), {"units": "M2"}),
    "a counter called count": (text("count,rcs_dbsm", range(240), SERIES), {}),
    "column by name": (text("hh (dBsm),vv (dBsm)", ANGLE, SERIES), {"column": "VV"}),
    "column by number": (text("", ANGLE, SERIES, separator=" "), {"column": 1, "units": "dbsm"}),
    "beside an axis": (text("", np.arange(240) / 4, SERIES), {"units": "dbsm"}),
    "a MATLAB row": (wide(SERIES), {"units": "dbsm"}),
    "bracketed negatives": (text("time_s,rcs_dbsm", TIME, BRACKETED), {"units": "dbsm"}),
    "a bad cell elsewhere": (text("rcs_dbsm,tilt", SERIES, [*ANGLE[:9], "?", *ANGLE[10:]]), {}),
    "Windows-1252": (text("angle,RCS (m²)", ANGLE, M2).decode().encode("cp1252"), {}),
    "no-break spaces": (
        text("a;RCS\xa0(m²)", ANGLE, M2, separator="\xa0;").decode().encode("cp1252"),
        {},
    ),
    "closing words": (text("angle,rcs_dbsm", ANGLE, SERIES) + b"\nEND data\nChecked, JB\n", {}),
    "a track's looks": (text("time_s,range_m,rcs_dbsm", TIME, 900 * ANGLE, SERIES), {}),
    "beside a clock": (text("Time (s),level", TIME, SERIES), {"units": "dbsm"}),
    "a value in the title": (text("Floor (dBsm): -60\nrcs", M2), {"units": "m2"}),
    "an area in the title": (text("Run 3, a 2 m² plate\nrcs", SERIES), {"units": "dbsm"}),
    "bare counts": (text("", COUNTS), {}),
    "a row of counts": (wide(COUNTS), {}),
    "centres": (text("rcs_dbsm,frequency", EDGES[1:] - 0.5, COUNTS), {}),
    "falling edges": (text("bin_dbsm,Count", EDGES[-2::-1], COUNTS[::-1]), {}),
    "a header of centres": (wide(EDGES[1:] - 0.5, COUNTS), {}),
    "pandas": (wide(["", *range(100)], [0, *COUNTS]), {}),
    "bins in another order": (wide(BINS[::-1], COUNTS[::-1]), {}),
}


@pytest.mark.parametrize(("content", "options"), ONE_TARGET.values(), ids=ONE_TARGET)
def test_text_as_people_save_it(content, options):
    np.testing.assert_array_equal(rcs.classify_file(content, **options).counts, COUNTS)


def test_shares_with_their_number_of_observations():
    found = rcs.classify_file(text("", COUNTS / 240), observations=240)
    np.testing.assert_allclose(found.probabilities, rcs.classify(COUNTS).probabilities, atol=1e-4)


def test_a_row_a_target_with_its_range():
    content = wide(
        ["name", "Range (m)", *BINS, "label"], ["a", 20, *COUNTS, 1], ["b", 70, *OTHER, 3]
    )
    expected = rcs.classify([COUNTS, OTHER], [20, 70]).probabilities
    np.testing.assert_array_equal(rcs.classify_file(content).probabilities, expected)


def test_windows_and_columns_make_batches():
    halves = [np.histogram(half, EDGES)[0] for half in (SERIES[:100], SERIES[100:200])]
    found = rcs.classify_file(text("rcs_dbsm", SERIES), window=100)
    np.testing.assert_array_equal(found.counts, halves)
    found = rcs.classify_file(text("a_dbsm,b_dbsm", SERIES, SERIES - 7), each="column")
    np.testing.assert_array_equal(found.counts, [COUNTS, OTHER])


def test_zeros_stand_for_the_level_given():
    found = rcs.classify_file(text("rcs_m2", [*M2, 0, 0]), zero_dbsm=-44.5)
    np.testing.assert_array_equal(found.counts, COUNTS + 2 * (EDGES[:-1] == -45))


@pytest.mark.parametrize(("ids", "names"), [((7, 3), ["id 7", "id 3"]), ("ba", ["b", "a"])])
def test_a_column_of_ids_parts_the_targets(ids, names):
    values = [*np.c_[SERIES, SERIES - 7].ravel(), 30.5]
    found = rcs.classify_file(text("id,rcs_dbsm", [*ids] * 240 + [ids[0]], values))
    assert found.names == names
    np.testing.assert_array_equal(found.counts, [COUNTS + (EDGES[:-1] == 30), OTHER])


def test_a_result_says_what_was_read():
    def said(content, **options):
        answer = rcs.classify_file(content, **options).to_dict()
        return *answer["read"].values(), answer.get("names")

    assert said(text("area_m2,RCS (m²)", ANGLE, M2)) == ("column RCS (m²)", "m2", None)
    assert said(text("rcs_dbsm", SERIES), window=100)[2] == ["0 to 99", "100 to 199"]
    both = text("hh,vv", SERIES, SERIES)
    assert said(both, each="column", units="dbsm") == ("columns hh, vv", "dbsm", ["hh", "vv"])
    rows = wide(["name", *BINS], ["a", *COUNTS], ["b", *OTHER])
    assert said(rows) == ("each row of columns bin_0 to bin_99", "counts", ["a", "b"])


def test_declared_units_packing_and_fill_values(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["echo"] = np.r_[-32768, np.floor(SERIES * 10)].astype(np.int16)
        file["echo"].attrs.update(units="dBsm", scale_factor=0.1, add_offset=0.05)
        file["echo"].attrs["_FillValue"] = np.int16(-32768)
        file["tilt"] = ANGLE
    found = rcs.classify_file(tmp_path / "a.h5")
    assert found.read == ("array echo", "dbsm")
    np.testing.assert_array_equal(found.counts, COUNTS)
    with pytest.raises(SeaspikeError, match="the file says dbsm"):
        rcs.classify_file(tmp_path / "a.h5", units="m2")


def save_h5(path, arrays):
    with h5py.File(path, "w") as file:
        file.create_group("run").update(arrays)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.npz", lambda path, arrays: np.savez(path, **arrays)),
        ("a.mat", savemat),
        ("a.h5", save_h5),
    ],
)
@pytest.mark.parametrize(
    ("arrays", "options", "expected"),
    [
        ({"angle": ANGLE, "rcs_dbsm": SERIES}, {}, COUNTS),
        ({"a": ANGLE, "b": M2[:, None]}, {"variable": "b", "units": "m2"}, COUNTS),
        ({"table": np.c_[ANGLE, SERIES]}, {"column": 1, "units": "dbsm"}, COUNTS),
        ({"rcs_dbsm": np.array([SERIES, SERIES - 7])}, {"each": "row"}, [COUNTS, OTHER]),
        ({"counts": COUNTS, "edges": EDGES}, {}, COUNTS),
        ({"counts": np.array([COUNTS, OTHER])}, {}, [COUNTS, OTHER]),
        ({"counts": np.c_[COUNTS, OTHER]}, {}, [COUNTS, OTHER]),
    ],
)
def test_arrays(tmp_path, name, save, arrays, options, expected):
    save(tmp_path / name, arrays)
    np.testing.assert_array_equal(rcs.classify_file(tmp_path / name, **options).counts, expected)


REFUSED = {
    "set units to dbsm or m2": (text("", SERIES), {}),
    "set units": (text("RCS (dB)", SERIES), {}),
    "does not say": (text("RCS of a 10 dBsm sphere\nangle,rcs", ANGLE, M2), {}),
    "not say what": (text("", M2[:100]), {}),
    "but the file says dbsm": (text("rcs_dbsm", SERIES), {"units": "m2"}),
    "but the file says m2": (text("RCS in m²\nangle,rcs", ANGLE, M2), {"units": "dbsm"}),
    "file says m2": (text("Drone, flight 7 [m^2]\n\nrcs", M2), {"units": "dbsm"}),
    "file says dbsm": (text("RCS (dB)", abs(SERIES)), {"units": "m2"}),
    "rcs_dbsm holds text": (
        text("tilt,rcs_dbsm", ANGLE, [f"~{v}" for v in SERIES]),
        {"units": "dbsm"},
    ),
    "1 holds text": (
        text("", range(240), [f"{v}dB" for v in SERIES], separator=";"),
        {"units": "dbsm"},
    ),
    "5 of the 245 values are zero.*zero_dbsm": (
        text("a;RCS (m²)", range(245), [*(M2 + 1).round(3), *["0.000"] * 5], separator=";").replace(
            b".", b","
        ),
        {},
    ),
    "are these dBsm": (text("", SERIES), {"units": "m2"}),
    "choose a column.*hh_dbsm.*vv_dbsm": (text("hh_dbsm,vv_dbsm", ANGLE, SERIES), {}),
    "no single column": (text("rcs_dbsm", SERIES), {"column": "vv"}),
    "every row or every column": (wide(SERIES, SERIES), {"units": "dbsm"}),
    "different units": (text("a_dbsm,rcs_m2", SERIES, M2), {"each": "column"}),
    "line 4": (b"rcs_dbsm\n1.5\n2.5\nnan\n3\n", {}),
    "marked from -50 to 49": (text("bin_dbsm,count", EDGES[:-1] + 10, COUNTS), {}),
    "line 3, column bin_dbsm": (text("bin_dbsm,count", [39, "n/a", *EDGES[-4::-1]], COUNTS), {}),
    "has 50 bins": (text("count", COUNTS[25:75]), {}),
    "no column of RCS values": (text("bin_dbsm", EDGES[:-1]), {}),
    "range_m holds text": (wide(["range_m", *BINS], ["20 m", *COUNTS]), {}),
    "window is 500": (text("rcs_dbsm", SERIES), {"window": 500}),
    "divides one series": (wide(COUNTS), {"window": 10}),
    "unknown setting 'colour'": (wide(COUNTS), {"colour": 1}),
    "empty": (b"", {}),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_nothing_is_guessed(cause):
    content, options = REFUSED[cause]
    with pytest.raises(SeaspikeError, match=cause):
        rcs.classify_file(content, **options)


def test_the_command(cli, tmp_path):
    expected, path = rcs.classify(COUNTS, 40), tmp_path / "series.npy"
    np.save(path, SERIES)
    read = {"name": "array series", "units": "dbsm"}
    words = "rcs", "classify", path, "--units", "dBsm", "--range-m", 40
    assert json.loads(cli(*words, "--json")) == expected.to_dict() | {"read": read}
    assert f"using the range: {expected.class_name} (label {expected.label})" in cli(*words)
    assert len(cli(*words, "--window", 80).splitlines()) == 3 + 3
    assert cli(*words).startswith("Read array series, in dBsm.")
    assert "unknown  too few" in re.sub(" {2,}", "  ", cli(*words, "--window", 5))
    assert "Model knn" in cli("rcs", "classify", "-", "--model", "knn", stdin=wide(COUNTS))
    assert "set units" in cli("rcs", "classify", path, code=1)
    assert "No such file" in cli("rcs", "classify", tmp_path / "absent.csv", code=1)
    path.write_bytes(path.read_bytes()[:500])
    assert "truncated" in cli(*words, code=1)


def test_a_targets_name_cannot_steer_the_terminal(cli, tmp_path):
    (tmp_path / "x.csv").write_bytes(text("target,rcs_dbsm", ["\x1b[2Ja", "b"] * 120, SERIES))
    assert r"'\x1b[2Ja'" in cli("rcs", "classify", tmp_path / "x.csv")


def test_a_saved_series_of_a_later_version_is_refused(tmp_path):
    rcs.save_series(path := tmp_path / "x.csv", SERIES, TIME)
    assert rcs.classify_file(path).read.name == "column rcs_dbsm"
    with pytest.raises(SeaspikeError, match="saved series of version 2"):
        rcs.classify_file(path.read_bytes().replace(b",1\n", b",2\n"))


@pytest.mark.parametrize(
    ("columns", "cause"),
    [((SERIES, TIME[1:]), "differ in length: 239 and 240"), (([SERIES, SERIES],), "one axis")],
)
def test_what_is_not_one_series_is_not_saved(columns, cause, tmp_path):
    with pytest.raises(SeaspikeError, match=cause):
        rcs.save_series(tmp_path / "x.csv", *columns)
    assert not list(tmp_path.iterdir())
