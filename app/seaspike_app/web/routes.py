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
from seaspike.outputs.geojson import feature_collection
from seaspike_app.service.assembly import Service
from seaspike_app.service.messages import Message
from seaspike_app.service.streams import OnOutcome, Outcome
from seaspike_app.web import bodies, parameters, schema
from seaspike_app.web.guards import media_type
from seaspike_app.web.parameters import (
    Asked,
    FrameQuery,
    RecentQuery,
    ShapeQuery,
    StampQuery,
    TracksQuery,
)
from seaspike_app.web.problems import respond
from seaspike_workers.errors import ServiceError
from seaspike_workers.jobs import Answer, Stamp
from seaspike_workers.parts import render

ADMISSION_WAIT_S = 1

_DETECTS = schema.operation(schema.Answer, FrameQuery, StampQuery, example=schema.A_TARGET)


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


async def _read(request: Request, asked: Asked, stated: dict[str, Any]) -> bodies.Samples:
    """The body's samples. What a JSON body says about its message is added to ``stated``."""
    kind, body = media_type(request.headers.get("content-type", "")), await request.body()
    if kind == bodies.RAW:
        return bodies.read_raw(body, asked)
    if kind == bodies.NPY:
        return bodies.read_npy(body, asked)
    if kind != bodies.JSON:
        kinds = f"{bodies.RAW}, {bodies.NPY} or {bodies.JSON}"
        raise ServiceError("unsupported_media_type", f"Content-Type must be {kinds}")
    members = bodies.read_json(body)
    if twice := members.keys() & stated.keys():
        raise InputError(f"{min(twice)} is given both in the query and in the body")
    stated |= members
    return bodies.take_iq(stated, asked)


async def _await_answer(submit: Callable[[OnOutcome], Awaitable[None]]) -> Answer:
    promised = asyncio.Queue[Outcome]()
    try:
        async with asyncio.timeout(ADMISSION_WAIT_S):
            await submit(promised.put_nowait)
    except TimeoutError:
        raise ServiceError("overloaded", "too many frames are in flight") from None
    if isinstance(outcome := await promised.get(), SeaspikeError):
        raise outcome
    return outcome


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
            message = asked.take_mask(stated).message(*samples, stated)
            found = await _await_answer(partial(submit, message))
        except SeaspikeError as error:
            return respond(error.with_traceback(None), service.metrics, parameters.id_in(stated))
        return _json(render(found.result, asked.parts, found.cursor, found.duplicate))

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
        results = [orjson.Fragment(render(r, parts, at)) for at, r in entries]
        missed = {"gap": gap.to_dict()} if gap else {}
        return _json(orjson.dumps({"results": results, "cursor": str(cursor)} | missed))

    @routes.get(
        "/v1/streams/{stream}/tracks",
        tags=["streams"],
        **schema.operation(schema.Tracks, TracksQuery, or_geojson=True),
    )
    async def present_tracks(stream: str, request: Request) -> Response:
        """Every confirmed track of a stream, as of its last message."""
        query = parameters.parse(TracksQuery, parameters.split_query(request.scope["query_string"]))
        ask = partial(service.streams.ask, parameters.check_stream(stream), "tracks", None)
        text = render((await _await_answer(ask)).result, ())
        if query.form == "json":
            return _json(text)
        features = feature_collection(orjson.loads(text)["tracks"])
        return Response(orjson.dumps(features), media_type=schema.GEOJSON)

    @routes.get(
        "/v1/streams/{stream}/tracks/{id}/rcs",
        tags=["streams"],
        **schema.operation(schema.Histogram),
    )
    async def track_rcs(stream: str, id: str, request: Request) -> Response:
        """The histogram of a track's recent looks, in steps of 1 dB. Empty if there are none."""
        if not (id.isascii() and id.isdigit() and len(id) < 19):
            raise InputError("a track's id is a whole number")
        ask = partial(service.streams.ask, parameters.check_stream(stream), "rcs", int(id))
        return _json(render((await _await_answer(ask)).result, ()))

    @routes.post("/v1/detect", tags=["one-off"], **_DETECTS)
    async def detect(request: Request) -> Response:
        """Detect in a frame or block, with no stream and no memory."""
        submit = partial(service.streams.submit_once, "detect")
        return await answer(request, parameters.parse_frame_query, submit)

    @routes.post(
        "/v1/shape",
        tags=["one-off"],
        **schema.operation(schema.Shape, ShapeQuery, example=schema.CLUTTER),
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
