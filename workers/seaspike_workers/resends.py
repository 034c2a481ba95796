"""Knowing a message that is sent again, so that it does not pass through the detector twice."""

from collections import OrderedDict
from collections.abc import Callable

from msgspec.structs import replace
from xxhash import xxh3_128_digest

from seaspike_workers.jobs import Answer, Bytes, Cursor, Job, encode

# At least what a stream can have in flight, which is what senders repeat after losing Redis.
RECENT_RESULTS = 256
RECENT_BYTES = 4 << 20

_AS_RAW = {"<c8": "cf32_le", "<c16": "cf64_le"}  # so a resend is known, whatever its kind of body


def fingerprint(job: Job, samples: Bytes, *context: str | bytes) -> bytes:
    """Equal for messages with the same samples and context, such as their id and settings."""
    format, cells, shape, fortran_order = job.layout
    layout = _AS_RAW.get(format, format), cells or (shape[-1:] and shape[-1]), fortran_order
    return xxh3_128_digest(encode((layout, context, xxh3_128_digest(samples))))


class Resends:
    """One stream's answered messages, by fingerprint.

    The feed holds their results. The newest are held here too, since the feed may be lost before
    the sender has heard of them.
    """

    def __init__(self) -> None:
        self._numbers: OrderedDict[bytes, int] = OrderedDict()  # on the feed
        self._recent: OrderedDict[bytes, Answer] = OrderedDict()
        self._recent_bytes = 0

    def follow_feed(self, head: Cursor, keys: list[bytes]) -> None:
        """Start from a feed whose results, up to its head, have these fingerprints."""
        numbered = enumerate(keys, head.number - len(keys) + 1)
        self._numbers = OrderedDict((key, number) for number, key in numbered if key)

    def forget_before(self, number: int) -> None:
        while self._numbers and next(iter(self._numbers.values())) < number:
            self._numbers.popitem(last=False)

    def add(self, key: bytes, answer: Answer) -> None:
        assert answer.cursor
        self._numbers[key] = answer.cursor.number
        self._numbers.move_to_end(key)
        if key not in self._recent:
            self._recent[key] = answer
            self._recent_bytes += len(answer.result)
        while len(self._recent) > RECENT_RESULTS or (
            self._recent_bytes > RECENT_BYTES and len(self._recent) > 1
        ):
            self._recent_bytes -= len(self._recent.popitem(last=False)[1].result)

    def find(self, key: bytes, epoch: int, read: Callable[[Cursor], bytes | None]) -> Answer | None:
        """The earlier answer. It is a duplicate, with its cursor, only if the feed has it."""
        recent = self._recent.get(key)
        if key in self._numbers:
            cursor = Cursor(epoch, self._numbers[key])
            if result := recent.result if recent else read(cursor):
                return Answer(result, cursor=cursor, duplicate=True)
        return recent and replace(recent, cursor=None)
