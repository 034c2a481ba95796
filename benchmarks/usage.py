"""The CPU time and memory of a service's processes."""

from collections.abc import Iterable
from contextlib import suppress

import psutil

from tests.servers import Redis, Serve

Roles = dict[str, list[psutil.Process]]


def roles(redis: Redis | None, *apis: Serve) -> Roles:
    """The processes of a running service, by role."""
    processes = [psutil.Process(api.pid) for api in apis]
    if redis is None:
        return {"API": processes}
    workers = [worker for api in processes for worker in api.children()]
    return {"API": processes, "Redis": [psutil.Process(redis.pid)], "worker": workers}


def cpu_s(processes: Iterable[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def resident_mb(processes: Iterable[psutil.Process]) -> float:
    """The resident memory of the largest of them."""
    return max(process.memory_info().rss for process in processes) / 1e6


def peak_mb(processes: Iterable[psutil.Process]) -> float:
    """The most that any of them has ever held, where the system records it; else what it holds."""
    peaks = []
    for process in processes:
        peaks.append(resident_mb([process]))
        with suppress(FileNotFoundError), open(f"/proc/{process.pid}/status") as status:  # noqa: PTH123
            peaks += [int(line.split()[1]) * 1024 / 1e6 for line in status if "VmHWM" in line]
    return max(peaks)
