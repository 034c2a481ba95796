"""RCS classes for tracks: opening a user's model, naming tracks, and saving their series."""

import os
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seaspike.errors import InputError
from seaspike.rcs.catalogue import load_model, refuse_plate_model
from seaspike.rcs.classification import classify
from seaspike.rcs.measurements import SERIES_VERSION
from seaspike.rcs.model import Model

_SAVED = re.compile(
    rb"time_s,rcs_dbsm,version\r?\n(?:-?\d+\.\d{4},-?\d+\.\d{4},%d\r?\n)++" % SERIES_VERSION
)


def open_vessel_model(rcs_model: str) -> Model:
    """The model in the file that ``seaspike rcs train`` wrote."""
    refuse_plate_model(rcs_model)
    return load_model(rcs_model)


def looks_needed(model: Model) -> int:
    """How many looks a track needs before it is named."""
    return max(model.least_observations, model.observations // 2)


def name_tracks(model: Model, counts: NDArray[Any]) -> list[tuple[str | None, float | None]]:
    """Each track's class and its probability, from its row of counts in the model's bins.

    A track with too few looks has neither yet, and an unknown one has no probability.
    """
    names: list[tuple[str | None, float | None]] = [(None, None)] * len(counts)
    ready = np.flatnonzero(counts.sum(axis=1) >= looks_needed(model))
    if len(ready):
        found = classify(counts[ready], model=model)
        best = found.probabilities.max(axis=1).tolist()
        for track, name, doubt, p in zip(ready, found.class_name, found.doubt, best, strict=True):
            names[track] = name, None if doubt else p
    return names


def save_series(
    path: str | os.PathLike[str], rcs_dbsm: ArrayLike, time: ArrayLike | None = None
) -> None:
    """Write one track's looks as the CSV file that ``seaspike rcs train`` reads."""
    columns = {"rcs_dbsm": rcs_dbsm} if time is None else {"time_s": time, "rcs_dbsm": rcs_dbsm}
    shapes = [np.shape(values) for values in columns.values()]
    if any(len(shape) > 1 for shape in shapes):
        raise InputError("a file holds one series, so rcs_dbsm and time must have one axis")
    if shapes[0] != shapes[-1]:
        lengths = " and ".join(str(np.size(values)) for values in columns.values())
        raise InputError(f"time and rcs_dbsm differ in length: {lengths}")
    table, header = np.column_stack(list(columns.values())), ",".join([*columns, "version"])
    row = "%.4f," * len(columns) + str(SERIES_VERSION)
    np.savetxt(path, table, row, header=header, comments="")


def is_saved_series(path: Path) -> bool:
    """Whether a file holds looks and their times just as ``save_series`` writes them."""
    return path.is_file() and not path.is_symlink() and bool(_SAVED.fullmatch(path.read_bytes()))
