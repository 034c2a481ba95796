"""What ``seaspike detect`` shows and saves, and what ``seaspike simulate`` writes."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread
from scipy import stats

import seaspike
from seaspike_app.recordings import intake

PLACED = "--range-start-m=100", "--range-step-m=7.5", "--prf-hz=1000", "--azimuth-step-deg=0.5"


@pytest.fixture
def long_run(sea, cli):
    """A recording of several pieces, with one target all through it."""
    iq = sea((2560, 1024))
    iq[:, 400] = 30
    iq[2222, 800] = 300
    np.save("long.npy", iq)
    return iq


def test_the_summary_leads_with_the_strongest_plot(counts, cli):
    np.save("pier.npy", counts)
    lines = cli("detect", "pier.npy", "--pfa=1e-5", "--shape=100", *PLACED).stdout.splitlines()
    assert "12 frames of 96 cells" in lines[0]
    assert lines[2].startswith("3 detections in 2 plots")
    assert lines[-2].split() == [
        "40.0",
        "20.4",
        "3.4",
        "253.3",
        "0.003",
        "1.7",
        "2",
        "20-21",
        "3-4",
    ]


def test_the_summary_has_the_ten_strongest_of_many(long_run, cli):
    lines = cli("detect", "long.npy", "--pfa=1e-2").stdout.splitlines()
    plots = seaspike.detect(long_run, pfa=1e-2).plots
    assert f"in {len(plots):,} plots" in lines[2]
    strongest = sorted(plots, key=lambda plot: -plot.peak_db)[:10]
    expected = [[f"{value:.1f}" for value in (p.peak_db, p.cell, p.frame)] for p in strongest]
    shown = [line.split()[:3] for line in lines[-10:]]
    assert shown[:2] == expected[:2]
    assert [row[0] for row in shown] == [row[0] for row in expected]  # weak ones can tie


@pytest.mark.parametrize("flags", [(), (*PLACED[:-1], "--azimuth-step-deg=0.1")])
def test_saved_rows_are_those_of_the_whole_recording(flags, long_run, result_of):
    result = result_of("long.npy", "--save-detections=d.csv", "--save-plots=p.jsonl", *flags)
    settings = dict(flag[2:].replace("-", "_").split("=") for flag in flags)
    whole = seaspike.detect(long_run, **settings)
    assert [d["frame"] for d in result["detections"]] == whole.frame.tolist()
    assert max(plot["hits"] for plot in result["plots"]) >= 2560
    assert list(map(json.loads, Path("p.jsonl").read_text().splitlines())) == result["plots"]
    rows = csv.DictReader(Path("d.csv").read_text().splitlines())
    assert [{name: float(v) for name, v in row.items()} for row in rows] == result["detections"]


def test_rows_on_standard_output_stand_alone(counts, cli):
    np.save("x.npy", counts)
    ran = cli("detect", "x.npy", "--pfa=1e-5", "--shape=100", "--save-detections", "-")
    assert [json.loads(line)["cell"] for line in ran.stdout.splitlines()] == [20, 21, 70]
    assert "3 detections" in ran.stderr


def test_nothing_found_still_writes_a_header(sea, cli):
    np.save("x.npy", sea(64))
    cli("detect", "x.npy", "--save-detections=d.csv", "--save-plots=p.csv")
    assert Path("d.csv").read_text() == "frame,cell,power_db,threshold_db\n"
    assert Path("p.csv").read_text().startswith("frame,cell,first_frame")


@pytest.mark.parametrize(
    "flags",
    [
        ["--save-plots=x.csv"],
        ["--save-plots=d.csv", "--save-detections=d.csv"],
        ["--json", "--save-plots=-"],
        ["--save-plots=p.xlsx"],
        ["--plot=absent/p.png"],
        ["--save-detections=kept.csv", "--save-plots=p.csv"],  # real samples, with no --values
    ],
)
def test_a_refused_run_harms_no_file(flags, cli, tmp_path):
    files = {"x.csv": "power\n" + "1.5\n2.5\n" * 32, "kept.csv": "an earlier run"}
    for name, content in files.items():
        Path(name).write_text(content)
    values = [] if "kept.csv" in flags[0] else ["--values=power"]
    assert cli("detect", "x.csv", *flags, *values).exit_code != 0
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files


def test_a_pipe_that_ends_within_a_frame_keeps_its_results(counts, cli):
    data = counts.astype("<c8").tobytes()[:-16]
    ran = cli("detect", "-", "--format=cf32_le", "--cells=96", "--json", input=data)
    assert (ran.exit_code, json.loads(ran.stdout)["frames"]) == (1, 11)
    assert "94 left over" in ran.stderr


def test_a_long_run_shows_progress(long_run, cli, monkeypatch):
    monkeypatch.setattr(intake, "_LOG_EVERY_S", 0)
    ran = cli("detect", "long.npy")
    assert " 40%  1,024 frames" in ran.stderr
    assert "%" not in ran.stdout


@pytest.mark.parametrize("offset", [0, 20 - 9j])
def test_the_picture_shows_the_run(offset, long_run, drawn):
    np.save("long.npy", long_run + np.complex64(offset))
    panels = drawn("long.npy")
    profile, histogram = panels["p"], panels["h"]
    power = abs(long_run.astype(complex)) ** 2
    thinned = power.reshape(320, 8, 1024).mean(axis=1)
    shown = 10 ** (panels["m"].images[0].get_array() / 20)
    np.testing.assert_allclose(shown, np.sqrt(thinned), atol=0.05)
    assert [800, 2219.5] in panels["m"].lines[0].get_xydata().tolist()

    assert profile.get_title("left") == "Frame 2222"
    level, limit, marks = (line.get_xydata() for line in profile.lines)
    np.testing.assert_allclose(10 ** (level[:, 1] / 20), abs(long_run[2222]), atol=0.05)
    assert marks[:, 0].tolist() == np.flatnonzero(level[:, 1] > limit[:, 1]).tolist()
    share, edges, _ = histogram.patches[-1].get_data()
    rayleigh = np.diff(stats.expon.cdf(10 ** (edges / 10)))
    np.testing.assert_allclose(share, rayleigh, atol=0.003)
    law = np.interp(edges[:-1] + 0.5, *histogram.lines[0].get_data())
    np.testing.assert_allclose(law, rayleigh, atol=0.006)


@pytest.mark.parametrize("name", ["zeros", "decibels"])
def test_the_picture_of_an_odd_recording(name, sea, cli):
    zeros = name == "zeros"
    np.save("$x_$.npy", np.zeros(64, complex) if zeros else 20 * np.log10(abs(sea((3, 14)))))
    flags = [] if zeros else ["--values=db", *PLACED]
    assert cli("detect", "$x_$.npy", "--plot=x.png", *flags).exit_code == 0
    assert imread("x.png").shape[:2] == (960, 1440)


def test_a_simulated_sea_is_the_simulators(cli):
    flags = "--frames=9", "--cells=300", "--shape=2", "--cnr-db=10", "--target=50:25:2", "--seed=4"
    assert cli("simulate", "x.npy", *flags).exit_code == 0
    expected = seaspike.Sea(2, cnr_db=10).frames(9, 300, [seaspike.Target(50, 25, 2)], seed=4)
    np.testing.assert_array_equal(np.load("x.npy"), expected)
    assert cli("simulate", "-", *flags).stdout_bytes == expected.tobytes()


def test_the_default_boats_are_found(cli, result_of):
    cli("simulate", "x.npy")
    hits = np.bincount([detection["cell"] for detection in result_of("x.npy")["detections"]])
    assert np.flatnonzero(hits > 64).tolist() == [512, 1024, 1536]


@pytest.mark.parametrize(
    "flag", ["--target=5", "--target=a:b", "--target=9999:20", "--shape=nan", "--frames=0"]
)
def test_a_bad_simulation_writes_nothing(flag, cli):
    assert cli("simulate", "x.npy", flag).exit_code == 2
    assert not Path("x.npy").exists()
