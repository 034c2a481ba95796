"""Holding what a subscriber saw against what the sender was told."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple


class Place(NamedTuple):
    """A cursor. The epoch changes when Redis restarts, and results count from 1 within it."""

    epoch: int
    number: int

    @classmethod
    def of(cls, cursor: str) -> "Place":
        return cls(*map(int, cursor.split("-")))


class Seen(NamedTuple):
    """A result, or with no ``id`` a gap that ends at ``place``."""

    id: str | None
    place: Place


def audit(answered: Iterable[Seen], feed: list[Seen]) -> Counter[str]:
    """Count the breaches of the promise, by kind, on a feed that was read from its start."""
    breaches: Counter[str] = Counter()
    results: dict[tuple[int, str], Place] = {}
    excused: list[tuple[Place, Place]] = []
    at = None
    for id, place in feed:
        if id is None:
            excused.append((at or Place(0, 0), place))
        else:
            if place != (Place(at.epoch, at.number + 1) if at else Place(place.epoch, 1)):
                breaches["unannounced gaps"] += 1
            if results.setdefault((place.epoch, id), place) is not place:
                breaches["duplicates"] += 1
        at = place
    for id, place in answered:
        on_feed = results.get((place.epoch, id or "")) == place
        if not on_feed and not any(after < place <= end for after, end in excused):
            breaches["results missing"] += 1
    return breaches
