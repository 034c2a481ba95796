"""Cutting a long input into pieces of a fixed size, and working on them side by side."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from seaspike.errors import InputError
from seaspike.memory import sectors_of
from seaspike.settings import Settings

PIECE_CELLS, PIECE_FRAMES = 2**19, 32  # a piece has at least this many of each
STRETCH_CELLS = 2**16  # a frame of twice this is cut along range too
OVERLAP = 1024  # cells that a stretch reads past each cut: more than any window reaches

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class Part(NamedTuple):
    """Frames of one piece that lie in one sector, over one stretch of range."""

    sector: int
    rows: slice | NDArray[np.intp]
    read: slice  # the cells that it reads
    owned: slice  # and those of them that it answers for

    def frame_numbers(self) -> NDArray[np.intp]:
        rows = self.rows
        return np.arange(rows.start, rows.stop) if isinstance(rows, slice) else rows


def piece_frames(cells: int) -> int:
    return max(PIECE_FRAMES, PIECE_CELLS // cells)


def split(frames: int, cells: int, settings: Settings, azimuth_deg: float | None) -> list[Part]:
    """Cut a block into parts. What is left over at the end joins the last piece."""
    parts = []
    for first, stop in _cuts(frames, piece_frames(cells)):
        sectors = sectors_of(range(first, stop), settings, azimuth_deg)
        groups: list[tuple[int, slice | NDArray[np.intp]]]
        if isinstance(sectors, int):
            groups = [(sectors, slice(first, stop))]
        else:
            groups = [
                (s, first + np.flatnonzero(sectors == s)) for s in np.unique(sectors).tolist()
            ]
        for start, end in _cuts(cells, STRETCH_CELLS):
            read = slice(max(start - OVERLAP, 0), min(end + OVERLAP, cells))
            parts += [Part(sector, rows, read, slice(start, end)) for sector, rows in groups]
    return parts


def _cuts(length: int, size: int) -> Iterable[tuple[int, int]]:
    if length < 2 * size:
        return ((0, length),)
    return pairwise([*range(0, length - size + 1, size), length])


def rebatch(chunks: Iterable[NDArray[Any]]) -> Iterator[NDArray[Any]]:
    """Regroup (frames, cells) chunks into the pieces that ``split`` would cut from them all."""
    held: list[NDArray[Any]] = []
    frames = 0
    for chunk in chunks:
        if held and chunk.shape[1] != held[0].shape[1]:
            raise InputError(f"frames of {chunk.shape[1]} cells follow ones of {held[0].shape[1]}")
        held.append(chunk)
        frames += len(chunk)
        size = piece_frames(chunk.shape[1])
        while frames >= 2 * size:
            yield _take(held, size)
            frames -= size
    if frames:
        yield _take(held, frames)


def _take(held: list[NDArray[Any]], frames: int) -> NDArray[Any]:
    """Remove the first frames from a list of chunks, copying only if they span several."""
    whole = 0
    while len(held[whole]) < frames:
        frames -= len(held[whole])
        whole += 1
    taken = [*held[:whole], held[whole][:frames]]
    held[: whole + 1] = [held[whole][frames:]]
    taken = [chunk for chunk in taken if len(chunk)]
    return taken[0] if len(taken) == 1 else np.concatenate(taken)


def cores() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_on_cores(work: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
    """``map`` on every core; the kernels release the GIL.

    The caller takes each item that no helper has begun, so it can never wait on a busy pool.
    """
    if len(items) == 1 or cores() == 1:
        return [work(item) for item in items]
    futures = [Future[Outcome](), *(_helpers(cores() - 1).submit(work, item) for item in items[1:])]
    try:
        for place, item in enumerate(items):
            if futures[place].cancel():
                futures[place] = _at_once(work, item)
            if futures[place].done() and futures[place].exception():
                break
        return [future.result() for future in futures]
    finally:
        for future in futures:
            future.cancel()


def _at_once(work: Callable[[Item], Outcome], item: Item) -> Future[Outcome]:
    future = Future[Outcome]()
    try:
        future.set_result(work(item))
    except Exception as error:  # an earlier item's, if there is one, is the one to raise
        future.set_exception(error)
    return future


_helpers = cache(ThreadPoolExecutor)
os.register_at_fork(after_in_child=_helpers.cache_clear)
