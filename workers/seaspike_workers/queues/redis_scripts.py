"""What is kept in Redis, and the atomic steps on it.

    epoch                 changes when Redis has lost what it held
    leases, loads         each worker's, by name; leases run on Redis's clock
    assigned:WORKER       the streams given to a worker
    replies:API           answers on their way to an API process
    reports               what API processes tell each other
    inbox:STREAM          batches, from their sending until a snapshot covers them
    state:STREAM          its owner, and the last batch answered
    skipped:STREAM        by batch, the jobs that did not pass through the detector
    snapshot:STREAM       its Detector
    feed:STREAM           its feed's epoch and last number
    results:STREAM        the results, whose entry ids are their cursors
    ledger:STREAM         each result's size and fingerprint
    sizes, size           the bytes of each feed, and of all
    settings:DIGEST       settings too long to go with each batch
    attempts:FINGERPRINT  the tries of a message that may have killed a worker

A stream's name comes last in a key, so none can pose as another. Samples never pass through Lua,
which would copy and hash them.
"""

from hashlib import sha1
from typing import Any

from seaspike_workers.jobs import VERSION
from seaspike_workers.queues.interface import STREAM_LOAD, TRIM_SHARE, UNUSED_FEED_S

PREFIX = f"seaspike:{VERSION}:"  # releases whose jobs differ never take each other's
LEASES = PREFIX + "leases"
LEASE_MS = 2500
SPARE_S = 600  # how long keys outlive their use, should nobody be left to remove them

SCRIPTS: list[str] = []


class Script:
    """Calling it gives the command that runs it. Each connection loads every script."""

    def __init__(self, *pieces: str) -> None:
        # A full Redis refuses new batches, but must finish those that it has.
        text = f"#!lua flags=allow-oom\nlocal P, call = '{PREFIX}', redis.call" + "".join(pieces)
        self._digest = sha1(text.encode(), usedforsecurity=False).hexdigest().encode()
        SCRIPTS.append(text)

    def __call__(self, *arguments: Any) -> tuple[Any, ...]:
        return b"EVALSHA", self._digest, b"0", *arguments


_NOW = """
local clock = call('TIME')
local now, unique = clock[1] * 1000 + clock[2] / 1000, string.format('%d%06d', clock[1], clock[2])
"""

# What a Redis restored from its disk holds is stale: its cursors may have been given out again.
CONNECT = Script("""
local epoch, run = call('GET', P .. 'epoch'), ARGV[1]
if epoch and string.sub(epoch, 1, #run) ~= run then
    for _, key in ipairs(call('KEYS', P .. '*')) do call('UNLINK', key) end
end
call('SET', P .. 'epoch', run .. ARGV[2], 'NX')
""")

# Workers and their streams

RENEW = Script(
    _NOW,
    f"""
local worker = ARGV[1]
call('ZADD', P .. 'leases', now + {LEASE_MS}, worker)
call('ZADD', P .. 'loads', ARGV[2], worker)
local least = call('ZRANGE', P .. 'loads', 0, 1, 'WITHSCORES')
if least[1] == worker then return least[4] else return least[2] end
""",
)

_DROP_LAPSED = """
for _, worker in ipairs(call('ZRANGE', P .. 'leases', '-inf', now, 'BYSCORE')) do
    call('ZREM', P .. 'leases', worker)
    call('ZREM', P .. 'loads', worker)
end
"""

# An owner is a worker's name and the time of the assignment, so that none is ever the same again.
_ASSIGN = f"""
local function assign(stream, lost, except)
    local least = call('ZRANGE', P .. 'loads', 0, 1)
    local worker = least[1] == except and least[2] or least[1]
    if not worker then return end
    local owner, assigned = worker .. '/' .. unique, P .. 'assigned:' .. worker
    call('HSET', P .. 'state:' .. stream, 'owner', owner, 'lost', lost and 1 or 0)
    call('ZINCRBY', P .. 'loads', {STREAM_LOAD}, worker)
    call('XADD', assigned, 'MAXLEN', '~', 10000, '*', stream, owner)
    call('EXPIRE', assigned, {SPARE_S})
end
local function keep(key)
    if call('TTL', key) < {SPARE_S} then call('EXPIRE', key, {SPARE_S}) end
end
"""

# Returns whether each stream still has its inbox.
FIND_OWNERS = Script(
    _NOW,
    _DROP_LAPSED,
    _ASSIGN,
    """
local intact = {}
for i, stream in ipairs(ARGV) do
    local owner = call('HGET', P .. 'state:' .. stream, 'owner') or ''
    if not call('ZSCORE', P .. 'leases', string.match(owner, '(.*)/') or '') then
        assign(stream, owner ~= '')
    end
    keep(P .. 'state:' .. stream)
    keep(P .. 'inbox:' .. stream)
    intact[i] = call('EXISTS', P .. 'inbox:' .. stream)
end
return intact
""",
)

# Feeds

# Returns the bytes of all feeds.
_TRIM = f"""
local function trim(stream, added, most_results, most_bytes, least_results)
    local ledger = P .. 'ledger:' .. stream
    local counted = tonumber(call('ZSCORE', P .. 'sizes', stream) or 0)
    local had = call('LLEN', ledger)
    local kept, size = had, counted + added
    if kept > most_results then
        for _, entry in ipairs(call('LPOP', ledger, kept - most_results)) do
            kept, size = kept - 1, size - struct.unpack('<I4', entry)
        end
    end
    while kept > least_results and size > most_bytes do
        kept, size = kept - 1, size - struct.unpack('<I4', call('LPOP', ledger))
    end
    if kept < had then call('XTRIM', P .. 'results:' .. stream, 'MAXLEN', kept) end
    if kept == 0 then
        size = 0
        call('ZREM', P .. 'sizes', stream)
    else
        call('ZADD', P .. 'sizes', size, stream)
    end
    return call('INCRBY', P .. 'size', size - counted)
end
local function trim_largest(total, most_bytes)
    while total > most_bytes do
        local largest = call('ZRANGE', P .. 'sizes', -1, -1, 'WITHSCORES')
        if not largest[1] then return call('DEL', P .. 'size') end
        total = trim(largest[1], 0, math.huge, largest[2] * {TRIM_SHARE}, 0)
    end
end
"""

_OPEN_FEED = f"""
local feed = P .. 'feed:' .. stream
if call('HSETNX', feed, 'epoch', unique) == 1 then
    call('HSET', feed, 'last', 0)
    call('UNLINK', P .. 'results:' .. stream, P .. 'ledger:' .. stream)
end
if call('TTL', feed) < {UNUSED_FEED_S} then call('EXPIRE', feed, {UNUSED_FEED_S}) end
local head = table.concat(call('HMGET', feed, 'epoch', 'last'), '-')
"""

HEAD = Script(_NOW, "local stream = ARGV[1]", _OPEN_FEED, "return head")

# ARGV: a new epoch, should there be none; the bytes of history that Redis needs back.
STATUS = Script(
    _NOW,
    _DROP_LAPSED,
    _TRIM,
    """
for _, stream in ipairs(call('ZRANDMEMBER', P .. 'sizes', 16)) do  -- whose results may have expired
    trim(stream, 0, math.huge, math.huge, 0)
end
local total = tonumber(call('GET', P .. 'size') or 0)
trim_largest(total, math.max(total - ARGV[2], 0))
call('SET', P .. 'epoch', ARGV[1], 'NX')
return {call('GET', P .. 'epoch'), call('ZCARD', P .. 'leases')}
""",
)

SWAP_REPORTS = Script(
    _NOW,
    """
local key, api, report, kept_ms = P .. 'reports', unpack(ARGV)
local all, others = call('HGETALL', key), {}
for i = 1, #all, 2 do
    if struct.unpack('<d', all[i + 1]) < now then
        call('HDEL', key, all[i])
    elseif all[i] ~= api then
        others[#others + 1] = string.sub(all[i + 1], 9)
    end
end
call('HSET', key, api, struct.pack('<d', now + kept_ms) .. report)
return others
""",
)

# An owner's steps. Each takes the stream and the owner first.

_STREAM = """
local stream, owner = ARGV[1], ARGV[2]
local state, inbox = P .. 'state:' .. stream, P .. 'inbox:' .. stream
local skipped, snapshot = P .. 'skipped:' .. stream, P .. 'snapshot:' .. stream
"""
_FENCE = """
local holder, answered = unpack(call('HMGET', state, 'owner', 'answered'))
if holder ~= owner then return redis.error_reply('DISOWNED of this stream') end
"""

OPEN = Script(
    _NOW,
    _STREAM,
    f"""
local reclaimed = ARGV[3] == '1' and call('HSETNX', state, 'owner', owner) == 1
if reclaimed then call('EXPIRE', state, {SPARE_S}) end
local holder, answered, lost = unpack(call('HMGET', state, 'owner', 'answered', 'lost'))
if holder ~= owner then return false end
""",
    _OPEN_FEED,
    """
local ledger = call('LRANGE', P .. 'ledger:' .. stream, 0, -1)
return {head, ledger, reclaimed, lost == '1', answered or '0-0'}
""",
)

ANSWERED = Script(_STREAM, _FENCE, "return {answered or '0-0', call('HGETALL', skipped)}")

# After the named arguments come each result's fingerprint and text.
COMMIT = Script(
    _STREAM,
    _FENCE,
    _TRIM,
    f"""
local batch, processed, replies, reply = unpack(ARGV, 3, 6)
if #ARGV > 6 then
    local epoch, last, most_results, most_bytes, most_in_all, idle_s = unpack(ARGV, 7, 12)
    local feed, results = P .. 'feed:' .. stream, P .. 'results:' .. stream
    local ledger, number, added = P .. 'ledger:' .. stream, last - (#ARGV - 12) / 2, 0
    local head = call('HMGET', feed, 'epoch', 'last')
    if head[1] ~= epoch or tonumber(head[2]) ~= number then
        return redis.error_reply('DISOWNED of this feed')
    end
    if call('EXISTS', results, ledger) < 2 then trim(stream, 0, 0, 0, 0) end
    local entries = {{}}
    for i = 13, #ARGV, 2 do
        number, added = number + 1, added + #ARGV[i + 1]
        call('XADD', results, string.format('%s-%d', epoch, number), 'r', ARGV[i + 1])
        entries[#entries + 1] = struct.pack('<I4', #ARGV[i + 1]) .. ARGV[i]
    end
    call('RPUSH', ledger, unpack(entries))
    call('HSET', feed, 'last', last)
    call('EXPIRE', feed, idle_s + {UNUSED_FEED_S})
    call('EXPIRE', results, idle_s)
    call('EXPIRE', ledger, idle_s)
    local total = trim(stream, added, tonumber(most_results), tonumber(most_bytes), 1)
    trim_largest(total, tonumber(most_in_all))
end
call('HSET', state, 'answered', batch)
if processed ~= '' then
    call('HSET', skipped, batch, processed)
    call('EXPIRE', skipped, call('TTL', state))
end
if call('RPUSH', replies, reply) == 1 then call('EXPIRE', replies, 60) end
""",
)

# A snapshot comes as ARGV[4], or has been put under the key ARGV[5]. Returns the oldest number on
# the feed, or nothing if Redis had no room for that key.
CHECKPOINT = Script(
    _STREAM,
    _FENCE,
    f"""
local idle_s, given, draft = unpack(ARGV, 3)
if draft ~= '' and call('EXISTS', draft) == 0 then return false end
if given ~= '' then call('SET', snapshot, given) end
if draft ~= '' then call('RENAME', draft, snapshot) end
if given ~= '' or draft ~= '' then call('EXPIRE', snapshot, idle_s) end
if answered then
    call('XTRIM', inbox, 'MINID', answered)
    call('XDEL', inbox, answered)
end
call('DEL', skipped)
call('EXPIRE', state, idle_s + {SPARE_S})
call('EXPIRE', inbox, idle_s + {SPARE_S})
call('EXPIRE', P .. 'feed:' .. stream, {UNUSED_FEED_S}, 'GT')
local last = call('HGET', P .. 'feed:' .. stream, 'last') or 0
return last - call('LLEN', P .. 'ledger:' .. stream) + 1
""",
)

HAND_OVER = Script(
    _NOW, _STREAM, _FENCE, _ASSIGN, "assign(stream, false, string.match(owner, '(.*)/'))"
)

# The state stays for a while, so that an earlier owner that wakes does not reclaim the stream.
RELEASE = Script(
    _STREAM,
    _FENCE,
    f"""
if call('XLEN', inbox) > 0 then return 0 end
call('HSET', state, 'owner', '')
call('UNLINK', inbox)
if ARGV[3] == '1' then call('UNLINK', snapshot) end
if call('EXISTS', snapshot) == 0 then call('EXPIRE', state, {UNUSED_FEED_S}) end
return 1
""",
)

COUNT_ATTEMPT = Script(
    _STREAM,
    _FENCE,
    f"""
local attempts = call('INCR', ARGV[3])
call('EXPIRE', ARGV[3], {SPARE_S})
return attempts
""",
)
