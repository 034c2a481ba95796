"""The receiver's DC offset: the centre of the clutter in the I/Q plane."""

from typing import Any, NamedTuple

import numpy as np
from numpy import float32

from seaspike.kernels.compiling import Floats, inner_kernel, kernel
from seaspike.pulses.blanking import is_stuck
from seaspike.pulses.frames import Frames

REMEMBERED_SAMPLES = 2**15
# Once it is well known, it is measured after so many messages, and between so many cells.
SETTLED_MESSAGES, SETTLED_CELLS = 16, (2**15, 2**18)


class Centre(NamedTuple):
    offset: complex = 0j
    spread: float = 1.0  # of the samples about it
    sums: tuple[float, ...] = (0.0,) * 4  # the samples pooled, and their totals of I, Q and spread
    wait: int = 0  # cells, before it is measured again


class Offset:
    """Pools each message's centre, so that frames too short to find it can still use it."""

    def __init__(self) -> None:
        self.centre, self.cells = Centre(), 0  # since it was measured

    def find(self, frames: Frames, afresh: bool = False) -> Centre:
        """The centre for these frames. ``keep`` it once they are known to be good."""
        if self.cells + frames.size < self.centre.wait and not afresh:
            return self.centre
        centre, spread, samples = find_centre(frames)
        count, i, q, spreads = self.centre.sums
        if not spread > 0:
            return Centre(centre, 1.0, self.centre.sums)
        kept = min(1.0, REMEMBERED_SAMPLES / (count + samples))
        count, spreads = count * kept + samples, spreads * kept + samples * spread
        total = complex(i, q) * kept + samples * centre
        pooled = _choose(total / count, spreads / count, count, 0j)
        offset = _choose(centre, spread, samples, pooled)
        if offset != pooled:  # the receiver has changed
            count, total, spreads = samples, samples * centre, samples * spread
        wait = min(max(SETTLED_MESSAGES * frames.size, SETTLED_CELLS[0]), SETTLED_CELLS[1])
        wait = wait if count > REMEMBERED_SAMPLES / 8 else 0
        return Centre(offset, spread, (count, total.real, total.imag, spreads), wait)

    def keep(self, centre: Centre, cells: int) -> None:
        self.cells = self.cells + cells if centre is self.centre else 0
        self.centre = centre

    def state(self) -> list[Any]:
        return [self.cells, self.centre.offset.real, self.centre.offset.imag, *self.centre[1:]]

    def restore(self, state: list[Any]) -> None:
        self.cells, i, q, spread, sums, wait = state
        self.centre = Centre(complex(i, q), spread, tuple(sums), wait)


def _choose(centre: complex, spread: float, samples: float, assumed: complex) -> complex:
    """The centre where it is surely not the assumed offset, and far enough from it to matter."""
    doubt = max(50 / samples, 0.02) ** 0.5 * spread
    return centre if abs(centre - assumed) > doubt else assumed


@kernel
def find_centre(frames: Frames) -> tuple[complex, float, float]:
    """The spatial median of some samples, their spread about it, and their number.

    Unlike a mean it ignores targets, and it leans on the quietest cells.
    """
    count, cells = frames.shape
    wanted = min(max(256, frames.size // 64), 8192)
    rows = min(count, max(16, wanted // cells))
    pairs = min(cells // 2, wanted // rows // 2)
    sample, size = np.empty((2, 2 * rows * pairs), float32), 0
    stride = cells // 2 / pairs
    for row in range(rows):
        frame = frames[row * count // rows]
        for pair in range(0 if is_stuck(frame) else pairs):
            cell = int((pair + 0.5) * stride)
            for value in frame[cell], frame[cells - 1 - cell]:  # the same if the frame is reversed
                if value != 0:
                    sample[0, size], sample[1, size] = value.real, value.imag
                    size += 1
    if not size:
        return 0j, 0.0, 0.0
    centre, spread = _spatial_median(sample[0, :size], sample[1, :size])
    return centre, spread, float(size)


@inner_kernel
def _spatial_median(x: Floats, y: Floats) -> tuple[complex, float]:
    """Weiszfeld's iteration, with weights capped so that it cannot stick to one ADC level."""
    centre_x = centre_y = spread = float32(0)
    for j in range(len(x)):
        spread += (abs(x[j]) + abs(y[j])) / float32(len(x))
    for _ in range(10):
        scale = float32(1) / spread
        move_x = move_y = weights = float32(0)
        for j in range(len(x)):
            dx, dy = (x[j] - centre_x) * scale, (y[j] - centre_y) * scale
            weight = float32(1) / np.sqrt(dx * dx + dy * dy + float32(0.1))
            move_x += weight * dx
            move_y += weight * dy
            weights += weight
        centre_x += spread * move_x / weights
        centre_y += spread * move_y / weights
        spread *= float32(len(x)) / weights
        if max(abs(move_x), abs(move_y), 0.1 * abs(weights - len(x))) < 0.003 * weights:
            break
    return complex(centre_x, centre_y), float(spread)
