"""Finding the message that kills workers, so that it alone is refused."""

from collections.abc import Iterator
from contextlib import contextmanager

from seaspike_workers.errors import ServiceError
from seaspike_workers.queues.interface import Inbox
from seaspike_workers.turns import Turns

SUSPECTS = 256  # messages, after a stream has lost its worker
MAX_LOSSES = 3

_turns = Turns(1.0)  # a process tries one at a time, so that a loss is that message's own


class Suspects:
    """The next messages of one stream, each of which is counted before it is tried."""

    def __init__(self, inbox: Inbox) -> None:
        self._inbox = inbox
        self.left = 0

    def suspect_the_next(self) -> None:
        self.left = SUSPECTS

    @contextmanager
    def attempt(self, fingerprint: bytes) -> Iterator[None]:
        """Count an attempt in the queue, where it stands only if this process does not survive."""
        with _turns.take():
            # The first loss, which made it a suspect, was counted against no message.
            if self._inbox.count_attempt(fingerprint) >= MAX_LOSSES:
                self.suspect_the_next()
                detail = f"{MAX_LOSSES} workers were lost on this message, so it is not tried again"
                raise ServiceError("worker_crashed", detail)
            self.left -= 1
            try:
                yield
            finally:
                self._inbox.clear_attempts(fingerprint)
