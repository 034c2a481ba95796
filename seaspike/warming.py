"""Running every kind of input once, so that a worker never compiles while it serves."""

from typing import Any

import numpy as np

from seaspike.clutter.shape import estimate_shape
from seaspike.clutter.shape_histograms import amplitude_histogram, log_power_histogram
from seaspike.detector import Detector, detect
from seaspike.rcs.features import unranged_features
from seaspike.rcs.histograms import PAPER_BINS


def warm_up() -> None:
    """Compile or load every kernel that detection can need."""
    noise = np.random.default_rng(0).normal(size=(64, 1024)).view(complex)
    noise[30:34, 100:103] = 100
    counts = 100 + 20 * np.log(np.abs(noise))
    turning = {"azimuth_step_deg": 360 / 64, "prf_hz": 32, "beamwidth_deg": 17.0}
    tracking = {"track": True, "range_step_m": 5.0}
    sized = {"radar_constant_db": 100.0, "azimuth_step_deg": 360 / 64, "prf_hz": 32, **tracking}
    streams: list[tuple[Any, dict[str, Any]]] = [
        (noise, {"prf_hz": 32}),
        (noise, {"prf_hz": 32, "pulses": 4, **tracking}),
        (noise, {"prf_hz": 32, "pulses": 4, "integration": "doppler"}),
        (np.abs(noise), {"values": "amplitude", "pulses": 4}),
        (counts.clip(0).astype(np.uint8), {"values": "log", **turning, **tracking}),
        (counts.clip(0).astype(np.uint8), {"values": "log", "db_per_count": 0.4, **sized}),
        (counts.clip(0).astype(np.uint16), {"values": "log", **turning}),
        (counts.clip(0).astype(np.uint16), {"values": "log"}),
        (noise * np.where(np.arange(512) > 280, 100 * np.abs(noise[0]) ** 2, 1), {}),  # a coast
        (noise * (1 + 1e4 / np.arange(2, 514) ** 2), {}),  # a sea that falls steeply at first
    ]
    for samples, settings in streams:
        detector = Detector(**settings)
        for scan in range(6):
            detector.process(samples, heading_deg=float(scan)).to_dict()
    for estimator in "mom12", "mom24", "zlogz":
        detect(noise[0], estimator=estimator)
        estimate_shape(noise[0] + 1, method=estimator)  # with a DC offset
    # Not the shape networks themselves: onnxruntime holds 28 MB, and loads quickly when needed.
    power = np.abs(noise[0]).astype(np.float32)
    log_power_histogram(power)
    amplitude_histogram(power)
    unranged_features(PAPER_BINS.histograms(power[None]))  # for naming tracks
