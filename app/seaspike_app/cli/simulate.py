"""``seaspike simulate``: write a simulated sea, or a turning radar's harbour, to a file."""

import csv
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from seaspike.plurals import counted
from seaspike_app.cli.options import Number
from seaspike_app.destination import Destination, Outputs, force_option

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from seaspike.simulation.scene import Scene

_PIECE_CELLS = 2**22
# Three boats, by their place along the frame and their strength in dB.
_BOATS = (0.25, 30.0), (0.5, 25.0), (0.75, 20.0)


def _targets(_: click.Context, option: click.Parameter, texts: list[str]) -> list[list[float]]:
    kinds = Number(0, 2**30), Number(-100, 200), Number(-1e6, 1e6)
    targets = [text.split(":") for text in texts]
    if any(len(parts) not in (2, 3) for parts in targets):
        raise click.BadParameter(f"give {option.metavar}, as in 800:25")
    return [[kind(part) for kind, part in zip(kinds, parts, strict=False)] for parts in targets]


_LENGTH, _SHIFT = Number(0, 1e6), Number(-1e9, 1e9)


@click.command("simulate")
@click.argument("out", type=Destination(".npy", ".cf32", ".raw", ".bin", ".iq", dash=True))
@click.option("--frames", type=click.IntRange(1), default=128, help="Frames to write.")
@click.option("--cells", type=click.IntRange(8, _PIECE_CELLS), default=2048, help="Cells a frame.")
@click.option(
    "--target",
    "targets",
    multiple=True,
    callback=_targets,
    metavar="CELL:SCR_DB[:SPEED]",
    help="A fluctuating target; SPEED is in cells a frame. Repeat for more. Unset means three.",
)
@click.option(
    "--doppler-target",
    "doppler_targets",
    multiple=True,
    callback=_targets,
    metavar="CELL:SCR_DB[:VELOCITY_MPS]",
    help="A steady, coherent target; its velocity is positive away. Repeat for more.",
)
@click.option("--no-targets", is_flag=True, help="Sea alone.")
@click.option("--seed", type=click.IntRange(0), default=0, help="The same seed, the same sea.")
@click.option("--shape", type=Number(0.01, 1e6), default=1.0, help="K shape; lower is spikier.")
@click.option(
    "--texture",
    type=click.Choice(["gamma", "lognormal", "inverse_gamma"]),
    default="gamma",
    help="The law of the local power. Gamma gives K clutter; the others have heavier tails.",
)
@click.option("--cnr-db", type=Number(-100, 200), help="Clutter over noise. Unset means no noise.")
@click.option("--fade-cells", type=Number(1, 1e9), help="Clutter falls as (1 + cell / this) cubed.")
@click.option("--swell-cells", type=_LENGTH, default=0.0, help="Texture's correlation in range.")
@click.option("--texture-frames", type=_LENGTH, default=0.0, help="Texture's correlation in time.")
@click.option("--speckle-frames", type=_LENGTH, default=0.0, help="Speckle's correlation in time.")
@click.option("--oversampling", type=Number(1, 64), default=1.0, help="Cells a resolution cell.")
@click.option("--doppler-width-hz", type=_SHIFT, help="The rms width of the sea's spectrum.")
@click.option("--doppler-hz", type=_SHIFT, default=0.0, help="The centre of the sea's spectrum.")
@click.option("--doppler-swing-hz", type=_SHIFT, default=0.0, help="How much faster crests run.")
@click.option("--prf-hz", type=Number(1e-3, 1e9), default=1000.0, help="For Doppler shifts.")
@click.option("--carrier-hz", type=Number(1e3, 1e15), default=9.4e9, help="For velocities.")
@click.option("--harbour", is_flag=True, help="Write a turning radar's 8-bit video of a harbour.")
@click.option("--scans", type=click.IntRange(1), default=24, help="Turns of the harbour's radar.")
@click.option("--truth", type=Destination(".csv"), help="Save the harbour's vessels in each scan.")
@force_option
@click.pass_context
def command(
    context: click.Context,
    /,
    out: str,
    seed: int,
    harbour: bool,
    scans: int,
    truth: str | None,
    force: bool,
    **sea: Any,
) -> None:
    """Write a simulated sea, or a harbour, to OUT.

    OUT is an .npy file or raw samples (.cf32, .raw, .bin, .iq, or - to pipe).
    """
    misplaced = sea.keys() if harbour else {"scans", "truth"}
    for option in context.command.params:
        given = context.get_parameter_source(option.name or "") == ParameterSource.COMMANDLINE
        if given and option.name in misplaced:
            fault = "does not go with" if harbour else "needs"
            raise click.UsageError(f"{option.opts[0]} {fault} --harbour")
    outputs = Outputs(out, truth, force=force)
    if harbour:
        click.echo(_write_harbour(outputs, out, truth, scans, seed), err=True)
    else:
        click.echo(_write_sea(outputs, out, seed, **sea), err=True)


def _write_sea(
    outputs: Outputs,
    out: str,
    seed: int,
    frames: int,
    cells: int,
    targets: list[list[float]],
    doppler_targets: list[list[float]],
    no_targets: bool,
    **state: Any,
) -> str:
    import numpy as np

    from seaspike.simulation.sea import Sea, Target

    boats = [Target(cell, scr_db, sum(speed)) for cell, scr_db, *speed in targets] + [
        Target(cell, scr_db, fluctuating=False, velocity_mps=sum(velocity))
        for cell, scr_db, *velocity in doppler_targets
    ]
    if no_targets and boats:
        raise click.UsageError("--no-targets contradicts --target")
    if not (boats or no_targets):
        boats = [Target(int(place * cells), scr_db) for place, scr_db in _BOATS]
    if any(boat.cell > cells - 1 for boat in boats):
        raise click.UsageError(f"a target lies beyond the last cell, {cells - 1}")
    sea, rng, step = Sea(**state), np.random.default_rng(seed), _PIECE_CELLS // cells
    if sea.doppler_width_hz or doppler_targets:
        step = 2 ** int(math.log2(step))  # phases jump between pieces: keep that between dwells

    def pieces() -> Iterator["NDArray[Any]"]:
        for first in range(0, frames, step):
            moved = [replace(boat, cell=boat.cell + boat.cells_per_frame * first) for boat in boats]
            yield sea.frames(min(step, frames - first), cells, moved, rng)

    with outputs.writing(out) as path:
        _write_samples(path, pieces(), "<c8", (frames, cells))
    placed = ", ".join(f"cell {boat.cell:g} at {boat.scr_db:g} dB" for boat in boats) or "none"
    reading = "" if _is_npy(out) else f" Read it with --format cf32_le --cells {cells}."
    size = f"{counted(frames, 'frame')} of {counted(cells, 'cell')}"
    return f"Wrote {size}. Targets: {placed}.{reading}"


def _write_harbour(outputs: Outputs, out: str, truth: str | None, scans: int, seed: int) -> str:
    from seaspike.simulation.harbour import harbour

    scene = harbour(seed)
    spokes, cells = scene.radar.spokes, scene.radar.cells
    with outputs.writing(out) as path:
        pieces = (scene.scan(scan).samples for scan in range(scans))
        _write_samples(path, pieces, "|u1", (scans * spokes, cells))
    if truth:
        with outputs.writing(truth) as path:
            _write_truth(path, scene, scans)
    layout = {} if _is_npy(out) else {"format": "ru8", "cells": cells}
    options = " ".join(
        f"--{name.replace('_', '-')} {value}"
        for name, value in (layout | scene.settings).items()
        if value
    )
    size = f"{counted(scans, 'scan')} of {spokes} spokes of {cells} cells"
    return f"Wrote {size}. Read it with:\n{options}"


def _write_samples(
    path: Path, pieces: Iterable["NDArray[Any]"], dtype: str, shape: tuple[int, int]
) -> None:
    import numpy as np

    with click.open_file(path, "wb") as stream:
        if _is_npy(path.name):
            header = {"descr": dtype, "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(stream, header)
        for piece in pieces:
            stream.write(np.ascontiguousarray(piece, dtype).data)


def _write_truth(path: Path, scene: "Scene", scans: int) -> None:
    """Each vessel as each scan ends, in the columns of ``detect --save-tracks``."""
    from seaspike.tracking.track import Track
    from seaspike_app.report.rows import VERSION

    with path.open("w", newline="") as stream:
        table = csv.writer(stream)
        table.writerow([*Track._fields, "version"])
        for scan in range(1, scans + 1):
            vessels = scene.truth(scan * scene.radar.scan_s)
            table.writerows((*vessel, VERSION) for vessel in vessels)


def _is_npy(name: str) -> bool:
    return name.lower().endswith(".npy")
