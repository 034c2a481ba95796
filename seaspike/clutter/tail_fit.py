"""From a count of the tail to a threshold. Targets put a shelf in the tail, which no sea does."""

import numpy as np

from seaspike.cfar.crossings import Crossings
from seaspike.clutter.law import rarity
from seaspike.kernels.compiling import Real

TRUSTED_EVENTS = 40
SHELF = 0.4  # of the count that is left where a tenth, or a Pareto law of index 1.5, would be
MOST_LIFT = 1.5


def first_lift(crossings: Crossings, expected: float) -> float:
    """How much to raise the thresholds of one block of a spiky sea, from its own count.

    With no history, nothing tells a target from a spike. But few of a target's echoes are only
    just over the threshold, so too many of those are the sea's.
    """
    if expected < TRUSTED_EVENTS or crossings.places.shape[1] < 2 * expected:
        return 1.0
    just_over = np.count_nonzero(crossings.powers[0] < 1.8 * crossings.powers[1])
    if just_over < SHELF * crossings.places.shape[1]:
        return 1.0
    return float(np.clip(just_over / (1.2 * expected), 1, MOST_LIFT))


def counted_threshold(
    edges: Real, events: Real, cells: Real, pfa: float, reach: float
) -> float | None:
    """The edge that a share ``pfa`` of the sea is over; None if targets hide the whole tail."""
    rate = np.minimum.accumulate(np.minimum((events + 1) / cells, 0.9))
    beyond = np.interp(edges + reach, edges, rate)
    shelf = np.flatnonzero((beyond > SHELF * rate) & (events >= TRUSTED_EVENTS / 4))
    trusted = (events >= TRUSTED_EVENTS) | (edges == edges[0])
    if len(shelf):
        targets = beyond[shelf[0]]
        trusted &= rate > 3 * targets
        rate = rate - targets
    if not trusted[0]:
        return None
    edges, events, rarities = edges[trusted], events[trusted], np.log(-np.log(rate[trusted]))
    wanted = rarity(pfa)
    found = float(np.interp(wanted, rarities, edges)) + min(wanted - rarities[0], 0)
    if wanted > rarities[-1]:  # go on as the law does, or as the count did if that is flatter
        start = max(rarities[-1] - 0.3, rarities[0])
        run, rise = rarities[-1] - start, edges[-1] - np.interp(start, rarities, edges)
        found += (wanted - rarities[-1]) * min(max((rise + 0.05) / (run + 0.05), 1), 2)
    # A correction that is within the count's own noise is shrunk towards none.
    noise = 1.5 / np.sqrt(np.interp(found, edges, events) + 1) / np.exp(wanted)
    return float(found**3 / (found**2 + noise**2))
