"""Log video: counts that rise with power, on a curve whose steepness may not be known."""

from math import exp, log
from typing import Any

import numpy as np
from numpy import float32
from numpy.typing import NDArray

from seaspike.kernels import logarithm
from seaspike.kernels.compiling import Floats, Real, inner_kernel, lean_kernel, read_only
from seaspike.kernels.threads import by_rows
from seaspike.pulses.blanking import BLANK_RUN, blank_floor, is_stuck
from seaspike.snapshot import Stateful

NEPERS_PER_DB = log(10) / 20  # of amplitude
USUAL_SPREAD_DB = 5.5  # from the 70th to the 97th percentile; 4.6 in noise
_STRETCH = 64  # cells over which the clutter is taken to be level
_WIDEST = float32(20)  # nepers either side of the first counts: 174 dB


class LogCurve(Stateful):
    """Turns counts into amplitudes, at the steepness which makes their spread a sea's.

    That need only be rough: thresholds come from the video's own percentiles and tail.
    """

    saved = ("db_per_count", "centre", "log_spread", "readings", "cells_to_wait")

    def __init__(self, db_per_count: float | None) -> None:
        self.known = db_per_count is not None
        self.db_per_count = db_per_count or 0.4
        self.centre: float | None = None  # the count whose amplitude is 1
        self.log_spread, self.readings, self.cells_to_wait = 0.0, 0, 0

    def learn(self, counts: NDArray[Any]) -> None:
        """Keep the steepness until it is clearly wrong, since the clutter map rests on it."""
        if self.centre is None and counts.min() < counts.max():
            self.centre = float(np.median(counts[:: max(1, len(counts) // 4)]))
        self.cells_to_wait -= counts.size
        if self.known or self.cells_to_wait > 0 or not (spread := _spread(counts)):
            return
        self.readings += 1
        self.cells_to_wait = min(2**12 << min(self.readings, 10), 2**21 + 12345)
        self.log_spread += (log(spread) - self.log_spread) / min(self.readings, 16)
        measured = USUAL_SPREAD_DB / exp(self.log_spread)
        if self.readings == 1 or not 0.55 < measured / self.db_per_count < 1.8:
            self.db_per_count = measured

    def amplitude(self, counts: NDArray[Any]) -> Floats:
        """A spoke that never changes is blanked, as is a long run of zeros amid clutter."""
        out, steepness = np.empty(counts.shape, np.float32), self.db_per_count * NEPERS_PER_DB
        given = read_only(counts), self.centre or 0.0, steepness, out
        by_rows(_amplitudes, out.size)(*given, 0, len(out))
        return out

    def levels(self, power: Real) -> Real:
        """From squared amplitudes to powers if the steepness is known, and otherwise to counts."""
        if self.known:
            gain: float = 10 ** min((self.centre or 0.0) * self.db_per_count / 10, 280)
            return power * gain
        counts = np.array(power, order="C")
        _to_counts(counts.ravel(), self.centre or 0.0, 10 / self.db_per_count)
        return counts


@lean_kernel
def _to_counts(power: Real, centre: float, counts_a_decade: float) -> None:
    for j in range(len(power)):
        power[j] = centre + np.log10(power[j]) * counts_a_decade


def _spread(counts: NDArray[Any]) -> float:
    """The counts from the 70th to the 97th percentile, in the livelier stretches of range."""
    rows, width = counts[:: max(1, counts.size // 2**13), : 2**15], min(_STRETCH, counts.shape[1])
    stretches = np.sort(rows[:, : rows.shape[1] // width * width].reshape(-1, width).astype("f"))
    spreads = stretches[:, int(0.97 * (width - 1))] - stretches[:, int(0.69 * (width - 1))]
    spreads = np.sort(spreads[spreads > 0])
    return float(spreads[int(0.65 * len(spreads))]) if len(spreads) else 0.0


@lean_kernel
def _amplitudes(
    counts: NDArray[Any], centre: float, steepness: float, out: Floats, first: int, stop: int
) -> None:
    for row in range(first, stop):
        spoke, amplitude = counts[row], out[row]
        for cell in range(len(spoke)):
            nepers = (float32(spoke[cell]) - float32(centre)) * float32(steepness)
            nepers = nepers if nepers < _WIDEST else _WIDEST
            amplitude[cell] = logarithm.exp(nepers if nepers > -_WIDEST else -_WIDEST)
        zeros = np.int32(0)
        for cell in range(len(spoke)):
            zeros = np.int32(zeros + (spoke[cell] == 0))
        if is_stuck(spoke):
            amplitude[:] = np.nan
        elif zeros >= BLANK_RUN and _has_gaps(spoke, int(zeros)):
            blank_floor(amplitude)


@inner_kernel
def _has_gaps(spoke: NDArray[Any], zeros: int) -> bool:
    """Whether its zeros lie in a few long runs, and so are not the foot of its clutter."""
    runs = np.int32(0)
    for cell in range(1, len(spoke)):
        runs = np.int32(runs + ((spoke[cell] == 0) & (spoke[cell - 1] != 0)))
    return bool(zeros < 0.4 * len(spoke) and runs < 2 + len(spoke) // 32)
