"""Working on every core. Kernels release the GIL, so threads are enough."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from itertools import pairwise
from typing import Any, TypeVar

SHARED_CELLS = 2**17  # a thread is worth waking for this many
HEAD_START_CELLS = 2**17  # that the caller gets through while the others wake

Outcome = TypeVar("Outcome")


def by_rows(
    work: Callable[..., Outcome], cells: int, join: Callable[[list[Outcome]], Outcome] | None = None
) -> Callable[..., Outcome]:
    """``work``, made to use every core if it has enough cells to work on.

    Its last two arguments are a first and a stop row. ``join`` combines the parts' results.
    """
    if cells < 2 * SHARED_CELLS or cores() == 1:
        return work
    return partial(_in_parts, work, cells, join)


def _in_parts(work: Callable[..., Any], cells: int, join: Any, *given: Any) -> Any:
    (first, stop), parts = given[-2:], min(cells // SHARED_CELLS, cores())
    start = first + (stop - first) * HEAD_START_CELLS // cells
    edges = sorted(
        {first, *(start + (stop - start) * part // parts for part in range(1, parts + 1))}
    )
    calls = [partial(work, *given[:-2], *span) for span in pairwise(edges)]
    futures = [_helpers(cores() - 1).submit(call) for call in calls[1:]]
    results = [calls[0]()]
    for call, future in zip(calls[1:], futures, strict=True):  # never waiting on a busy pool
        results.append(call() if future.cancel() else future.result())
    return join and join(results)


def cores() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


_helpers = cache(ThreadPoolExecutor)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_helpers.cache_clear)
