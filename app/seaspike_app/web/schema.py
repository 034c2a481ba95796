"""The OpenAPI text of the routes that read their own parameters and bodies, for speed."""

from typing import Any

from pydantic import BaseModel, Field

from seaspike_app.web import bodies, problems

# These models document the answers. Workers write results as JSON without them.


class Zone(BaseModel):
    first_cell: int
    last_cell: int
    shape: float


class Detection(BaseModel):
    frame: int
    cell: int
    power_db: float
    threshold_db: float
    range_m: float | None = None


class Plot(BaseModel):
    frame: float
    cell: float
    first_frame: int
    last_frame: int
    first_cell: int
    last_cell: int
    hits: int
    peak_db: float
    range_m: float | None = None
    time: str | None = None
    azimuth_deg: float | None = None


class Result(BaseModel):
    stream: str | None = None
    id: str | int | None = None
    cursor: str | None = None
    duplicate: bool = False
    time: str
    azimuth_deg: float | None = None
    frames: int
    cells: int
    warming_up: bool
    shape: float | None
    zones: list[Zone]
    detections: list[Detection] = Field(default_factory=list)
    plots: list[Plot] = Field(default_factory=list)


class Recent(BaseModel):
    results: list[Result]
    cursor: str
    gap: dict[str, Any] | None = None


class Shape(BaseModel):
    shape: float
    method: str
    samples: int


class Stream(BaseModel):
    stream: str
    last_seen: str
    frames: int
    detections: int
    cells: int
    shape: float | None
    frames_per_s: float
    cells_per_s: float
    detections_per_s: float
    latency_ms: float | None


class Overview(BaseModel):
    streams: list[Stream]
    workers: int


class Problem(BaseModel):
    type: str
    title: str
    status: int
    detail: str
    code: str
    retryable: bool
    id: str | int | None = None
    retry_after_s: int | None = None


PROBLEM_RESPONSES: dict[int | str, dict[str, Any]] = {
    statuses: {
        "description": "Problem details (RFC 9457).",
        "content": {problems.MEDIA_TYPE: {"schema": Problem.model_json_schema()}},
    }
    for statuses in ("4XX", "5XX")
}

_ROW = {"type": "array", "items": {"type": "number"}}
_NUMBERS = {"anyOf": [_ROW, {"type": "array", "items": _ROW}]}
_BINARY = {"schema": {"type": "string", "format": "binary"}}
_SAMPLES = {
    "required": True,
    "content": {
        bodies.JSON: {
            "schema": {
                "type": "object",
                "properties": {"i": _NUMBERS, "q": _NUMBERS},
                "required": ["i", "q"],
            },
            "example": {"i": [1, -1, 0, 1, -1, 0, 1, 90, -1, 0, 1, -1], "q": [0, 1, -1] * 4},
        },
        bodies.RAW: _BINARY,
        bodies.NPY: _BINARY,
    },
}


def operation(
    answer: type[BaseModel], *queries: type[BaseModel], takes_samples: bool = False
) -> dict[str, Any]:
    """Keywords for a route's decorator."""
    parameters = [
        {
            "name": name,
            "in": "query",
            "description": field.get("description", ""),
            "schema": field.get("anyOf", [field])[0],
        }
        for query in queries
        for name, field in query.model_json_schema()["properties"].items()
    ]
    body = {"requestBody": _SAMPLES} if takes_samples else {}
    return {"response_model": answer, "openapi_extra": {"parameters": parameters} | body}
