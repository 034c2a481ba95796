"""Measuring false alarm rates and detection on simulated seas."""

import numpy as np

import seaspike


def noise(*size, seed=0):
    rng = np.random.default_rng(seed)
    return ((rng.standard_normal(size) + 1j * rng.standard_normal(size)) / 2**0.5).astype("F")


def with_targets(frame, **levels_db):
    """Set cells, named as c64=30, to a power in dB."""
    frame = frame.copy()
    for name, level_db in levels_db.items():
        frame[..., int(name[1:])] = 10 ** (level_db / 20)
    return frame


def hit_mask(found):
    mask = np.zeros((found.frames, found.cells), bool)
    mask[found.frame, found.cell] = True
    return mask


def in_blocks(frames, rows=32, **settings):
    blocks = np.split(frames, range(rows, len(frames), rows))
    return np.vstack([hit_mask(seaspike.detect(block, **settings)) for block in blocks])


def one_by_one(detector, frames, azimuths=None):
    azimuths = [None] * len(frames) if azimuths is None else azimuths
    results = map(lambda frame, at: detector.process(frame, azimuth_deg=at), frames, azimuths)
    return np.vstack([hit_mask(found) for found in results])
