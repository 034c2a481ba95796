"""What a stream remembers of its sea."""

from dataclasses import dataclass

from seaspike.settings import Settings


@dataclass(frozen=True)
class Memory:
    """A stream's memory: one small immutable value. ``Memory()`` is a fresh stream's."""

    state: bytes = b""

    def recall(self, settings: Settings, frames: int, azimuth_deg: float | None = None) -> bytes:
        """What ``step`` needs in order to work on ``frames`` frames starting at that azimuth."""
        return self.state

    def merged(self, update: bytes) -> "Memory":
        """This memory with a step's update. Merge in sending order; it may lag the steps."""
        return Memory(update)
