"""Doppler detection, as a user sees it."""

from functools import partial

import numpy as np
import pytest
from scipy.constants import speed_of_light

import seaspike
from tests.dwells.scenes import PRF_HZ, breaking_sea, by_dwell, echo, noise, sea, settled_hits

DOPPLER = {"integration": "doppler", "pulses": 64}


@pytest.mark.parametrize("velocity_mps", [-6.3, 4.1])
@pytest.mark.parametrize("pulses", [24, 64])
def test_velocity_is_positive_away(velocity_mps, pulses):
    wavelength_m, frames = speed_of_light / 9.4e9, sea()[: 8 * pulses]
    range_m = 500 + velocity_mps * np.arange(len(frames)) / PRF_HZ
    frames[:, 100] += np.exp(-4j * np.pi * range_m / wavelength_m)
    settings = {"prf_hz": PRF_HZ, "carrier_hz": 9.4e9, "pfa": 1e-6, "pulses": pulses}
    found = seaspike.detect(frames, integration="doppler", **settings)

    assert found.cell.tolist() == [100] * 8
    assert found.velocity_mps == pytest.approx(velocity_mps, abs=0.03)
    assert found.doppler_hz == pytest.approx(-2 * velocity_mps / wavelength_m, abs=2)
    assert found.power == pytest.approx(1, rel=0.15)
    assert (found.threshold < found.power).all()
    (plot,) = found.plots
    assert plot.velocity_mps == pytest.approx(velocity_mps, abs=0.03)


def test_an_fmcw_radar_gets_range_and_speed():
    carrier_hz, sweep_hz, samples, chirps, chirp_hz = 77e9, 1e9, 256, 64, 10_000
    beat = noise(chirps, samples) * 10
    sweep = carrier_hz + sweep_hz * (np.arange(samples) / samples - 0.5)
    for range_m, velocity_mps in (9.0, -1.4), (24.0, 6.0):
        delay_s = 2 * (range_m + velocity_mps * np.arange(chirps) / chirp_hz) / speed_of_light
        beat = beat + 2 * np.exp(2j * np.pi * np.outer(delay_s, sweep))
    profiles = np.fft.fft(beat * np.hanning(samples)).conj()  # as the manual says
    radar = {"prf_hz": chirp_hz, "carrier_hz": carrier_hz, "range_step_m": 0.1499}
    near, far = seaspike.detect(profiles, **DOPPLER, **radar).plots
    assert (near.range_m, far.range_m) == pytest.approx((9, 24), abs=0.1)
    assert (near.velocity_mps, far.velocity_mps) == pytest.approx((-1.4, 6), abs=0.1)


def test_a_fast_boat_is_found_far_under_the_sea_at_every_range():
    fading = seaspike.Sea(1, cnr_db=45, fade_cells=30, doppler_hz=60, doppler_width_hz=30)
    frames, boats = fading.frames(8192, 256, seed=2), [20, 90, 230]
    frames[:, boats] += echo(-46, -300)[:, None]  # 39, 28 and 18 dB under the clutter
    hits = settled_hits(frames, pfa=1e-2, **DOPPLER)
    assert hits[:, boats].mean(0).min() > 0.9
    hits[:, boats] = False
    for stretch in np.split(hits, [48, 128], axis=1):
        assert 0.4e-2 < stretch.mean() < 2e-2


def test_a_slow_boat_is_found_by_its_narrow_line():
    frames, boats = sea(), [40, 120, 200]
    frames[:, boats] *= 0.2  # in a trough, where their power is no more than a crest's
    frames[:, boats] += echo(-2, 50)[:, None]
    hits = settled_hits(frames, integration="doppler", pulses=256, pfa=1e-3)
    assert hits[:, boats].mean() > 0.8
    assert settled_hits(frames, pulses=256, pfa=1e-3)[:, boats].mean() < 0.05


def test_a_slow_boat_in_a_short_dwell_loses_little_to_a_test_that_knows_the_sea():
    def spectra(frames):
        dwells = frames.reshape(512, 16, -1) * np.hanning(18)[1:-1, None]
        return np.abs(np.fft.fft(dwells, axis=1)) ** 2

    frames, boats = sea(), [40, 120, 200]
    clutter = spectra(frames)
    mean = clutter.mean((0, 2))[:, None]
    threshold = np.quantile((clutter / mean).max(1), 1 - 1e-3)
    frames[:, boats] += noise(512, 3, seed=5).repeat(16, 0) * echo(18, 60)[:, None]
    best = (spectra(frames[:, boats]) / mean > threshold).any(1)[128:].mean()
    pd = settled_hits(frames, integration="doppler", pulses=16, pfa=1e-3)[:, boats].mean()
    assert pd > best - 0.11  # under 2 dB


@pytest.mark.parametrize("level_db", [30, 80])
@pytest.mark.parametrize("pulses", [8, 33, 64])
def test_side_lobes_offset_and_imbalance_make_no_second_target(level_db, pulses):
    frames, ships, doppler_hz = sea()[:4096], [30, 90, 150, 210], [0, 60, 110, -300]
    frames[:, ships] += np.transpose([echo(level_db, hz, 4096) for hz in doppler_hz])
    received = frames + 0.05 * frames.conj() + (30 - 20j)
    table = by_dwell(received, integration="doppler", pulses=pulses, pfa=1e-4)[1024 // pulses :]
    assert np.abs(table.doppler_hz[:, ships] - doppler_hz).max() < 0.15 * PRF_HZ / pulses
    assert np.isfinite(np.delete(table.power, ships, axis=1)).mean() < 1e-3


def test_another_radars_pulses_are_no_targets():
    frames, struck = sea(), np.arange(4100, 8192, 640)
    frames[struck, 100:130] += 10 * noise(len(struck), 30)
    hits = np.isfinite(by_dwell(frames, pfa=1e-3, **DOPPLER).power)
    assert hits[struck // 64, 100:130].sum() <= 2


def test_a_target_in_a_new_cell_every_dwell_is_not_learned():
    frames, dwell = noise(400, 64, 128), np.arange(400)
    cell = np.random.default_rng(1).integers(128, size=400)
    frames[dwell, :, cell] += noise(400, 1, seed=2) * echo(5, 210, 64)  # 21 dB in its bin
    hits = np.isfinite(by_dwell(frames.reshape(-1, 128), pfa=1e-3, **DOPPLER).power)
    assert hits[dwell, cell][200:].mean() > 0.8


CHANGES = {
    "wind": np.conj,
    "more gain": lambda frames: frames * 30,
    "less gain": lambda frames: frames / 30,
    "offset": lambda frames: frames + 3,
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_it_follows_a_change(change):
    later = sea()
    later[:, 100] += echo(-20, -350)
    frames = np.concatenate([sea()[:4096], change(later)])
    hits = np.isfinite(by_dwell(frames, pfa=1e-2, memory_s=2, **DOPPLER).power)[-48:]
    assert hits[:, 100].mean() > 0.9
    assert np.delete(hits, 100, axis=1).mean() < 2e-2


@pytest.mark.parametrize("direction", [1, -1])
def test_rare_fast_crests_keep_to_the_rate_from_the_first_dwell(direction):
    frames = breaking_sea() if direction > 0 else breaking_sea().conj()
    frames[:, 100] += echo(-15, -300 * direction)
    settings = {"integration": "doppler", "pulses": 32, "prf_hz": PRF_HZ}
    stream, changed = seaspike.Detector(**settings), seaspike.Detector(pfa=1e-2, **settings)
    changed.process(frames[-256:])
    changed.settings = stream.settings
    for detect in partial(seaspike.detect, **settings), stream.process, changed.process:
        cells = np.concatenate([detect(block).cell for block in np.split(frames, 16)])
        assert np.sum(cells == 100) > 0.95 * 256
        assert np.sum(cells != 100) < 2e-4 * 256 * 255


def test_a_long_block_does_not_take_its_weak_targets_for_sea():
    frames, boats = noise(64, 64, 256), [40, 120, 200]
    frames[..., boats] += noise(64, 1, 3, seed=1) * echo(-1, 125, 64)[:, None]
    found = seaspike.detect(frames.reshape(-1, 256), pfa=1e-3, **DOPPLER)
    assert np.isin(found.cell, boats).sum() > 0.62 * 64 * 3  # the best possible is 0.73


def test_a_target_in_a_frame_of_14_cells_is_not_learned():
    frames = noise(8192, 14)
    frames[:, 6] += echo(1, 30)
    hits = settled_hits(frames, pfa=1e-3, **DOPPLER)
    assert hits[:, 6].mean() > 0.9
    assert np.delete(hits, 6, axis=1).mean() < 3e-3


def test_a_turning_radar_learns_each_sectors_own_sea():
    frames, spokes = sea(), 2048
    bearing = np.arange(len(frames)) % spokes * 360 / spokes
    frames[bearing > 191] = frames[bearing > 191].conj()  # down wind
    in_beam = np.abs(bearing - 270) < 5
    frames[in_beam, 100] += echo(-8, 110)[in_beam]  # where the sea is, up wind
    turning = {"azimuth_step_deg": 360 / spokes, "prf_hz": PRF_HZ, "beamwidth_deg": 5.6}
    detector = seaspike.Detector(integration="doppler", pfa=1e-3, **turning)
    for scan in np.split(frames, 4):
        found = detector.process(scan)
        plot = max((plot for plot in found.plots if plot.cell == 100), key=lambda plot: plot.hits)
        assert (plot.azimuth_deg, plot.doppler_hz) == pytest.approx((270, 110), abs=5)
    assert np.sum(found.cell != 100) < 3e-3 * 128 * 256


def test_the_picture_has_a_range_doppler_map():
    frames, detector = noise(128, 100), seaspike.Detector(prf_hz=PRF_HZ, **DOPPLER)
    frames[64:, 40] += echo(20, -125, 64)
    detector.process(frames + 50)
    doppler_hz, power = detector.picture.range_doppler(1)
    row, cell = np.unravel_index(power.argmax(), power.shape)
    assert (doppler_hz[row], cell) == (-125, 40)
    assert power[row, cell] == pytest.approx(100, rel=0.05)


def test_thresholds_are_in_the_units_of_power():
    frames = sea()[:256]
    frames[:, :40] = 0
    found = seaspike.detect(frames, pfa=1e-2, **DOPPLER)
    limits = seaspike.thresholds(frames, pfa=1e-2, **DOPPLER)
    assert len(found)
    assert limits[found.frame // 64, found.cell] == pytest.approx(found.threshold, rel=1e-4)
    assert np.isinf(limits[:, :40]).all()


def test_real_samples_are_refused():
    with pytest.raises(seaspike.SettingError, match="doppler needs I/Q"):
        seaspike.detect(np.abs(noise(64, 100)), values="amplitude", **DOPPLER)
