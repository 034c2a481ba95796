"""The HTTP routes."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from functools import partial
from typing import Any

import orjson
from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from seaspike.errors import InputError, SeaspikeError
from seaspike_app.service.assembly import Service
from seaspike_app.service.messages import Message, Stamp
from seaspike_app.service.streams import OnOutcome, Outcome, cursor_member
from seaspike_app.web import bodies, parameters, schema
from seaspike_app.web.guards import media_type
from seaspike_app.web.parameters import Asked, FrameQuery, RecentQuery, ShapeQuery, StampQuery
from seaspike_app.web.problems import respond
from seaspike_workers.errors import ServiceError
from seaspike_workers.jobs import render

ADMISSION_WAIT_S = 1

_DETECTS = schema.operation(schema.Result, FrameQuery, StampQuery, takes_samples=True)


class _DirectRoute(APIRoute):
    """Calls its endpoint with the request and the path's parameters, and nothing in between.

    These routes read their own queries, so FastAPI's work on them would only slow each frame.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        async def handle(request: Request) -> Response:
            response: Response = await self.endpoint(request=request, **request.path_params)
            return response

        return handle


def _json(body: bytes) -> Response:
    return Response(body, media_type=bodies.JSON)


async def _read(request: Request, asked: Asked, stated: dict[str, str]) -> bodies.Samples:
    """The body's samples. What a JSON body says about its message is added to ``stated``."""
    kind, body = media_type(request.headers.get("content-type", "")), await request.body()
    if kind == bodies.RAW:
        return bodies.read_raw(body, asked)
    if kind == bodies.NPY:
        return bodies.read_npy(body, asked)
    if kind != bodies.JSON:
        kinds = f"{bodies.RAW}, {bodies.NPY} or {bodies.JSON}"
        raise ServiceError("unsupported_media_type", f"Content-Type must be {kinds}")
    outlined = await bodies.off_loop(len(body), bodies.outline, body)
    if twice := outlined.members.keys() & stated.keys():
        raise InputError(f"{min(twice)} is given both in the query and in the body")
    stated |= {name: value for name, value in outlined.members.items() if name not in ("i", "q")}
    return await bodies.off_loop(len(body), bodies.read_iq, outlined, asked)


def router(service: Service) -> APIRouter:
    routes = APIRouter(route_class=_DirectRoute)

    async def answer(
        request: Request,
        parse_query: Callable[..., Asked],
        submit: Callable[[Message, OnOutcome], Awaitable[None]],
    ) -> Response:
        given = parameters.split_query(request.scope["query_string"])
        stated = {name: given.pop(name) for name in Stamp._fields if name in given}
        try:
            asked = parse_query(*given.items())
            samples = await _read(request, asked, stated)
            stamp = parameters.parse_stamp(stated)
            message = Message(*samples, asked.settings, asked.settings_json, stamp)
            promised = asyncio.Queue[Outcome]()
            try:
                async with asyncio.timeout(ADMISSION_WAIT_S):
                    await submit(message, promised.put_nowait)
            except TimeoutError:
                raise ServiceError("overloaded", "too many frames are in flight") from None
            outcome = await promised.get()
        except SeaspikeError as error:
            return respond(error, service.metrics, parameters.id_in(stated))
        if isinstance(outcome, bytes):
            return _json(outcome)
        return respond(outcome, service.metrics, stamp.id)

    @routes.post("/v1/streams/{stream}/frames", tags=["streams"], **_DETECTS)
    async def send_frames(stream: str, request: Request) -> Response:
        """Detect in a stream's next frame or block. The result also goes on the stream's feed."""
        submit = partial(service.streams.submit, parameters.check_stream(stream))
        return await answer(request, parameters.parse_frame_query, submit)

    @routes.get("/v1/streams", tags=["streams"], **schema.operation(schema.Overview))
    async def list_streams(request: Request) -> Response:
        """The live streams, with their rates, latency and shape, and the number of workers."""
        return _json(orjson.dumps(await service.overview()))

    @routes.get(
        "/v1/streams/{stream}/detections",
        tags=["streams"],
        **schema.operation(schema.Recent, RecentQuery),
    )
    async def recent_results(stream: str, request: Request) -> Response:
        """A stream's newest results, or those after a cursor, oldest first."""
        query = parameters.parse(RecentQuery, parameters.split_query(request.scope["query_string"]))
        gap, entries, cursor = await service.feeds.recent(
            parameters.check_stream(stream), query.cursor, query.limit
        )
        parts = query.parts
        results = [orjson.Fragment(render(r, cursor_member(at), parts)) for at, r in entries]
        missed = {"gap": gap.to_dict()} if gap else {}
        return _json(orjson.dumps({"results": results, "cursor": str(cursor)} | missed))

    @routes.post("/v1/detect", tags=["one-off"], **_DETECTS)
    async def detect(request: Request) -> Response:
        """Detect in a frame or block, with no stream and no memory."""
        submit = partial(service.streams.submit_once, "detect")
        return await answer(request, parameters.parse_frame_query, submit)

    @routes.post(
        "/v1/shape",
        tags=["one-off"],
        **schema.operation(schema.Shape, ShapeQuery, takes_samples=True),
    )
    async def estimate_shape(request: Request) -> Response:
        """Estimate the K shape of all the samples, at any gain."""
        submit = partial(service.streams.submit_once, "shape")
        return await answer(request, parameters.parse_shape_query, submit)

    @routes.get("/healthz", tags=["operations"], response_model=dict[str, str])
    async def alive(request: Request) -> Response:
        """200 while the process is alive."""
        return _json(orjson.dumps({"status": "alive"}))

    @routes.get("/readyz", tags=["operations"])
    async def ready(request: Request) -> Response:
        """200 when a frame would be answered now; otherwise 503, and why."""
        if trouble := service.trouble:
            return respond(trouble, None)
        return _json(orjson.dumps({"status": "ready", "workers": service.dispatcher.workers}))

    @routes.get("/metrics", tags=["operations"], response_class=Response)
    async def metrics(request: Request) -> Response:
        """This process's metrics, for Prometheus."""
        return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)

    return routes
