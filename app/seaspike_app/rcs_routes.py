"""The RCS routes. Parsing and classifying both run in a thread, off the event loop."""

from pathlib import Path
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field, SkipValidation, ValidationError

from seaspike.errors import InputError, LimitError, SettingError
from seaspike.rcs.catalogue import SHIPPED, load_folder
from seaspike.rcs.classification import classify
from seaspike.rcs.files import classify_file, require_at_most
from seaspike.rcs.model import Model
from seaspike.rcs.options import Question
from seaspike.settings import explain

MAX_BODY_BYTES = 16 << 20
MAX_TARGETS = 50_000
TEXT_TYPES = ("text/csv", "text/plain", "text/tab-separated-values")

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
    """For a batch, label, class_name, probabilities and counts have an entry for each target."""

    model: str
    label: int | list[int]
    class_name: str | list[str]
    classes: list[str]
    probabilities: list[float] | list[list[float]]
    range_used: bool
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
            asked = RcsRequest.model_validate_json(body)
        except ValidationError as error:
            raise InputError(explain(error, RcsRequest)) from None
        if query:
            raise SettingError(f"with a JSON body, {next(iter(query))!r:.40} goes in the body")
        for rows in (asked.counts, asked.rcs_dbsm):
            if isinstance(rows, list) and rows and isinstance(rows[0], list):
                require_at_most(len(rows), MAX_TARGETS)
        found = classify(
            asked.counts,
            asked.range_m,
            self.choose(asked.model),
            rcs_dbsm=asked.rcs_dbsm,
            observations=asked.observations,
        )
        return orjson.dumps(found.to_dict(asked.histogram))

    def answer_file(self, body: bytes, query: dict[str, Any]) -> bytes:
        model = self.choose(query.pop("model", None))
        options = Question(**query).model_dump()
        found = classify_file(body, model, most_targets=MAX_TARGETS, **options)
        return orjson.dumps(found.to_dict(histogram=True))


def router(models_dir: Path | None) -> APIRouter:
    """The routes, serving the shipped models and every model in that folder."""
    classifier, routes = _Classifier(models_dir), APIRouter(prefix="/v1/rcs", tags=["RCS"])

    @routes.post("/classify", response_model=RcsResult, openapi_extra=_described())
    async def classify_rcs(request: Request) -> Response:
        """Classify RCS histograms or observations.

        Send JSON; or a text file's bytes, with options as query parameters, to get its
        histogram back too.
        """
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                raise LimitError(f"the body is over the limit of {MAX_BODY_BYTES} bytes for RCS")
        kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        answer = classifier.answer_file if kind in TEXT_TYPES else classifier.answer_json
        content = await run_in_threadpool(answer, bytes(body), dict(request.query_params))
        return Response(content, media_type="application/json")

    @routes.get("/models")
    async def list_rcs_models() -> dict[str, Any]:
        """The models, with their classes and bins. `default` is null when one must be named."""
        models = [model.to_dict() for model in classifier.models.values()]
        return {"default": classifier.default, "models": models}

    return routes


def _described() -> dict[str, Any]:
    """The OpenAPI text of a request that the route parses itself."""
    options = Question.model_json_schema()["properties"]
    options["model"] = RcsRequest.model_json_schema()["properties"]["model"]
    bodies = {kind: {"schema": {"type": "string"}} for kind in TEXT_TYPES[:2]}
    return {
        "parameters": [
            {
                "name": name,
                "in": "query",
                "description": f"For a text body. {schema['description']}",
                "schema": schema["anyOf"][0],
            }
            for name, schema in options.items()
        ],
        "requestBody": {
            "required": True,
            "content": {"application/json": {"schema": RcsRequest.model_json_schema()}} | bodies,
        },
    }
