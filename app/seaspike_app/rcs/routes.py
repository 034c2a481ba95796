"""The RCS routes. Parsing and classifying both run in a thread, off the event loop."""

from codecs import BOM_UTF8
from pathlib import Path
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field, SkipValidation, ValidationError

from seaspike.errors import InputError, LimitError, SettingError
from seaspike.files.kinds import HEAD_BYTES, kind_of_bytes
from seaspike.rcs.catalogue import SHIPPED, load_folder
from seaspike.rcs.classification import classify
from seaspike.rcs.files import classify_measurements, require_at_most
from seaspike.rcs.measurements import Measurements
from seaspike.rcs.model import Model
from seaspike.rcs.options import ClassifyOptions
from seaspike.rcs.reading import read_measurements
from seaspike.settings import explain
from seaspike_app.rcs.uploads import read_upload
from seaspike_app.web.parameters import split_query

MAX_BODY_BYTES = 16 << 20
MAX_TARGETS = 50_000
TEXT_TYPES = ("text/csv", "text/plain", "text/tab-separated-values")
FILE_TYPES = (*TEXT_TYPES, "application/octet-stream", "application/x-npy")
_NOT_JSON = "; to send a file, make it the whole body, with Content-Type: application/octet-stream"

# A simulated square plate at 40 m.
EXAMPLE_DBSM = [12.6, 6.5, -1.6, -1.9, 10.9, 8.8, -11.4, 11.8, 10.9, 9.8, 10.8, 13.0]
EXAMPLE_DBSM += [13.0, 10.7, -6.1, 10.6, 0.2, 10.1, 8.5, 11.6, 12.6, 5.2, 12.2, 11.5]

# The library checks the numbers, far sooner than a validator could and with better messages.
Rows = Annotated[list[float] | list[list[float]] | None, SkipValidation]
ForEach = Annotated[float | list[float] | None, SkipValidation]


class RcsRequest(BaseModel, extra="forbid"):
    """One target or a batch, as counts or as rcs_dbsm."""

    counts: Rows = Field(None, description="A histogram in the model's bins, or one a target.")
    rcs_dbsm: Rows = Field(None, description="Observations in dBsm, or a list for each target.")
    range_m: ForEach = Field(None, description="The range, or one for each target.")
    observations: ForEach = Field(None, description="How many a normalised histogram stands for.")
    model: str | None = Field(None, description="A name from GET /v1/rcs/models.")
    histogram: bool = Field(False, description="Return counts and bin_edges_dbsm too.")


class RcsResult(BaseModel):
    """For a batch, label, class_name, reason, probabilities and counts have an entry a target."""

    model: str
    label: int | list[int] = Field(description="An index into classes, or -1 for unknown.")
    class_name: str | list[str]
    reason: str | list[str | None] | None = Field(description="Why the target is unknown.")
    classes: list[str]
    probabilities: list[float] | list[list[float]]
    range_used: bool
    read: dict[str, str] | None = Field(None, description="A file's column or array, and units.")
    names: list[str] | None = Field(None, description="What a file calls each of its targets.")
    counts: list[float] | list[list[float]] | None = None
    bin_edges_dbsm: list[float] | None = None


class _Classifier:
    def __init__(self, models_dir: Path | None) -> None:
        self.models = (load_folder(models_dir) if models_dir else {}) | SHIPPED
        # Beside a user's models no default is safe: it would call a drone a disc.
        self.default = None if models_dir else "default"

    def choose(self, name: str | None) -> Model:
        wanted, names = name or self.default, ", ".join(self.models)
        if wanted is None:
            raise SettingError(f"model is required, since this service has its own: {names}")
        if wanted not in self.models:
            raise SettingError(f"unknown model {wanted!r:.80}; choose from {names}")
        return self.models[wanted]

    def answer_json(self, body: bytes, query: dict[str, Any]) -> bytes:
        try:
            asked = RcsRequest.model_validate_json(body.removeprefix(BOM_UTF8))
        except ValidationError as error:
            hint = _NOT_JSON if error.errors()[0]["type"] == "json_invalid" else ""
            raise InputError(explain(error, RcsRequest) + hint) from None
        name = query.pop("model", asked.model)
        if asked.model not in (None, name):
            raise SettingError("the query and the body name different models")
        if query:
            raise SettingError(f"with a JSON body, {next(iter(query))!r:.40} goes in the body")
        for rows in (asked.counts, asked.rcs_dbsm):
            if isinstance(rows, list) and rows and isinstance(rows[0], list):
                require_at_most(len(rows), MAX_TARGETS)
        found = classify(
            asked.counts,
            asked.range_m,
            self.choose(name),
            rcs_dbsm=asked.rcs_dbsm,
            observations=asked.observations,
        )
        return orjson.dumps(found.to_dict(asked.histogram))

    async def answer_file(self, body: bytes, content_type: str, query: dict[str, Any]) -> bytes:
        model, filename = self.choose(query.pop("model", None)), query.pop("filename", "")
        options, kind = ClassifyOptions(**query), kind_of_bytes(body[:HEAD_BYTES])
        if kind == "text" or (kind == "binary" and content_type in TEXT_TYPES):
            read = await run_in_threadpool(read_measurements, body, options)
        else:
            read = await read_upload(body, filename, options)
        return await run_in_threadpool(_answer, read, options, model)


def _answer(read: Measurements, options: ClassifyOptions, model: Model) -> bytes:
    found = classify_measurements(read, options, model, MAX_TARGETS)
    return orjson.dumps(found.to_dict(histogram=True))


def router(models_dir: Path | None) -> APIRouter:
    """The routes, serving the shipped models and every model in that folder."""
    classifier, routes = _Classifier(models_dir), APIRouter(prefix="/v1/rcs", tags=["RCS"])

    @routes.post(
        "/classify", response_model=RcsResult, openapi_extra=_described(classifier.default)
    )
    async def classify_rcs(request: Request) -> Response:
        """Classify RCS histograms or observations.

        Send JSON; or the bytes of a text, NumPy, MATLAB, HDF5 or netCDF file, with options as
        query parameters, to get its histogram back too.
        """
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                raise LimitError(f"the body is over the limit of {MAX_BODY_BYTES} bytes for RCS")
        kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        query = split_query(request.scope["query_string"])
        if kind in FILE_TYPES:
            content = await classifier.answer_file(bytes(body), kind, query)
        else:
            content = await run_in_threadpool(classifier.answer_json, bytes(body), query)
        return Response(content, media_type="application/json")

    @routes.get("/models")
    async def list_rcs_models() -> dict[str, Any]:
        """The models, with their classes and bins. `default` is null when one must be named."""
        models = [model.to_dict() for model in classifier.models.values()]
        return {"default": classifier.default, "models": models}

    return routes


def _described(default_model: str | None) -> dict[str, Any]:
    """The OpenAPI text of a request that the route parses itself."""
    options = {
        name: (f"For a file. {schema['description']}", schema["anyOf"][0])
        for name, schema in ClassifyOptions.model_json_schema()["properties"].items()
    }
    options["filename"] = "The file's name, which MATLAB v4 needs.", {"type": "string"}
    parameters = [
        {"name": name, "in": "query", "description": description, "schema": schema}
        for name, (description, schema) in options.items()
    ]
    model = {"name": "model", "in": "query", "schema": {"type": "string"}}
    model |= {"description": str(RcsRequest.model_fields["model"].description)}
    if default_model is None:
        model["example"] = "default"
    text = {
        "schema": {"type": "string"},
        "example": "\n".join(map(str, ["rcs_dbsm", *EXAMPLE_DBSM])),
    }
    bodies = {
        "application/json": {
            "schema": RcsRequest.model_json_schema(),
            "example": {"rcs_dbsm": EXAMPLE_DBSM, "range_m": 40},
        },
        "text/csv": text,
        "text/plain": text,
        "application/octet-stream": {"schema": {"type": "string", "format": "binary"}},
    }
    return {
        "parameters": [model, *parameters],
        "requestBody": {"required": True, "content": bodies},
    }
