"""Finding land: echoes far above the sea, in a pattern that stays, larger than any ship.

Rain and rough water are as bright and as wide, but their pattern is new at every look.
"""

from math import prod, radians

import numpy as np
from numpy.typing import NDArray

from seaspike.clutter.ground import BLANK, BLOCK_CELLS, STEPS, Bytes, Ground
from seaspike.clutter.robust import DB
from seaspike.clutter.ships import LONGEST_M, longest_cells
from seaspike.kernels.compiling import Flags, Indices, inner_kernel, kernel, lean_kernel
from seaspike.settings import Settings
from seaspike.tracking.linking import link
from seaspike.tracking.rasters import flags_of, runs_of
from seaspike.tracking.rows import Rows

BRIGHT, FAINT = 10 * DB * STEPS, 3 * DB * STEPS  # over the sea in front: a shore, and inland
GLARING = 23 * DB * STEPS
LIKELY, FIXED = 145, 0.66 * 255  # the agreement around one block, and over a whole patch
SHADOWED = 0.6  # the share of land around a place, past which it is land in shadow
SPREAD_DEG = 6.0  # that the beam and its side lobes may add to a ship

PATCH = np.dtype(
    [
        ("whole", "i8", 4),  # its first and last rows, and its first and last blocks
        ("shore", "i8", 4),  # likewise, of its bright places
        ("runs", "i8"),
        ("shore_places", "i8"),
        ("agreement", "i8"),  # summed over those
    ]
)


def find_land(ground: Ground, settings: Settings, brief: bool, under_way: bool) -> Flags | None:
    """A flag for each place of the ground that is land or next to it; None if none is.

    With ``brief``, the looks were too close in time for a sea's pattern to change. Land must then
    be glaring, and lie behind a long stretch of sea.
    """
    bearings, longest = len(ground.looks), longest_cells(settings.range_step_m) // BLOCK_CELLS + 1
    if bearings > 1 and settings.range_step_m:
        longest = max(round(1.25 * LONGEST_M / settings.range_step_m / BLOCK_CELLS), 8)
    # Only a pattern that has held for a while tells low ground from a rough sea.
    low_ground = BRIGHT if under_way or brief else FAINT
    first = _blind_blocks(ground) if bearings > 1 else 0
    height, count = _over_the_sea(ground.level, first, low_ground)
    if count <= longest * 0.7:
        return None
    again = np.arange(bearings * 9 // 8) % bearings  # so that it joins across north
    runs = runs_of(_likely_land(ground, height)[again])
    patches = np.zeros(link(runs, height.shape[1], 0, 1.0), PATCH)
    _measure(runs, height, ground.agreement, patches)

    is_land = patches["agreement"] > FIXED * patches["shore_places"]
    for number in is_land.nonzero()[0].tolist():
        first_row, last_row, first, last = patches["shore"][number].tolist()
        is_wide = _is_wide((last_row - first_row) * 360 / bearings, first, settings)
        is_land[number] = last - first >= longest or is_wide
        if brief and is_land[number]:
            top, bottom, near, far = patches["whole"][number].tolist()
            usual_height = np.median(height[again[top : bottom + 1], near : far + 1])
            is_land[number] = first > longest and usual_height > GLARING
    if not is_land.any():
        return None
    land = flags_of(runs, is_land[runs["group"]], (len(again), height.shape[1]), border=1)
    land[: len(land) - bearings] |= land[bearings:]
    return land[:bearings]


def _likely_land(ground: Ground, height: NDArray[np.int16]) -> Flags:
    """Raised places whose surroundings keep their pattern, and the shadows among them."""
    window = (5, 9) if len(ground.looks) > 1 else (1, 25)
    raised = (height > 0) & (ground.looks >= 2)[:, None]
    steadiness = (ground.agreement - np.int16(LIKELY)) * raised
    likely = raised & _sum_exceeds(steadiness, *window, 0)
    return likely | _sum_exceeds(likely.astype(np.int16), *window, int(SHADOWED * prod(window)))


@kernel
def _sum_exceeds(values: NDArray[np.int16], rows: int, blocks: int, limit: int) -> Flags:
    """Over a window about each place. Bearings wrap, and the end blocks repeat."""
    width, half = values.shape[1], blocks // 2
    exceeds, padded = np.empty(values.shape, np.bool_), np.empty(width + 2 * half, np.int16)
    across, total = padded[half : half + width], np.empty(width, np.int16)
    for row in range(len(values)):
        for block in range(width):
            across[block] = total[block] = 0
        for k in range(rows):
            _add(values[(row + k - rows // 2) % len(values)], across)
        for k in range(half):
            padded[k], padded[-1 - k] = across[0], across[-1]
        for k in range(blocks):
            _add(padded[k:], total)
        for block in range(width):
            exceeds[row, block] = total[block] > np.int16(limit)
    return exceeds


@inner_kernel
def _add(values: NDArray[np.int16], total: NDArray[np.int16]) -> None:
    for i in range(len(total)):
        total[i] += values[i]


@lean_kernel
def _measure(runs: Rows, height: NDArray[np.int16], agreement: Bytes, patches: Rows) -> None:
    for i in range(len(runs)):
        run, patch, line = runs[i], patches[runs[i]["group"]], int(runs[i]["line"])
        row, first, last, places, total = line % len(height), run["last"], run["first"], 0, 0
        for block in range(run["first"], run["last"] + 1):
            if height[row, block] > BRIGHT:
                first, last = min(first, block), block
                places, total = places + 1, total + agreement[row, block]
        _extend(patch["whole"], not patch["runs"], line, run["first"], run["last"])
        if places:
            _extend(patch["shore"], not patch["shore_places"], line, first, last)
        patch["runs"] += 1
        patch["shore_places"] += places
        patch["agreement"] += total


@inner_kernel
def _extend(box: Indices, is_new: bool, row: int, first: int, last: int) -> None:
    if is_new:
        box[0], box[2] = row, first
    box[1], box[2], box[3] = row, min(box[2], first), max(box[3], last)


def _blind_blocks(ground: Ground) -> int:
    """Those before the sea is at its strongest all round, where the receiver is turned down."""
    near = ground.level[ground.looks > 0][::8, : ground.level.shape[1] // 3]
    if not len(near):
        return 0
    usual = np.sort(near, axis=0)[len(near) // 3]
    return int(np.argmax(usual >= usual.max() - FAINT))


def _is_wide(width_deg: float, block: int, settings: Settings) -> bool:
    angle = radians(width_deg - max(SPREAD_DEG, 4 * (settings.beamwidth_deg or 0)))
    cell_m = settings.range_step_m or LONGEST_M / longest_cells(settings.range_step_m)
    range_m = (settings.range_start_m or 0) + cell_m * BLOCK_CELLS * block
    return angle > 0 and angle * range_m > LONGEST_M


@kernel
def _over_the_sea(
    level: NDArray[np.int16], first: int, low_ground: float
) -> tuple[NDArray[np.int16], int]:
    """The height of each block that stands over the sea in front of it, and how many are bright."""
    height, bright = np.zeros(level.shape, np.int16), 0
    for row in range(len(level)):
        sea, seen, inland = 0.0, 0, 0
        for block in range(first, level.shape[1]):
            if level[row, block] == BLANK:
                continue
            over = level[row, block] - sea
            if seen > 8 and over > (FAINT if inland > 0 else BRIGHT):
                height[row, block], bright = min(over, 2**15 - 1), bright + 1
                inland = min(inland + 1, 16)
            elif inland > 4:  # a shadow, perhaps
                inland -= 4
            elif seen > 8 and over > low_ground:  # land only if it joins some that is brighter
                height[row, block], inland = over, 0
                sea += over * 0.01
            else:
                inland = 0
                seen += 1
                sea += over * max(1 / seen, 0.1 if over > 0 else 0.15)
    return height, bright
