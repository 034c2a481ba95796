"""The service's rules, each against a plain statement of it."""

import asyncio
import json
import random
from contextlib import asynccontextmanager
from functools import partial
from unittest.mock import patch

import numpy as np
import pytest
import uvicorn
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from starlette.responses import Response
from uvicorn.server import ServerState

from seaspike import InputError, LimitError
from seaspike_app.config import Config
from seaspike_app.service import activity
from seaspike_app.service.admission import Gate
from seaspike_app.service.metrics import Metrics
from seaspike_app.web import bodies, guards, parameters
from seaspike_app.web.wire import BoundedHttp
from seaspike_workers import decoding, dispatcher
from seaspike_workers.jobs import TEXT, Job, Layout, Reply, pack, unpack_jobs, unpack_replies
from seaspike_workers.queues.interface import Cursor, Retention
from seaspike_workers.queues.local import LocalFeeds, LocalQueue, LocalSource
from seaspike_workers.queues.redis_feeds import RedisFeeds
from seaspike_workers.supervision import Crew

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)
LAYOUT = Layout("cf32_le", 1, 8)


@seeded
@given(st.lists(st.tuples(st.binary(max_size=40), st.binary(max_size=40)), min_size=1))
def test_parcels_round_trip(blobs):
    jobs = [Job(a, b, LAYOUT, "step", "{}", 1.5) for a, b in blobs]
    assert unpack_jobs(b"".join(pack(jobs))) == jobs
    replies = [Reply(a, b, 3, 0.25) for a, b in blobs]
    assert unpack_replies(b"".join(pack(replies))) == replies


@seeded
@given(st.lists(st.tuples(st.text('[]{}"\\x'), st.booleans()), min_size=12, max_size=20))
def test_json_depth_ignores_what_strings_hold(levels):
    value = 0
    for text, is_list in levels:
        value = [text, value, text] if is_list else {text: value}
    try:
        bodies.check_json(json.dumps(value).encode())
        refused = False
    except LimitError:
        refused = True
    assert refused == (len(levels) > bodies.MAX_JSON_DEPTH)


@seeded
@given(
    arrays(
        np.complex128,
        array_shapes(max_dims=2, min_side=2),
        elements=st.complex_numbers(max_magnitude=1e300),
    ),
    st.text('[]{},"\\1'),
    st.sampled_from([None, 0, 2]),
    st.sampled_from([1, 30, 1000]),
)
def test_json_is_read_as_the_standard_library_wrote_it(iq, id, indent, piece_bytes):
    members = {"q": iq.imag.tolist(), "id": id, "i": iq.real.tolist()}
    outlined = bodies.outline(json.dumps(members, indent=indent).encode())
    samples = bodies.read_iq(outlined, parameters.parse_frame_query())
    with patch.object(decoding, "_PIECE_BYTES", piece_bytes):
        np.testing.assert_array_equal(decoding.as_array(*samples), np.atleast_2d(iq))
    assert outlined.members == {"id": id}


@seeded
@given(
    st.integers(0, 23),
    st.sampled_from(["", " ", "1e999", "-", "1.2.3", "1 2", "01", "true", "NaN", '"7"', "{}"]),
    st.sampled_from([1, 10, 1000]),
)
def test_whatever_is_not_a_number_is_located(at, word, piece_bytes):
    text = ",".join(word if n == at else "1.5" for n in range(24)).encode()
    place = f"{'iq'[at // 12]}: frame {at // 4 % 3}, cell {at % 4} "
    with (
        patch.object(decoding, "_PIECE_BYTES", piece_bytes),
        pytest.raises(InputError, match=place),
    ):
        decoding.as_array(text, Layout(TEXT, 3, 4))


@pytest.mark.parametrize("seconds", [2, 5.1, 60.2])
def test_a_steady_stream_is_listed_at_its_rate(seconds):
    with patch.object(activity.time, "monotonic", return_value=1000.0) as clock:
        stream = activity.Activity()
        for n in range(round(seconds * 200)):
            stream.record(LAYOUT, Reply(), 1000 + n / 200 - 0.002, 1000 + n / 200)
        clock.return_value += seconds
        listed = stream.summary("a")
    assert (listed["frames_per_s"], listed["latency_ms"]) == pytest.approx((200, 2), rel=0.002)


async def test_the_gate_is_first_come_first_served_and_survives_those_who_give_up():
    gate = Gate(max_messages=3, max_size=10)
    await gate.enter(50)  # alone, so it passes
    first, large, small = (asyncio.create_task(gate.enter(size)) for size in (6, 9, 1))
    await asyncio.sleep(0)
    assert gate.messages == 1
    gate.leave(50)
    await first
    assert not small.done()  # it would fit, but is not next
    large.cancel()
    await small
    assert (gate.messages, gate.size) == (2, 7)
    late = asyncio.create_task(gate.enter(8))
    await asyncio.sleep(0)
    gate.leave(6)
    late.cancel()  # after its place was granted
    await asyncio.wait([late])
    assert (gate.messages, gate.size) == (1, 1)


@asynccontextmanager
async def dispatching():
    """A dispatcher, and the end of its queue at which the test plays the one worker."""
    queue = LocalQueue()
    source = LocalSource(queue, asyncio.get_running_loop())
    source.join()
    sender = dispatcher.Dispatcher(queue, Crew(0))
    await sender.take_census()
    running = asyncio.create_task(sender.run())
    yield sender, source
    running.cancel()
    await asyncio.wait([running])


async def test_a_quiet_stream_overtakes_a_flood():
    async with dispatching() as (sender, source):
        for _ in range(128):
            sender.submit("flood", Job(b"flood", b"", LAYOUT, "step", "{}"), lambda _: None)
        await asyncio.sleep(0)
        sender.submit("quiet", Job(b"quiet", b"", LAYOUT, "step", "{}"), lambda _: None)
        served = []
        while len(served) < 129:
            jobs = unpack_jobs(await asyncio.to_thread(source.take) or b"".join(pack([])))
            served += [job.samples for job in jobs]
            source.finish(pack([Reply() for _ in jobs]))
    assert served.index(b"quiet") <= dispatcher.PARCELS_PER_WORKER * dispatcher.PARCEL_JOBS + 1


async def test_a_worker_that_lives_but_never_answers_is_given_up_on(monkeypatch):
    monkeypatch.setattr(dispatcher, "DEADLINE_S", 0)
    reply = asyncio.Future()
    async with dispatching() as (sender, _):
        sender.submit("a", Job(b"", b"", LAYOUT, "step", "{}"), reply.set_result)
        assert (await reply).error[0] == "timeout"


@pytest.mark.parametrize(("limit", "status"), [("SILENCE_S", 408), ("MAX_REQUESTS", 429)])
async def test_stalled_and_surplus_requests_are_refused(monkeypatch, limit, status):
    monkeypatch.setattr(guards, limit, 0)
    chunks, sent = asyncio.Queue(), asyncio.Queue()
    chunks.put_nowait({"type": "http.request", "body": b"half", "more_body": True})
    scope = {"type": "http", "method": "POST", "path": "/v1/detect", "headers": []}
    await guards.Guards(None, Config(token=None), Metrics())(scope, chunks.get, sent.put)
    assert sent.get_nowait()["status"] == status


@pytest.mark.parametrize(
    ("sent", "answer"),
    [(b"", b""), (b"GET / HT", b""), (b"GET / HTTP/1.1\r\nA: " + b"a" * 70_000, b"HTTP/1.1 400")],
    ids=["silent", "unfinished", "endless"],
)
async def test_a_request_head_is_bounded_in_size_and_time(sent, answer):
    config = uvicorn.Config(Response(), timeout_keep_alive=0.5, log_config=None)
    protocol = partial(BoundedHttp, config, ServerState(), {})
    async with await asyncio.get_running_loop().create_server(protocol, "127.0.0.1") as server:
        reader, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
        writer.write(sent)
        assert (await reader.read())[:12] == answer  # which returns once the server has closed
        writer.close()
        await writer.wait_closed()


@pytest.fixture(params=["in-process", "redis"])
async def store(request, redis):
    store = RedisFeeds(redis.url) if request.param == "redis" else LocalFeeds()
    yield store
    await store.close()


async def test_a_feed_store_behaves_like_a_capped_list(store):
    rng, keep = random.Random(0), Retention(results=12, size=400, idle_s=60)
    epoch = (await store.head("a", 60)).epoch
    kept, last = [], 0
    for _ in range(300):
        batch = [
            (
                rng.choice([b"", b"%d" % rng.randrange(30)]),
                rng.randbytes(rng.choice([5] * 9 + [250])),
            )
            for _ in range(rng.randint(1, 6))
        ]
        expected = []
        for key, result in batch:
            earlier = [(at, old) for at, old_key, old in kept if key and key == old_key]
            if not earlier:
                last += 1
                kept.append((Cursor(epoch, last), key, result))
            expected += earlier or [(Cursor(epoch, last), None)]
        while len(kept) > keep.results or sum(len(row[2]) for row in kept) > keep.size:
            del kept[0]
        assert await store.append({"a": batch}, keep) == [expected]
        after, count = Cursor(epoch, rng.randint(max(last - 20, 0), last + 2)), rng.randint(1, 15)
        later = [(at, result) for at, _, result in kept if at > after]
        assert await store.read("a", after, count) == later[:count]


async def test_an_idle_feed_is_dropped(store):
    await store.append({"a": [(b"key", b"result")]}, Retention(10, 100, idle_s=1))
    await asyncio.sleep(2.1)
    assert (await store.head("a", 1)).number == 0
