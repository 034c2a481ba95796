"""``seaspike detect`` on a turning radar's video and on dwells: azimuths, tracks, their files."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from pyproj import Geod
from scipy.io import savemat

import seaspike
from seaspike.rcs.options import ReadOptions
from seaspike.rcs.reading import read_measurements

SCANS, SPOKES, CELLS = 12, 256, 192
RADAR = seaspike.Radar(
    cells=CELLS, spokes=SPOKES, range_step_m=15, beamwidth_deg=3, output="thresholded"
)
VESSELS = [
    seaspike.Vessel("trawler", seaspike.Route(1200, 900, 6, 300), rcs_dbsm=25),
    seaspike.Vessel("trawler", seaspike.Route(-1500, -600, 4, 170), rcs_dbsm=25),
]
FLAGS = "--values=thresholded", "--range-step-m=15", "--beamwidth-deg=3", "--track"
RATE = f"--prf-hz={SPOKES / 2.5}"
SITE = "--latitude=50", "--longitude=-5"


def recorded(own):
    scene = seaspike.Scene(RADAR, VESSELS, own=own, seed=3)
    messages = list(scene.messages(SCANS, spokes=16))
    return scene, np.concatenate([message.samples for message in messages]), messages


@pytest.fixture(scope="module")
def fixed():
    return recorded(seaspike.Route())


@pytest.fixture
def cube(fixed, cli):
    np.save("cube.npy", fixed[1].reshape(SCANS, SPOKES, CELLS))
    return "cube.npy", *FLAGS, RATE


def rows_of(name):
    return list(csv.DictReader(Path(name).read_text().splitlines()))


def assert_follows(scene, tracks, time=float):
    """The tracks are the scene's vessels, in place on the earth, in speed and in course."""
    assert len(tracks) == len(scene.vessels)
    for track in sorted(tracks, key=lambda track: -float(track["east_m"])):
        truths = scene.truth(time(track["time"]))
        place = float(track["longitude"]), float(track["latitude"])
        apart = [Geod(ellps="WGS84").inv(*place, t.longitude, t.latitude)[2] for t in truths]
        truth = truths[np.argmin(apart)]
        assert min(apart) < 50
        assert float(track["speed_mps"]) == pytest.approx(truth.speed_mps, abs=1.5)
        assert float(track["course_deg"]) == pytest.approx(truth.course_deg, abs=20)


def test_a_cube_is_tracked_and_its_vessels_listed(cube, fixed, cli):
    ran = cli("detect", *cube, *SITE, "--save-tracks=t.csv", "--save-plots=p.csv")
    assert f"{SCANS} turns of {SPOKES} spokes of {CELLS} cells" in ran.stdout
    assert "2 tracks, 2 still held" in ran.stdout
    rows = rows_of("t.csv")
    latest = {row["id"]: row for row in rows}
    assert_follows(fixed[0], latest.values())
    for number in latest:  # a row in every scan
        times = [float(row["time"]) for row in rows if row["id"] == number]
        np.testing.assert_allclose(np.diff(times), 2.5, atol=0.3)
        assert len(times) >= 4  # one vessel fades for the first scans
    assert {row["version"] for row in rows} == {"1"}
    listed = {line.split()[0]: line.split() for line in ran.stdout.splitlines()[-2:]}
    for number, row in latest.items():
        assert listed[number][-2:] == [f"{float(row[k]):.5f}" for k in ("latitude", "longitude")]
    plots = rows_of("p.csv")
    assert {plot["units"] for plot in plots} == {"counts"}
    assert max(float(plot["frame"]) for plot in plots) > (SCANS - 2) * SPOKES


def test_every_form_of_saved_tracks_agrees(cube, cli, result_of):
    for name in "t.csv", "t.jsonl", "t.geojson":
        result = result_of(*cube, *SITE, f"--save-tracks={name}")
    lines = list(map(json.loads, Path("t.jsonl").read_text().splitlines()))
    assert [{k: str(v) for k, v in line.items()} for line in lines] == [
        {k: v for k, v in row.items() if v} for row in rows_of("t.csv")
    ]
    collection = json.loads(Path("t.geojson").read_text())
    assert (collection["type"], collection["version"]) == ("FeatureCollection", 1)
    points = [
        [p["properties"]["id"], *p["geometry"]["coordinates"]] for p in collection["features"]
    ]
    assert points == [[line["id"], line["longitude"], line["latitude"]] for line in lines]
    assert [t | {"version": 1} for t in result["tracks"]] == list(
        {t["id"]: t for t in lines}.values()
    )


def test_a_moving_ship_from_its_own_log(cli):
    scene, video, messages = recorded(seaspike.Route(0, 0, 8, 80, legs=[(100, 0.5)]))
    spoke, start = np.arange(len(video)), 1.7e9
    logged = {
        name: np.interp(spoke, spoke[::16], [getattr(message, name) for message in messages])
        for name in ("latitude", "longitude", "heading_deg")
    }
    kept = spoke % 11 > 0  # some spokes are lost, so they are unevenly spaced
    np.savez(
        "ship.npz",
        video=video[kept],
        azimuth_rad=(spoke * 2 * np.pi / SPOKES)[kept],
        time_ms=1e3 * (start + spoke / RADAR.prf_hz)[kept],
        **{name: values[kept] for name, values in logged.items()},
    )
    ran = cli("detect", "ship.npz", *FLAGS, "--save-tracks=t.csv")
    assert "From the file: azimuths, times, positions, headings" in ran.stdout
    latest = {row["id"]: row for row in rows_of("t.csv")}
    seconds = lambda text: np.datetime64(text[:-1], "us").astype(float) / 1e6 - start  # noqa: E731
    assert_follows(scene, latest.values(), seconds)


def test_a_mask_file_silences_a_vessel(cube, result_of, refusal_of):
    ring = [[-5, 50], [-4.9, 50], [-4.9, 50.1], [-5, 50.1], [-5, 50]]
    Path("m.geojson").write_text(
        json.dumps({"type": "Polygon", "coordinates": [ring]}), "utf-8-sig"
    )
    (track,) = result_of(*cube, *SITE, "--mask=m.geojson")["tracks"]
    assert track["east_m"] < 0
    assert "absent.json: No such file" in refusal_of(*cube, *SITE, "--mask=absent.json")


def test_a_mask_is_placed_by_the_files_own_position_and_heading_without_tracks(sea, result_of):
    north_east = [[-5, 50], [-4.9, 50], [-4.9, 50.1], [-5, 50.1], [-5, 50]]
    Path("m.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": [north_east]}))
    iq, each = sea((16, 256), {(..., 200): 40}), np.ones(16)
    flags = "--range-step-m=5", "--azimuth-deg=0", "--prf-hz=100", "--mask=m.geojson"
    for heading, masked in ((45, True), (225, False)):
        np.savez("ship.npz", iq=iq, lat=50 * each, lon=-5 * each, heading=heading * each)
        cells = {found["cell"] for found in result_of("ship.npz", *flags)["detections"]}
        assert (200 not in cells) == masked


def test_saved_rcs_series_are_what_training_reads(sea, cli):
    np.save("pier.npy", sea((200, 256), {(..., 200): 40}))
    flags = "--track", "--range-step-m=5", "--prf-hz=10", "--radar-constant-db=150"
    assert cli("detect", "pier.npy", *flags, "--save-rcs=looks").exit_code == 0
    (file,) = Path("looks").iterdir()
    assert file.name.startswith("pier-track-")
    (series,) = read_measurements(file, ReadOptions()).values
    assert len(series) > 150
    np.testing.assert_allclose(series, 40 + 40 * np.log10(1000) - 150, atol=0.2)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--save-tracks=t.csv"], "needs --track"),
        ([*FLAGS], "needs --prf-hz"),
        ([*FLAGS, RATE, "--save-tracks=t.geojson"], "--latitude"),
        ([*FLAGS, RATE, "--save-rcs=looks"], "--radar-constant-db"),
        (["--azimuth-deg=nan"], "not a number"),
    ],
)
def test_a_run_that_could_not_give_its_output_stops_first(flags, cause, cube, cli):
    ran = cli("detect", "cube.npy", *flags)
    assert (ran.exit_code, cause in ran.stderr) == (2, True)


@pytest.fixture
def echo(cli):
    """Two turns of 40 spokes, with one echo in spoke 10 of the second."""
    video = np.zeros((2, 40, 64), "u1")
    video[1, 10, 30] = 9
    return video


@pytest.mark.parametrize(
    ("arrays", "flags", "azimuth_deg"),
    [
        ({}, [], 90),
        ({}, ["--azimuth-deg=300"], 30),
        ({}, ["--azimuth-step-deg=0.5", "--azimuth-deg=100"], 105),  # a sector, swept twice
        ({"azimuth": np.r_[:40] ** 1.5}, [], 10**1.5),
        ({"azimuth": np.r_[:40] ** 1.5}, ["--azimuth-deg=5"], 5 + 10**1.5),
        ({"azimuth": np.r_[:40] ** 1.5}, ["--azimuths=none"], 90),
        ({"angle": np.r_[:80].reshape(2, 40)}, ["--azimuths=angle"], 50),
    ],
)
def test_a_spokes_azimuth(arrays, flags, azimuth_deg, echo, result_of):
    np.savez("x.npz", video=echo, **arrays)
    (plot,) = result_of("x.npz", "--values=thresholded", *flags)["plots"]
    assert (plot["frame"], plot["azimuth_deg"]) == (50, pytest.approx(azimuth_deg))


@pytest.mark.parametrize("top", [6.28, 4095])
def test_azimuths_in_unknown_units_are_not_taken_for_degrees(top, echo, cli):
    np.savez("x.npz", video=echo.reshape(80, 64), azimuth=np.linspace(0, top, 80))
    assert seaspike.read("x.npz").azimuth_deg is None
    assert "Not used: azimuth reaches" in cli("detect", "x.npz", "--values=thresholded").stdout


def test_times_that_contradict_the_rate_are_refused(echo, refusal_of):
    np.savez("x.npz", video=echo, time=[0, 2500])
    assert "set times to none" in refusal_of("x.npz", *FLAGS, "--prf-hz=16")


def test_a_cube_in_matlabs_order(echo):
    echo = np.tile(echo, (2, 1, 1))
    savemat("x.mat", {"video": echo.T})
    read = seaspike.read("x.mat", turn_axis=2, range_axis=0)
    assert (read.spokes, read.settings) == (40, {"azimuth_step_deg": 9})
    np.testing.assert_array_equal(read.iq, echo.reshape(160, 64))
    with pytest.raises(seaspike.SettingError, match="turn_axis reads a cube"):
        seaspike.read("x.mat")


def test_video_reaches_the_detector_as_counts(echo):
    np.save("x.npy", echo[1].astype(">u2"))
    read = seaspike.read("x.npy")
    assert (next(read.chunks(counts=True)).dtype, read.iq.dtype) == (np.uint16, np.float32)


def test_the_plan_view_has_east_to_the_right(echo, drawn):
    np.save("x.npy", echo)
    marks = drawn("x.npy", "--values=thresholded", "--range-step-m=10")["s"].lines[0].get_xydata()
    np.testing.assert_allclose(marks.mean(axis=0), [305, 0], atol=8)


def test_doppler_gives_a_speed_and_a_range_doppler_map(sea, drawn, cli):
    iq = sea((256, 128))
    iq[:, 70] += 2 * np.exp(2j * np.pi * 250 * np.arange(256) / 1000)
    np.save("x.npy", iq)
    flags = "--pulses=64", "--integration=doppler", "--prf-hz=1000", "--carrier-hz=1e10"
    panels = drawn("x.npy", *flags, "--pfa=1e-6", "--save-detections=d.csv")
    panel, margin = panels["d"], panels["p"].lines[0].get_ydata()
    assert np.flatnonzero(margin > 0).tolist() == [70]
    velocity_mps = -250 * 0.0299792458 / 2
    rows = rows_of("d.csv")
    assert [(row["frame"], row["cell"]) for row in rows] == [
        (str(f), "70") for f in (63, 127, 191, 255)
    ]
    assert float(rows[0]["velocity_mps"]) == pytest.approx(velocity_mps, abs=0.1)

    (left, right, bottom, top), level = panel.images[0].get_extent(), panel.images[0].get_array()
    row, column = np.add(np.unravel_index(level.argmax(), level.shape), 0.5) / level.shape
    brightest = left + (right - left) * column, top + (bottom - top) * row
    np.testing.assert_allclose(brightest, [70, velocity_mps], atol=0.1)
    np.testing.assert_allclose(panel.lines[0].get_xydata(), [brightest], atol=0.1)
    assert "on the Doppler of 4 dwells" in cli("detect", "x.npy", *flags).stdout


@pytest.mark.parametrize(
    ("name", "values", "frames", "spokes"),
    [("open_sea", "log", 4935, None), ("coast_4bit", "thresholded", 30720, 2048)],
)
def test_measured_video_opens_with_no_options(name, values, frames, spokes, measured, refusal_of):
    read = seaspike.read(path := measured / "video" / f"{name}.npz")
    assert (read.name, read.frames, read.spokes) == ("video", frames, spokes)
    assert (read.azimuth_deg is None) == bool(spokes)
    assert values in refusal_of(path)
