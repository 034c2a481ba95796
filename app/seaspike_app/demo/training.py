"""Makes the demo's two RCS models: ``python -m seaspike_app.demo.training FOLDER``.

It does what a user would: track known vessels, keep each track's looks, and learn from those.
"""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from seaspike.detector import Detector
from seaspike.rcs.options import TrainOptions
from seaspike.simulation.harbour import RADAR
from seaspike.simulation.route import Route
from seaspike.simulation.scene import Scene
from seaspike.simulation.vessels import KINDS, Vessel
from seaspike.tracking.track import Track
from seaspike_app.demo import masking
from seaspike_models.rcs.measured import learn
from seaspike_models.rcs.series import Group

SCENES, SCANS = 5, 80
STARES, STARE_S = 4, 30
WINDOW = 32  # looks

Classes = dict[str, list[Group]]


def train(folder: Path) -> None:
    harbour: Classes = {kind: [] for kind in KINDS}
    for seed in range(1, SCENES + 1):
        _track_vessels(seed, harbour)
    learn(harbour, TrainOptions(window=WINDOW)).learned.save(folder / "harbour.npz")

    stares: Classes = {"ship": [], "boat": []}
    for stare in range(STARES):
        _track_ship_and_boats(10**6 + stare * STARE_S, stares)
    learn(stares, TrainOptions(window=WINDOW)).learned.save(folder / "masking.npz")


def _track_vessels(seed: int, classes: Classes) -> None:
    """Four of each kind, each plying its own patch of open sea. So each shows one aspect."""
    rng = np.random.default_rng(seed)
    vessels = []
    for patch, kind in enumerate(rng.permutation(4 * list(KINDS))):
        range_m = rng.uniform(2400, 3300) if patch % 2 else rng.uniform(1000, 1900)
        place = range_m * np.exp(2j * np.pi * patch / (4 * len(KINDS)))
        speed_mps = 0 if kind == "buoy" else rng.uniform(1.5, 2.5)
        route = Route(place.imag, place.real, speed_mps, rng.uniform(0, 360), [(80, 0), (40, 4.5)])
        vessels.append(Vessel(str(kind), route))
    scene = Scene(RADAR, vessels, seed=seed)

    def kind_of(track: Track) -> str | None:
        for true in scene.truth(track.time):
            if np.hypot(true.east_m - track.east_m, true.north_m - track.north_m) < 80:
                return true.class_name
        return None

    messages = ({"iq": m.samples} | m.fields for m in scene.messages(SCANS, spokes=256))
    _gather(Detector(track=True, **scene.settings), messages, kind_of, classes)


def _track_ship_and_boats(start: int, classes: Classes) -> None:
    def kind_of(track: Track) -> str | None:
        for name, true in zip(
            ("ship", "boat", "boat"), masking.targets(int(track.time)), strict=True
        ):
            if abs(masking.range_m(true.cell) - track.range_m) < 15:
                return name
        return None

    seconds = range(start, start + STARE_S)
    messages = ({"iq": masking.frames(second), "time": second} for second in seconds)
    _gather(Detector(track=True, **masking.SETTINGS), messages, kind_of, classes)


def _gather(
    detector: Detector,
    messages: Iterable[dict[str, Any]],
    kind_of: Callable[[Track], str | None],
    classes: Classes,
) -> None:
    """Add the series of each track that ends on a vessel to that vessel's class."""
    for message in messages:
        detector.process(**message)
    assert detector.tracking is not None
    for track in detector.tracks:
        if kind := kind_of(track):
            classes[kind].append([detector.tracking.rcs_series(track.id).astype(float)])


if __name__ == "__main__":
    train(Path(sys.argv[1]))
