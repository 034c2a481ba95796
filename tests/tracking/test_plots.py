"""Whole plots: one for each object in each scan."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from seaspike import Detector
from seaspike.tracking.linking import link
from seaspike.tracking.runs import RUN
from tests.tracking.painted import (
    CELLS,
    RADAR,
    SPOKES,
    line,
    paint,
    place,
    play,
    plots_of,
    polar,
    tracks_of,
)

EMPTY = paint([])


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.floats(0.02, 0.6))
def test_runs_link_as_scipy_labels_them(seed, share):
    image = np.random.default_rng(seed).random((20, 30)) < share
    rows, edges = np.nonzero(np.diff(image, prepend=False, append=False))
    runs = np.zeros(len(rows) // 2, RUN)
    runs["line"], runs["first"], runs["last"] = rows[::2], edges[::2], edges[1::2] - 1
    labels, count = ndimage.label(image, np.ones((3, 3)))
    assert link(runs, 30, 0, 1.0) == count
    assert (runs["group"] + 1 == labels[rows[::2], edges[::2]]).all()


@pytest.mark.parametrize("spokes", [1, 7, 3 * SPOKES])
def test_a_ship_across_north_is_one_plot_whatever_the_messages(spokes):
    scan = paint(line(1000j - 100, 1000j + 100))
    before_north, after_north = EMPTY.copy(), EMPTY.copy()
    before_north[180:], after_north[:180] = scan[180:], scan[:180]
    _, results = play([before_north, after_north], spokes)
    (plot,) = plots_of(results)
    assert abs(polar(plot.range_m, plot.azimuth_deg) - 1005j) < 5
    assert plot.time == pytest.approx(2, abs=0.003)
    assert plot.hits == np.count_nonzero(scan)
    assert 140 < plot.width_m < 220
    assert plot.length_m == 20
    assert 0 < plot.range_error_m < 10
    assert 0 < plot.azimuth_error_deg < 1
    answered = spokes * next(n for n, result in enumerate(results) if result.plots)
    assert answered + plot.frame == pytest.approx(SPOKES, abs=0.1)
    assert (answered + plot.first_frame, answered + plot.last_frame) == (353, 367)


def test_a_ships_fragments_join_and_boats_as_far_apart_do_not():
    ship = [*line(600, 750), *line(800, 850)]
    _, results = play([paint([*ship, -750, -800]), EMPTY])
    assert [plot.length_m for plot in plots_of(results)] == [270, 20, 20]


def test_an_echo_narrower_than_the_beam_makes_no_plot():
    scan = EMPTY.copy()
    scan[40, 50:90] = scan[100:104, 50:53] = 9
    _, results = play([scan, EMPTY], beamwidth_deg=4)
    assert [plot.azimuth_deg for plot in plots_of(results)] == [101.5]


def test_side_lobes_make_no_plots_and_a_boat_among_them_does():
    scan = EMPTY.copy()
    scan[99:102, 100:103] = 200  # 100 dB
    scan[[91, 92, 93, 107, 108, 109], 100:103] = 100  # 50 dB
    scan[114:117, 100:103] = 160
    _, results = play([scan, scan, EMPTY], db_per_count=0.5)
    assert [round(plot.azimuth_deg) for plot in plots_of(results)][-2:] == [100, 115]
    assert len(results[1].plots) == 2


def test_a_ring_that_never_closes_makes_no_plot_and_takes_no_more_memory():
    scan = paint([900])
    scan[:, :4] = 9
    detector, results = play([scan] * 2)
    size = len(detector.to_bytes())
    assert [len(result.plots) for result in results] == [1, 1]
    assert len(play([scan] * 10, detector=detector)[0].to_bytes()) < 1.5 * size


@pytest.mark.parametrize("told", [True, False])
def test_an_antenna_may_turn_anticlockwise(told):
    detector = Detector(**RADAR | {"azimuth_step_deg": -1 if told else None})
    video, azimuth_deg = paint([700 + 700j])[::-1], np.arange(359.0, -1, -1)
    counts = [len(detector.process(video, azimuth_deg=azimuth_deg).plots) for _ in range(8)]
    assert counts == [1] * 8
    assert [round(track.azimuth_deg) for track in detector.tracks] == [45]


def test_a_radar_that_gives_each_spokes_azimuth_alone_is_seen_to_turn_and_to_stop():
    detector, video = Detector(**RADAR | {"azimuth_step_deg": None}), paint([700 + 700j])
    for spoke in range(6 * SPOKES):
        detector.process(video[spoke % SPOKES], azimuth_deg=spoke % SPOKES)
    (turning,) = detector.tracks
    results = [detector.process(video[[45] * 90], azimuth_deg=45) for _ in range(12)]
    assert turning._replace(status="lost") in tracks_of(results)
    (staring,) = detector.tracks
    assert staring.id > turning.id
    assert abs(place(staring) - place(turning)) < 1


def test_an_antenna_may_scan_a_sector_to_and_fro():
    detector, video = Detector(**RADAR | {"azimuth_step_deg": None}), paint([700 + 700j])
    spokes = np.r_[0:100, 100:0:-1]
    results = [detector.process(video[spokes], azimuth_deg=spokes) for _ in range(8)]
    assert len(plots_of(results)) == 16
    assert [(round(t.azimuth_deg), t.status) for t in detector.tracks] == [(45, "tracking")]


@pytest.mark.parametrize("azimuth_deg", [None, 200])
def test_a_staring_radar_has_a_plot_in_each_dwell_and_tracks_in_range(azimuth_deg):
    detector = Detector(values="thresholded", track=True, range_step_m=1, prf_hz=20)
    video, time = np.zeros((300, CELLS), np.uint8), np.arange(300) / 20
    for offset in 0, 1:
        video[np.arange(300), np.rint(150 - 4 * time).astype(int) + offset] = 9
    video[100:125, 30] = 9  # a sea spike
    results = [detector.process(part, azimuth_deg=azimuth_deg) for part in np.split(video, 30)]
    assert len(plots_of(results)) == 325
    assert len({track.id for result in results for track in result.tracks}) == 1
    (track,) = detector.tracks
    assert track.range_m == pytest.approx(150.5 - 4 * track.time, abs=0.5)
    assert track.speed_mps == pytest.approx(4, abs=0.1)
    beam_deg = azimuth_deg or 0
    assert (track.azimuth_deg, track.course_deg) == pytest.approx(
        (beam_deg, (beam_deg + 180) % 360)
    )
