"""``seaspike send``: replay a recording, or pass on a capture tool's output, to a stream."""

from collections import Counter
from datetime import datetime
from time import monotonic
from typing import Any

import click
import orjson

from seaspike.errors import InputError, SettingError
from seaspike.plurals import counted
from seaspike.settings import Settings
from seaspike_app.cli.connection import open_client, url_option
from seaspike_app.cli.options import Number, options_from
from seaspike_app.cli.recording import open_recording, playback_for, recording_options

_COUNTED = "detections", "plots"


@click.command("send")
@click.option("--stream", required=True, envvar="SEASPIKE_STREAM", help="The stream's name.")
@url_option
@click.option(
    "--rate",
    type=Number(1e-3, 1e9),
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
    help="When the first frame was captured, in local time unless it has a zone, such as Z. "
    "Needs --prf-hz.  [default: now]",
)
@click.option("--azimuth-deg", type=Number(-360, 360), help="Of the first frame.")
@click.option(
    "--include",
    metavar="PARTS",
    help="The parts of each result to get back.  [default: detections,plots,tracks]",
)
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
    include: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Send FILE, in any format that detect reads, to a stream. With -, send standard input.

    A result's id, such as frames-256-511-a41f03c2, names the frames of FILE that it is about;
    its own frame numbers count from the first of those.
    """
    from seaspike_app.recordings.intake import Intake
    from seaspike_app.recordings.replay import Replay

    recording = open_recording(file, options)
    playback = playback_for(recording, options, azimuth_deg)
    settings = playback.settings
    if time and settings.prf_hz is None:
        raise SettingError("--time needs --prf-hz, to give the later frames their times")
    if time and not 1970 <= time.year < 3000:
        raise SettingError(f"--time must be in the years 1970 to 2999, not {time.year}")
    if settings.track and settings.prf_hz is None and recording.frames and not rate:
        raise SettingError("--track needs --prf-hz, the frames or spokes in a second")
    # The frames of a pipe, and any that may expire, are timed as they are read.
    live = recording.frames is None or (settings.max_age_s and "time" not in playback.per_frame)
    if time is None and not live and playback.clock_zero is None:
        time = datetime.now()
    replay = Replay(playback, block, rate, time.timestamp() if time else None)
    for remark in recording.remarks:
        click.echo(remark, err=True)

    totals, track_ids = Counter[str](), set[int]()
    start = monotonic()
    with open_client(url) as client, Intake(recording) as intake:
        messages = replay.messages(intake)
        for result in client.send(stream, messages, include=include, **playback.given):
            if as_json:
                click.echo(orjson.dumps(result))
            if "error" in result:
                totals["expired" if result["error"]["code"] == "expired" else "refused"] += 1
                continue
            totals["frames"] += result["frames"]
            totals.update({part: len(result[part]) for part in _COUNTED if part in result})
            track_ids.update(track["id"] for track in result.get("tracks", ()))
    clauses = [
        f"{counted(totals['frames'], 'frame')} of {counted(recording.cells, 'cell')} "
        f"in {monotonic() - start:.2f} s",
        " in ".join(counted(totals[part], part[:-1]) for part in _COUNTED if part in totals),
        counted(len(track_ids), "track") if track_ids else "",
        f"{counted(totals['expired'], 'message')} expired" if settings.max_age_s else "",
    ]
    click.echo(f"{stream}: {'; '.join(filter(None, clauses))}", err=as_json)
    if intake.fault:
        raise intake.fault
    if totals["refused"]:
        raise InputError(f"the service refused {totals['refused']:,} of the messages")
