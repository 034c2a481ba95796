"""A recording: frames that can be had all at once, or in pieces."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seaspike.files.faults import reading

CHUNK_CELLS = 2**20

Chunks = Iterator[NDArray[Any]]


@dataclass(frozen=True)
class Recording:
    """What ``seaspike.read`` found. Samples stay in the file until they are asked for."""

    kind: str  # the file's format, in words
    frames: int | None  # None for a pipe, which can be read only once
    cells: int
    read: Callable[[int], Chunks] = field(repr=False)  # in chunks of about that many frames
    name: str = ""  # the array, columns or channel that were taken
    settings: dict[str, Any] = field(default_factory=dict)  # detector settings that the file states

    @cached_property
    def iq(self) -> NDArray[Any]:
        """Every sample, as (frames, cells): complex, or real where the file is."""
        chunks = list(self.chunks(self.frames))
        return chunks[0] if len(chunks) == 1 else np.concatenate(chunks)

    def chunks(self, frames: int | None = None) -> Chunks:
        """The frames in order, about ``frames`` at a time; a million cells unless it is given.

        From a pipe, frames come as soon as they have arrived.
        """
        with reading(self.kind):
            yield from self.read(frames or max(1, CHUNK_CELLS // self.cells))
