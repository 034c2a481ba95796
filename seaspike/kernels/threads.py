"""Working on every core. Kernels release the GIL, so threads are enough."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, partial
from itertools import pairwise
from typing import Any, TypeVar

SHARED_CELLS = 2**17  # a thread is worth waking for this many

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def by_rows(
    work: Callable[..., Outcome], cells: int, join: Callable[[list[Outcome]], Outcome] | None = None
) -> Callable[..., Outcome]:
    """``work``, made to use every core if it has enough cells to work on.

    Its last two arguments are a first and a stop row. ``join`` combines the parts' results.
    """
    if cells < 2 * SHARED_CELLS or cores() == 1:
        return work
    return partial(_in_parts, work, min(cells // SHARED_CELLS, cores()), join)


def _in_parts(work: Callable[..., Any], parts: int, join: Any, *given: Any) -> Any:
    rows = range(*given[-2:])
    edges = sorted({rows.start + len(rows) * part // parts for part in range(parts + 1)})
    results = map_on_cores(lambda span: work(*given[:-2], *span), [*pairwise(edges)])
    return join and join(results)


def cores() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_on_cores(work: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
    """``map`` on every core.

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
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_helpers.cache_clear)
