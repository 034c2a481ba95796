"""``Tracker``, on plots with known truth."""

import numpy as np
import pytest
from scipy.linalg import expm

from seaspike import InputError, LimitError, SettingError, Tracker
from seaspike.tracking import association, filters, table
from seaspike.tracking.rows import CHOICES, PLOT, TRACK
from tests.tracking.painted import place, velocity

SCAN_S = 2.5


def follow(scans, accuracy_m=5.0, seed=0, false_plots=0):
    """Each scan's tracks. A scan is the true places of what is seen in it."""
    rng, tracker, found = np.random.default_rng(seed), Tracker(accuracy_m), []
    for scan, truth in enumerate(scans):
        plots = np.asarray(truth, complex) + rng.normal(0, accuracy_m, (len(truth), 2)) @ [1, 1j]
        plots = np.append(plots, rng.uniform(-2000, 2000, (false_plots, 2)) @ [1, 1j])
        found.append(tracker.update(scan * SCAN_S, plots.real, plots.imag) + tracker.lost)
    return found


def nearest(tracks, truth):
    return min(tracks, key=lambda track: abs(place(track) - truth))


def test_a_steady_boat_has_its_course_speed_and_closest_approach():
    (track,) = follow([[-1000 + 300j + 8 * SCAN_S * n] for n in range(30)], false_plots=20)[-1]
    assert track.status == "tracking"
    assert abs(place(track) - (-420 + 300j)) < 8
    assert (track.speed_mps, track.course_deg) == pytest.approx((8, 90), rel=0.03)
    assert (track.range_m, track.azimuth_deg) == pytest.approx((516, 305.5), rel=0.02)
    assert (track.cpa_m, track.tcpa_s) == pytest.approx((300, 52.5), rel=0.06)


def test_a_hard_turn_keeps_the_track():
    headings = np.radians(np.cumsum([0] * 15 + [30] * 12 + [0] * 10))  # 3 m/s^2 at 15 m/s
    route = np.cumsum(15 * SCAN_S * np.exp(1j * headings))
    found = follow(route[:, None], false_plots=10)
    assert len({track.id for tracks in found for track in tracks}) == 1
    errors = [abs(place(tracks[0]) - at) for tracks, at in zip(found[6:], route[6:], strict=True)]
    assert max(errors) < 25


def test_a_fast_boat_keeps_its_id_through_a_fade_in_a_hard_turn():
    headings = np.radians(np.cumsum([0] * 15 + [25] * 8 + [0] * 6))
    route, kept = np.cumsum(16 * SCAN_S * np.exp(1j * headings)), 0
    for seed in range(20):
        scans = [[] if 18 <= scan < 21 else [at] for scan, at in enumerate(route)]
        found = follow(scans, seed=seed, false_plots=40)
        kept += nearest(found[14], route[14]).id == nearest(found[-1], route[-1]).id
    assert kept >= 17


def test_a_still_target_has_no_speed():
    speeds = [track.speed_mps for (track,) in follow([[500j]] * 80)[12:]]
    assert np.mean(np.equal(speeds, 0)) > 0.95


def test_a_track_coasts_through_a_fade_and_is_lost_once():
    seen = [n < 15 or 23 <= n < 40 for n in range(80)]
    found = follow([[5 * SCAN_S * n] * shown for n, shown in enumerate(seen)])
    statuses = [track.status for tracks in found for track in tracks]
    assert len({track.id for tracks in found for track in tracks}) == 1
    assert [found[n][0].status for n in (14, 22, 25)] == ["tracking", "coasting", "tracking"]
    assert statuses.index("lost") == len(statuses) - 1


@pytest.mark.parametrize("seed", range(5))
def test_boats_whose_plots_merge_are_neither_swapped_nor_slowed(seed):
    time = SCAN_S * np.arange(-30, 30)
    one, two = (6 + 1j) * time, (6 - 1j) * time
    scans = [[(a + b) / 2] if abs(a - b) < 30 else [a, b] for a, b in zip(one, two, strict=True)]
    found = follow(scans, seed=seed)
    for boat, truth in (one, 6 + 1j), (two, 6 - 1j):
        assert nearest(found[20], boat[20]).id == nearest(found[-1], boat[-1]).id
        assert abs(velocity(nearest(found[33], boat[33])) - truth) < 0.7


def test_boats_side_by_side_stay_apart():
    found = follow([[6 * SCAN_S * n, 6 * SCAN_S * n + 30j] for n in range(60)])
    assert len({track.id for tracks in found for track in tracks}) == 2
    assert sorted(track.north_m for track in found[-1]) == pytest.approx([0, 30], abs=7)


def test_a_drifting_patch_of_rain_starts_no_tracks():
    rng = np.random.default_rng(1)
    rain = [rng.normal(0, 150, (30, 2)) @ [1, 1j] + 15 * n for n in range(100)]
    assert not any(follow(rain, false_plots=20))


def test_a_long_pause_ends_every_track_and_no_id_comes_again():
    tracker = Tracker()
    (before,) = [tracker.update(time, [0], [0]) for time in range(9)][-1]
    assert tracker.update(900, [0], [0]) == []
    assert [track.id for track in tracker.lost] == [before.id]
    (after,) = [tracker.update(time, [0], [0]) for time in range(901, 920)][-1]
    assert after.id > before.id


def test_past_the_limit_the_weakest_tracks_go():
    tracker, count = Tracker(1), table.MAX_TRACKS
    east, north = 500.0 * np.array(np.divmod(np.arange(count + 100), 64))
    for scan in range(14):
        shown = count if scan < 8 else count + 100
        tracks = tracker.update(scan, east[:shown], north[:shown])
    assert count > 2000
    assert {(round(t.east_m), round(t.north_m)) for t in tracks} == set(
        zip(east[:count], north[:count], strict=True)
    )


@pytest.mark.parametrize(
    ("scan", "error", "words"),
    [
        ((0, [1], [1]), InputError, "not after"),
        ((np.nan, [1], [1]), InputError, "time must be"),
        ((1, [1, 2], [1]), InputError, "2 plots"),
        ((1, [1, np.nan], [1, 2]), InputError, "east_m of plot 1"),
        ((1, [1], ["a"]), InputError, "north_m must be"),
        ((1, [[1], [1, 2]], [1]), InputError, "east_m must be"),
        ((1, np.zeros(10**6), np.zeros(10**6)), LimitError, "limit"),
    ],
)
def test_a_bad_scan_is_refused_and_changes_nothing(scan, error, words):
    tracker = Tracker()
    tracker.update(0, [], [])
    with pytest.raises(error, match=words):
        tracker.update(*scan)
    assert tracker.update(1, [], []) == []


def test_accuracy_must_be_positive():
    with pytest.raises(SettingError, match="accuracy_m"):
        Tracker(0)


def test_the_filter_is_the_textbook_imm():
    rng, dt, error = np.random.default_rng(0), 2.0, np.array([[30.0, 8.0], [8.0, 20.0]])
    places = np.arange(8)[:, None] ** 1.3 * [9, 4] + rng.normal(0, 3, (8, 2))
    modes, means = filters.FIRST_MODE, np.tile([*places[0], 0, 0], (len(filters.FIRST_MODE), 1))
    covariances = np.array([np.diag([0, 0, v**2, v**2]) for v in filters.FIRST_SPEED_MPS])
    covariances[:, :2, :2] = error
    switch = dt * filters.SWITCHES_PER_S
    switch += np.diag(1 - switch.sum(axis=1))
    for measured in places[1:]:
        shares = modes[:, None] * switch / (modes @ switch)
        modes, mixed = modes @ switch, shares.T @ means
        apart = means[:, None] - mixed
        spread = covariances[:, None] + apart[..., None] * apart[..., None, :]
        means, covariances = mixed, np.einsum("km,kmij->mij", shares, spread)
        for m, q in enumerate(filters.ACCELERATION):
            rate = filters.TURN_RAD_S[m]
            slopes = [[0, 0, 1, 0], [0, 0, 0, 1], [0, 0, 0, -rate], [0, 0, rate, 0]]
            move = expm(dt * np.array(slopes)) if m else np.diag([1, 1, 0, 0])
            noise = q * np.array([[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]])
            noise[0, 0] += filters.SWING * dt
            x, p = move @ means[m], move @ covariances[m] @ move.T + np.kron(noise, np.eye(2))
            inverse, off = np.linalg.inv(p[:2, :2] + error), measured - x[:2]
            gain = p[:, :2] @ inverse
            means[m], covariances[m] = x + gain @ off, p - gain @ p[:2]
            modes[m] *= np.exp(-off @ inverse @ off / 2) * np.linalg.det(inverse) ** 0.5
        modes /= modes.sum()

    tracks = table.TrackTable()
    for scan, measured in enumerate(places):
        plots = np.zeros(1, PLOT)
        plots["time"], (plots["x"], plots["y"]), plots["error"] = scan * dt, measured, (30, 8, 20)
        tracks.rows["visible"], tracks.rows["hidden"] = 1, 0
        tracks.scan(plots, scan * dt, scan + 1)
    assert tracks.rows["state"][0] == pytest.approx(modes @ means, abs=0.02)
    assert tracks.rows["mode"][0] == pytest.approx(modes, abs=0.005)


def test_a_plot_goes_where_the_whole_assignment_is_likeliest():
    """Track 0 prefers plot 0, but track 1 has no other."""
    tracks, plots = np.zeros(2, TRACK), np.zeros(2, PLOT)
    tracks["choices"], tracks["plots"][0, :2], tracks["due"], plots["owner"] = (2, 1), (0, 1), 1, -1
    tracks["odds"][:, :2] = (100, 60), (50, 0)
    association.assign(tracks, plots, np.empty(CHOICES))
    events = {"0-1 and 1-0": 60 * 50, "0-0": 100, "0-1": 60, "1-0": 50, "none": 1}
    assert plots["owner"].tolist() == [1, 0]
    exact = np.array([3000 + 50, 3000 + 60]) / sum(events.values())
    assert plots["owner_odds"] == pytest.approx(exact)
