"""``seaspike detect``: find targets in a recording, with no server."""

import re
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from seaspike.settings import Settings
from seaspike_app.cli.options import Number, options_from
from seaspike_app.cli.recording import (
    input_files,
    open_recording,
    playback_for,
    recording_options,
)
from seaspike_app.destination import Destination, Outputs, blaming, force_option
from seaspike_app.recordings.playback import Playback

_ROWS = ".csv", ".jsonl", ".ndjson"


@click.command("detect")
@click.option("--json", "as_json", is_flag=True, help="Print one result object, not a summary.")
@click.option(
    "--plot",
    type=Destination(".png", ".pdf", ".svg", ".jpg"),
    help="Draw the run in a .png, .pdf or .svg file.",
)
@click.option(
    "--save-detections",
    type=Destination(*_ROWS, dash=True),
    help="Write every detection to a .csv or .jsonl file; - prints JSON Lines as they are found.",
)
@click.option("--save-plots", type=Destination(*_ROWS, dash=True), help="The same for plots.")
@click.option(
    "--save-tracks",
    type=Destination(*_ROWS, ".geojson", dash=True),
    help="The same for each update of each track, or to a .geojson file.",
)
@click.option(
    "--save-rcs",
    type=click.Path(file_okay=False, path_type=Path),
    help="A folder for each track's RCS series, as rcs train reads them.",
)
@force_option
@click.option("--azimuth-deg", type=Number(-360, 360), help="The first frame's azimuth.")
@recording_options
@options_from(Settings, without=["max_age_s"])
def command(
    file: str,
    as_json: bool,
    plot: str | None,
    save_detections: str | None,
    save_plots: str | None,
    save_tracks: str | None,
    save_rcs: Path | None,
    force: bool,
    azimuth_deg: float | None,
    **options: Any,
) -> None:
    """Find targets in FILE: NumPy, MATLAB, HDF5, netCDF, SigMF, WAV, text or raw samples.

    With - for FILE, samples come from standard input, and Ctrl-C ends the run with its results.
    """
    source = "standard input" if file == "-" else Path(file).name
    series = f"{Path(file).stem if file != '-' else 'input'}-track-"
    names = [plot, save_detections, save_plots, save_tracks, "-" * as_json]
    old_series = _series_in(save_rcs, series) if save_rcs else set()
    outputs = Outputs(*names, *sorted(old_series), inputs=input_files(file, options), force=force)
    playback = playback_for(open_recording(file, options), options, azimuth_deg)
    _require_tracks(playback, save_tracks, save_rcs)

    from seaspike.kernels.compiling import on_compile
    from seaspike_app.recordings.intake import Intake
    from seaspike_app.report import rows, summary
    from seaspike_app.report.run import Run

    on_compile(lambda: click.echo("Compiling the detector. Only a first run does.", err=True))
    run = Run(playback, whole=as_json, drawn=bool(plot), rcs=bool(save_rcs))
    with ExitStack() as stack:
        savers = [
            stack.enter_context(kind(outputs, name, playback))
            for kind, name in ((rows.detections, save_detections), (rows.tracks, save_tracks))
            if name
        ]
        with Intake(playback.recording) as intake:
            for first, piece in run.results(intake):
                for save in savers:
                    save(piece, first)
        if save_plots:
            stack.enter_context(rows.plots(outputs, save_plots, playback))(run.found.plots)
        if save_rcs:
            drafts = stack.enter_context(outputs.filling(save_rcs))
            rows.save_rcs(run, drafts, series)
            old_series -= {save_rcs / draft.name for draft in drafts.iterdir()}
        if plot:
            from seaspike_app.report.picture import draw

            draw(source, run).savefig(stack.enter_context(outputs.writing(plot)))
    for path in sorted(old_series):
        _remove_series(path)
    if as_json:
        click.echo(rows.whole_result(source, run))
    else:
        click.echo(summary.describe(source, run), err="-" in names)
    if intake.fault:
        raise intake.fault


def _series_in(folder: Path, prefix: str) -> set[Path]:
    """The files that are named as this recording's series are."""
    name = re.compile(re.escape(prefix) + r"[0-9]+\.csv")
    return {path for path in folder.glob("*") if name.fullmatch(path.name)}


def _remove_series(path: Path) -> None:
    """Remove an earlier run's series, which training would mix with the new ones."""
    from seaspike.rcs.vessels import is_saved_series

    with blaming(path):
        if is_saved_series(path):
            path.unlink()
        else:
            click.echo(f"Kept {path}: it is not of this run, nor as detect writes them.", err=True)


def _require_tracks(playback: Playback, save_tracks: str | None, save_rcs: Path | None) -> None:
    """Stop now if the run could not give what is to be saved."""
    settings = playback.settings
    if (save_tracks or save_rcs) and not settings.track:
        raise click.UsageError(f"--save-{'tracks' if save_tracks else 'rcs'} needs --track")
    if settings.track and settings.prf_hz is None:
        raise click.UsageError("--track needs --prf-hz, the frames or spokes in a second")
    if save_rcs and settings.radar_constant_db is None:
        raise click.UsageError("--save-rcs needs --radar-constant-db")
    located = settings.latitude is not None or "latitude" in playback.per_frame
    if save_tracks and save_tracks.lower().endswith(".geojson") and not located:
        raise click.UsageError("GeoJSON needs the radar's --latitude and --longitude")
