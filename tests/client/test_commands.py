"""``seaspike send`` and ``seaspike watch``, against a real service."""

import csv
import json
import re
import signal
import subprocess
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from seaspike import Sea, Target
from seaspike.files import Recording
from seaspike_app.cli.main import main
from seaspike_app.recordings import replay
from seaspike_app.recordings.playback import Playback
from seaspike_app.recordings.replay import Replay
from tests.servers import SEASPIKE, clean_environment
from tests.service import harbour

RADARSAT = Path(__file__).parents[3] / "shared/data/radarsat1"
FRAMES = Sea(shape=5).frames(30, 512, [Target(100, 35, fluctuating=False)], seed=5)


@pytest.fixture
def variables(api):
    return {"SEASPIKE_URL": api.url, "SEASPIKE_TOKEN": api.token}


@pytest.fixture
def run(variables):
    return lambda *words, **more: CliRunner(env=variables).invoke(main, [*map(str, words)], **more)


@pytest.fixture
def file(tmp_path):
    np.save(tmp_path / "sea.npy", FRAMES)
    return tmp_path / "sea.npy"


def playback(**settings):
    return Playback(Recording("raw", None, 8, None), settings, None)


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def span(result):
    return tuple(map(int, result["id"].split("-")[1:3]))


def test_a_sent_file_is_watched_with_its_plots_whole_each_time_it_is_sent(run, file):
    for _ in range(2):
        assert "whole: 30 frames of 512 cells" in run("send", file, "--stream", "whole").stdout
    results = lines(run("watch", "whole", "--after", 0, "--count", 2, "--include", "plots"))
    assert [span(result) for result in results] == [(0, 29), (0, 29)]
    assert "detections" not in results[0]
    boat = max(results[0]["plots"], key=lambda plot: plot["hits"])
    assert (boat["first_frame"], boat["last_frame"], round(boat["cell"])) == (0, 29, 100)


def test_one_of_a_thing_is_singular_and_what_was_not_used_is_said(run, tmp_path):
    np.savez(tmp_path / "one.npz", iq=FRAMES[0], range=np.arange(512))
    done = run("send", tmp_path / "one.npz", "--stream", "one", "--pfa", 1e-8)
    assert re.fullmatch(r"one: 1 frame of 512 cells in .* s; 1 detection in 1 plot\n", done.stdout)
    assert "Not used: range" in done.stderr


def test_a_bad_cursor_is_explained_in_words(run):
    done = run("watch", "any", "--after", "junk")
    assert (done.exit_code, "give the cursor of a result" in done.stderr) == (1, True)


def test_each_message_carries_its_place_in_the_file(run, file):
    clock = "--prf-hz", 100, "--time", "2027-01-02T09:00:00Z"
    turning = "--azimuth-step-deg", 1, "--azimuth-deg", 350
    results = lines(
        run("send", file, "--stream", "place", "--block", 12, "--json", *clock, *turning)
    )
    assert [span(result) for result in results] == [(0, 11), (12, 23), (24, 29)]
    assert [result["azimuth_deg"] for result in results] == [350, 2, 14]
    start = datetime.fromisoformat("2027-01-02T09:00:00Z")
    times = [datetime.fromisoformat(result["time"]) - start for result in results]
    assert [time.total_seconds() for time in times] == [0, 0.12, 0.24]


def test_a_time_that_no_clock_holds_is_one_line(run, file):
    done = run("send", file, "--stream", "early", "--prf-hz", 100, "--time", "0001-01-01")
    assert (done.exit_code, done.stderr.count("\n")) == (1, 1)
    assert "--time" in done.stderr


def test_a_spoilt_frame_is_refused_alone_and_fails_the_command(run, file):
    spoilt = FRAMES.copy()
    spoilt[11, 3] = np.inf
    np.save(file, spoilt)
    done = run("send", file, "--stream", "spoilt", "--json")
    before, refused, after = lines(done)
    assert (span(before), span(refused["error"]), span(after)) == ((0, 10), (11, 11), (12, 29))
    assert done.exit_code == 1


def test_a_pipe_that_ends_mid_frame_has_its_whole_frames_answered(run):
    raw = "--format", "cf32_le", "--cells", 512
    done = run("send", "-", "--stream", "cut", *raw, input=FRAMES.tobytes()[:-8])
    assert "29 frames" in done.stdout
    assert done.exit_code == 1


def test_a_live_pipe_is_answered_frame_by_frame_and_ends_cleanly_when_silent(variables):
    words = "send", "-", "--stream", "live", "--format", "cf32_le", "--cells", "512", "--json"
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    environment = clean_environment(**variables)
    with subprocess.Popen([*SEASPIKE, *words], env=environment, **pipes) as sending:
        for n in range(3):
            sending.stdin.write(FRAMES[n].tobytes())
            sending.stdin.flush()
            assert span(json.loads(sending.stdout.readline())) == (n, n)
        for _ in range(60):  # the first Ctrl-C waits for the pipe, and the second does not
            sending.send_signal(signal.SIGINT)
            try:
                sending.wait(3 if _ else 0.3)
                break
            except subprocess.TimeoutExpired:
                pass
        assert (sending.returncode, sending.stderr.read().strip()) == (1, b"Aborted!")


def test_a_wrong_token_is_one_line(run, file):
    done = run("send", file, "--stream", "no", env={"SEASPIKE_TOKEN": "wrong"})
    assert done.exit_code == 1
    assert "token" in done.stderr
    assert done.stderr.count("\n") == 1


@pytest.mark.skipif(not RADARSAT.exists(), reason="the RADARSAT-1 recording is not here")
def test_each_ship_in_the_bay_has_a_plot(run):
    assert run("send", RADARSAT / "focused.npy", "--stream", "bay").exit_code == 0
    (result,) = lines(run("watch", "bay", "--after", 0, "--count", 1))
    objects = csv.DictReader((RADARSAT / "objects.csv").read_text().splitlines())
    ships = [(int(ship["row"]), int(ship["col"])) for ship in objects if ship["label"] == "ship"]
    assert len(ships) == 5
    for row, column in ships:
        assert any(
            plot["first_frame"] <= row <= plot["last_frame"]
            and plot["first_cell"] <= column <= plot["last_cell"]
            for plot in result["plots"]
        )


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.integers(1, 40), min_size=1, max_size=6), st.none() | st.integers(1, 50))
def test_however_it_is_cut_a_recording_is_sent_whole_and_ids_are_true(sizes, block):
    whole = np.arange(sum(sizes) * 8.0).reshape(-1, 8)
    chunks = np.split(whole, np.cumsum(sizes)[:-1])
    messages = list(Replay(playback(), block).messages(chunks))
    np.testing.assert_array_equal(np.concatenate([message.iq for message in messages]), whole)
    for message in messages:
        first, last = span({"id": message.id})
        np.testing.assert_array_equal(message.iq, whole[first : last + 1])
    assert block is None or {len(message.iq) for message in messages[:-1]} <= {block}


def test_a_rate_sends_no_frame_before_its_time(monkeypatch):
    clock = [100.0]
    monkeypatch.setattr(replay, "monotonic", lambda: clock[0])
    monkeypatch.setattr(replay, "sleep", lambda seconds: clock.append(clock.pop() + seconds))
    sent = [(len(m.iq), clock[0]) for m in Replay(playback(), rate=500).messages([FRAMES])]
    np.testing.assert_allclose(sent, [(10, 100.018), (10, 100.038), (10, 100.058)])


def test_a_high_false_alarm_rate_makes_messages_shorter():
    messages = Replay(playback(pfa=0.1)).messages([np.ones((256, 4096), np.complex64)])
    assert max(message.iq.size for message in messages) * 0.1 < 25_000


def test_video_is_sent_as_it_is_and_tracked(run, tmp_path):
    np.save(tmp_path / "video.npy", harbour.SCENE.spokes(0, 10 * harbour.RADAR.spokes).samples)
    options = [f"--{name.replace('_', '-')}={v}" for name, v in harbour.RADAR.settings.items()]
    done = run("send", tmp_path / "video.npy", "--stream", "video", "--track", *options)
    assert re.search(r"2,560 frames .* plots; [23] tracks", done.stdout), done.output


def test_expired_messages_are_counted_and_are_no_failure(run, file):
    old = "--prf-hz", 100, "--time", "2020-01-01", "--block", 10
    done = run("send", file, "--stream", "late", "--max-age-s", 5, *old)
    assert (done.exit_code, "3 messages expired" in done.stdout) == (0, True)
