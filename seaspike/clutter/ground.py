"""A fine picture of the echoes all round, and how well their pattern holds from look to look."""

import numpy as np
from numpy import float32
from numpy.typing import NDArray

from seaspike.clutter.robust import DB
from seaspike.kernels.compiling import Floats, Indices, Real, inner_kernel, kernel
from seaspike.kernels.logarithm import log
from seaspike.snapshot import Stateful

Bytes = NDArray[np.uint8]

BLOCK_CELLS, BEARINGS, MOST_PLACES = 4, 512, 2**19
STEPS = 64  # that levels are kept in, to each doubling of amplitude
BLANK = -(2**15)
RUGGED = 4 * DB * STEPS  # from a moving ship no pattern stays, so a step this big counts too
HELD_LOOKS = 4
EVERY = -2  # in place of the last bearing, for a staring radar: every dwell is a look


class Ground(Stateful):
    """A row for each bearing, and a column for each block of cells.

    ``agreement`` is how often the step to the next block has gone the remembered way, in 255ths.
    In the sea it is a half.
    """

    saved = ("level", "agreement", "looks", "last_row")

    def __init__(self, cells: int, turning: bool) -> None:
        blocks = cells // BLOCK_CELLS
        rows = min(BEARINGS, max(MOST_PLACES // max(blocks, 1), 1)) if turning else 1
        self.level = np.zeros((rows, blocks), np.int16)
        self.agreement: Bytes = np.zeros((rows, blocks), np.uint8)
        self.looks = np.zeros(rows, np.intp)
        self.last_row = -1 if turning else EVERY

    def look(self, amplitude: Floats, dwells: Indices, bearings: Real, under_way: bool) -> None:
        """At these of a message's dwells. A staring radar has no bearings."""
        maps = self.level, self.agreement, self.looks
        self.last_row = _add_looks(amplitude, dwells, bearings, self.last_row, *maps, under_way)


@kernel
def _add_looks(
    amplitude: Floats,
    dwells: Indices,
    bearings: Real,
    last: int,
    level: NDArray[np.int16],
    agreement: Bytes,
    looks: Indices,
    under_way: bool,
) -> int:
    """Add the first dwell in each bearing, to it and to any skipped; return the last bearing.

    Later ones share its pulses, or its sea. With ``last`` as EVERY, all are added.
    """
    new = np.empty(level.shape[1], float32)
    for dwell in dwells:
        row = int(bearings[dwell] * (len(looks) / 360)) % len(looks) if len(bearings) else 0
        skipped = (row - last) % len(looks)
        if row == last or not _block_levels(amplitude[dwell], new):
            continue
        for back in range(skipped if last >= 0 and skipped <= 8 else 1):
            at = (row - back) % len(looks)
            _add_look(new, looks[at], under_way, level[at], agreement[at])
            looks[at] += 1
        last = row if last != EVERY else last
    return last


@inner_kernel
def _block_levels(amplitude: Floats, out: Floats) -> bool:
    """Log amplitudes, in STEPS; false if all are blanked."""
    live = np.int32(0)
    for block in range(len(out)):
        at = BLOCK_CELLS * block
        total = amplitude[at] + amplitude[at + 1] + amplitude[at + 2] + amplitude[at + 3]
        out[block] = log(total) * float32(STEPS / np.log(2)) if total > 0 else float32(BLANK)
        live = np.int32(live + (total > 0))
    return bool(live > 0)


@inner_kernel
def _add_look(
    new: Floats, looks: int, under_way: bool, level: NDArray[np.int16], agreement: Bytes
) -> None:
    share = float32(1 / min(max(looks, 1), HELD_LOOKS))
    for block in range(len(new) - 1 if looks else 0):
        step, before = new[block + 1] - new[block], float32(level[block + 1] - level[block])
        agrees = float32(255 if step * before >= 0 or (under_way and abs(step) > RUGGED) else 0)
        agreement[block] += np.int32(np.rint((agrees - float32(agreement[block])) * share))
    agreement[-1] = agreement[-2]
    share = float32(1 / min(looks + 1, 2 if under_way else HELD_LOOKS))
    for block in range(len(new)):
        old = new[block] if level[block] == BLANK else float32(level[block])
        now = old if new[block] == BLANK and looks else new[block]
        level[block] = np.int32(np.rint(old + (now - old) * share))
