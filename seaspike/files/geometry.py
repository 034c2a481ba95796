"""What a file says beside its samples: its radar's settings, and when and where each frame is."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime
from math import degrees
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seaspike.angles import wrapped
from seaspike.errors import InputError, SettingError
from seaspike.files import axes
from seaspike.files.arrays import Array, choose_samples, find, name_and_units
from seaspike.files.options import FileOptions
from seaspike.files.recording import Recording

OPTIONS = "azimuths", "times", "positions", "headings"

Series = NDArray[np.float64]

# These names carry their units, so a single number that has one can only be that setting.
_SETTINGS = [
    "range_start_m",
    "range_step_m",
    "prf_hz",
    "azimuth_step_deg",
    "beamwidth_deg",
    "carrier_hz",
]
_NAMES = {
    "azimuth_deg": ("azimuth", "azimuths", "az", "bearing"),
    "time": ("time", "times", "timestamp", "timestamps"),
    "latitude": ("latitude", "lat"),
    "longitude": ("longitude", "lon"),
    "heading_deg": ("heading",),
}
_RANGES = "range", "ranges"
_ROLES = _NAMES | {"range": _RANGES}
_ON_EARTH = {"latitude": (-90, 90), "longitude": (-180, 360)}
_METRES = {"m": 1, "meter": 1, "metre": 1, "km": 1000, "kilometer": 1000, "kilometre": 1000}
_SECONDS = {"": 1, "s": 1, "sec": 1, "second": 1, "ms": 1e-3, "millisecond": 1e-3, "us": 1e-6}
_SECONDS |= {"microsecond": 1e-6, "ns": 1e-9, "nanosecond": 1e-9}
_SECONDS |= {"min": 60, "minute": 60, "h": 3600, "hour": 3600, "day": 86400}


class PositionError(InputError):
    """A latitude or longitude that is nowhere on the earth."""


def read_arrays(kind: str, arrays: list[Array], options: FileOptions) -> Recording:
    """The samples among a file's arrays, with what the others say about them."""
    options.allow(kind, *axes.OPTIONS, *OPTIONS)
    samples = choose_samples(arrays, options.variable)
    others = [array for array in arrays if array is not samples]
    if others or kind != "NumPy":  # an .npy file's array has only the file's name
        samples = replace(samples, units=samples.units or name_and_units(samples.own_name)[1])
    recording = axes.arrange(kind, samples, options)
    if (options.range_axis, options.frame_axis, options.cells) == (None, None, None):
        _refuse_range_along_frames(recording, samples, others)
    return with_geometry(recording, others, options)


def _refuse_range_along_frames(recording: Recording, samples: Array, others: list[Array]) -> None:
    """MATLAB's custom is a column for each pulse, which the file's own ranges give away."""
    frames, cells = recording.frames, recording.cells
    for array in _called(_near(recording, others), _RANGES):
        fits_frames = array.size == frames != cells and frames in samples.shape
        if fits_frames and _evenly_spaced(array):
            raise SettingError(
                f"{samples} would be read as {frames} frames of {cells} cells, but {array.name} "
                f"has {frames} values: set range_axis to {samples.shape.index(array.size)}, or to "
                f"{samples.shape.index(cells)} if each is a frame's range"
            )


def with_geometry(recording: Recording, others: list[Array], options: FileOptions) -> Recording:
    """Add what the other arrays, or columns, of the recording's file say about its frames.

    One that is found by its name and cannot be used is left out, with a remark. One that an
    option names is refused.
    """
    near = _near(recording, others)
    settings = recording.settings | _single_settings(near)
    per_frame, remarks = {}, list(recording.remarks)
    try:
        settings |= _range_settings(recording, near)
    except InputError as error:
        remarks.append(f"Not used: {error}")
    for keyword, (array, asked) in _chosen(others, near, options).items():
        try:
            per_frame[keyword] = _for_each_frame(keyword, array, asked, recording)
        except InputError as error:
            if asked:
                raise
            if array.size > 1:
                remarks.append(f"Not used: {error}")
    if not {"latitude", "longitude"} <= per_frame.keys():
        per_frame = {k: v for k, v in per_frame.items() if k not in ("latitude", "longitude")}
    if "azimuth_deg" in per_frame:
        settings.pop("azimuth_step_deg", None)
    elif "azimuth_step_deg" not in settings:  # a beam makes dwells only if it turns
        settings.pop("beamwidth_deg", None)
    if "range_step_m" not in settings:
        settings.pop("range_start_m", None)
    return replace(recording, settings=settings, per_frame=per_frame, remarks=tuple(remarks))


def role_of(name: str) -> str | None:
    """What an array of that name would give: "range", or a keyword of ``Detector.process``."""
    bare = name_and_units(name)[0]
    return next((role for role, names in _ROLES.items() if bare in names), None)


def range_axis(ranges: NDArray[Any], cells: int) -> dict[str, float]:
    """Ranges in metres as detector settings, if they are evenly spaced."""
    if ranges.shape != (cells,) or cells < 2:
        return {}
    step = (float(ranges[-1]) - float(ranges[0])) / (cells - 1)
    if not (step > 0 and np.allclose(np.diff(ranges), step, rtol=0.1)):
        return {}
    return {"range_start_m": float(ranges[0]), "range_step_m": step}


def _single_settings(arrays: list[Array]) -> dict[str, float]:
    single = [array for array in arrays if array.size == 1 and not array.is_complex]
    found = {name: [a for a in single if a.own_name == name] for name in _SETTINGS}
    stated = {name: float(held[0].load().item()) for name, held in found.items() if len(held) == 1}
    return {name: value for name, value in stated.items() if abs(value) > 0}  # 0 or NaN: not known


def _range_settings(recording: Recording, arrays: list[Array]) -> dict[str, float]:
    ranges = [array for array in _called(arrays, _RANGES) if array.size == recording.cells]
    if len(ranges) != 1:
        return {}
    if not (spacing := _evenly_spaced(array := ranges[0])):
        raise InputError(f"{array.name} does not rise in even steps")
    if (metres := _METRES.get(_units(array).removesuffix("s"))) is None:
        raise InputError(f"{array.name} is not stated to be in metres; end its name in _m or _km")
    return {name: metres * value for name, value in spacing.items()}


def _evenly_spaced(ranges: Array) -> dict[str, float]:
    """``range_axis``, in the array's own units."""
    if ranges.is_complex:
        return {}
    return range_axis(np.ma.filled(ranges.load().astype(float), np.nan).ravel(), ranges.size)


def _near(recording: Recording, arrays: list[Array]) -> list[Array]:
    """Those in the samples' group or above it. Another group's are about another recording."""
    return [a for a in arrays if recording.name.startswith(a.name.removesuffix(a.own_name))]


def _called(arrays: Iterable[Array], names: tuple[str, ...]) -> list[Array]:
    return [array for array in arrays if name_and_units(array.own_name)[0] in names]


def _units(array: Array) -> str:
    return array.units.lower() or name_and_units(array.own_name)[1].lower()


def _chosen(
    arrays: list[Array], near: list[Array], options: FileOptions
) -> dict[str, tuple[Array, bool]]:
    """The array for each keyword of ``Detector.process``, and whether an option named it."""
    asked = {"azimuth_deg": options.azimuths, "time": options.times}
    asked |= dict.fromkeys(("latitude", "longitude"), options.positions)
    asked |= {"heading_deg": options.headings}
    chosen = {}
    for keyword, name in asked.items():
        if name is None and len(called := _called(near, _NAMES[keyword])) == 1:
            chosen[keyword] = called[0], False
        elif name not in (None, "none") and keyword in ("latitude", "longitude"):
            chosen[keyword] = _coordinate(arrays, str(name), int(keyword == "longitude")), True
        elif name not in (None, "none"):
            chosen[keyword] = find(arrays, str(name)), True
    return chosen


def _coordinate(arrays: list[Array], names: str, which: int) -> Array:
    """Latitude (0) or longitude (1), from two arrays or from one whose last axis holds both."""
    if names.count(",") == 1:
        return find(arrays, names.split(",")[which])
    both = find(arrays, names)
    if both.shape[-1:] != (2,):
        raise InputError(f"positions takes two names, or rows of latitude and longitude: {both}")
    return replace(both, shape=both.shape[:-1], take=lambda index: both.take((*index, which)))


def _for_each_frame(keyword: str, array: Array, asked: bool, recording: Recording) -> Series:
    frames, spokes = recording.frames or 0, recording.spokes
    shape = tuple(size for size in array.shape if size > 1)
    turns = frames // spokes if spokes else 0
    by_turn = bool(spokes) and keyword != "azimuth_deg" and shape == (turns,)
    by_spoke = keyword == "azimuth_deg" and shape == (spokes,)
    fits = array.size == frames and (len(shape) < 2 or spokes in shape)
    if array.is_complex or not (fits or by_turn or by_spoke):
        raise InputError(f"{array} does not have one value for each of the {frames} frames")
    values = np.ma.filled(array.load().astype(float), np.nan).reshape(shape)
    values = (values if shape[-1:] == (spokes,) else values.T).ravel()
    if keyword in ("azimuth_deg", "time") and not np.isfinite(values).all():
        raise InputError(f"{array.name} has no value at {np.argmin(np.isfinite(values))}")
    values = _seconds(array, values) if keyword == "time" else _degrees(array, values, asked)
    if keyword in _ON_EARTH:
        _check_position(keyword, array, values)
    if by_turn:
        return _between_turns(values, np.arange(frames) / (spokes or 1), keyword == "time")
    return np.resize(values, frames)


def _check_position(keyword: str, array: Array, values: Series) -> None:
    low, high = _ON_EARTH[keyword]
    if (outside := values[(values < low) | (values > high)]).size:
        swapped = keyword == "latitude" and abs(outside[0]) <= 360
        raise PositionError(
            f"{array.name} gives a {keyword} of {outside[0]:g}, which is not from {low} to {high}"
            + ("; are latitude and longitude swapped?" if swapped else "")
        )


def _between_turns(values: Series, turned: Series, is_time: bool) -> Series:
    """A turn's time is that of its first spoke. Its position and heading are at its middle."""
    if is_time:
        ends = np.append(values, 2 * values[-1] - values[-2])
        return np.interp(turned, np.arange(len(ends)), ends)
    known = np.isfinite(values)
    values[known] = np.unwrap(values[known], period=360)
    between: Series = np.interp(turned, np.arange(len(values)) + 0.5, values)
    return np.asarray(wrapped(between))


def _degrees(array: Array, values: Series, asked: bool) -> Series:
    units, largest = _units(array), np.abs(values[np.isfinite(values)]).max(initial=0)
    if units.startswith("rad"):
        return values * degrees(1)
    if units.startswith(("deg", "°")):
        return values
    placed = name_and_units(array.own_name)[0] in (*_NAMES["latitude"], *_NAMES["longitude"])
    if units or largest > 720 or (0 < largest < 6.3 and not (asked or placed)):
        raise InputError(
            f"{array.name} reaches {largest:g} {units}".rstrip()
            + ", so may not be in degrees; end its name in _deg or _rad"
        )
    return values


def _seconds(array: Array, values: Series) -> Series:
    unit, _, epoch = _units(array).partition(" since ")
    scale = _SECONDS.get(unit, _SECONDS.get(unit.removesuffix("s")))
    try:
        start = datetime.fromisoformat(epoch.upper().removesuffix("UTC").strip() or "1970-01-01")
    except ValueError:
        scale = None
    if scale is None:
        raise InputError(f"{array.name} is in {array.units or unit!r}, not seconds")
    seconds: Series = values * scale + start.replace(tzinfo=start.tzinfo or UTC).timestamp()
    if np.abs(seconds).max() >= 1e10:
        raise InputError(f"{array.name} is too large for seconds; end its name in _ms, _us or _ns")
    if (back := np.flatnonzero(np.diff(seconds) < 0)).size or seconds[0] == seconds[-1]:
        raise InputError(f"{array.name} does not go forward at {back[0] + 1 if back.size else 1}")
    return seconds
