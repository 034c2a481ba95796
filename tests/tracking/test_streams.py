"""Tracks from video: land, a moving radar, masks, and what outlasts a snapshot or a new setting."""

import json

import numpy as np
import pytest
from pyproj import Geod

from seaspike import Detector, SettingError, Settings
from seaspike.tracking.land import LandMap
from seaspike.tracking.mask import Mask
from seaspike.tracking.squares import SIZE
from tests.tracking.painted import (
    RADAR,
    SCAN_S,
    SPOKES,
    line,
    paint,
    place,
    play,
    plots_of,
    polar,
    sweep_time,
    tracks_of,
    velocity,
)

EARTH = Geod(ellps="WGS84")
rng = np.random.default_rng(0)
COAST = (np.arange(-1000, 1000, 10) + 1j * np.arange(1300, 1400, 10)[:, None]).ravel()
PATCHES = rng.uniform([-1000, 1450], [1000, 1800], (70, 2)) @ [1, 1j]
BREAKWATER = line(-900 - 500j, -900 + 200j)
BUOY, ANCHORED = 300 - 400j, line(800 - 900j, 1000 - 1000j)


def inshore(time):
    return 200 + 1200j + 2 * time


def harbour(scan):
    fading = PATCHES[np.random.default_rng(scan).random(len(PATCHES)) < 0.7]
    boat = inshore(sweep_time(scan, inshore(scan * SCAN_S)))
    return [*COAST, *fading, *BREAKWATER, BUOY, *ANCHORED, boat]


def on_earth(site, offset):
    longitude, latitude, _ = EARTH.fwd(*site[::-1], 90 - np.angle(offset, deg=True), abs(offset))
    return latitude, longitude


@pytest.fixture(scope="module")
def scans():
    return [paint(harbour(scan)) for scan in range(24)]


@pytest.fixture(scope="module")
def played(scans):
    return play(scans, 40)


def test_land_starts_no_tracks_and_what_lies_off_it_keeps_them(played):
    detector, results = played
    assert len({track.id for track in tracks_of(results)}) == 3
    buoy, boat, ship = sorted(detector.tracks, key=lambda track: track.range_m)
    assert abs(place(buoy) - BUOY) < 15
    assert abs(place(boat) - inshore(boat.time)) < 15
    assert abs(place(ship) - ANCHORED.mean()) < 20
    assert (buoy.speed_mps, ship.speed_mps) == (0, 0)
    assert abs(velocity(boat) - 2) < 0.4
    assert ship.length_m == pytest.approx(224, rel=0.15)
    assert detector.tracking.land_at([0, 270, 180], [1350, 900, 900]).tolist() == [1, 1, 0]


def test_a_coast_that_fades_out_starts_no_tracks_and_vessels_near_it_keep_theirs():
    coast, trail = line(100 + 300j, 900 + 330j), np.array([1020, 1200, 1410, 1630, 1850]) + 340j
    off_the_coast, beside_the_trail, behind_the_breakwater = 600 + 200j, 1400 + 130j, -1030 - 100j
    ship = line(-1050 - 470j, -950 - 680j)  # behind the breakwater too, with a boat beyond it
    vessels = [off_the_coast, beside_the_trail, behind_the_breakwater, -1130 - 650j]
    detector, _ = play([paint([*coast, *trail, *BREAKWATER, *ship, *vessels])] * 14)
    off_m = abs(np.subtract.outer([*map(place, detector.tracks)], [*vessels, ship.mean()]))
    assert off_m.shape == (5, 5)
    assert off_m.min(axis=0).max() < 25


def test_tracks_do_not_depend_on_the_sizes_of_messages(scans, played):
    for whole, cut in zip(tracks_of(play(scans, 1000)[1]), tracks_of(played[1]), strict=True):
        assert whole == pytest.approx(cut, abs=1e-4)


def test_a_stream_goes_on_from_any_snapshot_as_if_unbroken(scans, played):
    detector, tracks = Detector(**RADAR), []
    for number, part in enumerate(np.concatenate(scans).reshape(len(played[1]), 40, -1)):
        if number % 13 == 0:
            detector = Detector.from_bytes(detector.to_bytes())
        tracks += detector.process(part).tracks
    assert tracks == tracks_of(played[1])
    assert Detector.from_bytes(detector.to_bytes()).tracks == played[0].tracks


def test_an_id_shown_after_a_snapshot_goes_to_no_other_target():
    detector, first, second = Detector(**RADAR), paint([-900]), paint([900])
    while not detector.tracks:
        saved = detector.to_bytes()
        detector.process(first)
    resumed, _ = play([second] * 8, detector=Detector.from_bytes(saved))
    assert resumed.tracks[0].id != detector.tracks[0].id


def test_tracks_outlast_a_change_of_range_scale():
    detector, _ = play([paint([800])] * 8)
    (before,) = detector.tracks
    detector.settings = Settings(**RADAR | {"range_step_m": 20, "pfa": 1e-6})
    (after,) = play([paint([400])] * 4, detector=detector)[0].tracks
    assert (after.id, after.status) == (before.id, "tracking")


@pytest.mark.parametrize("time", [-100, 1000])
def test_a_leap_of_the_clock_ends_the_tracks_and_is_reported(time):
    detector, _ = play([paint([800])] * 8)
    found = detector.process(paint([800]), time=time)
    assert [track.status for track in found.tracks] == ["lost"]
    assert "time leapt" in found.warnings[0]
    (again,) = play([paint([800])] * 8, detector=detector)[0].tracks
    assert again.id > found.tracks[0].id


def sail(detector, site, scans, given=lambda time, fixes: fixes):
    """From a ship that makes 6 m/s eastward while its bow swings through north."""
    results = []
    for scan in range(scans):
        points = harbour(scan)
        for first in range(0, SPOKES, 60):
            time = (scan + first / SPOKES) * SCAN_S
            middle = time + SCAN_S / 12
            video = paint(points, 6 * middle, 2 * middle - 30)[first : first + 60]
            latitude, longitude = on_earth(site, 6 * time)
            fixes = {"latitude": latitude, "longitude": longitude}
            fixes["heading_deg"] = (2 * time - 30) % 360
            results.append(detector.process(video, **given(time, fixes)))
    return results


@pytest.mark.parametrize("site", [(60.0, 5.0), (-17.0, 179.999)])
def test_from_a_turning_ship_tracks_are_over_the_ground(site):
    detector = Detector(**RADAR)
    results = sail(detector, site, 22)
    assert not any(result.warnings for result in results)
    buoy, boat, ship = sorted(detector.tracks, key=lambda track: abs(place(track)))
    assert abs(place(buoy) - BUOY) < 15
    assert EARTH.inv(buoy.longitude, buoy.latitude, *on_earth(site, BUOY)[::-1])[2] < 15
    assert abs(polar(buoy.range_m, buoy.azimuth_deg) - (BUOY - 6 * buoy.time)) < 15
    assert (buoy.cpa_m, buoy.time + buoy.tcpa_s) == pytest.approx((400, 50), rel=0.05)
    assert (buoy.speed_mps, ship.speed_mps) == (0, 0)
    assert abs(velocity(boat) - 2) < 0.5
    assert detector.tracking.land_at(270, [900, 900 + 6 * 22 * SCAN_S]).tolist() == [False, True]


def test_the_transmitters_own_pulse_is_not_a_vessel_that_keeps_the_ship_company():
    detector, video = Detector(**RADAR, heading_deg=0), paint([])
    video[80:120, :8] = 9
    for number, part in enumerate(np.split(video, 3) * 20):
        latitude, longitude = on_earth((50, 0), 8 * SCAN_S * number / 3)
        assert not detector.process(part, latitude=latitude, longitude=longitude).tracks


def test_a_wandering_compass_is_lined_up_with_the_land():
    def given(time, fixes):
        return fixes | {"heading_deg": fixes["heading_deg"] + 1.5 * np.clip(time / 4 - 6, 0, 1)}

    tracks = tracks_of(sail(Detector(**RADAR), (50, 0), 20, given))
    ship = [track for track in tracks if track.length_m > 100][-1]
    assert abs(np.angle((place(ship) - 240) / (ANCHORED.mean() - 240), deg=True)) < 0.75


@pytest.mark.parametrize(
    ("lacking", "after_s", "words"),
    [
        (["heading_deg"], 2, "heading_deg is stale"),
        (["heading_deg"], -1, "heading_deg is missing"),
        (["latitude", "longitude"], 2, "longitude are stale"),
        (["latitude", "longitude"], -1, "longitude are missing"),
    ],
)
def test_stale_and_missing_fixes_are_reported(lacking, after_s, words):
    def given(time, fixes):
        return {name: v for name, v in fixes.items() if time < after_s or name not in lacking}

    (warning,) = sail(Detector(**RADAR), (50, 0), 5, given)[-1].warnings
    assert words in warning


def polygon(site, *rings):
    rings = [[on_earth(site, corner)[::-1] for corner in [*ring, ring[0]]] for ring in rings]
    return {"type": "Polygon", "coordinates": [[[x % 360, y] for x, y in ring] for ring in rings]}


def square(middle, half_m):
    return middle + half_m * np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])


@pytest.mark.parametrize(("site", "radar"), [((70, 20), 0), ((-17, 179.995), 400 + 300j)])
def test_a_mask_covers_its_polygon_but_not_its_hole(site, radar):
    mask = Mask(json.dumps(polygon(site, square(900, 600), square(900, 200))))
    bearing_deg, range_m = rng.uniform(0, 360, 20000), rng.uniform(0, 2000, 20000)
    dwell = np.arange(20000)
    mask.covers(*site, bearing_deg, dwell, range_m)
    masked = mask.covers(*on_earth(site, radar), bearing_deg, dwell, range_m)
    off = radar + polar(range_m, bearing_deg) - 900
    out_m = np.maximum(abs(off.real), abs(off.imag))
    clear = np.minimum(abs(out_m - 200), abs(out_m - 600)) > 0.5
    assert (masked == ((out_m > 200) & (out_m < 600)))[clear].all()


def test_nothing_is_reported_inside_a_mask():
    site, area = (50, -5), square(1000, 60)
    boat = [1000 - 260j + 10j * SCAN_S * scan for scan in range(26)]
    scans = [paint([at, 1040]) for at in boat]
    _, results = play(scans, latitude=50, longitude=-5, mask=polygon(site, area))
    places = [polar(plot.range_m, plot.azimuth_deg) for plot in plots_of(results)]
    places += [place(track) for track in tracks_of(results)]
    assert min(abs(at.imag) for at in places) > 55
    assert [track.status for track in tracks_of(results)].count("lost") == 1
    assert results[-1].tracks[0].north_m > 200


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("harbour.geojson", "not valid GeoJSON"),
        ("[" * 100_000, "not valid GeoJSON"),
        ('{"type": "Polygon", "coordinates": [[1, 2]]}', "not valid GeoJSON"),
        ('{"type": "Point", "coordinates": [1, 2]}', "takes polygons"),
        ('{"type": "FeatureCollection", "features": []}', "no polygon"),
        ('{"type": "Polygon", "coordinates": [[[0, 5e6], [9, 5e6], [9, 6e6]]]}', "degrees"),
        ('{"type": "Polygon", "coordinates": [[[0, 0], [1, NaN], [1, 1]]]}', "GeoJSON|degrees"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_mask_is_refused_with_its_fault(text, words):
    with pytest.raises(SettingError, match=words):
        Mask(text)


@pytest.mark.parametrize("fault", ["rounded", "rare", "corrected"])
def test_poor_fixes_give_a_buoy_no_speed_and_no_new_id(fault):
    def given(time, fixes):
        if fault == "rounded":
            return {name: round(value, 4) for name, value in fixes.items()}
        if fault == "rare" and round(time * 3) % 24:
            return {"heading_deg": fixes["heading_deg"]}
        return fixes | {"latitude": fixes["latitude"] + 0.01 * (fault == "corrected" and time > 30)}

    tracks = tracks_of(sail(Detector(**RADAR), (50, 0), 24, given))
    buoy = [track for track in tracks if track.range_m < 550 and track.time > 24]
    assert len(buoy) > 8
    assert len({track.id for track in buoy}) == 1
    assert max(track.speed_mps for track in buoy) < 0.5


@pytest.mark.parametrize(("apart_deg", "share"), [(17, 1 / 10), (31, 1 / 20)])
def test_each_track_is_out_soon_after_the_beam(apart_deg, share):
    scan = paint(polar(1500, np.arange(0, 360, apart_deg)))
    _, results = play([scan] * 7, 4)
    ends = np.arange(1, len(results) + 1) * 4 * SCAN_S / SPOKES
    delays = [
        end - t.time for end, result in zip(ends, results, strict=True) for t in result.tracks
    ]
    assert len(delays) > 40
    assert max(delays) < SCAN_S * share


@pytest.mark.parametrize(("times_shown", "kept"), [(1, False), (3, True)])
def test_what_the_clutter_map_called_land_only_once_is_soon_sea_again(times_shown, kept):
    land, middle = LandMap(4000, 0j), np.array([2100 + 2100j])
    for survey in range(times_shown + 4):
        if survey < times_shown:
            land.adopted[SIZE * 5 // 8 : SIZE * 7 // 8, SIZE * 5 // 8 : SIZE * 7 // 8] = 1
        land.end_scan()
        land.survey(0j, 1.0, middle[:0], np.empty(0))
        assert land.at(middle)[0] or survey >= times_shown
    assert land.at(middle)[0] == kept
