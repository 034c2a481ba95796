"""Each bin's law: a Weibull line through its counted tail, and what is allowed for beyond it.

The terms are those of ``spectrum.py``. "Heavy" is how far a spread exceeds that of noise, which
is 1.
"""

import math

import numpy as np

from seaspike.clutter.doppler.spectrum import LOWEST_RESIDUAL, RESIDUAL_STEP, Model
from seaspike.kernels.compiling import Floats, Real, inner_kernel, kernel

# The tail is fitted between these shares of the samples. Any deeper, the few echoes of a target
# that is not yet known would count.
BODY, SHOULDER, DEEPEST = 0.1, 0.03, 1e-3
TAIL_COUNT = 16  # the fewest samples that a share may rest on
PRIOR_SPREAD, PRIOR_COUNT = 2.0, 100  # a spiky sea, worth this many samples
SHORT_CELLS = 100  # in a shorter frame, one target is enough to make a heavy tail
LONE_HEIGHT = math.log(12)  # which noise passes in 6 bins of a million

# A tail that is heavy as far as it has been counted is heavier still further on. Two distances say
# how much further: the height from the count's end to DEEPEST, and the decades from there to pfa.
CAUTION = 2.0  # of its heaviness is added to a spread, for each unit of that height
BEND, MOST_BEND = 0.4, 0.2  # likewise for each decade, and the most that one adds
REACH = 3.0  # leans that a spread is carried sideways, for each unit of either
LEAN_NOISE = 0.1  # a lean's variance in cycles, times the samples; one within it is shrunk

PLAIN_SPREAD, MOST_FOR_SPIKES, MOST_SHIFT = 1.33, 0.35, 0.7  # see ``_first_shift``
SEA_SHARE = 1 / 3  # of the false alarms go to the sea's own bins, beyond their even share
USUAL_THRESHOLD = 11  # of exp(height), give or take 40% over all settings


@kernel
def fit_tails(histograms: Floats, levels: Floats, cells: int, pfa: float, model: Model) -> None:
    """Write the model's ``origin``, ``spread``, ``lone`` and ``first_shift``.

    ``levels`` is (zones, groups), each measured from its zone's quietest.
    """
    groups, decades = levels.shape[1], math.log10(DEEPEST / pfa)
    work = np.empty((3, groups))
    anchor, heavy, spread = work[0], work[1], work[2]
    for zone in range(len(levels)):
        level, carried = levels[zone], model.spread[zone]
        samples = 1e-9 + _sum(histograms[zone, 0])  # every bin has as many
        deep = min(max(TAIL_COUNT / samples, DEEPEST), SHOULDER)
        uncounted, has_sea, mean_sea = _height(DEEPEST) - _height(deep), 0.0, 1e-9
        for k in range(groups):
            counted = _count(histograms[zone, k], samples, deep, cells)
            anchor[k], spread[k], heavy[k], model.lone[zone, k] = counted
            has_sea, mean_sea = max(has_sea, _sea(level[k])), mean_sea + _sea(level[k]) / groups

        for k in range(groups):
            around = (heavy[k - 1] + heavy[k] + heavy[(k + 1) % groups]) / 3
            bend = min(BEND * around, MOST_BEND) * max(decades, 0.0)
            spread[k] += has_sea * (CAUTION * around * uncounted + bend)
        lean = _lean(heavy, level, samples) * has_sea * min(cells / SHORT_CELLS, 1.0) ** 2
        for k in range(groups):
            carried[k] = _carried(spread, k, REACH * max(decades + uncounted, 0.0) * lean)
            # Most boats are slow, and in the sea's few spiky bins a false alarm buys the most dB.
            share = 1 + SEA_SHARE * has_sea * (_sea(level[k]) / mean_sea - 1)
            raised = math.log1p(-math.log(share) / USUAL_THRESHOLD)
            model.origin[zone, k] = anchor[k] + carried[k] * (raised - _height(BODY))
        model.first_shift[zone] = _first_shift(_sum(spread) / groups, _sum(carried) / groups)


@inner_kernel
def _sea(level: float) -> float:
    """From 0 for a bin of noise alone, to 1 for one that the sea fills."""
    return min(max(level - 0.3, 0.0), 1.0)


@inner_kernel
def _first_shift(spread: float, carried: float) -> float:
    """How far to raise a stream's log threshold until it has counted its own scores.

    The spikier a sea, the more of its rarest spikes no bin has met yet. So it is what the mean
    spread exceeds a plain sea's by, up to a limit, and all that carrying adds to that mean.
    """
    shift = min(spread - PLAIN_SPREAD, MOST_FOR_SPIKES) + carried - spread
    return min(max(shift, 0.0), MOST_SHIFT)


@inner_kernel
def _sum(values: Floats | Real) -> float:
    summed = 0.0
    for value in values:
        summed += value
    return summed


@inner_kernel
def _count(
    histogram: Floats, count: float, deep: float, cells: int
) -> tuple[float, float, float, float]:
    """What one bin's histogram says down to a share ``deep``. A prior stands in for few samples.

    That is the residual at BODY, the spread, how heavy the count alone is, and the residual of a
    lone line.
    """
    trust = count / (count + PRIOR_COUNT)
    body, start = _height(BODY), _residual_at(histogram, count, BODY)
    to_deep = (_residual_at(histogram, count, deep) - start) / (_height(deep) - body)
    to_shoulder = (_residual_at(histogram, count, SHOULDER) - start) / (_height(SHOULDER) - body)
    prior, heavy = trust + (1 - trust) * PRIOR_SPREAD, trust * max(to_deep - 1, 0.0)
    anchor = trust * start + (1 - trust) * (np.euler_gamma + body * PRIOR_SPREAD)
    inner = min(prior + trust * max(to_shoulder - 1, 0.0), 1 + cells / SHORT_CELLS)
    lone = anchor + (LONE_HEIGHT - body) * inner
    return anchor, prior + heavy, heavy, lone


@inner_kernel
def _residual_at(histogram: Floats, count: float, share: float) -> float:
    """The residual that this share of the samples exceed."""
    step, beyond = len(histogram) - 1, 0.0
    while step and beyond + histogram[step] < share * count:
        step, beyond = step - 1, beyond + histogram[step]
    # In heights a Weibull law is a straight line, so coarse steps lose nothing.
    start, end = _height((beyond + histogram[step]) / count), _height(beyond / count)
    within = max((_height(share) - start) / (end - start + 1e-12), 0.0)
    return LOWEST_RESIDUAL + RESIDUAL_STEP * min(step + within, len(histogram) - 1.0)


@inner_kernel
def _height(share: float) -> float:
    """The height that this share of the samples exceed."""
    return math.log(-math.log(min(max(share, 1e-7), 0.999)))


@inner_kernel
def _lean(heavy: Real, level: Floats, samples: float) -> float:
    """How many bins the middle of the heavy tails lies above that of the strong sea among them.

    It is 0 if spikes have the sea's own spectrum. Where crests run faster, they make one skirt
    heavy, and rarer ones run faster still, into bins where the count has met only noise.
    """
    tails = sea = 0j
    for k in range(len(heavy)):
        angle = math.tau * k / len(heavy)
        turned = heavy[k] * complex(math.cos(angle), math.sin(angle))
        tails, sea = tails + turned, sea + turned * level[k]
    between = tails * sea.conjugate()
    cycles = math.atan2(between.imag, between.real) / math.tau
    return len(heavy) * cycles**3 / (cycles**2 + LEAN_NOISE / samples)


@inner_kernel
def _carried(spread: Real, k: int, reach: float) -> float:
    """The greatest spread from bin k - reach to bin k, over at most a quarter of the bins."""
    step, left = 1 if reach > 0 else -1, min(abs(reach), len(spread) / 4)
    greatest: float = spread[k]
    while left > 0:
        near, k = spread[k], (k - step) % len(spread)
        greatest, left = max(greatest, near + (spread[k] - near) * min(left, 1.0)), left - 1
    return greatest
