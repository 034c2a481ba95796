"""The pages: the live display at ``/``, and Swagger UI at ``/docs``. Neither needs the internet."""

from fastapi import APIRouter, Request, Response
from starlette.staticfiles import StaticFiles

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",  # so that an upgrade never mixes old modules with new
}
_OURS = StaticFiles(packages=[(__name__, "static")])
_SWAGGER = StaticFiles(packages=[("fastapi_offline", "static")])

router = APIRouter(include_in_schema=False)


async def _send(files: StaticFiles, name: str, request: Request) -> Response:
    response = await files.get_response(name, request.scope)
    response.headers.update(_HEADERS)
    return response


@router.get("/")
async def dashboard(request: Request) -> Response:
    return await _send(_OURS, "index.html", request)


@router.get("/docs")
async def docs(request: Request) -> Response:
    return await _send(_OURS, "docs.html", request)


@router.get("/static/{name}")
async def our_file(name: str, request: Request) -> Response:
    return await _send(_OURS, name, request)


@router.get("/static/swagger/{name}")
async def swagger_file(name: str, request: Request) -> Response:
    return await _send(_SWAGGER, name, request)
