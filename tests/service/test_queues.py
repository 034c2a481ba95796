"""One contract over both queues, with the test as the worker."""

import asyncio
import random
from contextlib import ExitStack, closing

import pytest
from redis import Redis as RedisClient

from seaspike_workers.errors import QueueError
from seaspike_workers.jobs import Answer, Batch, Cursor, Job, Retention
from seaspike_workers.queues.local_jobs import LocalLease, LocalQueue
from seaspike_workers.queues.redis_feeds import RedisFeeds
from seaspike_workers.queues.redis_jobs import RedisQueue
from seaspike_workers.queues.redis_workers import RedisLease

ROOMY = Retention(results=10**4, size=10**9, total_size=10**9, idle_s=60)


class Ends:
    """Both ends of a queue, and its feeds."""

    def __init__(self, url):
        if url:
            self.queue, self.feeds, self.lease = (
                RedisQueue(url),
                RedisFeeds(url),
                RedisLease(url, "worker"),
            )
        else:
            self.queue = LocalQueue()
            self.feeds = self.queue.feeds
            self.lease = LocalLease(self.queue, asyncio.get_running_loop())
        self.inboxes, self.heads, self.opened = {}, {}, ExitStack()

    async def publish(self, stream, results, keep=ROOMY):
        """Send a batch, and answer it with results that have these fingerprints and texts."""
        self.lease.renew(0)
        sent = Batch(3, keep, b"{}", [Job("process")], [b"samples"])
        assert await self.queue.send([(stream, sent)], [stream]) == []
        if stream not in self.inboxes:
            (inbox,) = self.lease.assignments()
            self.inboxes[stream] = self.opened.enter_context(closing(inbox))
            self.heads[stream] = inbox.open(reclaim=False).head
        inbox, (epoch, number) = self.inboxes[stream], self.heads[stream]
        inbox.wait(1)
        assert inbox.take() == sent
        self.heads[stream] = Cursor(epoch, number + len(results))
        inbox.commit(sent, [Answer(b"done")], results, self.heads[stream], b"\1")
        oldest = inbox.checkpoint(b"memory")
        assert await self.queue.receive() == [(3, [Answer(b"done")])]
        return oldest

    async def history(self, stream):
        return await self.feeds.read(stream, Cursor(self.heads[stream].epoch, 0), 10**4)


@pytest.fixture(params=["in-process", "redis"])
async def ends(request):
    ends = Ends(request.getfixturevalue("redis").url if request.param == "redis" else None)
    with ends.opened, closing(ends.lease):
        yield ends
    await ends.queue.close()
    await ends.feeds.close()


async def test_a_feed_behaves_like_a_capped_list(ends):
    rng, keep = random.Random(0), ROOMY._replace(results=12, size=400)
    epoch = (await ends.feeds.head("a")).epoch
    kept, last = [], 0
    for _ in range(150):
        sizes = rng.choices([5, 250], [9, 1], k=rng.randint(1, 6))
        batch = [(rng.choice([b"", rng.randbytes(16)]), rng.randbytes(size)) for size in sizes]
        kept += [(Cursor(epoch, number), *keyed) for number, keyed in enumerate(batch, last + 1)]
        last += len(batch)
        while len(kept) > keep.results or sum(len(row[2]) for row in kept) > keep.size:
            del kept[0]
        assert await ends.publish("a", batch, keep) == kept[0][0].number
        after, count = Cursor(epoch, rng.randint(max(last - 20, 0), last + 2)), rng.randint(1, 15)
        later = [(at, result) for at, _, result in kept if at > after]
        assert await ends.feeds.read("a", after, count) == later[:count]
        assert ends.inboxes["a"].result_at(after) == {at: r for at, _, r in kept}.get(after)
    assert ends.inboxes["a"].open(reclaim=False).keys == [key for _, key, _ in kept]


async def test_feeds_filled_one_after_another_share_one_limit(ends):
    keep = ROOMY._replace(size=2000, total_size=10_000)
    for stream in "abcdefghijklmnopqrst":
        await ends.publish(stream, [(b"", bytes(100))] * 20, keep)
    sizes = [100 * len(await ends.history(stream)) for stream in ends.inboxes]
    assert 9_000 <= sum(sizes) <= 10_000
    assert min(sizes) >= 300  # the largest gave way, so none was emptied


async def test_an_idle_feed_loses_its_results_though_it_is_watched(ends):
    await ends.publish("a", [(b"key", b"result")], ROOMY._replace(idle_s=1))
    for _ in range(4):
        assert await ends.feeds.head("a") == ends.heads["a"]
        await asyncio.sleep(0.3)
    await ends.queue.status()
    assert await ends.history("a") == []


async def test_an_owner_that_was_disowned_writes_nothing(ends):
    await ends.publish("a", [(b"", b"first")])
    inbox, (epoch, number) = ends.inboxes["a"], ends.heads["a"]
    sent = Batch(4, ROOMY, b"{}", [Job("process")], [b""])
    await ends.queue.send([("a", sent)], [])
    inbox.wait(1)
    assert inbox.take() == sent
    await ends.queue.disown("a")
    with pytest.raises(QueueError):  # noqa: PT012 (Redis's refusal comes with the next call)
        inbox.commit(sent, [Answer()], [(b"", b"late")], Cursor(epoch, number + 1), b"\1")
        inbox.checkpoint(b"stale")
    assert [entry.result for entry in await ends.history("a")] == [b"first"]
    assert inbox.snapshot() != b"stale"
    assert inbox.open(reclaim=True) is None


@pytest.mark.parametrize("ends", ["redis"], indirect=True)
async def test_history_gives_way_when_redis_is_full(ends, redis):
    await ends.publish("a", [(b"", bytes(100_000))] * 100)
    with closing(RedisClient.from_url(redis.url)) as client:
        client.config_set("maxmemory", 8 << 20)
        assert "full" in str((await ends.queue.status()).full)
        assert (await ends.queue.status()).full is None
    await ends.publish("a", [(b"", b"room again")])
    assert 1 < len(await ends.history("a")) < 70


@pytest.mark.parametrize("ends", ["redis"], indirect=True)
async def test_a_full_redis_still_takes_a_snapshot(ends, redis):
    await ends.publish("a", [(b"", b"result")])
    with closing(RedisClient.from_url(redis.url)) as client:
        client.config_set("maxmemory", 1)
    assert ends.inboxes["a"].checkpoint(b"newer memory") == 1
    assert ends.inboxes["a"].snapshot() == b"newer memory"


@pytest.mark.parametrize("option", ["protocol=3", "decode_responses=True", "socket_timeout=0.001"])
async def test_options_in_the_url_change_no_reply(redis, option):
    ends = Ends(f"{redis.url}?{option}")
    with ends.opened, closing(ends.lease):
        await ends.publish("a", [(b"", b"\xff")])
        assert [entry.result for entry in await ends.history("a")] == [b"\xff"]
    await ends.queue.close()
    await ends.feeds.close()
