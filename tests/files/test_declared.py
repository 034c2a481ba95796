"""What a file declares beside its numbers is applied, or the file is refused by its cause."""

import bz2
import gzip
import io
import json
import lzma
import pickle
import struct
import wave
from pathlib import Path

import h5py
import hdf5storage
import netCDF4
import numpy as np
import pytest
from scipy.io import netcdf_file, savemat, wavfile

import seaspike
from seaspike import InputError, SettingError

PATCH = np.s_[4:9, 180:200]


@pytest.fixture
def scene(sea):
    return sea((16, 256), {(..., 100): 30})


@pytest.fixture
def words(scene):
    """The scene as int16 pairs of I and Q."""
    return np.round(100 * np.stack([scene.real, scene.imag], -1)).astype("<i2")


@pytest.fixture
def cells_of(result_of):
    def run(*arguments, input=None):
        return {d["cell"] for d in result_of(*arguments, "--pfa=1e-6", input=input)["detections"]}

    return run


def write_netcdf(format, values, dtype, fill=None, **attributes):
    """netCDF's own library packs the values, and is the oracle for unpacking them."""
    with netCDF4.Dataset("x.nc", "w", format=format) as file:
        axes = [file.createDimension(f"d{at}", size) for at, size in enumerate(values.shape)]
        variable = file.createVariable("echo", dtype, axes, fill_value=fill)
        variable.setncatts(attributes)
        variable[:] = values
    with netCDF4.Dataset("x.nc") as file:
        return file["echo"][:]


@pytest.mark.parametrize("format", ["NETCDF4", "NETCDF3_CLASSIC"])
def test_packed_decibels(format, scene, cells_of, cli, refusal_of):
    level = np.ma.array(20 * np.log10(abs(scene)))
    level[PATCH] = np.ma.masked
    packing = {"scale_factor": 0.01, "add_offset": -20.0, "units": "dB"}
    expected = write_netcdf(format, level, "i2", 32767, **packing)
    read = seaspike.read("x.nc").iq
    np.testing.assert_array_equal(np.ma.getmaskarray(read), level.mask)
    np.testing.assert_allclose(read.compressed(), expected.compressed())
    assert np.isnan(read.data[PATCH]).all()
    assert cells_of("x.nc", "--values=db") == cells_of("x.nc") == {100}
    assert "echo, in dB" in cli("detect", "x.nc").stdout
    assert "says that echo is in dB" in refusal_of("x.nc", "--values=power")


@pytest.mark.parametrize("format", ["NETCDF4", "NETCDF3_CLASSIC"])
def test_filled_iq_is_blanked(format, words, cells_of):
    words[PATCH] = -32768
    write_netcdf(format, words, "i2", -32768)
    assert cells_of("x.nc") == {100}


def test_signed_bytes_declared_unsigned(cli):
    counts = np.ma.masked_equal(np.arange(256).reshape(2, 128), 255)
    write_netcdf("NETCDF3_CLASSIC", counts, "i1", -1, _Unsigned="true")
    assert seaspike.read("x.nc").iq.tolist() == counts.tolist()


@pytest.mark.parametrize(
    ("place", "attributes"),
    [
        ("dataset1/data1/what", {"gain": 0.5, "offset": -32.0, "nodata": 255.0}),  # ODIM
        ("dataset1/what", {"gain": 0.5, "offset": -32.0, "undetect": 255.0}),
        ("dataset1/data1/data", {"ScaleFactor": [0.5], "Offset": [-32.0], "MissingValue": [255]}),
        ("dataset1/data1/data", {"Slope": 0.5, "Intercept": -32, "FillValue": 255}),
        (
            "dataset1/data1/data",
            {"scale_factor": 0.5, "add_offset": 64, "calibrated_nt": 5, "missing_value": [7, 255]},
        ),
    ],
)
def test_other_conventions_of_packing(place, attributes, tmp_path):
    counts = np.arange(128, 256, dtype="u1").reshape(4, 32)
    with h5py.File(tmp_path / "x.h5", "w") as file:
        file["dataset1/data1/data"] = counts
        (file.get(place) or file.create_group(place)).attrs.update(attributes)
    expected = np.ma.masked_equal(counts, 255) * 0.5 - 32
    assert seaspike.read(tmp_path / "x.h5").iq.tolist() == expected.tolist()


def test_frames_that_were_never_written_are_blanked(words, cells_of):
    with h5py.File("x.h5", "w") as file:
        file.create_dataset("iq", words.shape, "i2", fillvalue=-9999)[:12, :200] = words[:12, :200]
        file["iq"].attrs.update(offset=3000.0, gain=20.0)  # of the receiver, not of the numbers
    assert cells_of("x.h5") == {100}
    assert seaspike.read("x.h5").iq.count() == 12 * 200
    np.testing.assert_array_equal(seaspike.read("x.h5").iq[:12, :200], words[:12, :200] @ [1, 1j])


def write_sigmf(samples, *captures):
    listed = [{f"core:{key}": value for key, value in c.items()} for c in captures]
    stated = {"global": {"core:datatype": "cf32_le"}, "captures": listed, "annotations": []}
    Path("x.sigmf-meta").write_text(json.dumps(stated))
    Path("x.sigmf-data").write_bytes(samples if type(samples) is bytes else samples.tobytes())
    return "x.sigmf-meta", "--cells=256"


@pytest.mark.parametrize("origin", [0, 10**9 + 7])
def test_sigmf_captures_say_where_frames_lie(origin, scene, cells_of, refusal_of, cli):
    kept = np.delete(scene.ravel(), np.s_[2048:2104]).astype("<c8")
    captures = (
        {"sample_start": 0, "global_index": origin},
        {"sample_start": 2048, "global_index": origin + 2104},
    )
    file = write_sigmf(kept, *captures)
    assert "capture at sample 2048 has core:global_index 2104" in refusal_of(*file)
    assert cells_of(*file, "--gaps=lost") == {100}
    assert "Left out: 200 samples" in cli("detect", *file, "--gaps=lost").stdout
    read = seaspike.read(file[0], cells=256, gaps="lost").iq
    np.testing.assert_array_equal(read, np.delete(scene, 8, 0).astype("<c8"))

    write_sigmf(scene.astype("<c8"), *captures)
    assert cells_of(*file, "--gaps=between") == {100}


def test_a_sigmf_capture_for_each_pulse(scene, cli):
    data = b"".join(b"HEAD" + frame.astype("<c8").tobytes() for frame in scene)
    captures = (
        {"sample_start": 256 * at, "global_index": 1000 * at, "header_bytes": 4} for at in range(16)
    )
    read = seaspike.read(write_sigmf(data, *captures)[0], cells=256).iq
    np.testing.assert_array_equal(read, scene.astype("<c8"))


def test_a_stereo_wav_is_iq(words, cells_of, refusal_of):
    with wave.open("x.wav", "wb") as file:
        file.setparams((2, 2, 48000, 0, "NONE", ""))
        file.writeframes(words.tobytes())
    assert "set cells" in refusal_of("x.wav")
    np.testing.assert_array_equal(seaspike.read("x.wav", cells=256).iq, words @ [1, 1j])
    assert cells_of("x.wav", "--cells=256", "--format=ci16_le") == {100}
    assert cells_of("x.wav", "--cells=256", "--format=ci16_le", "--skip-bytes=44") == {100}
    assert "says ci16_le" in refusal_of("x.wav", "--cells=256", "--format=cf32_le")
    piped = Path("x.wav").read_bytes()
    assert cells_of("-", "--cells=256", input=piped) == {100}
    assert "is WAV" in refusal_of("-", "--cells=256", "--format=ci16_le", input=piped)


def test_other_wav_files(counts, cli):
    pairs = counts.view(float).reshape(-1, 2)
    wavfile.write("bytes.wav", 8000, (pairs + 128).astype("u1"))
    wavfile.write("two.wav", 8000, np.c_[0 * pairs, pairs].astype("f4"))
    wavfile.write("mono.wav", 8000, pairs[:, 0].astype("i2"))
    np.testing.assert_array_equal(seaspike.read("bytes.wav", cells=96).iq, counts + (0.5 + 0.5j))
    np.testing.assert_array_equal(seaspike.read("two.wav", cells=96, channel=1).iq, counts)
    np.testing.assert_array_equal(seaspike.read("mono.wav", cells=96).iq, counts.real)
    with wave.open("deep.wav", "wb") as file:
        file.setparams((2, 3, 48000, 0, "NONE", ""))
        file.writeframes(bytes(6 * 96))
    with pytest.raises(InputError, match="24 bits: convert"):
        seaspike.read("deep.wav", cells=96)


@pytest.mark.parametrize(
    ("wrap", "advice"),
    [
        (gzip.compress, "gunzip"),
        (bz2.compress, "bunzip2"),
        (lzma.compress, "unxz"),
        (pickle.dumps, "pickle"),
        (lambda data: b"TDSm\x0e\0\0\0" + data, "TDMS"),
        (lambda data: b"\xd4\xc3\xb2\xa1" + data, "pcap"),
        (lambda data: b"Octave-1-L" + data, "save -v7"),
    ],
)
def test_a_format_that_is_not_read_is_never_taken_for_raw(wrap, advice, words, refusal_of):
    Path("x.bin").write_bytes(data := wrap(words.tobytes()))
    raw = "--format=ci16_le", "--cells=256", "--partial=drop"
    assert advice in refusal_of("x.bin")
    assert advice in refusal_of("x.bin", *raw)
    assert advice in refusal_of("-", *raw, input=data)


def mat_element(kind, data):
    return struct.pack("<2I", kind, len(data)) + data + bytes(-len(data) % 8)


def test_a_matlab_string_beside_the_samples(scene, cells_of):
    reference = io.BytesIO()
    savemat(reference, {"x": np.array([[0xDD000000], [2], [1], [1], [1], [1]], "u4")})
    parts = [mat_element(1, text) for text in (b"site", b"MCOS", b"string")]
    flags = mat_element(6, struct.pack("<2I", 17, 0))  # the class of opaque objects
    savemat("x.mat", {"iq": scene, "valid": np.ones((16, 256), bool)})
    with Path("x.mat").open("ab") as file:
        file.write(mat_element(14, b"".join([flags, *parts, reference.getvalue()[128:]])))
    assert cells_of("x.mat") == {100}
    with pytest.raises(SettingError, match=r"has iq \(16 x 256 complex\)$"):
        seaspike.read("x.mat", variable="other")


def test_the_insides_of_a_matlab_object_are_not_samples(scene, refusal_of):
    hdf5storage.savemat("x.mat", {"runs": [scene[:2], scene]})
    np.testing.assert_array_equal(seaspike.read("x.mat", variable="runs{2}").iq, scene)
    with h5py.File("x.mat", "a") as file:
        del file["runs"]  # which leaves its numbers in #refs#, where a datetime keeps its own
        file["when"] = np.array([[0xDD000000, 2, 1, 1, 1, 1]], "u4")
        file["when"].attrs.update(MATLAB_class=np.bytes_("datetime"), MATLAB_object_decode=3)
    assert "no samples" in refusal_of("x.mat")


def test_octave_text_of_several_matrices_is_refused(scene, refusal_of):
    def save(**matrices):
        with Path("x.mat").open("w") as file:
            file.write("# Created by Octave 9.2.0\n")
            for name, values in matrices.items():
                header = f"name: {name}\ntype: matrix\nrows: 16\ncolumns: 256"
                np.savetxt(file, values, header=header, footer="\n")

    save(I=scene.real, Q=scene.imag)
    assert "in Octave, load it and write it again with save -v7" in refusal_of("x.mat")
    save(power=abs(scene))
    np.testing.assert_array_equal(seaspike.read("x.mat").iq, abs(scene))


@pytest.mark.parametrize("paired", [True, False])
def test_a_chirp_is_not_taken_for_the_samples(paired, words, refusal_of):
    savemat("x.mat", {"adc": words if paired else words[..., 0], "chirp": np.exp(1j * np.r_[:64])})
    assert "variable: adc (16 x 256" in refusal_of("x.mat")


def test_a_header_whose_last_name_covers_the_echoes(scene, refusal_of, cells_of):
    rows = np.c_[np.tile([1, 496, 3, 60], (16, 1)), np.arange(16) * 2, abs(scene)]
    header = "Status,Scale,Range,Gain,Angle,EchoValues"
    np.savetxt("x.csv", rows, "%g", ",", header=header, comments="")
    file = "x.csv", "--values=amplitude"
    assert "6 names, and the rows 261 fields" in refusal_of(*file)
    assert cells_of(*file, "--variable=EchoValues") == {100}
    read = seaspike.read("x.csv", variable="EchoValues", azimuths="Angle")
    assert read.azimuth_deg.tolist() == list(range(0, 32, 2))
    np.savetxt("x.csv", abs(scene), "%g", ",", header="Pier radar, run three", comments="")
    assert cells_of(*file) == {100}


def test_interleaved_channels_of_raw_samples(words, cells_of, refusal_of):
    data = np.stack([np.roll(words, 50, 1), words], 2).tobytes()
    Path("x.bin").write_bytes(data)
    raw = "--format=ci16_le", "--cells=256", "--channels=2"
    assert "choose a channel, from 0 to 1" in refusal_of("x.bin", *raw)
    assert cells_of("x.bin", *raw, "--channel=0") == {150}
    assert cells_of("-", *raw, "--channel=1", input=data) == {100}


def test_a_netcdf_range_axis_and_clock(scene, tmp_path):
    with netcdf_file(path := tmp_path / "x.nc", "w") as file:
        for name, values, units in (
            ("time", 250.0 * np.arange(16), "milliseconds since 2020-01-01T00:00:10Z"),
            ("range", 150 + 7.5 * np.arange(256), "meters"),
        ):
            file.createDimension(name, len(values))
            variable = file.createVariable(name, "d", (name,))
            variable[:], variable.units = values, units
        file.createVariable("power", "f", ("time", "range"))[:] = abs(scene) ** 2
    read = seaspike.read(path)
    assert read.settings == {"range_start_m": 150, "range_step_m": 7.5}
    np.testing.assert_array_equal(read.per_frame["time"], 1577836810 + np.arange(16) / 4)


def test_clipped_counts_are_not_taken_for_netcdfs_default_fill(cli):
    write_netcdf("NETCDF4", np.full((2, 16), 65535), "u2")
    assert seaspike.read("x.nc").iq.tolist() == [[65535] * 16] * 2


@pytest.mark.parametrize(
    ("name", "units"),
    [("Power (dBm)", "dBm"), ("level_db", "db"), ("snr_20_db", ""), ("run (2)", ""), ("adb", "")],
)
def test_units_in_a_name(name, units, cli):
    Path("x.csv").write_text(f"{name}\n1.5\n0.5\n2.5\n")
    np.save(f"{name}.npy", np.ones(8))
    assert (seaspike.read("x.csv").units, seaspike.read(f"{name}.npy").units) == (units, "")


def test_each_sweep_has_its_own_azimuths_and_settings(scene, tmp_path):
    with h5py.File(path := tmp_path / "x.h5", "w") as file:
        file["carrier_hz"], file["two/prf_hz"] = 9.4e9, 500
        for name, start in ("one", 10), ("two", 200):
            file[f"{name}/iq"], file[f"{name}/azimuth"] = scene, start + np.arange(16)
    read = seaspike.read(path, variable="one/iq")
    assert (read.azimuth_deg[0], read.settings) == (10, {"carrier_hz": 9.4e9})


RANGE_M = 500 + 7.5 * np.arange(256)


def test_ranges_along_the_frames_give_a_column_for_each_pulse_away(scene, cli):
    savemat("x.mat", {"data": scene.T, "range_km": RANGE_M / 1000})
    with pytest.raises(SettingError, match="set range_axis to 0, or to 1 if"):
        seaspike.read("x.mat")
    read = seaspike.read("x.mat", range_axis=0)
    np.testing.assert_array_equal(read.iq, scene)
    assert read.settings == pytest.approx({"range_start_m": 500, "range_step_m": 7.5})
    assert seaspike.read("x.mat", range_axis=1).frames == 256


@pytest.mark.parametrize(
    ("ranges", "remark"),
    [({"range": RANGE_M}, "not stated to be in metres"), ({"range_m": RANGE_M[::-1]}, "not rise")],
)
def test_ranges_that_cannot_be_used_are_remarked_on(ranges, remark, scene, cli):
    np.savez("x.npz", iq=scene, **ranges)
    read = seaspike.read("x.npz")
    assert read.settings == {}
    assert remark in read.remarks[0]


@pytest.mark.parametrize(
    ("frames", "header"),
    [(1, "frame,azimuth,Range (m),I,Q"), (3, "frame,azimuth,range_m,I,Q\n-,deg,m,-,-")],
)
def test_a_row_for_each_sample_gives_ranges_and_azimuths(frames, header, scene, cli):
    frame, cell = np.indices((frames, 256)).reshape(2, -1, order="F")
    rows = np.c_[frame, 10 + frame, RANGE_M[cell], scene[frame, cell].real, scene[frame, cell].imag]
    np.savetxt("x.csv", rows, "%.9g", ",", header=header, comments="")
    read = seaspike.read("x.csv")
    np.testing.assert_allclose(read.iq, scene[:frames], rtol=1e-7)
    assert read.settings == {"range_start_m": 500, "range_step_m": 7.5}
    if frames > 1:
        assert read.azimuth_deg.tolist() == [10, 11, 12]


def test_a_header_of_names_and_then_ranges(scene, cli):
    rows, header = np.c_[np.arange(16) / 8, 10 + np.arange(16), abs(scene)], "time,azimuth,"
    header += "5E+02," + "".join(f"{range_m}," for range_m in RANGE_M[1:])
    np.savetxt("x.csv", rows, "%.9g", ",", header=header, comments="")
    read = seaspike.read("x.csv")
    np.testing.assert_allclose(read.iq, abs(scene), rtol=1e-7)
    assert read.azimuth_deg.tolist() == list(range(10, 26))


def test_the_summary_claims_only_what_was_used(scene, cli):
    np.save("x.npy", scene)
    corners = [[-1, -1], [1, -1], [0, -0.5], [-1, -1]]
    Path("m.json").write_text(json.dumps({"type": "Polygon", "coordinates": [corners]}), "utf-16")
    place = "--range-step-m=1", "--latitude=0", "--longitude=0", "--mask=m.json"
    ran = cli("detect", "x.npy", "--values=db", "--integration=doppler", "--pulses=8", *place)
    read, found, *_ = ran.stdout.splitlines()
    assert read == "x.npy (NumPy, x): 16 frames of 256 cells"
    assert found.startswith("2 detections")


def test_a_bad_setting_is_traced_to_the_file_and_can_be_replaced(scene, refusal_of, cells_of):
    np.savez("x.npz", iq=scene, prf_hz=-5)
    assert "(the file gives prf_hz)" in refusal_of("x.npz")
    assert 100 in cells_of("x.npz", "--prf-hz=1000")


def test_swapped_positions_are_found_on_reading(scene, cli):
    fixes = np.tile([151.2, -33.8], (16, 1))
    fixes[0] = np.nan
    np.savez("ship.npz", iq=scene, fixes=fixes, lat=fixes[:, 0], lon=fixes[:, 1])
    with pytest.raises(InputError, match=r"ship.npz: fixes gives a latitude of 151.2.*swapped"):
        seaspike.read("ship.npz", positions="fixes")
    read = seaspike.read("ship.npz")
    assert (read.per_frame, "swapped" in read.remarks[0]) == ({}, True)
    assert seaspike.read("ship.npz", positions="lon,lat").per_frame["longitude"][1] == 151.2


def long_table(scene, metres, degrees):
    rows = [
        f"{channel};{frame};{degrees(12.5 + frame)};{metres(RANGE_M[cell])};{iq.real};{iq.imag}"
        for (frame, cell), iq in np.ndenumerate(scene[:3, :80])
        for channel in "ab"
    ]
    return "\n".join(["channel;frame;azimuth;range;I;Q", *rows])


@pytest.mark.parametrize("mark", ".,")
@pytest.mark.parametrize("second", ["frame", "run"])  # without frames, the ranges start again
def test_ranges_and_azimuths_written_with_units(mark, second, scene, cli):
    text = long_table(scene, "{} m".format, "{}°".format).replace("frame", second)
    Path("x.csv").write_text(text.replace(".", mark), "cp1252")
    read = seaspike.read("x.csv", channel="b")
    np.testing.assert_allclose(read.iq, scene[:3, :80], rtol=1e-6)
    assert read.settings == {"range_start_m": 500, "range_step_m": 7.5}
    assert (read.azimuth_deg.tolist(), read.remarks) == ([12.5, 13.5, 14.5], ())


def test_text_that_is_not_in_one_unit_is_named(scene, cli):
    text = long_table(scene, lambda m: f"{m} m" if m < 1000 else f"{m / 1000} km", "N{}E".format)
    Path("x.csv").write_text(text)
    ranges, azimuths = seaspike.read("x.csv", channel="a").remarks
    assert "range holds '1.0025 km'" in ranges
    assert "azimuth holds 'N12.5E'" in azimuths
    with pytest.raises(InputError, match="azimuth holds"):
        seaspike.read("x.csv", channel="a", azimuths="azimuth")
    Path("x.csv").write_text(text.replace("frame", "run"))
    with pytest.raises(InputError, match="range holds"):
        seaspike.read("x.csv", channel="a")


@pytest.mark.parametrize(
    ("azimuths", "form", "doubtful"),
    [
        (10 + np.arange(16) / 2, "{}", False),
        (10 + np.arange(16) / 2, "{}°", False),
        ((355 + np.arange(16) * 0.7 + np.arange(16) % 3 / 10) % 360, "{}", True),
        (10 + np.arange(16) // 2, "{}", True),
        (10 + np.arange(4), "{}", True),
    ],
)
def test_a_leading_column_with_no_name_is_never_a_cell(azimuths, form, doubtful, scene, cli):
    video = abs(scene[: len(azimuths)]).astype(float)
    rows = [[form.format(at), *map(str, row)] for at, row in zip(azimuths, video, strict=True)]
    Path("x.csv").write_text("\n".join(map(",".join, rows)))
    if doubtful:
        with pytest.raises(SettingError, match="set times or azimuths to 0"):
            seaspike.read("x.csv")
        assert seaspike.read("x.csv", azimuths="none").cells == 257
    else:
        read = seaspike.read("x.csv")
        assert (read.cells, "column 0 has no name" in read.remarks[0]) == (256, True)
    read = seaspike.read("x.csv", azimuths=0)
    np.testing.assert_allclose(read.iq, video, rtol=1e-6)
    assert (read.azimuth_deg.tolist(), read.remarks) == (azimuths.tolist(), ())
