"""The FILE argument and its options, for every command that reads a recording."""

from typing import Any

import click

from seaspike.files import Recording, read
from seaspike.files.options import FileOptions
from seaspike.settings import Settings
from seaspike_app.cli.options import Command, given, options_from


def recording_options(command: Command) -> Command:
    """Add the argument ``file`` ("-" is standard input) and the options that say how to read it."""
    return click.argument("file")(options_from(FileOptions)(command))


def open_recording(file: str, options: dict[str, Any]) -> Recording:
    """Open the recording, given all of the command's options."""
    return read(file, **given(FileOptions, options))


def detector_settings(recording: Recording, options: dict[str, Any]) -> dict[str, Any]:
    """The detector settings that the file states, under those that the user gave."""
    return recording.settings | given(Settings, options)
