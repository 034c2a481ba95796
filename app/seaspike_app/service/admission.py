"""Bounding the work in flight."""

import asyncio
from collections import deque


class Gate:
    """Lets messages in, first come first served, while their number and bytes are within limits.

    ``always`` messages pass whatever their size, so that none is too large ever to enter.
    """

    def __init__(self, max_messages: int, max_size: int, always: int = 1) -> None:
        self._max_messages, self._max_size, self._always = max_messages, max_size, always
        self._line: deque[tuple[int, asyncio.Future[None]]] = deque()
        self.messages = self.size = 0

    async def enter(self, size: int) -> None:
        """Wait for room. Call ``leave`` afterwards, unless this was cancelled."""
        if not self._line and self._take(size):
            return
        turn = asyncio.get_running_loop().create_future()
        self._line.append((size, turn))
        try:
            await turn
        except asyncio.CancelledError:
            if turn.cancelled():
                self._admit()
            else:
                self.leave(size)
            raise

    def leave(self, size: int) -> None:
        self.messages -= 1
        self.size -= size
        self._admit()

    def _take(self, size: int) -> bool:
        full = self.messages >= self._max_messages or self.size + size > self._max_size
        if full and self.messages >= self._always:
            return False
        self.messages += 1
        self.size += size
        return True

    def _admit(self) -> None:
        while self._line:
            size, turn = self._line[0]
            if not turn.cancelled():
                if not self._take(size):
                    return
                turn.set_result(None)
            self._line.popleft()
