"""What is known of a sector's clutter beside its level."""

from math import log
from typing import NamedTuple

from seaspike.kernels.compiling import Floats, Real

UNIT, LOG_FACTOR = range(2)  # and then WEIGHT and SLOPE, as in a rule


class Law(NamedTuple):
    """For each tile: the mean power over the profile, the log of the threshold factor, the weight
    of the reference window's level, and how fast that log grows with rarity.
    """

    tiles: Floats  # (UNIT or LOG_FACTOR or WEIGHT or SLOPE, tiles)
    shapes: Real  # each zone's K shape


def rarity(rate: float) -> float:
    """A false alarm rate as the log of the threshold that gives it in noise."""
    return log(-log(rate))
