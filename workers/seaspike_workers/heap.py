"""Keeping the allocator from handing each block's memory back to the kernel."""


def keep_buffers() -> None:
    """Spare large buffers a page fault for every 4 kB, each time that one is allocated.

    glibc maps afresh whatever is larger than the largest buffer freed so far, up to 32 MiB, and
    keeps at most twice that for reuse. So free a large one now. Elsewhere this does nothing.
    """
    bytes(24 << 20)
