"""``seaspike send``: replay a recording, or pass on a capture tool's output, to a stream."""

from datetime import datetime
from time import monotonic
from typing import Any

import click
import orjson

from seaspike.errors import InputError, SettingError
from seaspike.settings import Settings
from seaspike_app.cli.connection import open_client, url_option
from seaspike_app.cli.options import options_from
from seaspike_app.cli.recording import detector_settings, open_recording, recording_options


@click.command("send")
@click.option("--stream", required=True, envvar="SEASPIKE_STREAM", help="The stream's name.")
@url_option
@click.option(
    "--rate",
    type=click.FloatRange(1e-3, 1e9),
    help="Frames a second.  [default: as fast as the service takes them]",
)
@click.option(
    "--block",
    type=click.IntRange(1),
    help="Frames in a message; a plot ends with its message.  [default: about a million cells "
    "of a file, what has arrived from a pipe, or 20 ms at --rate]",
)
@click.option(
    "--time",
    type=datetime.fromisoformat,
    metavar="ISO-8601",
    help="When the first frame was captured; needs --prf-hz.  [default: now]",
)
@click.option("--azimuth-deg", type=click.FloatRange(-360, 360), help="Of the first frame.")
@click.option("--json", "as_json", is_flag=True, help="Print each result, not a summary.")
@recording_options
@options_from(Settings)
def command(
    file: str,
    stream: str,
    url: str,
    rate: float | None,
    block: int | None,
    time: datetime | None,
    azimuth_deg: float | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Send FILE, in any format that detect reads, to a stream. With -, send standard input.

    A result's id, such as frames-256-511-a41f03c2, names the frames of FILE that it is about;
    its own frame numbers count from the first of those.
    """
    from seaspike_app.replay import Replay
    from seaspike_app.report.intake import Intake

    recording = open_recording(file, options)
    given = detector_settings(recording, options)
    settings = Settings.parse(given)
    if time and settings.prf_hz is None:
        raise SettingError("--time needs --prf-hz, to give the later frames their times")
    if time and not 1970 <= time.year < 3000:
        raise SettingError(f"--time must be in the years 1970 to 2999, not {time.year}")
    if time is None and recording.frames is not None:  # a pipe's frames are timed as they arrive
        time = datetime.now()
    replay = Replay(settings, block, rate, time.timestamp() if time else None, azimuth_deg)

    frames = detections = plots = refused = 0
    start = monotonic()
    with open_client(url) as client, Intake(recording) as intake:
        for result in client.send(stream, replay.messages(intake), **given):
            if as_json:
                click.echo(orjson.dumps(result))
            if "error" in result:
                refused += 1
            else:
                frames += result["frames"]
                detections += len(result["detections"])
                plots += len(result["plots"])
    click.echo(
        f"{stream}: {frames:,} frames of {recording.cells:,} cells in {monotonic() - start:.2f} s; "
        f"{detections:,} detections in {plots:,} plots",
        err=as_json,
    )
    if intake.fault:
        raise intake.fault
    if refused:
        raise InputError(f"the service refused {refused:,} of the messages")
