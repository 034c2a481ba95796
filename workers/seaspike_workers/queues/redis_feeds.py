"""Feeds on Redis: a capped stream each, whose entry ids are the cursors."""

from functools import lru_cache
from itertools import chain

from seaspike_workers.queues.interface import (
    UNUSED_FEED_S,
    WAIT_S,
    Cursor,
    Entry,
    Keyed,
    Retention,
)
from seaspike_workers.queues.redis_link import SCRIPT, Command, Link

PREFIX = "seaspike:1:feed:"  # with the version of the feeds' format

# KEYS: the results; their state; the number of each key; each result's size and key, oldest first.
# A feed starts afresh if part of it was evicted, or if an earlier run of Redis saved it: its next
# numbers may have been given out already.
_OPEN = """
local results, state, numbers, ledger = unpack(KEYS)
local run, epoch, last, size = unpack(redis.call('HMGET', state, 'run', 'epoch', 'last', 'size'))
if run ~= ARGV[1] or last ~= '0' and redis.call('EXISTS', results, ledger) < 2 then
    redis.call('UNLINK', unpack(KEYS))
    local clock = redis.call('TIME')
    epoch, last, size = string.format('%d%06d', clock[1], clock[2]), 0, 0
    redis.call('HSET', state, 'run', ARGV[1], 'epoch', epoch, 'last', 0, 'size', 0)
end
last, size = tonumber(last), tonumber(size)
local function id(number) return string.format('%s-%d', epoch, number) end
local function keep(seconds)
    for _, key in ipairs(KEYS) do redis.call('EXPIRE', key, seconds) end
end
"""
_HEAD = SCRIPT + _OPEN + "keep(last > 0 and ARGV[2] or ARGV[3]) return id(last)"
# ARGV: the run; a Retention's fields; each key and result. Returns the epoch, then each one's
# number and any earlier result.
_APPEND = (
    SCRIPT
    + _OPEN
    + """
local placed, kept, trimmed = {epoch}, 0, false
for i = 5, #ARGV, 2 do
    local key, result = ARGV[i], ARGV[i + 1]
    if key == '' or redis.call('HSETNX', numbers, key, last + 1) == 1 then
        last, size = last + 1, size + #result
        redis.call('XADD', results, id(last), 'r', result)
        kept = redis.call('RPUSH', ledger, struct.pack('<I4', #result) .. key)
        placed[i - 3], placed[i - 2] = last, false
    else
        local number = tonumber(redis.call('HGET', numbers, key))
        local earlier = redis.call('XRANGE', results, id(number), id(number))[1]
        placed[i - 3], placed[i - 2] = number, earlier[2][2]
    end
end
while kept > 1 and (kept > tonumber(ARGV[2]) or size > tonumber(ARGV[3])) do
    local oldest = redis.call('LPOP', ledger)
    kept, size, trimmed = kept - 1, size - struct.unpack('<I4', oldest), true
    if #oldest > 4 then redis.call('HDEL', numbers, string.sub(oldest, 5)) end
end
if trimmed then redis.call('XTRIM', results, 'MAXLEN', kept) end
redis.call('HSET', state, 'last', last, 'size', size)
keep(ARGV[4])
return placed
"""
)


@lru_cache(maxsize=1024)
def _keys(stream: str) -> tuple[str, ...]:
    """The name comes last, so none can pose as another."""
    return tuple(f"{PREFIX}{kind}:{stream}" for kind in ("results", "state", "numbers", "ledger"))


def _script(script: str, stream: str, link: Link) -> Command:
    return "EVAL", script, 4, *_keys(stream), link.run_id


def _cursor(entry_id: bytes) -> Cursor:
    epoch, number = entry_id.split(b"-")
    return Cursor(int(epoch), int(number))


class RedisFeeds:
    def __init__(self, url: str) -> None:
        self._url = url
        self._writes, self._reads = Link(url), Link(url)

    async def head(self, stream: str, idle_s: int) -> Cursor:
        await self._reads.open()
        script = _script(_HEAD, stream, self._reads)
        (head,) = await self._reads.call((*script, idle_s, UNUSED_FEED_S))
        return _cursor(head)

    async def append(
        self, batches: dict[str, list[Keyed]], keep: Retention
    ) -> list[list[tuple[Cursor, bytes | None]]]:
        await self._writes.open()
        commands = [
            (*_script(_APPEND, stream, self._writes), *keep, *chain.from_iterable(batch))
            for stream, batch in batches.items()
        ]
        places = []
        for epoch, *placed in await self._writes.call(*commands):
            pairs = zip(placed[::2], placed[1::2], strict=True)
            places.append([(Cursor(int(epoch), number), earlier) for number, earlier in pairs])
        return places

    async def read(self, stream: str, after: Cursor, count: int, wait: bool = False) -> list[Entry]:
        block = ("BLOCK", WAIT_S * 1000) if wait else ()
        source = "STREAMS", _keys(stream)[0], str(after)
        (found,) = await self._reads.call(("XREAD", "COUNT", count, *block, *source))
        entries = [Entry(_cursor(at), fields[1]) for at, fields in found[0][1]] if found else []
        return [entry for entry in entries if entry.cursor.epoch == after.epoch]

    def reader(self) -> "RedisFeeds":
        return RedisFeeds(self._url)

    async def close(self) -> None:
        await self._writes.close()
        await self._reads.close()
