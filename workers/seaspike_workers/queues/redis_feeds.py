"""Feeds on Redis: a capped stream each, whose entry ids are the cursors."""

from seaspike_workers.queues.interface import (
    UNUSED_FEED_S,
    WAIT_S,
    Cursor,
    Entry,
    Keyed,
    Retention,
)
from seaspike_workers.queues.redis_link import PREFIX, SCRIPT, Command, Link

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
_APPEND = (
    SCRIPT
    + _OPEN
    + """
local placed, kept = {}, redis.call('LLEN', ledger)
for i = 5, #ARGV, 2 do
    local key, result = ARGV[i], ARGV[i + 1]
    if key == '' or redis.call('HSETNX', numbers, key, last + 1) == 1 then
        last, size = last + 1, size + #result
        redis.call('XADD', results, id(last), 'r', result)
        kept = redis.call('RPUSH', ledger, struct.pack('<I4', #result) .. key)
        placed[#placed + 1] = last
    else
        local number = tonumber(redis.call('HGET', numbers, key))
        local earlier = redis.call('XRANGE', results, id(number), id(number))[1]
        placed[#placed + 1] = {number, earlier[2][2]}
    end
end
while kept > 1 and (kept > tonumber(ARGV[3]) or size > tonumber(ARGV[4])) do
    local oldest = redis.call('LPOP', ledger)
    kept, size = kept - 1, size - struct.unpack('<I4', oldest)
    if #oldest > 4 then redis.call('HDEL', numbers, string.sub(oldest, 5)) end
end
redis.call('XTRIM', results, 'MAXLEN', kept)
redis.call('HSET', state, 'last', last, 'size', size)
keep(ARGV[2])
return {epoch, placed}
"""
)


def _key(kind: str, stream: str) -> str:
    return f"{PREFIX}feed:{kind}:{stream}"  # the name comes last, so none can pose as another


def _cursor(entry_id: bytes) -> Cursor:
    epoch, number = entry_id.split(b"-")
    return Cursor(int(epoch), int(number))


class RedisFeeds:
    def __init__(self, url: str) -> None:
        self._url = url
        self._writes, self._reads = Link(url), Link(url)

    def _script(self, script: str, stream: str, link: Link) -> Command:
        keys = [_key(kind, stream) for kind in ("results", "state", "numbers", "ledger")]
        return ["EVAL", script, len(keys), *keys, link.run_id]

    async def head(self, stream: str, idle_s: int) -> Cursor:
        await self._reads.open()
        script = self._script(_HEAD, stream, self._reads)
        (head,) = await self._reads.call([*script, idle_s, UNUSED_FEED_S])
        return _cursor(head)

    async def append(
        self, batches: dict[str, list[Keyed]], keep: Retention
    ) -> list[list[tuple[Cursor, bytes | None]]]:
        await self._writes.open()
        commands = [
            [
                *self._script(_APPEND, stream, self._writes),
                *(keep.idle_s, keep.results, keep.size),
                *(word for keyed in batch for word in keyed),
            ]
            for stream, batch in batches.items()
        ]
        replies = await self._writes.call(*commands)
        return [
            [
                (Cursor(int(epoch), at), None)
                if isinstance(at, int)
                else (Cursor(int(epoch), at[0]), at[1])
                for at in placed
            ]
            for epoch, placed in replies
        ]

    async def read(self, stream: str, after: Cursor, count: int, wait: bool = False) -> list[Entry]:
        block = ("BLOCK", WAIT_S * 1000) if wait else ()
        source = "STREAMS", _key("results", stream), str(after)
        (found,) = await self._reads.call(["XREAD", "COUNT", count, *block, *source])
        entries = [Entry(_cursor(at), fields[1]) for at, fields in found[0][1]] if found else []
        return [entry for entry in entries if entry.cursor.epoch == after.epoch]

    def reader(self) -> "RedisFeeds":
        return RedisFeeds(self._url)

    async def close(self) -> None:
        await self._writes.close()
        await self._reads.close()
