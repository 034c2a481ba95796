"""What a worker sends to displays, decoded as docs/dashboard.md says and checked in plain NumPy."""

import json
from base64 import b64decode

import numpy as np
import pytest

from seaspike import Detector, Sea, Target
from seaspike.preview import PIXELS_PER_S, UNWATCHED_CELLS, Previewer


class Stream:
    """A detector and its previewer, on a clock that the test moves."""

    def __init__(self, **settings):
        self.now = 0.0
        self.detector, self.previewer = Detector(**settings), Previewer(lambda: self.now)

    def send(self, samples, heading_deg=None, **fields):
        self.found = self.detector.process(samples, **fields)
        return self.parts(watched=True, heading_deg=heading_deg)

    def parts(self, **options):
        parts = self.previewer.parts(self.detector, self.found, **options)
        return json.loads(json.dumps(parts, allow_nan=False))


def levels_of(image):
    codes = np.frombuffer(b64decode(image["levels"]), np.uint8).reshape(-1, image["columns"])
    return image["offset"] + image["scale"] * codes


def bits_of(video, name):
    bits = np.unpackbits(np.frombuffer(b64decode(video[name]), np.uint8))
    return bits[: len(video["frame"]) * video["columns"]].reshape(-1, video["columns"])


@pytest.mark.parametrize(
    ("frames", "cells", "per_row", "per_column"),
    [(5, 300, 1, 1), (3, 2501, 1, 3), (2051, 70, 2, 1)],
)
def test_each_pixel_is_the_strongest_of_its_cells(frames, cells, per_row, per_column):
    iq = Sea(shape=10).frames(frames, cells, [Target(40, 30, fluctuating=False)], seed=1)
    stream = Stream()
    video = stream.send(iq)["video"]
    power = np.pad(
        stream.detector.picture.video, [(0, -frames % per_row), (0, -cells % per_column)]
    )
    strongest = power.reshape(-1, per_row, power.shape[1] // per_column, per_column).max((1, 3))
    assert video["step"] == per_column
    assert levels_of(video) == pytest.approx(10 * np.log10(strongest), abs=0.26)
    found = stream.found
    marked = {*zip(found.frame // per_row, found.cell // per_column, strict=True)}
    assert {*zip(*bits_of(video, "detected").nonzero(), strict=True)} == marked
    assert len(marked) >= frames // per_row


def test_the_profile_keeps_its_released_fields_and_blanks():
    iq = Sea(shape=10).frames(2, 2048, [Target(1001, 30, fluctuating=False)], seed=1)
    iq[:, :200] = 0
    stream = Stream()
    profile = stream.send(iq)["preview"]
    assert profile.keys() == {"step", "power_db", "threshold_db"}
    assert profile["step"] == 4
    assert profile["power_db"][:50] == profile["threshold_db"][:50] == [None] * 50
    (target,) = np.flatnonzero((stream.found.frame == 1) & (stream.found.cell == 1001))
    expected = 10 * np.log10([stream.found.power[target], stream.found.threshold[target]])
    shown = [profile["power_db"][250], profile["threshold_db"][250]]
    assert shown == pytest.approx(expected, abs=0.1)


def test_counts_stay_counts_and_a_heading_holds_until_the_next():
    spokes = np.zeros((4, 100), np.uint8)
    spokes[:, 50:53] = 15
    stream = Stream(values="thresholded", azimuth_step_deg=1)
    video = stream.send(spokes, azimuth_deg=348, heading_deg=10)["video"]
    assert np.array_equal(levels_of(video), spokes)
    assert video["bearing_deg"] == [358, 359, 0, 1]
    assert stream.send(spokes)["video"]["bearing_deg"] == [2, 3, 4, 5]


def test_a_silent_frame_has_no_echo():
    parts = Stream().send(np.zeros((2, 64), complex))
    assert b64decode(parts["video"]["levels"]) == bytes(128)
    assert parts["preview"]["power_db"] == [None] * 64


def test_the_doppler_map_has_a_tone_at_its_frequency_and_range():
    iq = Sea(shape=10).frames(256, 600, seed=1)
    iq[:, 401] += 10 * np.exp(2j * np.pi * 0.2 * np.arange(256))
    made = Stream(integration="doppler", pulses=256, prf_hz=1000).send(iq)["video"]["doppler"]
    levels = levels_of(made)
    row, column = np.unravel_index(levels.argmax(), levels.shape)
    assert (levels.shape, column) == ((128, 300), 200)
    assert made["first_hz"] + row * made["step_hz"] == pytest.approx(200, abs=made["step_hz"] / 2)


def test_a_slow_stream_that_nobody_watches_soon_has_no_video():
    stream = Stream()
    stream.send(Sea().frames(1, 1024, seed=1))
    made = []
    for stream.now in 1, 4.9, 5.1, 60:
        made.append("video" in stream.parts(watched=False))
    assert made == [True, True, False, False]


def test_video_is_rationed_and_stops_after_a_streams_start_unless_it_is_watched():
    stream = Stream()
    stream.send(Sea().frames(64, 1024, seed=1))

    def count(watched, seconds, messages_per_s=200):
        made = []
        for _ in range(seconds * messages_per_s):
            stream.now += 1 / messages_per_s
            made += stream.parts(watched=watched)
        return made.count("video"), made.count("preview")

    pictures_per_s = PIXELS_PER_S / (64 * 1024)
    assert count(watched=False, seconds=1)[0] == UNWATCHED_CELLS / (64 * 1024) - 1
    assert count(watched=False, seconds=5) == (0, 0)
    videos, profiles = count(watched=True, seconds=2)
    assert videos == pytest.approx(3 * pictures_per_s, abs=2)  # one second's were in hand
    assert 60 <= profiles <= 70
