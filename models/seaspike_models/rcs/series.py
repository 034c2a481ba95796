"""Measured RCS series, a folder a class: reading them, and dividing them without leaks."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seaspike.errors import InputError, SeaspikeError, SettingError
from seaspike.files.faults import reading
from seaspike.rcs.measurements import Source
from seaspike.rcs.model import UNKNOWN
from seaspike.rcs.options import ReadOptions
from seaspike.rcs.reading import read_measurements

Series = NDArray[np.float64]
Group = list[Series]
"""Series that belong together: those of one file, or of one class."""

MOST_FOLDS = 4
MAX_CLASSES = 200
SHORTEST_WINDOW, LONGEST_WINDOW = 16, 1000  # unless one is asked for
_HIDDEN = (".", "~$", "__")
_NOTES = ("readme", "licence", "license", "thumbs", "desktop")
_NOT_DATA = (".md", ".pdf", ".png", ".jpg", ".jpeg", ".json", ".yaml", ".yml", ".toml", ".py", ".m")


class Fold(NamedTuple):
    """Each class's series to learn from, and to test on."""

    known: list[Group]
    held: list[Group]


def class_files(folder: Path) -> dict[str, list[Path]]:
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
        if home.name.lower() == UNKNOWN:
            raise InputError(f"{home}: a model says {UNKNOWN!r} of what is in no class; rename it")
        files = [path for path in sorted(home.rglob("*")) if path.is_file()]
        classes[home.name] = [path for path in files if _is_data(path.relative_to(home))]
        if not classes[home.name]:
            raise InputError(f"{home} holds no file of measurements")
    return classes


def _is_data(path: Path) -> bool:
    hidden = any(part.startswith(_HIDDEN) for part in path.parts)
    return not (hidden or path.stem.lower() in _NOTES or path.suffix.lower() in _NOT_DATA)


def read_classes(
    files: dict[str, list[Path]], options: ReadOptions
) -> tuple[dict[str, list[Group]], Counter[Source]]:
    """Each class's series, file by file; and how many files were read in each way."""
    classes: dict[str, list[Group]] = {name: [] for name in files}
    sources: Counter[Source] = Counter()
    for name, paths in files.items():
        for path in paths:
            try:
                read = read_measurements(path, options)
                if read.are_counts:
                    raise InputError("it holds histograms, and learning needs the observations")
            except SeaspikeError as error:
                raise type(error)(f"{path}: {error}") from None
            classes[name].append([series.astype(np.float64) for series in read.values])
            sources[read.source] += 1
    return classes, sources


def choose_window(classes: dict[str, list[Group]], window: int | None) -> int:
    """The window asked for, or a sixth of the shortest series that is of any use."""
    lengths = (len(series) for files in classes.values() for file in files for series in file)
    shortest = min((length for length in lengths if length >= SHORTEST_WINDOW), default=0)
    return window or int(np.clip(shortest // 6, SHORTEST_WINDOW, LONGEST_WINDOW))


def long_enough(classes: dict[str, list[Group]], window: int) -> tuple[dict[str, list[Group]], int]:
    """The series that fill a window, as a brief track's does not; and the number of the rest."""
    kept, too_short = {}, 0
    for name, files in classes.items():
        filled = ([series for series in file if len(series) >= window] for file in files)
        kept[name] = [file for file in filled if file]
        if len(kept[name]) == 1:  # its series are divided into stretches, one to hold out
            kept[name] = [[series for series in kept[name][0] if len(series) >= 2 * window]]
        if not any(kept[name]):
            longest = max(len(series) for file in files for series in file)
            raise SettingError(
                f"class {name!r} needs two files with {window} observations, or one with "
                f"{2 * window}, and its longest series has {longest}; set a shorter window"
            )
        too_short += sum(map(len, files)) - sum(map(len, kept[name]))
    return kept, too_short


def divide(classes: dict[str, list[Group]], window: int) -> list[Fold]:
    """Hold out whole files where a class has several, and otherwise contiguous stretches.

    No observation is held out twice, and windows are cut afterwards, so none straddles two folds.
    """
    room = (len(f) if len(f) > 1 else min(map(len, f[0])) // window for f in classes.values())
    count = min(MOST_FOLDS, *room)

    def part(files: list[Group], at: int) -> Group:
        if len(files) > 1:
            return [series for file in files[at::count] for series in file]
        return [np.array_split(series, count)[at] for series in files[0]]

    def rest(files: list[Group], held: int) -> Group:
        return [series for at in range(count) if at != held for series in part(files, at)]

    return [
        Fold([rest(f, at) for f in classes.values()], [part(f, at) for f in classes.values()])
        for at in range(count)
    ]
