"""Independent decoders read each format back to the track's values."""

import json
import re
from datetime import UTC, datetime

import pynmea2
import pytest
import shapely
from hypothesis import example, given, settings
from hypothesis import strategies as st

from seaspike import SettingError, Track
from seaspike.outputs import Asterix, Nmea, feature, feature_collection
from tests.outputs.decoders import read_asterix, read_nmea

MIDNIGHT = datetime(2027, 1, 2, tzinfo=UTC).timestamp()
TRACK = Track(
    id=7,
    status="tracking",
    time=MIDNIGHT + 3723.25,
    east_m=-1852.0,
    north_m=0.0,
    range_m=1852.0,
    azimuth_deg=270.0,
    speed_mps=1852 / 360,
    course_deg=45.0,
    length_m=30.0,
    cpa_m=926.0,
    tcpa_s=-90.0,
    latitude=-33.5,
    longitude=-70.25,
    class_name="ferry",
)

seeded = settings(derandomize=True, deadline=None, max_examples=80)
bearings = st.floats(0, 360, exclude_max=True) | st.floats(359.9, 360, exclude_max=True)
tracks = st.builds(
    TRACK._replace,
    id=st.integers(0, 10**9),
    status=st.sampled_from(["tracking", "coasting", "lost"]),
    time=st.floats(MIDNIGHT - 86400, MIDNIGHT) | st.floats(MIDNIGHT - 0.02, MIDNIGHT + 0.02),
    east_m=st.floats(-32000, 32000),
    north_m=st.floats(-32000, 32000),
    range_m=st.floats(0, 65000),
    azimuth_deg=bearings,
    speed_mps=st.floats(0, 300),
    course_deg=bearings,
    length_m=st.floats(1, 127),
    cpa_m=st.floats(0, 65000),
    tcpa_s=st.floats(-50000, 50000),
    latitude=st.floats(-90, 90),
    longitude=st.floats(-180, 180),
    class_name=st.none() | st.text(max_size=30) | st.text("a,*$!^\\~\r\né", max_size=8),
)
# Each hemisphere, with minutes that round up to 60.
CORNERS = [
    TRACK._replace(latitude=north * 49.9999999, longitude=east * 179.9999999)
    for north in (1, -1)
    for east in (1, -1)
]


def apart(one, other, period):
    return abs((float(one) - other + period / 2) % period - period / 2)


def in_each_hemisphere(test):
    for corner in CORNERS:
        test = example(corner)(test)
    return test


def test_a_longitude_counted_to_360_is_written_as_west():
    east = TRACK._replace(longitude=TRACK.longitude + 360)
    assert Nmea().encode([east]) == Nmea().encode([TRACK])
    assert Asterix().encode([east]) == Asterix().encode([TRACK])
    assert feature(east)["geometry"]["coordinates"] == [-70.25, -33.5]


def test_nmea_sentences_are_laid_out_as_the_standard_says():
    ttm, tll = Nmea().encode([TRACK])
    assert ttm.startswith(b"$RATTM,07,1.000,270.0,T,10.0,45.0,T,0.500,-1.5,N,ferry,T,,010203.25,A*")
    assert tll.startswith(b"$RATLL,07,3330.0000,S,07015.0000,W,ferry,010203.25,T,*")


@seeded
@in_each_hemisphere
@given(tracks)
def test_nmea_reads_back(track):
    ttm, tll = read_nmea(Nmea().encode([track]))
    assert float(ttm.distance) * 1852 == pytest.approx(track.range_m, abs=2, rel=1e-3)
    assert ttm.distance > 0
    assert float(ttm.dist_cpa) * 1852 == pytest.approx(track.cpa_m, abs=1, rel=1e-3)
    assert float(ttm.time_cpa) * 60 == pytest.approx(track.tcpa_s, abs=3.01)
    assert float(ttm.speed) * 1852 / 3600 == pytest.approx(track.speed_mps, abs=0.03)
    for read, true in (ttm.bearing, track.azimuth_deg), (ttm.cog, track.course_deg):
        assert 0 <= read < 360
        assert apart(read, true, 360) < 0.0501
    assert (ttm.brg_ref, ttm.cog_unit, ttm.dist_unit) == ("T", "T", "N")
    assert (tll.latitude, tll.longitude) == pytest.approx(
        (track.latitude, track.longitude), abs=1e-6
    )
    assert re.fullmatch(r"\d\d[0-5]\d\.\d{4},[01]\d\d[0-5]\d\.\d{4}", f"{tll.lat},{tll.lon}")
    assert (ttm.target_number, ttm.timestamp) == (tll.target_number, tll.timestamp)
    assert ttm.target_number < 100
    clock = tll.timestamp
    seconds = 3600 * clock.hour + 60 * clock.minute + clock.second + clock.microsecond / 1e6
    assert apart(seconds, track.time, 86400) < 0.0051
    assert ttm.status == tll.target_status == ("L" if track.status == "lost" else "T")
    assert ttm.name == tll.target_name
    name = re.sub(r"\^(..)", lambda code: chr(int(code[1], 16)), ttm.name)
    assert (track.class_name or "").encode("latin-1", "replace").decode("latin-1").startswith(name)
    assert bool(name) == bool(track.class_name)


@seeded
@in_each_hemisphere
@given(tracks)
def test_asterix_reads_back(track):
    (report,) = read_asterix(Asterix(sac=25, sic=201).encode([track]))
    assert [report[name] for name in ("SAC", "SIC", "000", "TYP", "CNF")] == [25, 201, 1, 3, 0]
    assert 0 <= report["140"] < 86400
    assert apart(report["140"], track.time, 86400) < 0.004
    assert report["LAT"] == pytest.approx(track.latitude, abs=1e-7)
    assert apart(report["LON"], track.longitude, 360) < 1e-7
    assert [report[name] for name in ("RHO", "X", "Y", "LENGTH")] == pytest.approx(
        [track.range_m, track.east_m, track.north_m, track.length_m], abs=0.5
    )
    assert report["GSP"] * 1852 == pytest.approx(track.speed_mps, abs=0.06)
    assert apart(report["TH"], track.azimuth_deg, 360) < 0.003
    assert apart(report["TRA"], track.course_deg, 360) < 0.003
    assert report["TRE"] == (track.status == "lost")
    assert report["CST"] == (0 if track.status == "tracking" else 3)
    assert report.get("SP", b"").decode() == (track.class_name or "")


@seeded
@in_each_hemisphere
@given(tracks)
def test_geojson_reads_back(track):
    text = json.dumps(feature_collection([track], stream='a "b", c*'))
    (point,) = shapely.from_geojson(text).geoms
    assert (point.y, point.x) == (track.latitude, track.longitude)
    (read,) = json.loads(text)["features"]
    assert read["properties"].pop("stream") == 'a "b", c*'
    assert Track(**read["properties"]) == track


def test_what_a_format_cannot_hold_is_left_out():
    far = TRACK._replace(range_m=70e3, east_m=-70e3, length_m=300, tcpa_s=1e9)
    far = far._replace(latitude=None, longitude=None, class_name="é" * 200)
    (report,) = read_asterix(Asterix().encode([far]))
    assert not report.keys() & {"RHO", "X", "LENGTH", "LAT"}
    assert report["SP"].decode() == "é" * 127
    (ttm,) = read_nmea(Nmea().encode([far]))
    assert (float(ttm.distance), ttm.time_cpa) == (37.8, None)
    assert feature(far)["geometry"] is None


def nmea_reports(encoder, tracks):
    return [(s.target_number, s.status == "L") for s in read_nmea(encoder.encode(tracks))[::2]]


def asterix_reports(encoder, tracks):
    return [(r.get("TRK"), r["TRE"] == 1) for r in read_asterix(encoder.encode(tracks))]


both_formats = pytest.mark.parametrize(
    ("encoder", "reports", "numbers"), [(Nmea, nmea_reports, 100), (Asterix, asterix_reports, 4096)]
)


def scan(second, ids, status="tracking"):
    return [TRACK._replace(id=id, time=MIDNIGHT - 5 + second, status=status) for id in ids]


@both_formats
def test_past_100_live_tracks_each_keeps_a_number_of_its_own(encoder, reports, numbers):
    ids = [*range(1, 76), *range(4097, 4172)]  # alike in their low digits, and in their low bits
    encoder = encoder()
    first = reports(encoder, scan(0, ids))
    assert len(set(first)) == 150
    assert [number for number, _ in first[:75]] == ids[:75]
    assert reports(encoder, scan(3, ids[::-1])) == first[::-1]
    assert reports(encoder, scan(6, ids, "lost")) == [(number, True) for number, _ in first]


@both_formats
def test_numbers_stay_short_for_ever_and_rest_before_they_are_used_again(encoder, reports, numbers):
    encoder, used = encoder(), []
    for id in range(1, numbers + 40):
        turn = scan(3 * id, [0, id]) + scan(3 * id, [id], "lost")
        if id < numbers - 40:
            encoder.encode(turn)
            continue
        buoy, (number, lost), end = reports(encoder, turn)
        assert (buoy, lost, end) == ((0, False), False, (number, True))
        used.append(number)
    assert len(set(used)) == len(used)
    assert 0 < min(used) <= max(used) < numbers


@both_formats
def test_a_track_whose_loss_was_missed_is_ended(encoder, reports, numbers):
    encoder = encoder()
    encoder.encode(scan(0, [1, 2]))
    assert reports(encoder, scan(100, [2])) == [(2, False)]
    assert reports(encoder, scan(130, [2])) == [(1, True), (2, False)]


def test_more_tracks_than_asterix_has_numbers_go_without():
    encoder = Asterix()
    encoder.encode(scan(0, range(4096)))
    assert asterix_reports(encoder, scan(0, [5000, 17])) == [(None, False), (17, False)]


def test_a_fast_radar_is_thinned_for_a_plotter_but_a_loss_goes_at_once():
    fast = [track for eighth in range(50) for track in scan(eighth / 8, [1])] + scan(
        6.2, [1], "lost"
    )
    sent = read_nmea(Nmea(["tll"]).encode(fast))
    assert [(s.timestamp.second, s.target_status) for s in sent] == [
        (55, "T"),
        (57, "T"),
        (59, "T"),
        (1, "L"),
    ]
    assert all(isinstance(sentence, pynmea2.TLL) for sentence in sent)


@pytest.mark.parametrize("make", [lambda: Nmea(["gga"]), lambda: Nmea([]), lambda: Asterix(256)])
def test_bad_options_are_refused(make):
    with pytest.raises(SettingError):
        make()


@pytest.mark.parametrize("encoder", [Nmea, Asterix, lambda: Nmea("tll")])
def test_a_track_from_the_service_is_encoded_as_the_detectors_own(encoder):
    served = TRACK._asdict() | {"time": "2027-01-02T01:02:03.250000Z", "added_later": 1}
    assert encoder().encode([served]) == encoder().encode([TRACK]) != []
