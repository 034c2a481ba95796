"""Classifying what a file holds."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seaspike.errors import InputError, LimitError, SettingError
from seaspike.rcs.catalogue import ModelChoice, load_model
from seaspike.rcs.classification import Classification, classify
from seaspike.rcs.measurements import Measurements
from seaspike.rcs.model import Model
from seaspike.rcs.options import ClassifyOptions
from seaspike.rcs.reading import read_measurements


def classify_file(
    source: str | os.PathLike[str] | bytes, model: ModelChoice = None, **options: Any
) -> Classification:
    """Classify the series or histograms in a file, or in the bytes of a text file.

    The options are the fields of `ClassifyOptions`. A histogram's range in the file is used.
    """
    asked, chosen = ClassifyOptions(**options), load_model(model)
    read = read_measurements(source if isinstance(source, bytes) else Path(source), asked)
    return classify_measurements(read, asked, chosen)


def classify_measurements(
    read: Measurements, options: ClassifyOptions, model: Model, most_targets: int | None = None
) -> Classification:
    """Classify what was read from a file."""
    values, names, window = read.values, read.names, options.window
    if window is not None:
        if read.are_counts or len(values) > 1:
            raise SettingError(
                "window divides one series, and the file holds histograms or several"
            )
        values = windows(values[0], window)
    if most_targets is not None:
        require_at_most(len(values), most_targets)
    if window is not None:
        names = [f"{at * window} to {(at + 1) * window - 1}" for at in range(len(values))]
    names = names or [f"row {row}" for row in range(len(values))]
    if read.are_counts and read.axis_dbsm is not None:
        values = _in_model_order(np.asarray(values), read.axis_dbsm, model)
    is_batch = len(values) > 1 or window is not None
    given = values if is_batch else values[0]
    found = classify(
        given if read.are_counts else None,
        options.range_m or read.range_m,
        model,
        rcs_dbsm=None if read.are_counts else given,
        observations=options.observations,
    )
    return replace(found, read=read.source, names=names if is_batch else None)


def windows(series: NDArray[Any], length: int) -> NDArray[Any]:
    """(windows, length), end to end. A shorter stretch left over at the end is not one."""
    if length > len(series):
        raise SettingError(f"window is {length}, and the series has {len(series)} observations")
    return series[: len(series) // length * length].reshape(-1, length)


def require_at_most(targets: int, limit: int) -> None:
    """Refuse too large a batch."""
    if targets > limit:
        raise LimitError(f"there are {targets} targets, and the limit is {limit} at a time")


def _in_model_order(counts: NDArray[Any], axis: NDArray[Any], model: Model) -> NDArray[Any]:
    """Counts from the lowest bin up, provided that the file's bins are the model's."""
    if axis[0] > axis[-1]:
        counts, axis = counts[:, ::-1], axis[::-1]
    edges = model.bins.edges_dbsm
    for spelling in (edges, edges[:-1], edges[1:], (edges[:-1] + edges[1:]) / 2):
        if (
            len(axis) == len(spelling)
            and np.abs(axis - spelling).max() < (edges[1] - edges[0]) / 10
        ):
            return counts
    raise InputError(
        f"the file has {counts.shape[1]} bins, marked from {axis[0]:g} to {axis[-1]:g}, and model "
        f"{model.name!r} takes {model.bins}"
    )
