"""The client against a real service and a real Redis."""

import asyncio
from contextlib import aclosing
from itertools import islice

import numpy as np
import pytest

import seaspike
from seaspike import AsyncClient, Client, InputError, LimitError, Sea, SettingError, Target
from seaspike.client import Message, ServiceError
from tests.servers import wait_for

FRAMES = Sea(shape=2).frames(40, 512, [Target(100, 35, fluctuating=False)], seed=3)


@pytest.fixture
def client(api):
    with Client(api.url, api.token, patience_s=60) as client:
        yield client


def cells(result):
    return [(found["frame"], found["cell"]) for found in result["detections"]]


def subscribers(api):
    return int(float(api.get("/metrics").text.rpartition("\nseaspike_subscribers ")[2].split()[0]))


async def until_subscribed(api, count):
    await asyncio.to_thread(wait_for, lambda: subscribers(api) == count)


def test_results_are_the_detectors(client):
    detector = seaspike.Detector(pfa=1e-2)
    expected = [cells(detector.process(frame).to_dict()) for frame in FRAMES]
    assert [cells(r) for r in client.send("same", FRAMES, window=1, pfa=1e-2)] == expected
    assert [cells(client.post("posted", frame, pfa=1e-2)) for frame in FRAMES] == expected
    assert [cells(result) for result in client.recent("same")] == expected
    assert {"same", "posted"} <= {entry["stream"] for entry in client.streams()}


def test_one_off_calls_are_the_librarys(client):
    for iq, settings in (FRAMES, {}), (np.abs(FRAMES), {"values": "amplitude"}):
        found = seaspike.detect(iq, **settings).to_dict()
        assert cells(client.detect(iq, **settings)) == cells(found) != []
    shape = client.estimate_shape(FRAMES, method="zlogz")["shape"]
    assert shape == pytest.approx(seaspike.estimate_shape(FRAMES, method="zlogz"))
    counts = np.histogram(np.random.default_rng(0).normal(0, 5, 1000), 100, (-60, 40))[0]
    assert client.classify(counts)["label"] == seaspike.rcs.classify(counts).label


def test_raw_bytes_go_as_they_are(client):
    raw = (FRAMES[0].view(np.float32) * 100).astype("<i2").tobytes()
    (result,) = client.send("raw", raw, format="ci16_le", cells=512)
    assert (0, 100) in cells(result)


def test_a_resent_message_is_on_the_feed_once_and_equal_frames_are_not_resends(client):
    named = Message(FRAMES[0], id="once")
    results = list(client.send("twice", [named, named, FRAMES[0], FRAMES[0]]))
    results += client.send("twice", FRAMES[0])
    assert [result.get("duplicate", False) for result in results] == [0, 1, 0, 0, 0]
    assert len(client.recent("twice")) == 4


def test_a_name_stays_text(client):
    name = "<b>é ?x=1#&%2F.."
    (result,) = client.send(name, FRAMES[0])
    assert result["stream"] == client.post(name, FRAMES[0])["stream"] == name
    for path in "", "..", "../healthz":
        with pytest.raises(InputError, match="name"):
            client.post(path, FRAMES[0])


def test_a_fault_of_the_call_is_raised(api, client):
    with pytest.raises(SettingError, match="pfa"):
        next(client.send("bad", FRAMES, pfa=5))
    with pytest.raises(SettingError, match="values"):
        next(client.send("bad", FRAMES.real))
    with pytest.raises(SettingError, match="include"):
        next(client.watch("bad", include=["ships"]))
    with Client(api.url, "wrong") as stranger:
        for call in stranger.send("a", FRAMES), stranger.watch("a"), stranger.watch():
            with pytest.raises(ServiceError, match="token") as raised:
                next(call)
            assert raised.value.code == "unauthorized"


def test_a_fault_of_one_message_harms_no_other(client):
    spoilt = FRAMES[1].copy()
    spoilt[7] = np.nan
    huge = np.zeros((17_000, 512), np.complex64)
    nowhere = Message(FRAMES[1], azimuth_deg=np.nan)
    first, *refused, last = client.send("mixed", [FRAMES[0], spoilt, huge, nowhere, FRAMES[2]])
    assert (0, 100) in cells(first)
    assert (0, 100) in cells(last)
    causes = (InputError, "cell 7"), (LimitError, "large"), (SettingError, "azimuth_deg")
    for refusal, (error, cause) in zip(refused, causes, strict=True):
        with pytest.raises(error, match=cause):
            refusal["plots"]


async def test_watching_everything_takes_in_a_new_stream_from_its_first_result(api):
    async with AsyncClient(api.url, api.token) as client, aclosing(client.watch()) as feed:
        await client.post("old", FRAMES[0])
        await until_subscribed(api, 0)
        first = asyncio.create_task(anext(feed))
        await until_subscribed(api, len(await client.streams()))
        sent = [await client.post(name, FRAMES[1]) for name in ("new", "new", "old")]
        seen = [await first, await anext(feed), await anext(feed)]
    assert sorted(result["id"] for result in seen) == sorted(result["id"] for result in sent)


async def test_sender_and_subscriber_outlast_the_api_being_killed(api):
    async def collect(count):
        async with aclosing(client.watch("killed")) as feed:
            return [(await anext(feed))["id"] for _ in range(count)]

    async def source():
        for n in range(300):
            if n in (0, 150):  # at 0, the subscriber has no result to resume from
                api.kill()
                restarts.append(asyncio.create_task(asyncio.to_thread(api.start)))
            if n == 100:
                await restarts[0]
            yield FRAMES[n % 40]

    client, restarts = AsyncClient(api.url, api.token, patience_s=120), []
    await until_subscribed(api, 0)
    collecting = asyncio.create_task(collect(300))
    await until_subscribed(api, 1)
    ids = [result["id"] async for result in client.send("killed", source())]
    await asyncio.gather(*restarts)
    assert [int(id.rpartition("-")[2]) for id in ids] == list(range(300))
    assert sorted(await collecting) == sorted(ids)


def test_when_redis_restarts_the_sender_loses_nothing_and_the_feed_has_a_gap(api, client):
    feed = client.watch("wiped", after="0")
    before = client.post("wiped", FRAMES[0])
    assert next(feed)["id"] == before["id"]
    api.redis.kill()
    api.redis.start()
    after = [result["id"] for result in client.send("wiped", FRAMES)]
    gap, *rest = islice(feed, 41)
    assert gap["gap"]["after"] == before["cursor"]
    assert gap["stream"] == "wiped"
    assert sorted(result["id"] for result in rest) == sorted(after)
