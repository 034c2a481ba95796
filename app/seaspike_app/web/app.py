"""The FastAPI application: routes, guards, and errors as problem details."""

from importlib.metadata import version

from fastapi import FastAPI, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection

from seaspike.errors import InputError, SeaspikeError
from seaspike_app import dashboard
from seaspike_app.rcs import routes as rcs_routes
from seaspike_app.service.assembly import Service
from seaspike_app.web import routes, schema, sockets
from seaspike_app.web.guards import Guards
from seaspike_app.web.problems import PROBLEMS, respond
from seaspike_workers.errors import ServiceError

_FRAMEWORK_CODES = {404: "not_found", 405: "method_not_allowed"}


def create_app(service: Service) -> FastAPI:
    app = FastAPI(
        title="seaspike",
        summary="Radar detection that holds its false alarm rate in sea clutter.",
        version=version("seaspike"),
        docs_url=None,
        redoc_url=None,
        responses=schema.PROBLEM_RESPONSES,
    )
    app.include_router(routes.router(service))
    app.include_router(sockets.router(service))
    app.include_router(rcs_routes.router(service.config.models))
    app.include_router(dashboard.router)
    app.add_middleware(Guards, config=service.config, metrics=service.metrics)
    schema.add_components(app)
    # An alert on a counter's rate would miss an error that brought the counter into being.
    service.metrics.errors.update(dict.fromkeys(PROBLEMS, 0))

    async def on_error(_: HTTPConnection, error: Exception) -> Response:
        response = respond(_translate(error), service.metrics)
        if isinstance(error, HTTPException):
            response.headers.update(error.headers or {})
        return response

    for kind in (SeaspikeError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, on_error)
    return app


def _translate(error: Exception) -> SeaspikeError:
    if isinstance(error, SeaspikeError):
        return error
    if isinstance(error, HTTPException):
        return ServiceError(_FRAMEWORK_CODES.get(error.status_code, "bad_request"), error.detail)
    if isinstance(error, RequestValidationError):
        faults = (f"{'.'.join(map(str, f['loc']))}: {f['msg']}" for f in error.errors()[:5])
        return InputError("; ".join(faults))
    return ServiceError("internal", "the service failed on this request; see its log")
