"""The stored form of a ``Detector``: nested dicts and lists of arrays, bytes, numbers and text.

Version 1 is the line ``seaspike detector 1``, a line of JSON, and then the bytes of each array in
the order that the JSON names them. Nothing in it is code.
"""

import json
from math import prod
from typing import Any, ClassVar

import numpy as np
from xxhash import xxh3_64_digest

from seaspike.errors import InputError

VERSION = 1
_MAGIC = b"seaspike detector "
_CHECKSUM_BYTES = 8


class Stateful:
    """A stage whose state is the attributes named in ``saved``; its constructor makes the rest.

    Those names are part of the stored form. An attribute may be another such stage.
    """

    saved: ClassVar[tuple[str, ...]] = ()

    def state(self) -> dict[str, Any]:
        parts = {name: getattr(self, name) for name in self.saved}
        return {
            name: part.state() if hasattr(part, "state") else part for name, part in parts.items()
        }

    def restore(self, state: dict[str, Any]) -> None:
        for name in self.saved:
            if hasattr(part := getattr(self, name), "restore"):
                part.restore(state[name])
            else:
                setattr(self, name, state[name])


def pack(state: dict[str, Any]) -> bytes:
    arrays: list[bytes] = []

    def describe(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, bytes):
            arrays.append(value)
            return {"$bytes": len(value)}
        arrays.append(value.tobytes())
        dtype = np.lib.format.dtype_to_descr(value.dtype)
        return {"$array": dtype, "shape": value.shape}

    outline = json.dumps(state, default=describe, separators=(",", ":")).encode()
    body = b"".join([b"%s%d\n%s\n" % (_MAGIC, VERSION, outline), *arrays])
    return body + xxh3_64_digest(body)


def unpack(saved: bytes) -> dict[str, Any]:
    """What ``pack`` was given, with lists for tuples and text for every key."""
    if not saved.startswith(_MAGIC):
        raise InputError("this is not a saved seaspike detector")
    version = saved[len(_MAGIC) : 64].split(b"\n")[0].decode(errors="replace")
    if version != str(VERSION):
        raise InputError(
            f"this detector was saved as version {version}, not {VERSION}; upgrade seaspike"
        )
    if xxh3_64_digest(memoryview(saved)[:-_CHECKSUM_BYTES]) != saved[-_CHECKSUM_BYTES:]:
        raise InputError("this saved detector is truncated or damaged")
    start = saved.index(b"\n") + 1
    at = end = saved.index(b"\n", start) + 1

    def revive(value: dict[str, Any]) -> Any:
        nonlocal at
        if "$bytes" in value:
            at += value["$bytes"]
            return saved[at - value["$bytes"] : at]
        if "$array" in value:
            dtype = np.lib.format.descr_to_dtype(value["$array"])
            array = np.frombuffer(saved, dtype, prod(value["shape"]), at)
            at += array.nbytes
            return array.reshape(value["shape"]).copy()
        return value

    state: dict[str, Any] = json.loads(saved[start:end], object_hook=revive)
    return state
