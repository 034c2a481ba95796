"""A message from a sender, once it has been read and checked."""

from typing import NamedTuple

import orjson
import xxhash

from seaspike.settings import Settings
from seaspike_workers.jobs import Bytes, Layout


class Stamp(NamedTuple):
    """What a sender may say about one message."""

    id: str | int | None = None
    time: float | None = None
    azimuth_deg: float | None = None


class Message(NamedTuple):
    samples: Bytes
    layout: Layout
    settings: Settings
    settings_json: str
    stamp: Stamp

    def key(self) -> bytes:
        """Equal for messages with the same id and samples; empty for one without an id."""
        if self.stamp.id is None:
            return b""
        digest = xxhash.xxh3_128(orjson.dumps((str(self.stamp.id), *self.layout)))
        digest.update(self.samples)
        return digest.digest()
