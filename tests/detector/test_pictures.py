"""What a real radar's picture holds: long ships, land, steep first cells, and video."""

import numpy as np
import pytest
from scipy import signal

import seaspike
from seaspike import Detector, Sea
from tests.detector.scenes import hit_mask, in_blocks, noise, one_by_one


def sea(*size, seed=0):
    return Sea(1.5).frames(*size, seed=seed)


def log_counts(iq, db_per_count=0.35):
    return ((20 * np.log10(abs(iq) + 1e-9) + 35) / db_per_count).round().clip(0, 255).astype("B")


def land(cells, seed):
    rng = np.random.default_rng(seed)
    return 10 ** (rng.normal(30, 8, cells) / 20) * np.exp(2j * np.pi * rng.random(cells))


@pytest.mark.parametrize("steady", [True, False])
@pytest.mark.parametrize(
    ("length", "more"), [(60, {}), (80, {}), (100, {}), (200, {}), (400, {"range_step_m": 1})]
)
def test_a_long_ship_is_a_target_and_hides_no_boat(length, more, steady):
    for seed, start in enumerate([0, 7, 700, 709, 2048 - length]):
        block = sea(32, 2048, seed=seed)
        block[:, start : start + length] += 100 * (1 if steady else noise(32, length, seed=seed))
        boat = start + length + 8 if start < 1000 else start - 8
        block[:, boat] = 15
        hits = hit_mask(seaspike.detect(block, **more))
        assert hits[:, start : start + length].mean() > 0.9, start
        assert hits[:, boat].all(), start
        assert np.delete(hits, np.r_[start : start + length, boat], 1).sum() < 20, start


@pytest.mark.parametrize(
    "dips", [[(100, 130)], [(100, 200)], [(370, 400)], [(90, 120), (270, 300)]]
)
@pytest.mark.parametrize("video", [False, True])
def test_the_sea_beside_a_shadow_is_no_ship(video, dips):
    block = noise(256, 512, seed=1)
    for first, stop in dips:
        block[:, first:stop] *= 0 if video else 0.1
    samples, more = (log_counts(block), {"values": "log"}) if video else (block, {})
    assert len(seaspike.detect(samples, pfa=1e-3, **more)) < 1.6e-3 * block.size


def test_a_long_ship_that_the_beam_sweeps_over_is_a_target():
    stream = sea(80, 2048, seed=1)
    stream[60:66, 900:1100] += 100 * noise(6, 200)
    assert one_by_one(Detector(), stream)[60:66, 900:1100].mean() > 0.9


@pytest.mark.parametrize("frames_a_call", [1, 16, 128])
@pytest.mark.parametrize("speckled", [False, True])
def test_land_hides_no_boat_and_is_not_reported(speckled, frames_a_call):
    stream = sea(128, 1024, seed=2)
    stream[:, 600:] = land(424, 3) * (noise(128, 424) if speckled else 1)
    stream[:, [420, 500, 580]] += 20
    detector = Detector(pfa=1e-6)
    hits = one_by_one(detector, stream.reshape(-1, frames_a_call, 1024))[8:]
    assert hits[:, [420, 500, 580]].all()
    assert hits.sum() <= 3 * 120 + 2
    assert detector.picture.land[-1, 604:].all()
    assert not detector.picture.land[-1, :590].any()


@pytest.mark.parametrize("texture_frames", [1, 400])
def test_rough_water_is_not_taken_for_land(texture_frames):
    stream = Sea(1, texture_frames=texture_frames).frames(1500, 768, seed=4)
    stream[:, 400:] *= 10
    detector = Detector(pfa=1e-3, prf_hz=100)
    for message in stream.reshape(-1, 10, 768):
        detector.process(message)
        assert detector.picture.land is None


def test_a_turning_radar_holds_the_rate_beside_a_coast_and_reports_a_buoy():
    spokes, cells, scans = 720, 512, 6
    bearing = np.arange(spokes)[:, None] / 2
    ashore = (bearing > 100) & (bearing < 250) & (np.arange(cells) > 260 + 50 * np.sin(bearing / 9))
    ground = land(ashore.shape, 5)
    detector, hits = Detector(pfa=1e-3, azimuth_step_deg=0.5, range_step_m=7.5), []
    for scan in range(scans):
        picture = np.where(ashore, ground, sea(spokes, cells, seed=scan))
        picture[40:43, 300:303] = 20  # a buoy in open water
        picture[340, np.argmax(ashore[340]) - 25] = 15  # and a boat close inshore
        hits.append(one_by_one(detector, picture.reshape(-1, 24, cells)))
    hits = np.array(hits[3:])
    assert hits[:, 40:43, 300:303].all()
    assert hits[:, 340, np.argmax(ashore[340]) - 25].all()
    assert hits[:, ashore].mean() < 1e-3
    for water in ashore.any(1), ~ashore.any(1):
        assert 0.5 < hits[:, ~ashore & water[:, None]].mean() / 1e-3 < 1.6


@pytest.mark.parametrize("gain", [1e-4, 1e4])
def test_the_rate_holds_at_the_edges_of_a_silent_arc(gain):
    detector, hits = Detector(pfa=1e-3, azimuth_step_deg=0.5), []
    for scan in range(8):
        picture = Sea(1, cnr_db=45, fade_cells=15).frames(720, 256, seed=scan)
        picture[203:337] = noise(134, 256, seed=scan) * 10 ** (-45 / 20)
        hits.append(one_by_one(detector, gain * picture.reshape(-1, 24, 256)))
    assert np.array(hits[2:])[:, np.r_[190:215, 325:350]].mean() / 1e-3 < 1.7


def sail(scans, **settings):
    """The picture after these scans, from a ship that makes 8 m/s northwards."""
    detector = Detector(range_step_m=7.5, prf_hz=144, azimuth_step_deg=1, **settings)
    for number, scan in enumerate(scans):
        detector.process(scan, latitude=50 + number * 1.8e-4, longitude=0, heading_deg=0)
    return detector.picture


def test_land_is_learned_from_a_moving_ship():
    ground = land((120, 300), 6)
    scans = [sea(360, 512, seed=scan) for scan in range(6)]
    for number, scan in enumerate(scans):
        scan[:120, 300 - 3 * number :] = ground[:, : 212 + 3 * number]
    found = sail(scans).land
    assert found[2:118, 300:].mean() > 0.97
    assert not found[125:355].any()
    assert not found[:, :270].any()


def test_a_rough_sea_beyond_a_blind_zone_is_not_land():
    blind = np.where(np.arange(512) < 70, 0.01, 1)
    assert sail(Sea(0.5).frames(360, 512, seed=n) * blind for n in range(6)).land is None


@pytest.mark.parametrize("first_range", [1, 5])
@pytest.mark.parametrize("streamed", [False, True])
def test_the_rate_holds_in_the_steep_first_cells(first_range, streamed):
    frames = sea(3200, 512, seed=6) * (first_range + np.arange(512.0)) ** -1.5
    hits = one_by_one(Detector(pfa=1e-3), frames) if streamed else in_blocks(frames, pfa=1e-3)
    assert 0.4 < hits[:, :16].mean() / 1e-3 < 2
    assert 0.5 < hits[:, 16:64].mean() / 1e-3 < 1.7


@pytest.mark.parametrize("frames", [1, 32])
def test_a_target_in_a_padded_spectrum_is_found(frames):
    window, found = signal.windows.blackman(128), []
    for seed in range(40 if frames == 1 else 4):
        cycles = 0.1 + seed / 57
        tone = (
            10 * np.linalg.norm(window) / window.sum() * np.exp(2j * np.pi * cycles * np.r_[:128])
        )
        spectra = np.fft.fft((noise(frames, 128, seed=seed) + tone) * window, 2048)
        peak = round(cycles * 2048)
        found.append(hit_mask(seaspike.detect(spectra))[:, peak - 8 : peak + 9].any(1))
    assert np.mean(found) > 0.9


def test_cells_blanked_at_a_floor_in_db_are_as_zeros():
    power = abs(sea(64, 1024, seed=7)).astype(float) ** 2
    decibels = 10 * np.log10(power)
    power[:, :200], decibels[:, :200] = 0, -200
    expected = hit_mask(seaspike.detect(power, values="power", pfa=1e-3))
    assert (hit_mask(seaspike.detect(decibels, values="db", pfa=1e-3)) == expected).all()


@pytest.mark.parametrize(
    ("pulses", "pfa"), [(2, 1e-3), (4, 1e-3), (16, 1e-3), (16, 1e-4), (400, 1e-3)]
)
def test_power_that_was_averaged_over_pulses_holds_the_rate(pulses, pfa):
    mean = np.random.default_rng(8).gamma(pulses, 1 / pulses, (round(0.1 / pfa), 2048))
    assert 0.5 < in_blocks(mean, values="power", pfa=pfa).mean() / pfa < 1.6


def test_thresholded_video_gives_every_echo():
    video = np.zeros((64, 1024), np.uint8)
    video[20:30, 500:520] = 15
    found = seaspike.detect(video, values="thresholded")
    (plot,) = found.plots
    assert (plot.hits, plot.peak_db, plot.frame, plot.cell) == pytest.approx((200, 15, 24.5, 509.5))
    assert found.to_dict()["units"] == "counts"
    with pytest.raises(seaspike.SettingError, match="thresholded"):
        seaspike.detect(video, values="amplitude")


@pytest.mark.parametrize("cut_db", [-3, 3, 9])
def test_amplitudes_with_the_clutter_cut_away_are_refused(cut_db):
    amplitude = abs(sea(32, 1024, seed=9))
    with pytest.raises(seaspike.SettingError, match="set values to thresholded"):
        seaspike.detect(amplitude * (amplitude > 10 ** (cut_db / 20)), values="amplitude")


@pytest.mark.parametrize("more", [{}, {"db_per_count": 0.35}])
def test_log_counts_hold_the_rate_and_show_a_target(more):
    iq = sea(256, 1024, seed=10)
    iq[:, 700] = 10 ** (18 / 20)
    counts = log_counts(iq)
    found = seaspike.detect(counts, values="log", pfa=1e-3, **more)
    hits = hit_mask(found)
    assert hits[:, 700].all()
    assert 0.5 < np.delete(hits, 700, 1).mean() / 1e-3 < 1.6
    levels = counts[found.frame, found.cell]
    np.testing.assert_allclose(found.power, 10 ** (0.035 * levels) if more else levels, 1e-4)


@pytest.mark.parametrize("values", ["db", "amplitude", "power"])
def test_log_counts_called_something_else_are_refused(values):
    with pytest.raises(seaspike.SettingError, match="set values to log"):
        seaspike.detect(log_counts(sea(16, 1024, seed=11)), values=values)


@pytest.mark.parametrize("shape", [0.3, 1.5, 100])
def test_whole_numbers_of_the_right_kind_are_not_refused(shape):
    amplitude = abs(Sea(shape, cnr_db=20).frames(16, 1024, seed=12))
    amplitude[:, 300] = 40
    forms = {"amplitude": 3 * amplitude, "power": 20 * amplitude**2}
    for values, levels in (forms | {"db": 80 + 20 * np.log10(amplitude)}).items():
        assert hit_mask(seaspike.detect(levels.round().astype(int), values=values))[:, 300].all()


def test_the_kind_is_checked_one_spoke_at_a_time_too():
    amplitude = abs(sea(8, 512, seed=9))
    with pytest.raises(seaspike.SettingError, match="set values to thresholded"):
        one_by_one(Detector(values="amplitude"), amplitude * (amplitude > 1.4))


def test_masked_echoes_of_thresholded_video_are_left_out():
    video = np.ma.masked_equal(np.array([[0, 9, 0, 7, 0]], np.uint8), 7)
    assert seaspike.detect(video, values="thresholded").cell.tolist() == [1]


@pytest.mark.parametrize("frames_a_call", [1, 20])
def test_a_sector_scan_with_a_coarse_encoder_settles_on_one_dwell(frames_a_call):
    azimuths = np.floor(np.abs(np.arange(3000) * 0.15 % 180 - 90)).reshape(-1, frames_a_call)
    detector, frames = Detector(beamwidth_deg=1.5), noise(3000, 64).reshape(-1, frames_a_call, 64)
    results = [detector.process(x, azimuth_deg=at) for x, at in zip(frames, azimuths, strict=True)]
    (pulses,) = {found.pulses for found in results[len(results) // 10 :]}
    assert 7 <= pulses <= 13
    assert not results[-1].warming_up


@pytest.mark.parametrize("values", [None, "db", "log"])
def test_masked_cells_are_blanked(values):
    block = sea(16, 512, seed=13)
    block[:, 100:104] = block[:, 300] = 100
    block = {None: block, "db": 20 * np.log10(abs(block)), "log": log_counts(block)}[values]
    masked = np.ma.masked_array(block, np.broadcast_to(np.arange(512) // 4 == 25, block.shape))
    found = seaspike.detect(masked, values=values, pfa=1e-6)
    assert found.cell.tolist() == [300] * 16
    assert np.isinf(seaspike.thresholds(masked, values=values)[:, 100:104]).all()


def test_a_ship_across_north_is_one_plot():
    scan = sea(360, 512, seed=14)
    scan[[358, 359, 0, 1], 200:203] = 100
    (plot,) = seaspike.detect(scan, azimuth_step_deg=1, pfa=1e-8).plots
    assert (plot.hits, plot.first_frame, plot.last_frame) == (12, 358, 1)
    assert plot.azimuth_deg == pytest.approx(359.5)


def test_each_spoke_may_have_its_own_azimuth():
    azimuths = np.cumsum(np.random.default_rng(15).uniform(0.2, 1.4, 300)) + 200
    block = sea(300, 256, seed=15)
    block[250, 99] = 100
    (plot,) = seaspike.detect(block, azimuth_deg=azimuths, pfa=1e-8).plots
    assert plot.azimuth_deg == pytest.approx(azimuths[250] % 360)
    with pytest.raises(seaspike.SettingError, match="one for each of the 300 frames"):
        Detector().process(block, azimuth_deg=azimuths[:7])


@pytest.mark.parametrize("db_per_count", [None, 0.35])
@pytest.mark.parametrize(("near_db", "warns"), [(0, False), (53, True)])
def test_clutter_that_clips_is_named_and_a_ship_that_clips_is_not(db_per_count, near_db, warns):
    iq = noise(64, 1024)
    iq[:, :300] *= 10 ** (near_db / 20)
    iq[:, 600:630] = 1e4
    found = seaspike.detect(log_counts(iq), values="log", db_per_count=db_per_count)
    assert ["clips at 255 counts" in warning for warning in found.warnings] == [True] * warns
    assert all("cells 0 to " in warning for warning in found.warnings)
    assert 615 in found.cell
