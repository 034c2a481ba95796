"""What a stream remembers of its sea, and when it learns more.

The memory never sees a sample. It hands each step some notes, one for each sector of azimuth that
the frames touch, and takes notes back. Most carry only the model, and need no answer. Now and
then one asks for the frames to be tallied, and less often for the model to be fitted again.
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

_HEAD, _NOTE = struct.Struct("<I?"), struct.Struct("<5I")


class Note(NamedTuple):
    """A message about one sector, from the memory to a step or back."""

    sector: int
    task: int = FIT  # going out: USE, TALLY or FIT. Coming back: the number of cells tallied
    model: bytes = b""
    tally: bytes = b""
    recent: bytes = b""


def pack(key: int, warming_up: bool, notes: Iterable[Note]) -> bytes:
    parts = [_HEAD.pack(key, warming_up)]
    for sector, task, model, tally, recent in notes:
        parts += _NOTE.pack(sector, task, len(model), len(tally), len(recent)), model, tally, recent
    return b"".join(parts)


def unpack(message: bytes) -> tuple[int, bool, list[Note]]:
    key, warming_up = _HEAD.unpack_from(message)
    notes, at = [], _HEAD.size
    while at < len(message):
        sector, task, model, tally, recent = _NOTE.unpack_from(message, at)
        a = at + _NOTE.size
        b, c, at = a + model, a + model + tally, a + model + tally + recent
        notes.append(Note(sector, task, message[a:b], message[b:c], message[c:at]))
    return key, warming_up, notes


def is_routine(recalled: bytes) -> bool:
    """Whether a step is given one model, and not asked to fit it again."""
    if len(recalled) <= _HEAD.size:
        return False
    _, task, model, _, _ = _NOTE.unpack_from(recalled, _HEAD.size)
    return bool(task != FIT and len(recalled) == _HEAD.size + _NOTE.size + model)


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
        key = _key(settings, cells)
        if key != self.key:
            return self, pack(key, True, ())
        touched = sectors_of(range(frames), settings, azimuth_deg)
        clock, sectors, notes, warming_up = self.clock + frames, self.sectors, [], False
        life = memory_frames(settings, cells, len(sectors)) / FADES
        passing = life * cells / len(sectors)  # the cells that a sector sees in one life
        enough = min(max(passing / 20, HELD_CELLS[0]), HELD_CELLS[1])
        indices = [touched] if isinstance(touched, int) else np.unique(touched).tolist()
        for index in indices:
            sector = sectors.get(index)
            warming_up |= sector is None or sector.seen < min(WARM_CELLS, passing)
            if sector is None:
                continue
            fade = exp((sector.tallied_at - clock) / life)
            if sector.held * fade >= enough and sector.pfa == settings.pfa:
                notes.append(Note(index, USE, sector.model))
            else:
                share = min(frames * cells / len(indices), HELD_CELLS[0])
                sector, note = _ask(index, sector, fade, share, settings)
                sectors = {**sectors, index: sector._replace(tallied_at=clock)}
                notes.append(note)
        return Memory(key, clock, sectors), pack(key, warming_up, notes)

    def merged(self, update: bytes) -> "Memory":
        """This memory with a step's update. Merge in sending order; it may lag the steps."""
        if not update:
            return self
        key, _, notes = unpack(update)
        sectors = dict(self.sectors) if key == self.key else {}
        for index, cells, model, counts, recent in notes:
            tally = np.frombuffer(counts, np.float32)
            if old := sectors.get(index):
                recent = (old.recent + recent)[-RECENT_BYTES:]
                grown = model or old.model, old.tally + tally, recent, old.seen + cells
                sectors[index] = Sector(*grown, *old[4:])
            elif model:
                sectors[index] = Sector(model, tally, recent, cells, cells, 0, self.clock)
        return Memory(key, self.clock, sectors) if sectors else self


def memory_frames(settings: Settings, cells: int, sectors: int = 1) -> float:
    """The memory's length: in seconds if the frame rate is known, else enough for a fair sample."""
    if settings.prf_hz:
        return settings.memory_s * settings.prf_hz
    return max(768, 2**18 / cells) * sectors


def _ask(
    index: int, sector: Sector, fade: float, cells: float, settings: Settings
) -> tuple[Sector, Note]:
    """Fade a sector, and ask for a tally; or for a fit, once 40% of what it holds is new."""
    tally, held = sector.tally * np.float32(fade if fade > 1e-6 else 0), sector.held * fade
    sector = sector._replace(tally=tally, held=held + cells, unfitted=sector.unfitted + cells)
    if sector.unfitted < held * 0.4 and sector.pfa == settings.pfa:
        return sector, Note(index, TALLY, sector.model)
    note = Note(index, FIT, sector.model, tally.tobytes(), sector.recent)
    return sector._replace(unfitted=0, pfa=settings.pfa), note


@lru_cache(maxsize=256)
def _key(settings: Settings, cells: int) -> int:
    """Changes with the frame length, and with any setting but the rate and the timing."""
    lasting = settings.model_dump_json(exclude={"pfa", "prf_hz", "memory_s", "azimuth_step_deg"})
    return crc32(f"{cells}{lasting}".encode()) | 1
