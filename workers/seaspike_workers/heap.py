"""Setting up a long-lived process's memory."""

import gc


def settle_heap() -> None:
    """Call once everything is loaded, to spare frames two kinds of delay."""
    # A full collection would otherwise walk every object of every library, for tens of ms.
    gc.collect()
    gc.freeze()
    # glibc maps afresh, and so faults in page by page, whatever is larger than the largest buffer
    # freed so far (up to 32 MiB). Freeing a large one now lets it reuse memory for blocks.
    bytes(24 << 20)
