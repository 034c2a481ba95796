"""No command destroys a file unasked, or leaves half of one."""

import os
import resource
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import click
import numpy as np
import pytest

from seaspike_app.cli.main import main
from seaspike_app.destination import Destination, Outputs
from tests.servers import SEASPIKE, wait_for

TRACKED = "--track --range-step-m=5 --prf-hz=10 --radar-constant-db=100"
# Each way to write, and a file that it would replace.
WRITERS = {
    "simulate capture.iq --frames=2": "capture.iq",
    "simulate new.npy --harbour --scans=1 --truth=truth.csv": "truth.csv",
    "detect in.npy --save-detections=other.csv": "other.csv",
    "detect in.npy --save-plots=other.jsonl": "other.jsonl",
    "detect in.npy --plot=other.svg": "other.svg",
    f"detect in.npy {TRACKED} --save-tracks=other.csv": "other.csv",
    f"detect in.npy {TRACKED} --save-rcs=looks": "looks/in-track-1.csv",
    "rcs simulate --per-class=1": "plates.npz",
    "rcs train flights -o model.npz": "model.npz",
    "train shape -o weights": "weights/shape_ann.onnx",
    "reproduce cfar": "reproduction/cfar/results.md",
}
SLOW = "train", "reproduce"


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def inputs(cli, sea):
    np.save("in.npy", sea((64, 128), {(..., 40): 30}))
    for level, kind in enumerate(["bird", "drone"]):
        Path("flights", kind).mkdir(parents=True)
        for seed, day in enumerate(["monday", "friday"]):
            looks = np.random.default_rng(seed).normal(-30 + 15 * level, 2, 400)
            np.savetxt(f"flights/{kind}/{day}.csv", looks, "%.2f", header="rcs_dbsm", comments="")


def commands(group=main, words=()):
    for name in group.list_commands(click.Context(group)):
        command = group.get_command(click.Context(group), name)
        if isinstance(command, click.Group):
            yield from commands(command, (*words, name))
        else:
            yield " ".join([*words, name]), command


def test_every_command_that_writes_is_listed_here():
    def writes(parameter):
        return isinstance(parameter.type, Destination) or parameter.name in ("out", "force")

    writers = {name for name, command in commands() if any(map(writes, command.params))}
    assert writers == {name for name, _ in commands() for w in WRITERS if w.startswith(name)}


@pytest.mark.parametrize("line", WRITERS)
def test_a_file_is_replaced_only_by_force(line, cli):
    (kept := Path(WRITERS[line])).parent.mkdir(parents=True, exist_ok=True)
    kept.write_text("a year's work")
    kept.chmod(0o600)
    before = contents()
    ran = cli(*line.split())
    assert (ran.exit_code, contents()) == (2, before)
    assert f"{kept} already exists; add --force" in ran.stderr
    if not line.startswith(SLOW):
        assert cli(*line.split(), "--force").exit_code == 0
        assert kept.read_bytes() != before[kept]
        assert kept.stat().st_mode & 0o777 == 0o600
        assert not list(Path().rglob(".seaspike*"))


@pytest.mark.parametrize(
    "line",
    [
        "detect in.csv --values=db --save-detections=in.csv",
        "detect in.csv --values=db --save-plots=flights/../in.csv",
        "detect in.csv --values=db --save-plots=soft.csv",
        "detect in.csv --values=db --save-plots=hard.csv",
        f"detect in.npy {TRACKED} --mask=in.csv --save-tracks=in.csv",
        f"detect in.npy {TRACKED} --rcs-model=in.csv --save-plots=in.csv",
        "rcs train flights -o flights/bird/monday.csv",
        "rcs simulate --shapes=in.npz -o in.npz",
    ],
)
def test_an_input_is_never_an_output(line, cli):
    for name in "in.csv", "in.npz":
        Path(name).write_bytes(Path("flights/bird/monday.csv").read_bytes())
    Path("soft.csv").symlink_to("in.csv")
    Path("hard.csv").hardlink_to("in.csv")
    before = contents()
    ran = cli(*line.split(), "--force")
    assert (ran.exit_code, contents()) == (2, before)
    assert "which is an input" in ran.stderr or "must end in" in ran.stderr


def test_redirected_input_is_an_input():
    name, before = "flights/bird/monday.csv", contents()
    with Path(name).open() as stream:
        command = [*SEASPIKE, "detect", "-", "--force", f"--save-plots={name}"]
        ran = subprocess.run(command, stdin=stream, capture_output=True, text=True)
    assert "which is an input" in ran.stderr
    assert contents() == before


def test_a_run_that_fails_late_leaves_what_was_there(cli, sea):
    iq = np.tile(sea(1024, {5: 30}), (2100, 1))
    iq[-1, 7] = np.nan
    np.save("in.npy", iq)
    Path("old.csv").write_text("a year's work")
    before = contents()
    ran = cli("detect", "in.npy", "--save-detections=old.csv", "--save-plots=new.csv", "--force")
    assert (ran.exit_code, contents()) == (1, before)


@pytest.mark.parametrize("line", [line for line in WRITERS if not line.startswith(SLOW)])
def test_a_full_disk_leaves_no_half_written_file(line, cli):
    before, limits = contents(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (40, limits[1]))
    try:
        ran = cli(*line.split())
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (ran.exit_code, contents()) == (1, before)
    assert "cannot write" in ran.stderr


def test_a_killed_run_leaves_nothing():
    before = contents()
    with subprocess.Popen([*SEASPIKE, "simulate", "long.cf32", "--frames=50000"]) as process:
        wait_for(lambda: list(Path().rglob("long.cf32")))
        process.send_signal(signal.SIGTERM)
    assert (process.returncode, contents()) == (128 + signal.SIGTERM, before)


def test_a_folder_is_filled_whole_or_not_at_all():
    before = contents()
    with suppress(KeyboardInterrupt), Outputs(force=True).filling(Path("flights/bird")) as drafts:
        (drafts / "monday.csv").write_text("new")
        raise KeyboardInterrupt
    assert contents() == before


def test_a_file_that_appears_during_the_run_is_kept():
    with suppress(click.UsageError), Outputs("x.csv", force=False).writing("x.csv") as draft:
        draft.write_text("ours")
        Path("x.csv").write_text("theirs")
    assert Path("x.csv").read_text() == "theirs"


def test_a_named_pipe_and_a_link_stay_what_they_are(cli):
    os.mkfifo("pipe.cf32")
    with os.fdopen(os.open("pipe.cf32", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        assert cli("simulate", "pipe.cf32", "--frames=1", "--cells=64").exit_code == 0
        assert len(pipe.read()) == 8 * 64
    Path("link.npy").symlink_to("in.npy")
    assert cli("simulate", "link.npy", "--frames=1", "--cells=64", "--force").exit_code == 0
    assert (Path("link.npy").is_symlink(), np.load("in.npy").shape) == (True, (1, 64))


def test_force_removes_an_earlier_runs_series_and_no_other_file(cli):
    line = f"detect in.npy {TRACKED} --save-rcs=looks --force".split()
    cli(*line)
    saved = Path("looks/in-track-1.csv").read_text()
    for name in "in-track-7.csv", "in-track-7-ferry.csv", "in-track-7-track-1.csv", "b-track-7.csv":
        Path("looks", name).write_text(saved)
    Path("looks/in-track-8.csv").write_text(saved + "# a ferry\n")
    before = contents()
    assert (cli(*line, "--variable=absent").exit_code, contents()) == (1, before)
    assert "Kept looks/in-track-8.csv" in cli(*line).stderr
    del before[Path("looks/in-track-7.csv")]
    assert contents() == before
