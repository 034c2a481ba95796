"""Each limit, on both queues."""

import json
import socket as sockets
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from seaspike import Detector
from tests.servers import Redis, Serve, wait_for
from tests.service import talk
from tests.service.talk import feed, hold, order, post, problem, receive, sea, send, sender

MIB = 1 << 20


@pytest.fixture(scope="module", params=["in-process", "redis"])
def small(request):
    """A service with one worker and low limits."""
    limits = "--max-streams 3 --max-sockets 2 --backlog-mib 1 --history 20 --idle-s 2"
    with ExitStack() as stack:
        redis = stack.enter_context(Redis()) if request.param == "redis" else None
        yield stack.enter_context(Serve(*limits.split(), redis=redis, env=talk.RIGGED))


def test_the_largest_real_inputs_pass(api, stream):
    block = np.tile(sea(65_536), (128, 1))
    block[127, 60_000] = 100
    assert block.nbytes == 64 * MIB
    assert (127, 60_000) in talk.cells_of(post(api, stream, block).json())
    with sender(api, stream, cells=65_536) as socket:
        send(socket, block)
        assert (127, 60_000) in talk.cells_of(receive(socket))


@pytest.mark.parametrize(
    ("path", "kind", "size"),
    [
        ("/v1/detect", talk.RAW, 65 * MIB + 1),
        ("/v1/detect", talk.JSON, 32 * MIB + 1),
        ("/v1/rcs/classify", talk.RAW, 32 * MIB + 1),
    ],
)
def test_a_body_too_large_is_refused_before_it_is_sent(api, path, kind, size):
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: {kind}\r\n"
    with sockets.create_connection(("127.0.0.1", api.port), 30) as connection:
        connection.sendall(f"{head}Content-Length: {size}\r\n\r\n".encode())
        assert connection.recv(4096).startswith(b"HTTP/1.1 413")


def test_a_body_of_unstated_length_is_cut_off(api):
    chunks = (bytes(MIB) for _ in range(66))
    assert "65 MiB" in problem(talk.request(api, "/v1/detect", chunks, talk.RAW), 413, "too_large")


def test_a_message_too_large_closes_the_socket(api, stream):
    with sender(api, stream) as socket:
        # Only the frame's header: final, binary, masked, and its length.
        socket.socket.sendall(b"\x82\xff" + (65 * MIB + 1).to_bytes(8) + bytes(4))
        with pytest.raises(ConnectionClosed) as closed:
            socket.recv(30)
    assert closed.value.rcvd.code == 1009


@pytest.mark.parametrize("path", ["/v1/detect", "/v1/rcs/classify"])
def test_costly_json_is_refused(api, path):
    deep, wide = "[" * 100_000 + "]" * 100_000, json.dumps({"i": [[]] * 600_000})
    assert "nesting" in problem(talk.request(api, path, deep, talk.JSON), 413, "too_large")
    assert "lists" in problem(talk.request(api, path, wide, talk.JSON), 413, "too_large")


def test_a_refused_message_changes_nothing(api, stream):
    """Neither one with too many detections, nor the settings of one with bad samples."""
    settings = {"format": "cf32_le", "cells": 4096, "pfa": 0.1, "pulses": 3}
    blocks = [sea(4, 4096, seed=seed) for seed in range(6)]
    detector, results = Detector(pfa=0.1, pulses=3), []
    with sender(api, stream, **settings) as socket:
        for n, block in enumerate(blocks):
            if n == 2:
                send(socket, 3 * sea(1201, 4096))
                error = receive(socket)["error"]
                assert (error["code"], "pfa" in error["detail"]) == ("too_large", True)
            if n == 4:
                problem(post(api, stream, np.full(4096, np.nan), values="db"), 422, "bad_input")
            send(socket, block, time=n)
            results.append(talk.findings(receive(socket)))
    assert results == [detector.process(b, time=n).to_dict() for n, b in enumerate(blocks)]


def test_a_refusal_keeps_the_messages_just_before_it_in_their_batch(api, stream):
    sparse, dense = np.eye(3, 256, dtype=np.uint8), np.ones((400, 256), np.uint8)
    settings = {"values": "thresholded", "prf_hz": 10, "azimuth_step_deg": 0.25}
    detector = Detector(**settings)
    with sender(api, stream, format="ru8", **settings) as socket:
        for n in range(12):
            send(socket, dense if n == 8 else sparse, **({} if n else {"azimuth_deg": 0}))
        answers = [receive(socket) for _ in range(12)]
    assert answers.pop(8)["error"]["code"] == "too_large"
    for n, answer in enumerate(answers):
        expected = detector.process(sparse, azimuth_deg=None if n else 0)
        assert answer["azimuth_deg"] == expected.azimuth_deg == 0.75 * n


def test_a_shape_of_too_many_samples_is_refused(api):
    refused = talk.request(api, "/v1/shape", bytes(2**25 + 64), talk.RAW, format="ci8", cells=32)
    assert "16,777,216" in problem(refused, 413, "too_large")


@pytest.mark.parametrize(
    ("costly", "frames"),
    [
        ({"reference_cells": 512, "min_pts": 64, "eps": 0.5}, 257),
        ({"reference_cells": 512, "method": "cmld", "censor": 256}, 1024),
    ],
)
def test_costly_settings_take_smaller_messages(api, stream, costly, frames):
    refused = post(api, stream, np.tile(sea(4096), (frames, 1)), **costly)
    assert f"not {frames * 4096:,}; send fewer frames" in problem(refused, 413, "too_large")
    assert post(api, stream, sea(1024), **costly).is_success


def test_a_flood_is_slowed_not_dropped_and_others_still_enter(api, stream):
    with sender(api, stream) as flood:
        for n in range(300):
            send(flood, order(hold(0.005)), id=n)
        wait_for(lambda: talk.metric(api, "backlog_messages") > 100)
        assert talk.metric(api, "backlog_messages") <= 128
        assert post(api, f"{stream}-quiet", sea()).is_success
        assert [receive(flood)["id"] for _ in range(300)] == list(range(300))


def test_a_post_with_no_room_is_told_to_retry(small):
    block = sea(300, 256)
    block[0, 0] = hold(1.8)
    with ThreadPoolExecutor() as pool:
        held = pool.submit(post, small, "a", block)
        wait_for(lambda: talk.metric(small, "backlog_bytes") == block.nbytes)
        problem(post(small, "b", sea(300, 256)), 429, "overloaded")
        assert held.result().is_success
    assert post(small, "b", sea(300, 256)).is_success
    assert talk.metric(small, "backlog_bytes") == 0


def test_uploads_in_progress_share_one_budget(small):
    head = b"POST /v1/detect HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % (64 * MIB)
    with sockets.create_connection(("127.0.0.1", small.port), 30) as unfinished:
        unfinished.sendall(head + bytes(63 * MIB))

        def another():
            return talk.request(small, "/v1/detect", bytes(3 * MIB), talk.NPY).status_code

        wait_for(lambda: another() == 429 or b" 429 " in peek(unfinished))
    wait_for(lambda: another() == 422)


def peek(connection):
    connection.setblocking(False)
    try:
        return connection.recv(100)
    except BlockingIOError:
        return b""


def test_streams_are_limited_and_idle_ones_expire(small):
    wait_for(lambda: not talk.metric(small, "streams"))
    for name in "wxyz":  # bad frames hold no place
        problem(post(small, name, np.ones(64)), 422, "bad_setting")
    for name in "abc":
        assert post(small, name, sea(64, 1024)).is_success
    assert "max-streams" in problem(post(small, "d", sea()), 429, "too_many_streams")
    assert post(small, "a", sea(1024), id="kept").is_success
    wait_for(lambda: not small.get("/v1/streams").json()["streams"])
    assert post(small, "d", sea()).is_success
    assert post(small, "b", sea(1024)).json()["warming_up"]


@pytest.mark.parametrize("connect", [sender, feed])
def test_sockets_are_limited(small, connect):
    with connect(small, "a"), connect(small, "b"), pytest.raises(InvalidStatus) as refused:
        connect(small, "a")
    problem(refused.value.response, 429, "too_many_sockets")
    wait_for(lambda: talk.metric(small, "senders") == talk.metric(small, "subscribers") == 0)


def test_a_stalled_subscriber_slows_nobody_and_is_told_of_its_gap(small):
    block = sea(16, 256)  # at this pfa, some 60 kB a result, which soon fills the socket's buffers
    with feed(small, "a", {"max_queue": 1}) as stalled, sender(small, "a", pfa=0.1) as socket:
        for n in range(400):
            send(socket, block, id=n)
            assert receive(socket)["id"] == n
        expected, gaps = 0, 0
        while expected < 400:
            message = receive(stalled)
            if "gap" in message:
                expected, gaps = expected + message["gap"]["missed"], gaps + 1
            else:
                assert message["id"] == expected
                expected += 1
    assert gaps
    assert len(small.get("/v1/streams/a/detections").json()["results"]) == 20
