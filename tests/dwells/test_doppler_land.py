"""With Doppler integration, land is not reported, and what lies off it or moves over it is."""

import numpy as np
import pytest
from scipy import ndimage

import seaspike
from tests.dwells.scenes import PRF_HZ, by_dwell, echo, noise, sea

SPOKES = 2048
TURNING = {"azimuth_step_deg": 360 / SPOKES, "beamwidth_deg": 2.8, "range_step_m": 7.5}


def ground(*size):
    """Patches of land, about 28 dB over the sea, some far brighter."""
    level_db = np.random.default_rng(3).normal(28, 8, size)
    return 10 ** (level_db / 20) * np.exp(1j * np.angle(noise(*size, seed=4)))


def test_a_staring_radar_keeps_a_buoy_close_inshore_and_a_mover_over_land():
    leaves = seaspike.Sea(1000, doppler_width_hz=12).frames(4096, 256, seed=2)
    land = ground(256) * (1 + 0.3 * leaves) + 0.056 * noise(4096, 256)
    frames = np.hstack([sea()[:4096], land])
    frames[:, 246] += echo(14, 0, 4096)
    frames[:, 400] += echo(-5, 300, 4096)
    detector = seaspike.Detector(integration="doppler", pulses=64, prf_hz=PRF_HZ)
    table = by_dwell(frames, detector=detector)

    hits = np.isfinite(table.power)
    assert hits[16:, [246, 400]].mean(0).min() > 0.9
    assert np.nanmedian(table.doppler_hz[:, [246, 400]], 0) == pytest.approx([0, 300], abs=3)
    assert np.delete(hits, [246, 400], axis=1).sum() <= 6
    assert detector.picture.land[-1, 260:].all()
    assert not detector.picture.land[-1, :248].any()


@pytest.mark.parametrize("under_way", [False, True])
def test_a_turning_radar_reports_a_buoy_and_no_coast(under_way):
    bearing = np.arange(SPOKES)[:, None] * 360 / SPOKES
    ashore = (bearing > 100) & (bearing < 250) & (np.arange(256) > 150 + 25 * np.sin(bearing / 9))
    fixed = ground(SPOKES, 256) * ashore / 2
    fixed[908, 100] = 30  # the buoy
    coast = ndimage.convolve1d(fixed, np.exp2(-4 * (np.arange(-24, 25) / 16) ** 2), axis=0)
    if under_way:  # every fixed thing then has a Doppler shift
        coast *= echo(0, 310, SPOKES)[:, None]
    detector = seaspike.Detector(integration="doppler", prf_hz=PRF_HZ, **TURNING)
    for number, scan in enumerate(np.split(sea(), 4)):
        fix = {"latitude": 50 + number * 1e-4 * under_way, "longitude": 0}
        saved = detector.to_bytes()
        found = detector.process(scan + coast, **fix)
    again = seaspike.Detector.from_bytes(saved).process(scan + coast, **fix)
    assert again.to_dict() == found.to_dict()

    spoke = found.frame - found.pulses // 2
    is_buoy = (found.cell == 100) & (np.abs(spoke - 908) < 16)
    assert is_buoy.any()
    assert not ashore[spoke, found.cell].any()
    assert np.sum(~is_buoy) < 15  # 5 are expected
