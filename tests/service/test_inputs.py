"""Bodies as senders really make them, and the inputs that trip other radar software."""

import numpy as np
import pytest

from tests.service import talk
from tests.service.talk import JSON, NPY, RAW, cells_of, problem, sea, with_targets


def detect(api, iq, kind=NPY, **query):
    if kind == RAW:
        query |= {"format": "cf32_le", "cells": iq.shape[-1]}
    body = {NPY: talk.as_npy, JSON: talk.as_json, RAW: np.ndarray.tobytes}[kind](iq)
    return talk.request(api, "/v1/detect", body, kind, **query)


def found_cells(api, iq, **query):
    return [cell for _, cell in cells_of(detect(api, iq, **query).json())]


@pytest.mark.parametrize("kind", [RAW, NPY, JSON])
def test_targets_at_the_ends_and_in_groups(api, kind):
    for cell in (0, 127):
        assert found_cells(api, with_targets(sea(128), {cell: 30}), kind=kind) == [cell]
    result = detect(api, with_targets(sea(128), {63: 27, 64: 30, 65: 27}), kind).json()
    assert cells_of(result) == [(0, 63), (0, 64), (0, 65)]
    assert [plot["cell"] for plot in result["plots"]] == [pytest.approx(64)]
    block = with_targets(sea(2, 128), {(1, 64): 30})
    assert cells_of(detect(api, block, kind).json()) == [(1, 64)]


def test_masking_depends_on_the_method(api):
    iq = with_targets(sea(256), {128: 40, 138: 20})
    assert found_cells(api, iq, method="ca") == [128]
    assert found_cells(api, iq) == [128, 138]


def test_sea_alone_and_zeros_are_successes(api, stream):
    calm = detect(api, sea(128)).json()
    assert calm["detections"] == calm["plots"] == []
    with talk.sender(api, stream) as socket:
        talk.send(socket, np.zeros(256, np.complex64))
        result = talk.receive(socket)
    assert (result["detections"], result["shape"]) == ([], None)


def test_reversal_blanking_and_huge_echoes(api):
    iq = with_targets(sea(4096), {100: 100, 3000: 20})
    forward = found_cells(api, iq, shape=50)
    assert {100, 3000} <= set(forward)
    assert found_cells(api, iq[::-1], shape=50) == [4095 - cell for cell in reversed(forward)]
    blanked = sea(512) + np.complex64(0.5)
    blanked[200:300] = 0
    assert found_cells(api, blanked) == []


@pytest.mark.parametrize("gain", [32768, 1 / 32768])
def test_gain_does_not_matter(api, gain):
    iq = with_targets(sea(1024), {77: 25})
    assert found_cells(api, iq * gain, pfa=1e-2) == found_cells(api, iq, pfa=1e-2) != []


@pytest.mark.parametrize("kind", [RAW, NPY])
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_sample_that_is_not_finite_is_located(api, kind, value):
    iq = sea(3, 128)
    iq[2, 17] = value
    assert "frame 2, cell 17" in problem(detect(api, iq, kind), 422, "bad_input")


@pytest.mark.parametrize(
    ("format", "dtype", "centre", "peak", "power"),
    [
        ("ci16_le", "<i2", 0, -32768, 2**31),
        ("ci16_be", ">i2", 0, -32768, 2**31),
        ("cu8", "u1", 127.5, 255, 2 * 127.5**2),
        ("cf64_be", ">f8", 0, 100, 2e4),
    ],
)
def test_raw_formats(api, format, dtype, centre, peak, power):
    parts = (sea(512).view(np.float32) * 6 + centre).round().astype(dtype)
    parts[128:130] = peak
    result = talk.request(api, "/v1/detect", parts.tobytes(), RAW, format=format, cells=512).json()
    assert cells_of(result) == [(0, 64)]
    assert result["detections"][0]["power_db"] == pytest.approx(10 * np.log10(power), abs=0.05)


def test_every_layout_of_an_npy_file(api):
    block = with_targets(sea(2, 128), {(1, 64): 30})
    wide = np.asfortranarray(block.astype(">c16"))
    for variant in (np.asfortranarray(block), block.astype(">c8"), wide):
        assert cells_of(detect(api, variant).json()) == [(1, 64)]
    assert cells_of(detect(api, block.ravel(), cells=128).json()) == [(1, 64)]
    for kind in (NPY, JSON):
        column = detect(api, block[1][:, None], kind).json()
        assert (column["frames"], column["cells"], cells_of(column)) == (1, 128, [(0, 64)])


def test_real_values_are_never_guessed(api):
    power = (np.abs(with_targets(sea(1024), {500: 30})) ** 2 * 1000).round() + 1
    assert "values" in problem(detect(api, power), 422, "bad_setting")
    expected = found_cells(api, power, values="power")
    assert 500 in expected
    assert found_cells(api, power.astype(">u4"), values="power") == expected
    assert found_cells(api, power**0.5, values="amplitude") == expected
    assert found_cells(api, 10 * np.log10(power) - 150, values="db") == expected


def test_short_frames(api):
    assert found_cells(api, with_targets(sea(28), {9: 35})) == [9]
    for kind in (RAW, NPY):
        refused = detect(api, sea(3), kind)
        assert refused.status_code == 422
        assert "minimum is 9" in refused.json()["detail"]


def test_json_as_editors_save_it(api):
    body = b"\xef\xbb\xbf" + talk.as_json(with_targets(sea(), {5: 30}), id="x").encode() + b"\r\n"
    result = talk.request(api, "/v1/detect", body, "Application/JSON; charset=utf-8").json()
    assert (result["id"], cells_of(result)) == ("x", [(0, 5)])


CF32 = {"format": "cf32_le", "cells": 8}
FILE = talk.as_npy(sea())


@pytest.mark.parametrize(
    ("kind", "body", "query", "causes"),
    [
        (RAW, bytes(12), CF32, ["12 bytes", "8 bytes"]),
        (RAW, bytes(8 * 20), CF32, ["20 samples", "8 cells"]),
        (RAW, b"", CF32, ["0 bytes"]),
        (RAW, bytes(64), {"cells": 8}, ["format"]),
        (RAW, bytes(64), {"format": "cf32_le"}, ["cells"]),
        (NPY, b"PK\x03\x04", {}, [".npy"]),
        (NPY, FILE[:-8], {}, ["2048", "2040"]),
        (NPY, FILE.replace(b"(256,), }" + b" " * 12, b"(256000000000000,), }"), {}, ["claims"]),
        (NPY, talk.as_npy(np.array([{}] * 9)), {}, ["object"]),
        (NPY, talk.as_npy(sea(2, 2, 64)), {}, ["(2, 2, 64)"]),
        (NPY, talk.as_npy(sea(2, 64)), {"cells": 32}, ["32", "(2, 64)"]),
        (JSON, b'{"i": [1, 2', {}, ["JSON"]),
        (JSON, b"[1, 2]", {}, ["object"]),
        (JSON, b'{"i": [1, NaN], "q": [1, 2]}', {}, ["cell 1"]),
        (JSON, b'{"i": [[1, 2], [3, -Infinity]], "q": [[1, 2], [3, 4]]}', {}, ["frame 1, cell 1"]),
        (JSON, b'{"i": [1, 2], "q": [1]}', {}, ["(2,)", "(1,)"]),
        (JSON, b'{"i": [[1, 2], [3]], "q": [[1, 2], [3]]}', {}, ["equally long"]),
        (JSON, b'{"i": [1, "2"], "q": [1, 2]}', {}, ["cell 1"]),
        (JSON, b'{"i": [1, 2], "q": [null, 2]}', {}, ["q: frame 0, cell 0"]),
        (JSON, b'{"i": [], "q": []}', {}, ["(0,)"]),
        (JSON, talk.as_json(sea(), pfa=0.1), {}, ["pfa"]),
    ],
    ids=lambda value: "-".join(value) if isinstance(value, list) else "",
)
def test_a_malformed_body_names_its_cause(api, stream, kind, body, query, causes):
    response = talk.request(api, talk.path_of(stream), body, kind, **query)
    assert response.status_code == 422
    assert [cause for cause in causes if cause not in response.json()["detail"]] == []


def test_an_unknown_kind_of_body(api):
    refused = talk.request(api, "/v1/detect", b"i=1", "application/x-www-form-urlencoded")
    assert NPY in problem(refused, 415, "unsupported_media_type")


def test_an_npy_file_sent_as_raw_samples_is_refused(api):
    reply = talk.request(api, "/v1/detect", talk.as_npy(sea(496)), RAW, format="cf32_le", cells=256)
    assert NPY in problem(reply, 422, "bad_input")


def test_a_time_zone_may_be_typed_with_a_bare_plus(api):
    reply = detect(api, sea(128), time="2027-01-02T10:30:24.5 01:00")  # a space is sent as +
    assert reply.json()["time"] == "2027-01-02T09:30:24.500000Z"


def test_a_stream_cannot_have_a_name_that_clients_read_as_a_path(api):
    reply = talk.request(api, "/v1/streams/%2E%2E/frames", talk.as_npy(sea(128)), NPY)
    assert "name" in problem(reply, 422, "bad_input")
