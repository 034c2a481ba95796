"""netCDF-3 files, and the layout of McMaster University's IPIX radar in them."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import netcdf_file

from seaspike.errors import InputError, SettingError
from seaspike.files import axes
from seaspike.files.arrays import Array, Index, choose_samples, in_memory, join
from seaspike.files.options import FileOptions
from seaspike.files.recording import Recording


def _load(path: Path) -> tuple[dict[str, Any], str]:
    """Every variable, and the transmit polarisation's initial where the file states one."""
    with path.open("rb") as stream, netcdf_file(stream, mmap=False) as file:
        transmit = getattr(file, "TX_polarization", b"")[:1].decode().lower()
        return {name: variable.data for name, variable in file.variables.items()}, transmit


def _arrays(variables: dict[str, Any]) -> list[Array]:
    return [array for name, values in variables.items() for array in in_memory(name, values)]


def netcdf_arrays(path: Path) -> list[Array]:
    """Every variable of numbers, loaded whole."""
    return _arrays(_load(path)[0])


def read_netcdf(path: Path, options: FileOptions) -> Recording:
    """One polarisation of an IPIX file, with its range axis; any other file as its arrays."""
    variables, transmit = _load(path)
    if "adc_data" not in variables or options.variable not in (None, "adc_data"):
        options.allow("netCDF", *axes.OPTIONS)
        return axes.arrange("netCDF", choose_samples(_arrays(variables), options.variable), options)

    options.allow("IPIX netCDF", "variable", "channel")
    adc = variables["adc_data"]
    if adc.ndim not in (3, 4) or adc.shape[-1] < 2:
        raise InputError(f"adc_data is {adc.shape}, not (nsweep, [ntxpol,] nrange, nadc)")
    if adc.dtype == np.int8:  # netCDF-3 has no unsigned type to give the converters' counts
        adc = adc.view(np.uint8)
    if adc.ndim == 3:
        adc = adc[:, np.newaxis]
    choices = _polarisations(variables, adc.shape, transmit)
    chosen = (options.channel or (next(iter(choices)) if len(choices) == 1 else "")).lower()
    if chosen not in choices:
        listed = ", ".join(f"{name} (ADC {i} and {q})" for name, (_, i, q) in choices.items())
        shape = f"{adc.shape[0]} x {adc.shape[2]}"
        raise SettingError(f"choose a polarisation by channel, each {shape}: {listed}")
    sent, i, q = choices[chosen]

    def take(index: Index) -> Any:
        return join(adc[:, sent, :, i][index], adc[:, sent, :, q][index])

    array = Array(chosen, (adc.shape[0], adc.shape[2]), True, take)
    plain = FileOptions.parse({"frame_axis": 0, "range_axis": 1, "cells": options.cells})
    recording = axes.arrange("IPIX netCDF", array, plain)
    return replace(recording, settings=_range_axis(variables, recording.cells))


def _polarisations(
    variables: dict[str, Any], shape: tuple[int, ...], transmit: str
) -> dict[str, tuple[int, int, int]]:
    """Each polarisation's transmit index, and the converters of its I and Q."""
    # Dartmouth's files name their converters. Grimsby's do not, and have the like pair last.
    like, cross = ((2, 3), (0, 1)) if shape[-1] >= 4 else ((0, 1), None)
    if {"adc_like_I", "adc_like_Q"} <= variables.keys():
        like = variables["adc_like_I"].item(), variables["adc_like_Q"].item()
        cross = cross and tuple(adc for adc in range(4) if adc not in like)  # type: ignore[assignment]
    if cross and {"adc_cross_I", "adc_cross_Q"} <= variables.keys():
        cross = variables["adc_cross_I"].item(), variables["adc_cross_Q"].item()
    names = {"h": ("hh", "hv"), "v": ("vv", "vh")}
    sent = list(names.values()) if shape[1] == 2 else [names.get(transmit, ("like", "cross"))]
    return {
        name: (index, *pair)
        for index, both in enumerate(sent)
        for name, pair in zip(both, (like, cross), strict=True)
        if pair
    }


def _range_axis(variables: dict[str, Any], cells: int) -> dict[str, float]:
    """The file's ranges as detector settings, if they are evenly spaced."""
    ranges = np.asarray(variables.get("range", ()), float)
    if ranges.shape != (cells,) or cells < 2:
        return {}
    step = (ranges[-1] - ranges[0]) / (cells - 1)
    if step <= 0 or not np.allclose(np.diff(ranges), step, rtol=0.1):
        return {}
    return {"range_start_m": float(ranges[0]), "range_step_m": float(step)}
