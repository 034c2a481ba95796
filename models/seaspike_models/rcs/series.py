"""Measured RCS series, a folder a class: reading them, and dividing them without leaks."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from seaspike.errors import InputError, SeaspikeError, SettingError
from seaspike.files.faults import reading
from seaspike.rcs.measurements import read_measurements
from seaspike.rcs.options import Reading

Series = NDArray[np.float64]
Group = list[Series]
"""Series that are held out together: those of one file, or one stretch."""

MOST_FOLDS = 4
MAX_CLASSES = 200
_HIDDEN = (".", "~$", "__")
_NOTES = ("readme", "licence", "license", "thumbs", "desktop")
_NOT_DATA = (".md", ".pdf", ".png", ".jpg", ".jpeg", ".json", ".yaml", ".yml", ".toml", ".py", ".m")


def read_classes(folder: Path, options: Reading) -> dict[str, list[Group]]:
    """Each class's files. Hidden files, notes, pictures and scripts are passed over."""
    with reading("input"):
        folders = [path for path in sorted(folder.iterdir()) if path.is_dir()]
    folders = [path for path in folders if not path.name.startswith(_HIDDEN)]
    if not 2 <= len(folders) <= MAX_CLASSES:
        raise InputError(
            f"{folder} needs 2 to {MAX_CLASSES} folders, one a class, and has {len(folders)}"
        )
    classes = {}
    for home in folders:
        files = [path for path in sorted(home.rglob("*")) if path.is_file()]
        files = [path for path in files if _is_data(path.relative_to(home))]
        if not files:
            raise InputError(f"{home} holds no file of measurements")
        classes[home.name] = [_read(path, options) for path in files]
    return classes


def _is_data(path: Path) -> bool:
    hidden = any(part.startswith(_HIDDEN) for part in path.parts)
    return not (hidden or path.stem.lower() in _NOTES or path.suffix.lower() in _NOT_DATA)


def _read(path: Path, options: Reading) -> Group:
    try:
        read = read_measurements(path, options)
        if read.are_counts:
            raise InputError("it holds histograms, and learning needs the observations")
    except SeaspikeError as error:
        raise type(error)(f"{path}: {error}") from None
    return list(read.values.astype(np.float64))


def choose_window(classes: dict[str, list[Group]], window: int | None) -> int:
    """The window asked for, or one that suits the series; provided that every class has room."""
    shortest = {name: min(len(file[0]) for file in files) for name, files in classes.items()}
    window = window or int(np.clip(min(shortest.values()) // 6, 16, 1000))
    for name, files in classes.items():
        needed = window if len(files) > 1 else 2 * window
        if shortest[name] < needed:
            raise SettingError(
                f"class {name!r} has a series of {shortest[name]} observations, and a window of "
                f"{window} needs {needed}; set a shorter window"
            )
    return window


def folds(classes: dict[str, list[Group]], window: int) -> list[list[Group]]:
    """[fold][class]: whole files where a class has several, otherwise contiguous stretches.

    No observation is in two folds, and windows are cut afterwards, so none straddles two.
    """
    room = (len(f) if len(f) > 1 else len(f[0][0]) // window for f in classes.values())
    count = min(MOST_FOLDS, *room)
    return [
        [
            [series for file in files[fold::count] for series in file]
            if len(files) > 1
            else [np.array_split(series, count)[fold] for series in files[0]]
            for files in classes.values()
        ]
        for fold in range(count)
    ]
