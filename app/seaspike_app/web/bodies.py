"""Reading the three kinds of body. Samples are measured here, and decoded by a worker."""

import io
import math
from codecs import BOM_UTF8
from typing import Any

import msgspec
import numpy as np
from numpy.lib.format import MAGIC_PREFIX

from seaspike.errors import InputError, LimitError, SettingError
from seaspike.files import npy
from seaspike.pulses import formats
from seaspike_app.config import MIB
from seaspike_app.web.parameters import Asked
from seaspike_workers import jobs
from seaspike_workers.jobs import Bytes, Layout

RAW, NPY, JSON = "application/octet-stream", "application/x-npy", "application/json"

MAX_BODY = 65 * MIB  # a block of 64 MiB, with any header
MAX_JSON = 32 * MIB
MAX_JSON_DEPTH = 16
MAX_JSON_MARKS = 1_000_000
MAX_FIELD = 9 * MIB  # of JSON, other than i and q
MAX_NPY_HEADER = 4096

Samples = tuple[Bytes, Layout]
_EXPECTED = 'send {"i": [...], "q": [...]}, flat or one list a frame'
_NOT_MARKS = bytes(set(range(256)) - set(b'[]{}"'))
_read_members = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


def read_raw(body: Bytes, asked: Asked) -> Samples:
    if body[:6] == MAGIC_PREFIX:  # its header would be read as samples
        raise InputError(f"this is an .npy file, not raw samples: POST it as {NPY}")
    if asked.format is None or asked.cells is None:
        raise SettingError(
            "raw samples need both format and cells, as in ?format=cf32_le&cells=4096, since a "
            "wrong guess would give a plausible wrong answer"
        )
    formats.count_frames(len(body), asked.format, asked.cells)
    return body, Layout(asked.format, asked.cells)


def read_npy(body: bytes, asked: Asked) -> Samples:
    file = io.BytesIO(body[:MAX_NPY_HEADER])
    try:
        shape, fortran_order, dtype = npy.read_header(file)
    except InputError as error:
        raise InputError(f"the body is not a readable .npy file: {error!s:.200}") from None
    if dtype.kind not in "iufc":
        raise InputError(f"the .npy file holds {dtype!s:.80}, where numbers were expected")
    if len(shape) not in (1, 2) or min(shape) < 1:
        raise InputError(f"samples must be (cells,) or (frames, cells), not {shape!s:.80}")
    data = memoryview(body)[file.tell() :]
    if (claimed := math.prod(shape) * dtype.itemsize) != len(data):
        raise InputError(f"the .npy header claims {claimed} bytes of data, but {len(data)} follow")
    return data, Layout(dtype.str, asked.cells, tuple(map(int, shape)), fortran_order)


def check_json(text: bytes) -> None:
    """Refuse JSON whose parsing could cost far more than its size suggests."""
    if len(text) > MAX_JSON:
        raise LimitError(f"JSON is limited to {MAX_JSON // MIB} MiB; send a block this large raw")
    if len(text) < MAX_JSON_MARKS and text.count(b"[") + text.count(b"{") <= MAX_JSON_DEPTH:
        return
    unescaped = text.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(unescaped.translate(None, _NOT_MARKS), np.uint8)
    quotes = marks == ord('"')
    brackets = marks[~(np.logical_xor.accumulate(quotes) | quotes)]
    if len(brackets) + np.count_nonzero(quotes) > MAX_JSON_MARKS:
        raise LimitError(f"JSON is limited to {MAX_JSON_MARKS // 2:,} lists, objects and strings")
    if np.cumsum(np.where(np.isin(brackets, list(b"[{")), 1, -1)).max(initial=0) > MAX_JSON_DEPTH:
        raise LimitError(f"JSON nesting is limited to {MAX_JSON_DEPTH} levels")


def read_json(text: bytes) -> dict[str, Any]:
    """The members of an object that has passed ``check_json``.

    ``i`` and ``q`` stay text: parsing their numbers is slow, so it is left to a worker.
    """
    try:
        members = _members(text.removeprefix(BOM_UTF8))
        return {name: raw if name in ("i", "q") else _field(raw) for name, raw in members.items()}
    except (msgspec.DecodeError, UnicodeError) as error:
        raise InputError(f"the JSON cannot be read: {error}; {_EXPECTED}") from None


def _members(text: bytes) -> dict[str, msgspec.Raw]:
    try:
        return _read_members(text)
    except msgspec.DecodeError:
        # Python writes these, though they are not JSON. As objects they are refused by place.
        for word in b"NaN", b"-Infinity", b"Infinity":
            text = text.replace(word, b"{}")
        return _read_members(text)


def _field(raw: msgspec.Raw) -> Any:
    if len(raw) > MAX_FIELD:
        raise LimitError(f"a field other than i and q is limited to {MAX_FIELD // MIB} MiB")
    return msgspec.json.decode(raw)


def take_iq(members: dict[str, Any], asked: Asked) -> Samples:
    """Take ``i`` and ``q`` out of a JSON object."""
    for name in "iq":
        if name not in members:
            raise InputError(f"the JSON has no {name}; {_EXPECTED}")
    samples = msgspec.json.encode({name: members.pop(name) for name in "iq"})
    return samples, Layout(jobs.JSON, asked.cells)
