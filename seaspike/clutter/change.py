"""Noticing that a staring radar's sea has become another, from its roughness alone."""

from math import sqrt

from seaspike.snapshot import Stateful

SAMPLED_DWELLS = 8  # of a message, for its roughness
FEWEST_TILES = 24  # in a message, for it to say anything
TOLERANCE = 0.1  # of the usual roughness; the map's own learning follows smaller changes
TILE_NOISE = 0.25  # of one tile's roughness, over the mean
HELD_MESSAGES = 64
ALARM = 4.0


class Change(Stateful):
    """Page's cumulative sum, over messages, of departures from the usual roughness."""

    saved = ("usual", "variance", "messages", "evidence", "widest")

    def __init__(self) -> None:
        self.usual, self.messages, self.evidence = 0.0, 0, 0.0
        self.widest = 0.0  # the most live tiles that a dwell has had
        self.variance = (1.5 * TILE_NOISE) ** 2  # of a departure, times the tiles

    def fits(self, roughness: float, tiles: int) -> bool:
        return self.messages > 0 and self._departure(roughness, tiles) < 1

    def has_come(self, roughness: float, tiles: int) -> bool:
        """Whether the sea is now another. If not, this message is part of the usual."""
        if tiles < FEWEST_TILES or not roughness:
            return False
        if self.messages:
            off = roughness / self.usual - 1
            if self.evidence or abs(off) > TOLERANCE:
                self.evidence = max(self.evidence + self._departure(roughness, tiles), 0.0)
            if self.evidence > ALARM:
                self.evidence = 0.0
                return True
            self.variance += (tiles * off * off - self.variance) / (self.messages + 4)
        self.messages += self.messages < HELD_MESSAGES
        self.usual += (roughness - self.usual) / self.messages
        return False

    def has_widened(self, tiles: float) -> bool:
        """Whether a stretch of range that was always blanked has come alive in a dwell."""
        if tiles <= self.widest:
            return False
        before, self.widest = self.widest, tiles
        return 0 < before < tiles / 1.1

    def _departure(self, roughness: float, tiles: int) -> float:
        """In standard deviations, beyond what is tolerated."""
        noise = sqrt(max(self.variance, 1e-3) * (1 + 1 / self.messages) / tiles)
        return (abs(roughness / self.usual - 1) - max(TOLERANCE, 2 * noise)) / noise
