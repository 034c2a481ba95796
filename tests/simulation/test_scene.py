"""A turning radar's scene, against the radar equation, geometry and step-by-step integration."""

import csv
from dataclasses import replace

import numpy as np
import pytest
import shapely
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from pyproj import Geod
from scipy import stats

from seaspike import Land, Radar, Rain, Route, Scene, Sea, SettingError, Target, Vessel, harbour
from seaspike.simulation.vessels import KINDS
from seaspike_app.cli.main import main

RADAR = Radar(cells=128, range_step_m=15, spokes=720, beamwidth_deg=3, output="power", noise_db=0)
FLAT_CALM = Sea(cnr_db=-100)


def scene_of(*vessels, radar=RADAR, **parts):
    return Scene(radar, vessels, **{"sea": FLAT_CALM} | parts)


def peak(power):
    """The centroid of the strongest echo: (spoke, cell)."""
    spoke, cell = np.nonzero(power > power.max() / 100)
    return np.average([spoke, cell], axis=1, weights=power[spoke, cell])


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.lists(st.tuples(st.integers(1, 40), st.integers(-12, 12)), max_size=4))
def test_a_route_is_the_integral_of_its_turns(legs):
    step = 0.01
    rate = np.resize(np.repeat(*np.transpose([(r, 100 * s) for s, r in legs or [(1, 0)]])), 30_000)
    course = np.radians(40 + np.cumsum(rate) * step)
    way = np.cumsum(5 * step * np.exp(1j * (course - np.radians(rate) * step / 2)))
    place, heading = Route(100, -200, 5, 40, legs).at(step * np.arange(1, 30_001))
    np.testing.assert_allclose(place, -200 + 100j + way, atol=0.01)
    np.testing.assert_allclose(heading, np.exp(1j * course), atol=1e-6)


def test_a_point_echo_follows_the_radar_equation_and_the_beam():
    scene = scene_of(Vessel("buoy", Route(900, 0), length_m=0.1, rcs_dbsm=35))
    passes = np.mean([scene.scan(scan).samples[:, 60] for scan in range(12)], axis=0)
    level_db = 10 * np.log10(passes)
    assert level_db.argmax() == 180
    assert level_db[180] == pytest.approx(35 + 167 - 40 * np.log10(900), abs=0.7)
    np.testing.assert_allclose(level_db[[177, 183]] - level_db[180], -6.02, atol=0.05)
    np.testing.assert_allclose(level_db[[168, 192]] - level_db[180], 2 * -27, atol=0.3)
    assert level_db[195] < level_db[198] - 15  # the null between two side lobes


@pytest.mark.parametrize(("course", "cells", "spokes"), [(90, 15, 8), (0, 3, 24)])
def test_a_ship_is_as_long_as_it_is_whichever_way_it_lies(course, cells, spokes):
    echo = scene_of(Vessel("tanker", Route(1200, 0, 0, course))).scan().samples
    strong = echo > echo.max() / 30
    assert strong.any(0).sum() == pytest.approx(cells, abs=2)
    assert strong.any(1).sum() == pytest.approx(spokes, abs=4)


def test_an_echo_seen_from_a_turning_ship_lies_at_the_true_latitude_and_longitude():
    radar = replace(RADAR, latitude=-62.0, longitude=179.999)
    boat = Vessel("buoy", Route(1500, 700, 6, 300), rcs_dbsm=30)
    scene = scene_of(boat, radar=radar, own=Route(0, 0, 9, 80, [(30, 0), (10, -3)]))
    for scan in 0, 14, 40:
        spoke, cell = peak(scene.scan(scan).samples)
        there = scene.spokes(720 * scan + round(spoke), 1)
        (truth,) = scene.truth(there.time)
        bearing = there.heading_deg + spoke / 2
        seen = Geod(ellps="WGS84").fwd(there.longitude, there.latitude, bearing, 15 * cell)
        assert Geod(ellps="WGS84").inv(*seen[:2], truth.longitude, truth.latitude)[2] < 6
        assert truth.range_m == pytest.approx(15 * cell, abs=5)
        assert truth.azimuth_deg == pytest.approx(bearing % 360, abs=0.2)


def test_truth_gives_the_closest_approach_and_only_the_vessels_that_are_there():
    crossing = Vessel("ferry", Route(1000, 300, 5, 270), end_s=400)
    scene = scene_of(crossing, Vessel("rhib", Route(0, -900), start_s=2.5), own=Route(0, 0, 2, 20))
    ranges = [scene.truth(time)[0].range_m for time in range(400)]
    (first,) = scene.truth(0)
    assert first.cpa_m == pytest.approx(min(ranges), abs=0.5)
    assert first.tcpa_s == pytest.approx(np.argmin(ranges), abs=1)
    assert [track.class_name for track in scene.truth(400)] == ["rhib"]
    assert scene.scan(0).samples[320, 60] < 20 < scene.scan(1).samples[320, 60]


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_has_its_mean_rcs_and_a_law_of_its_own(kind):
    def looks(kind):
        rng = np.random.default_rng(0)
        return Vessel(kind, Route()).draw_rcs_m2(rng, rng.uniform(0, 2 * np.pi, 20_000))

    assert 10 * np.log10(looks(kind).mean()) == pytest.approx(KINDS[kind].rcs_dbsm, abs=0.2)
    assert all(stats.ks_2samp(looks(kind), looks(k))[0] > 0.3 for k in KINDS.keys() - {kind})


def test_land_lies_within_its_outline_and_stays_put():
    outline = [(300, -600), (1500, -900), (700, 0), (1400, 900), (200, 700)]
    scene = scene_of(land=[Land(outline, shading_db_per_km=0)])
    first, second = (10 * np.log10(scene.scan(scan).samples) for scan in range(2))
    azimuth = np.radians(np.arange(720) / 2)[:, None]
    place = np.sin(azimuth) * RADAR.range_m, np.cos(azimuth) * RADAR.range_m
    ashore = shapely.contains_xy(shapely.Polygon(outline).buffer(-20), *place)
    afloat = ~shapely.contains_xy(shapely.Polygon(outline).buffer(180), *place)
    assert np.quantile(first[ashore], 0.01) > 20
    assert first[afloat].max() < 13
    assert np.corrcoef(first[ashore], second[ashore])[0, 1] > 0.9


def test_the_sea_fades_with_range_is_strongest_upwind_and_is_as_spiky_as_asked():
    scene = scene_of(sea=Sea(1, cnr_db=60, fade_cells=20), wind_from_deg=90)
    power = np.array([scene.scan(scan).samples for scan in range(8)])
    flattened = power / 1e6 / (1 + np.arange(128) / 20) ** -3
    level_db = 10 * np.log10(flattened.reshape(8, 24, 30, 128).mean((0, 2, 3)))
    np.testing.assert_allclose(level_db, 3 * np.sin(np.radians(np.arange(7.5, 360, 15))), atol=0.5)
    upwind = flattened[:, 150:210]
    assert np.mean(upwind**2) / upwind.mean() ** 2 == pytest.approx(2 * (1 + 1), rel=0.25)


def test_rain_drifts():
    scene = scene_of(rain=[Rain(Route(0, -900, 10, 90), radius_m=300, level_db=20)])
    assert scene.scan(0).samples[355:365, 55:65].mean() == pytest.approx(101, rel=0.25)
    later = scene.scan(36).samples
    assert later[355:365, 55:65].mean() == pytest.approx(1, rel=0.25)
    assert later[265:275, 80:90].mean() == pytest.approx(101, rel=0.25)


def test_interference_strikes_single_spokes_even_where_the_radar_is_silent():
    radar = replace(RADAR, silent_deg=(300, 60))
    power = scene_of(radar=radar, sea=Sea(cnr_db=30), interference=0.1).scan().samples
    silent = np.roll(power, 120, axis=0)[:240]
    assert np.median(silent) < 1
    assert np.median(power[120:600]) > 100
    struck = silent > 40
    assert struck.any(1).mean() == pytest.approx(0.1, abs=0.05)
    assert (struck[1:] & struck[:-1]).sum() < struck.sum() / 20


def test_every_output_shows_the_same_powers():
    def output(kind):
        return harbour(1, replace(RADAR, output=kind, noise_db=15)).spokes(0, 256).samples

    power, log, thresholded = output("power"), output("log"), output("thresholded")
    np.testing.assert_allclose(abs(output("iq")) ** 2, power, rtol=1e-4)
    assert log.dtype == np.uint8
    np.testing.assert_allclose(log, (10 * np.log10(power) / 0.4).clip(0, 255), atol=0.501)
    kept = thresholded > 0
    assert 0 < kept.mean() < 0.05
    np.testing.assert_array_equal(thresholded[kept], log[kept])


@pytest.mark.parametrize("spokes", [1, 37, 1000])
def test_the_spokes_are_the_same_however_they_are_cut(spokes):
    messages = list(harbour(2, RADAR).messages(1, spokes))
    whole = harbour(2, RADAR).scan().samples
    np.testing.assert_array_equal(np.concatenate([m.samples for m in messages]), whole)
    last = 719 // spokes * spokes
    assert messages[-1][1:3] == pytest.approx((last / 288, last / 2))
    assert (harbour(3, RADAR).scan().samples != whole).mean() > 0.99


def test_the_harbours_vessels_stay_afloat_apart_and_in_view():
    scene = harbour()
    land = shapely.union_all([shapely.Polygon(land.outline) for land in scene.land])
    for vessel in scene.vessels:
        place, _ = vessel.route.at(np.arange(0, 86400, 37))
        assert shapely.distance(land, shapely.points(place.imag, place.real)).min() > 150
        assert 300 < abs(place).min() <= abs(place).max() < 3600


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Vessel("canoe", Route()), "canoe.*buoy"),
        (lambda: Vessel("ferry", Route(), length_m=1e9), "length_m"),
        (lambda: Route(speed_mps=np.nan), "speed_mps"),
        (lambda: Route(speed_mps=-1), "speed_mps.*0 or more"),
        (lambda: Route(legs=[(0, 3)]), "leg"),
        (lambda: Land([(0, 0), (1, 1)]), "3 or more"),
        (lambda: Land([0, 0, 1, 1]), "corners"),
        (lambda: Radar(cells=100.5), "cells"),
        (lambda: Radar(beamwidth_deg=0), "beamwidth_deg"),
        (lambda: Scene(sea=Sea()), "cnr_db"),
        (lambda: Scene(own=Route(5, 5)), "own"),
        (lambda: Scene().spokes(-1, 4), "from 0"),
        (lambda: next(Scene().messages(1, 0)), "1 or more"),
    ],
)
def test_a_part_that_makes_no_sense_is_refused_by_name(make, words):
    with pytest.raises(SettingError, match=words):
        make()


@pytest.fixture
def simulate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda words: CliRunner().invoke(main, ["simulate", *words.split()])


def test_the_command_writes_the_harbour_and_its_truth(simulate, tmp_path):
    ended = simulate("h.npy --harbour --scans 2 --seed 5 --truth truth.csv")
    assert "--values log" in ended.stderr
    np.testing.assert_array_equal(np.load("h.npy"), harbour(5).spokes(0, 2048).samples)
    rows = list(csv.DictReader((tmp_path / "truth.csv").read_text().splitlines()))
    assert len(rows) == 22
    assert float(rows[-1]["latitude"]) == harbour(5).truth(5.0)[-1].latitude


def test_the_command_writes_a_doppler_sea(simulate):
    simulate("d.npy --cells 64 --doppler-width-hz 20 --doppler-hz 40 --doppler-target 9:-3:4")
    boat = Target(9, -3, fluctuating=False, velocity_mps=4)
    expected = Sea(doppler_width_hz=20, doppler_hz=40).frames(128, 64, [boat], seed=0)
    np.testing.assert_array_equal(np.load("d.npy"), expected)


@pytest.mark.parametrize("words", ["--harbour --shape 2", "--scans 2", "--doppler-hz 5"])
def test_the_command_refuses_options_that_would_do_nothing(words, simulate, tmp_path):
    ended = simulate(f"x.npy {words}")
    assert ended.exit_code
    assert "--harbour" in ended.stderr or "doppler_width_hz" in ended.stderr
    assert not list(tmp_path.iterdir())
