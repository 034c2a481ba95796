"""What every request must pass before it reaches a route: origin, token and the body's limits."""

import asyncio
import base64
import hmac
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from seaspike.addresses import is_loopback
from seaspike.errors import LimitError, SeaspikeError
from seaspike_app.config import MIB, Config
from seaspike_app.rcs.routes import FILE_TYPES
from seaspike_app.service.metrics import Metrics
from seaspike_app.web import bodies
from seaspike_app.web.problems import respond
from seaspike_workers.errors import ServiceError

PRIVATE = "/v1", "/metrics"
SUBPROTOCOL = "seaspike"
MAX_REQUESTS = 1024
SILENCE_S = 30
FRAME_ROUTES = "/v1/streams/", "/v1/detect", "/v1/shape"

Headers = dict[bytes, bytes]


def media_type(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()


class Guards:
    """ASGI middleware."""

    def __init__(self, app: ASGIApp, config: Config, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics
        self._token = config.token.get_secret_value().encode() if config.token else b""
        self._offer = b"bearer." + base64.urlsafe_b64encode(self._token).rstrip(b"=")
        self._max_held = max(config.backlog_mib * MIB, bodies.MAX_BODY)
        self._requests = self._held = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            if scope["type"] != "lifespan" and scope["path"].startswith(PRIVATE):
                headers = dict(scope["headers"])
                self._check_origin(headers)
                self._check_token(headers, scope.get("subprotocols", []))
                if scope.get("method") == "POST":
                    return await self._post(headers, scope, receive, send)
        except SeaspikeError as error:
            return await respond(error, self._metrics)(scope, receive, send)
        return await self._app(scope, receive, send)

    def _check_origin(self, headers: Headers) -> None:
        host = headers.get(b"host", b"localhost").decode("latin-1").lower()
        origin = headers.get(b"origin")
        if origin is not None and origin.decode("latin-1").lower().partition("://")[2] != host:
            raise ServiceError("forbidden_origin", "pages from another origin may not call")
        # A page can point its own name at 127.0.0.1, and so become the same origin.
        if not self._token and not _names_loopback(host):
            raise ServiceError(
                "forbidden_origin",
                "without a token the service answers only to localhost and loopback addresses; "
                "set SEASPIKE_TOKEN to reach it by another name",
            )

    def _check_token(self, headers: Headers, subprotocols: list[str]) -> None:
        if not self._token:
            return
        scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
        if scheme.lower() == b"bearer" and hmac.compare_digest(token.strip(), self._token):
            return
        if not any(hmac.compare_digest(offer.encode(), self._offer) for offer in subprotocols):
            raise ServiceError(
                "unauthorized", "send the service's token, as Authorization: Bearer TOKEN"
            )

    async def _post(self, headers: Headers, scope: Scope, receive: Receive, send: Send) -> None:
        """Read the whole body within the limits, and then hand it on."""
        kind = media_type(headers.get(b"content-type", b"").decode("latin-1"))
        frames = scope["path"].startswith(FRAME_ROUTES)
        is_json = kind == bodies.JSON if frames else kind not in FILE_TYPES
        limit = bodies.MAX_BODY if frames and not is_json else bodies.MAX_JSON
        _check_size(int(headers.get(b"content-length", 0)), limit)
        chunks: list[bytes] = []
        size, more = 0, True
        self._requests += 1
        try:
            while more:
                message = await _next_chunk(receive)
                if message["type"] == "http.disconnect":
                    return
                chunks.append(message.get("body", b""))
                more = message.get("more_body", False)
                size += len(chunks[-1])
                self._held += len(chunks[-1])
                _check_size(size, limit)
                if self._held > self._max_held or self._requests > MAX_REQUESTS:
                    raise ServiceError("overloaded", "too many requests are in progress")
            unread = [{"type": "http.request", "body": b"".join(chunks)}]
            chunks.clear()
            if is_json:
                bodies.check_json(unread[0]["body"])  # type: ignore[arg-type]

            async def replay() -> Message:
                return unread.pop() if unread else await receive()

            await self._app(scope, replay, send)
        finally:
            self._requests -= 1
            self._held -= size


@lru_cache(maxsize=16)
def _names_loopback(host: str) -> bool:
    try:
        return is_loopback(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        return False


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise LimitError(f"this kind of body is limited to {limit // MIB} MiB; send it in parts")


async def _next_chunk(receive: Receive) -> Message:
    try:
        async with asyncio.timeout(SILENCE_S):
            return await receive()
    except TimeoutError:
        raise ServiceError("slow_body", f"the body stopped for {SILENCE_S} s") from None
