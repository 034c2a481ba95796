"""The FILE argument and its options, for every command that reads a recording."""

from pathlib import Path
from typing import Any

import click

from seaspike.errors import SettingError
from seaspike.files import Recording, read
from seaspike.files.axes import CubeError
from seaspike.files.faults import reading
from seaspike.files.options import FileOptions
from seaspike.settings import Settings
from seaspike_app.cli.options import Command, given, options_from
from seaspike_app.recordings.playback import Playback


def recording_options(command: Command) -> Command:
    """Add the argument ``file`` ("-" is standard input) and the options that say how to read it."""
    return click.argument("file")(options_from(FileOptions)(command))


def open_recording(file: str, options: dict[str, Any]) -> Recording:
    """Open the recording, given all of the command's options."""
    how, settings = given(FileOptions, options), given(Settings, options)
    try:
        return read(file, **how)
    except CubeError:
        video = settings.get("values") in ("log", "thresholded")
        turning = video or settings.keys() & {"azimuth_step_deg", "beamwidth_deg"}
        if not turning or file == "-" or 0 in (how.get("range_axis"), how.get("frame_axis")):
            raise
        return read(file, **how, turn_axis=0)


def playback_for(
    recording: Recording, options: dict[str, Any], azimuth_deg: float | None
) -> Playback:
    """The recording under the user's settings."""
    return Playback(recording, _stated(recording, options), azimuth_deg)


def _stated(recording: Recording, options: dict[str, Any]) -> dict[str, Any]:
    settings = given(Settings, options)
    in_db = recording.units.lower().startswith(("db", "decibel"))
    if in_db and settings.setdefault("values", "db") in ("power", "amplitude"):
        raise SettingError(
            f"values is {settings['values']}, but the file says that {recording.name} is in "
            f"{recording.units}"
        )
    if mask := _mask_file(options):
        from seaspike.files.table import decode_text

        with reading("mask"):
            settings["mask"] = decode_text(mask.read_bytes())
    return settings


def input_files(file: str, options: dict[str, Any]) -> list[str | Path | None]:
    """Every file that the command was told to read."""
    return [file, _mask_file(options), options.get("rcs_model")]


def _mask_file(options: dict[str, Any]) -> Path | None:
    """``--mask`` names a file, unless it is the GeoJSON itself."""
    mask = options.get("mask")
    return Path(mask) if mask and not mask.lstrip().startswith("{") else None
