"""What a stream remembers of its sea, and when it learns more.

The memory never sees a sample. It hands each step some notes, one for each sector of azimuth that
the frames touch, and takes notes back. Most carry only the model, and need no answer. Now and
then one asks for the frames to be tallied, and less often for the model to be fitted again.

A note also says how many hits would be a surprise, so that a step can tell when the sea has
changed faster than the model.
"""

import struct
from collections.abc import Iterable, Mapping
from functools import lru_cache
from math import exp
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from seaspike.settings import Settings

SECTORS = 16
STARING = SECTORS  # the sector of frames that have no azimuth
USE, TALLY, FIT = range(3)

FADES = 5  # a frame's weight falls by this many factors of e over the memory's length
HELD_CELLS = 2**15, 2**17  # one frame in 20 is tallied, or what keeps this many in mind
WARM_CELLS = 2**14
RECENT_BYTES = 4 * 5000  # of flattened powers, for the estimators that read samples

SURPRISE = 4, 3  # more hits in a frame than this many times the usual, and this many more

_HEAD, _NOTE = struct.Struct("<I?"), struct.Struct("<2If3I")


class Note(NamedTuple):
    """A message about one sector, from the memory to a step or back."""

    sector: int
    task: int = FIT  # going out: USE, TALLY or FIT. Coming back: the number of cells tallied
    model: bytes = b""
    tally: bytes = b""
    recent: bytes = b""
    hits: float = 0  # a frame. Going out: the most that are no surprise. Coming back: as found


def pack(key: int, warming_up: bool, notes: Iterable[Note]) -> bytes:
    parts = [_HEAD.pack(key, warming_up)]
    for sector, task, *blobs, hits in notes:
        parts += _NOTE.pack(sector, task, hits, *map(len, blobs)), *blobs
    return b"".join(parts)


def unpack(message: bytes) -> tuple[int, bool, list[Note]]:
    key, warming_up = _HEAD.unpack_from(message)
    notes, at = [], _HEAD.size
    while at < len(message):
        sector, task, hits, model, tally, recent = _NOTE.unpack_from(message, at)
        a = at + _NOTE.size
        b, c, at = a + model, a + model + tally, a + model + tally + recent
        notes.append(Note(sector, task, message[a:b], message[b:c], message[c:at], hits))
    return key, warming_up, notes


def is_routine(recalled: bytes) -> bool:
    """Whether a step is given one model, and only asked to use it."""
    if len(recalled) <= _HEAD.size:
        return False
    _, task, _, model, _, _ = _NOTE.unpack_from(recalled, _HEAD.size)
    return bool(task == USE and len(recalled) == _HEAD.size + _NOTE.size + model)


def sectors_of(
    frames: range, settings: Settings, azimuth_deg: float | None
) -> int | NDArray[np.intp]:
    """The sector that all these frames lie in or, if there are several, that of each."""
    start, turn = azimuth_deg or 0.0, settings.azimuth_step_deg or 0.0
    if azimuth_deg is None and not turn:
        return STARING
    if len(frames) == 1 or not turn:
        return int((start + turn * frames.start) * SECTORS // 360 % SECTORS)
    turned = start + turn * np.arange(frames.start, frames.stop)
    return np.asarray(turned * SECTORS // 360 % SECTORS, np.intp)


class Sector(NamedTuple):
    model: bytes
    tally: NDArray[np.float32]
    recent: bytes
    seen: int  # cells tallied, ever
    held: float  # and those still in mind, counted when sent so that a lag does not ask for more
    usual_hits: float  # a frame
    unfitted: float = 0  # cells sent for tallying since the last fit
    tallied_at: int = 0  # on the stream's clock
    pfa: float = 0  # that the model is for; 0 until a fit is asked for


class Memory(NamedTuple):
    """A stream's memory: one small immutable value. ``Memory()`` is a fresh stream's."""

    key: int = 0  # of the frame length and settings that it holds for
    clock: int = 0  # frames sent
    sectors: Mapping[int, Sector] = {}  # never changed in place

    def recall(
        self, settings: Settings, frames: int, cells: int, azimuth_deg: float | None = None
    ) -> tuple["Memory", bytes]:
        """The memory once these frames are sent, and what ``step`` needs to work on them."""
        if cells == 1:  # a column is one frame
            frames, cells = 1, frames
        key, life, enough, warm = _pace(settings, cells, len(self.sectors) or 1)
        if key != self.key:
            return self, pack(key, True, ())
        touched = sectors_of(range(frames), settings, azimuth_deg)
        clock, sectors, notes, warming_up = self.clock + frames, self.sectors, [], False
        indices = [touched] if isinstance(touched, int) else np.unique(touched).tolist()
        for index in indices:
            sector = sectors.get(index)
            warming_up |= sector is None or sector.seen < warm
            if sector is None:
                continue
            fade = exp((sector.tallied_at - clock) / life)
            surprise = SURPRISE[0] * sector.usual_hits + SURPRISE[1]
            note = Note(index, USE, sector.model, b"", b"", surprise)
            if sector.held * fade < enough or sector.pfa != settings.pfa:
                share = min(frames * cells / len(indices), HELD_CELLS[0])
                sector, note = _ask(note, sector, fade, share, settings)
                sectors = {**sectors, index: sector._replace(tallied_at=clock)}
            notes.append(note)
        packer = _pack_again if sectors is self.sectors else pack
        return Memory(key, clock, sectors), packer(key, warming_up, tuple(notes))

    def merged(self, update: bytes) -> "Memory":
        """This memory with a step's update. Merge in sending order; it may lag the steps."""
        if not update:
            return self
        key, _, notes = unpack(update)
        sectors = dict(self.sectors) if key == self.key else {}
        for index, cells, model, counts, recent, hits in notes:
            tally = np.frombuffer(counts, np.float32)
            if old := sectors.get(index):
                sectors[index] = old._replace(
                    model=model or old.model,
                    tally=old.tally + tally if counts else old.tally,
                    recent=(old.recent + recent)[-RECENT_BYTES:],
                    seen=old.seen + cells,
                    usual_hits=old.usual_hits + (hits - old.usual_hits) / SURPRISE[0],
                )
            elif model:
                sectors[index] = Sector(model, tally, recent, cells, cells, hits, 0, self.clock)
        return Memory(key, self.clock, sectors) if sectors else self


def _ask(
    note: Note, sector: Sector, fade: float, cells: float, settings: Settings
) -> tuple[Sector, Note]:
    """Fade a sector, and ask for a tally; or for a fit, once it has half as much again."""
    tally, held = sector.tally * np.float32(fade if fade > 1e-6 else 0), sector.held * fade
    sector = sector._replace(tally=tally, held=held + cells, unfitted=sector.unfitted + cells)
    if sector.unfitted < held * 0.5 and sector.pfa == settings.pfa:
        return sector, note._replace(task=TALLY)
    note = note._replace(task=FIT, tally=tally.tobytes(), recent=sector.recent)
    return sector._replace(unfitted=0, pfa=settings.pfa), note


# Most frames get the same message as the last, and the same object is quicker to look up again.
_pack_again = lru_cache(maxsize=256)(pack)


@lru_cache(maxsize=256)
def _pace(settings: Settings, cells: int, sectors: int) -> tuple[int, float, float, float]:
    """A memory's key; its life in frames; the cells that a sector keeps in mind, and is warm at.

    The key changes with the frame length, and with any setting but the rate and the timing. The
    memory's length is in seconds if the frame rate is known, else enough for a fair sample.
    """
    lasting = settings.model_dump_json(exclude={"pfa", "prf_hz", "memory_s", "azimuth_step_deg"})
    key = crc32(f"{cells}{lasting}".encode()) | 1
    if settings.prf_hz:
        life = settings.memory_s * settings.prf_hz / FADES
    else:
        life = max(768, 2**18 / cells) * sectors / FADES
    passing = life * cells / sectors  # the cells that a sector sees in one life
    enough = min(max(passing / 20, HELD_CELLS[0]), HELD_CELLS[1])
    return key, life, enough, min(WARM_CELLS, passing)
