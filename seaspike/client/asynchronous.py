"""The client for asyncio. ``Client`` runs this one in a thread."""

import secrets
import ssl
from collections.abc import AsyncGenerator, AsyncIterable, Iterable, Iterator, Sequence
from contextlib import aclosing
from itertools import count, repeat
from typing import Any, Self

import numpy as np
import orjson
from numpy.typing import ArrayLike

from seaspike.client.bridges import read_in_thread
from seaspike.client.feeds import Feed, Results, follow_all
from seaspike.client.link import Link, Query, query_string, stream_path
from seaspike.client.messages import Message, Packet, Samples, pack
from seaspike.client.problems import Result, Retries, error_from
from seaspike.client.sender import Sender
from seaspike.errors import InputError, SeaspikeError, SettingError

DEFAULT_URL = "http://127.0.0.1:8000"
WINDOW = 128  # what the service admits of one stream, which keeps its worker busy
_ONE_OFF_S = 60
_LONGEST_QUERY = 8000  # that proxies usually take

Frames = Iterable[Message | Samples]


class AsyncClient:
    """A seaspike service, from asyncio. Results are the service's JSON, as dicts.

    ``patience_s`` is how long a call keeps trying without an answer. By default that is 5 s
    until it has reached the service; then for ever for ``send`` and ``watch``, and else 60 s.
    ``tls`` sets whom to trust at an https address; the default is the usual authorities.
    """

    def __init__(
        self,
        url: str = DEFAULT_URL,
        token: str | None = None,
        *,
        patience_s: float | None = None,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        self._link = Link(url, token, tls)
        self._patience_s = patience_s
        self._ids = _ids()

    def send(
        self,
        stream: str,
        frames: Frames | AsyncIterable[Message | Samples],
        *,
        window: int = WINDOW,
        **settings: Any,
    ) -> Results:
        """Send frames to a stream, and yield one result for each, in order.

        Each item of ``frames`` is one message: a frame, a (frames, cells) block, raw bytes (give
        ``format`` and ``cells``), or a ``Message`` that holds one of those. So an array is sent
        row by row, and ``[array]`` whole. A plain iterable is read in a thread, and may block.

        Up to ``window`` messages are in flight, and each is sent again until it is answered. One
        that cannot be processed yields a ``Refusal``, and the rest go on. With ``max_age_s``,
        ``frames`` is read however far behind the service is, and the oldest are refused as
        ``expired``. ``include`` picks among the parts of a result, as for ``watch``.
        """
        if window < 1:
            raise SettingError(f"window must be at least 1, not {window}")
        if isinstance(frames, Message | bytes | bytearray | memoryview) or (
            isinstance(frames, np.ndarray) and (frames.ndim < 2 or frames.shape[1] == 1)
        ):
            frames = [frames]
        path, retries = stream_path(stream, "frames"), Retries(self._patience_s)
        sender = Sender(self._link, path, _with_mask_as_text(settings), window, retries)
        return sender.results(_packets(frames, settings.get("values")))

    def watch(
        self,
        stream: str | None = None,
        *,
        after: str | None = None,
        include: Sequence[str] | str | None = None,
    ) -> Results:
        """Yield a stream's results, or every stream's, from now or from ``after`` a cursor.

        Where the service could not keep some, ``{"gap": ...}`` is yielded in their place.
        ``include`` picks among ``detections``, ``plots``, ``tracks``, ``preview`` and ``video``.
        """
        if stream is not None:
            return Feed(self._link, stream, after, include, Retries(self._patience_s)).follow()
        if after is not None:
            raise SettingError("a cursor belongs to one stream: name the stream")
        retries = Retries(self._patience_s)

        async def live_streams() -> set[str]:
            overview = await self._call("/v1/streams", {}, retries=retries)
            retries.reached()
            retries.progressed()
            return {entry["stream"] for entry in overview["streams"]}

        return follow_all(
            live_streams, lambda name, at: Feed(self._link, name, at, include, retries)
        )

    async def post(self, stream: str, iq: Message | Samples, **settings: Any) -> Result:
        """Send one message to a stream, and wait for its result."""
        settings = _with_mask_as_text(settings)
        packet = pack(iq, next(self._ids), settings.get("values"))
        query = settings | packet.header
        if len(query_string(query)) <= _LONGEST_QUERY:
            return await self._upload(stream_path(stream, "frames"), packet, query)
        # A detailed mask, or an azimuth for each of many frames, fits only in a message.
        path, retries = stream_path(stream, "frames"), Retries(self._patience_s, _ONE_OFF_S)
        sender = Sender(self._link, path, settings, 1, retries)
        (result,) = [result async for result in sender.results(_only(packet))]
        if "error" in result:
            raise error_from(result["error"])
        return result

    async def detect(self, iq: Samples, **settings: Any) -> Result:
        """Find targets in a frame or a block, with no stream."""
        packet = pack(iq, "", settings.get("values"))
        return await self._upload("/v1/detect", packet, _with_mask_as_text(settings))

    async def estimate_shape(self, iq: Samples, **options: Any) -> Result:
        """Estimate the K shape of the samples."""
        return await self._upload("/v1/shape", pack(iq, "", options.get("values")), options)

    async def classify(self, counts: ArrayLike | None = None, **fields: Any) -> Result:
        """Classify RCS histograms, or observations given as ``rcs_dbsm``."""
        given = {name: v for name, v in (fields | {"counts": counts}).items() if v is not None}
        try:
            body = orjson.dumps(given, default=lambda value: value.tolist())
        except TypeError as error:
            raise InputError(f"the fields must be numbers, text or arrays: {error}") from None
        return await self._call("/v1/rcs/classify", {}, body, "application/json")

    async def streams(self) -> list[Result]:
        """The live streams, with their rates and shape."""
        streams: list[Result] = (await self._call("/v1/streams", {}))["streams"]
        return streams

    async def tracks(self, stream: str) -> list[Result]:
        """Every confirmed track of a stream, as of its last message."""
        tracks: list[Result] = (await self._call(stream_path(stream, "tracks"), {}))["tracks"]
        return tracks

    async def recent(self, stream: str, **query: Any) -> list[Result]:
        """A stream's latest results, oldest first."""
        reply = await self._call(stream_path(stream, "detections"), query)
        results: list[Result] = reply["results"]
        return results

    async def close(self) -> None:
        await self._link.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _upload(self, path: str, packet: Packet, query: Query) -> Result:
        query = {**query, **packet.layout}
        return await self._call(path, query, bytes(packet.samples), "application/octet-stream")

    async def _call(
        self,
        path: str,
        query: Query,
        body: bytes | None = None,
        content_type: str = "",
        retries: Retries | None = None,
    ) -> Result:
        retries = retries or Retries(self._patience_s, _ONE_OFF_S)
        while True:
            try:
                return await self._link.request(path, query, body, content_type)
            except SeaspikeError as error:
                await retries.pause(error)


def _ids() -> Iterator[str]:
    """Ids that no other sender uses, so that equal frames are not taken for a resend."""
    return map(f"{secrets.token_hex(6)}-{{}}".format, count())


def _with_mask_as_text(settings: dict[str, Any]) -> dict[str, Any]:
    """A mask may be given in every form that the library takes."""
    if settings.get("mask") is None:
        return settings
    from seaspike.settings import Settings

    given = {name: settings.get(name) for name in ("mask", "range_step_m")}
    return settings | {"mask": Settings.parse(given).mask}


async def _only(packet: Packet) -> AsyncGenerator[Packet, None]:
    yield packet


async def _packets(
    frames: Frames | AsyncIterable[Message | Samples], values: str | None
) -> AsyncGenerator[Packet, None]:
    ids = _ids()
    if isinstance(frames, AsyncIterable):
        async for message in frames:
            yield pack(message, next(ids), values)
        return
    # Packing in the reading thread lets a source refill one buffer. The lead is 16, or 1 MiB.
    packed = map(pack, frames, ids, repeat(values))
    async with aclosing(
        read_in_thread(packed, lambda packet: max(len(packet.samples) / 2**20, 1 / 16))
    ) as packets:
        async for packet in packets:
            yield packet
