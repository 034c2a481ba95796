"""Each track's series of RCS, and the class that a model gives it."""

from math import log10
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from seaspike.tracking.rows import Rows
from seaspike.tracking.track import Track

if TYPE_CHECKING:
    from seaspike.rcs.model import Model

MOST_LOOKS = 1000  # kept for each track


class Series:
    """Each live track's last looks, in dBsm."""

    def __init__(self) -> None:
        self._series: dict[int, NDArray[np.float32]] = {}

    def of(self, track_id: int) -> NDArray[np.float32]:
        return self._series.get(track_id, np.zeros(0, np.float32))

    def add(self, looks: Rows) -> None:
        for track_id in set(looks["id"].tolist()):
            new = looks["rcs_dbsm"][looks["id"] == track_id]
            series = np.concatenate([self.of(track_id), new], dtype=np.float32)
            self._series[track_id] = series[-MOST_LOOKS:]

    def describe(self, tracks: list[Track], model: "Model | None") -> list[Track]:
        """These tracks, with their RCS, and with their class if there is a model."""
        described = list(tracks)
        known = {i: self.of(t.id) for i, t in enumerate(tracks) if len(self.of(t.id))}
        names: list[tuple[str | None, float | None]] = [(None, None)] * len(known)
        if model and known:
            from seaspike.rcs.vessels import name_tracks

            counts = [model.bins.histograms(series[None]) for series in known.values()]
            names = name_tracks(model, np.vstack(counts))
        for (i, series), (name, probability) in zip(known.items(), names, strict=True):
            mean_m2 = np.exp(series * (np.log(10) / 10)).sum() / len(series)
            described[i] = tracks[i]._replace(
                rcs_dbsm=10 * log10(mean_m2),
                class_name=name,
                class_probability=probability,
                look_dbsm=float(series[-1]),
            )
        return described

    def forget(self, track_id: int) -> None:
        self._series.pop(track_id, None)

    def state(self) -> list[Any]:
        return list(self._series.items())

    def restore(self, state: list[Any]) -> None:
        self._series = dict(state)
