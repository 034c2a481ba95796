"""Classifying what a file holds."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seaspike.errors import InputError, LimitError, SettingError
from seaspike.rcs.catalogue import ModelChoice, load_model
from seaspike.rcs.classification import Classification, classify
from seaspike.rcs.measurements import read_measurements
from seaspike.rcs.model import Model
from seaspike.rcs.options import Question


def classify_file(
    source: str | os.PathLike[str] | bytes,
    model: ModelChoice = None,
    *,
    most_targets: int | None = None,
    **options: Any,
) -> Classification:
    """Classify the series or histograms in a file, or in the bytes of a text file.

    The options are the fields of `Question`. A range that the file gives a histogram is used.
    """
    question, chosen = Question(**options), load_model(model)
    read = read_measurements(source if isinstance(source, bytes) else Path(source), question)
    values, range_m = read.values, read.range_m
    if question.window is not None:
        if read.are_counts or len(values) > 1:
            raise SettingError(
                "window divides one series, and the file holds histograms or several"
            )
        values = windows(values[0], question.window)
    if most_targets is not None:
        require_at_most(len(values), most_targets)
    if read.are_counts and read.axis_dbsm is not None:
        values = _in_model_order(values, read.axis_dbsm, chosen)
    given = values[0] if len(values) == 1 and question.window is None else values
    return classify(
        given if read.are_counts else None,
        question.range_m or range_m,
        chosen,
        rcs_dbsm=None if read.are_counts else given,
        observations=question.observations,
    )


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
