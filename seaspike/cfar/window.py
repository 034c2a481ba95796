"""The reference window: its size, and which cells it holds."""

from functools import lru_cache
from math import ceil
from typing import NamedTuple, get_args

from seaspike.errors import InputError
from seaspike.kernels.compiling import inner_kernel
from seaspike.settings import EPS, MIN_PTS, REFERENCE_CELLS, Method, Settings

DBSCAN, CA, GO, SO, OS, CMLD = range(6)  # in the order of settings.Method
MIN_REFERENCE_CELLS = 4


class Window(NamedTuple):
    """A method and its parameters, in the form that the kernels take."""

    method: int
    size: int  # reference cells, over both sides
    guard: int  # guard cells on each side
    eps: float
    min_pts: int
    keep: int  # os takes the keep-th smallest cell; cmld averages the keep smallest


@lru_cache(maxsize=256)
def fit_window(settings: Settings, cells: int | None = None) -> Window:
    """The window that the settings ask for, shrunk in proportion if ``cells`` cannot hold it."""
    asked = size = settings.reference_cells or REFERENCE_CELLS
    if cells is not None:
        if cells < (least := min_cells(settings)):
            raise InputError(
                f"a frame of {cells} cells is too short: the minimum is {least}, "
                f"with {settings.guard_cells} guard cells"
            )
        size = min(asked, (cells - settings.guard_cells - 1) // 2 * 2)
    if settings.method == "os":
        keep = ceil(size * (settings.rank / asked if settings.rank else 60 / 64) - 0.5)
    elif settings.censor is None:
        keep = size - max(1, round(size / 64))
    else:
        keep = size - round(size * settings.censor / asked)
    method, guard = get_args(Method).index(settings.method), settings.guard_cells // 2
    return Window(method, size, guard, settings.eps, settings.min_pts, max(1, keep))


def looks_further(settings: Settings) -> bool:
    """Whether the threshold may lean on the wider sea, as it does until a user sets the window."""
    given = settings.method, settings.reference_cells, settings.eps, settings.min_pts
    return given == ("dbscan", None, EPS, MIN_PTS)


def min_cells(settings: Settings) -> int:
    """The shortest frame that holds a window."""
    return MIN_REFERENCE_CELLS + settings.guard_cells + 1


@inner_kernel
def shrunk(window: Window, points: int) -> Window:
    """The largest window, up to this one, that so many live cells can hold."""
    size = min(window.size, (points - 2 * window.guard - 1) // 2 * 2)
    keep = max(1, window.keep * size // window.size)
    return Window(window.method, size, window.guard, window.eps, window.min_pts, keep)


@inner_kernel
def bounds(window: Window, cell: int, cells: int) -> tuple[int, int, int, int]:
    """Return (a, b, c, d): the reference cells are [a, b) and [c, d).

    Near a frame's end, the other side makes up the number, so one factor serves every cell.
    """
    b, c = max(cell - window.guard, 0), min(cell + window.guard + 1, cells)
    after = min(window.size - min(window.size // 2, b), cells - c)
    return b - (window.size - after), b, c, c + after
