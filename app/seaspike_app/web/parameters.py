"""Reading stream names, query parameters, and what a sender says about one message."""

import re
from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache
from typing import Annotated, Any, Literal, NamedTuple, TypeVar
from urllib.parse import parse_qsl

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from seaspike.errors import InputError, SettingError
from seaspike.pulses import formats
from seaspike.settings import Estimator, Settings, Values, explain
from seaspike_app.service.feeds import BEGINNING
from seaspike_app.service.messages import Detecting, Message
from seaspike_workers.jobs import Bytes, Cursor, Layout, Stamp
from seaspike_workers.parts import DISPLAY_PARTS, PARTS, USUAL_PARTS

MAX_NAME = 128
_YEAR_3000 = 32_503_680_000

Azimuth = Annotated[float, Field(ge=-1e9, le=1e9)]
Model = TypeVar("Model", bound=BaseModel)


class _Query(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class RawQuery(_Query):
    format: str | None = Field(
        None, description="For raw samples, required: a SigMF datatype, such as cf32_le."
    )
    cells: int | None = Field(
        None, ge=2, le=2**31, description="For raw samples, required: a frame's length."
    )

    @field_validator("format")
    @classmethod
    def _known(cls, format: str) -> str:
        formats.layout(format)
        return format


class _IncludeQuery(_Query):
    include: str = Field(
        ",".join(PARTS[index] for index in USUAL_PARTS),
        description=f"Which of {', '.join(PARTS)} to send, comma-separated.",
    )

    @field_validator("include")
    @classmethod
    def _known_parts(cls, include: str) -> str:
        if not set(re.findall(r"[^, ]+", include)) <= set(PARTS):
            raise ValueError(f"choose among {', '.join(PARTS)}")
        return include

    @property
    def parts(self) -> list[int]:
        return [index for index, name in enumerate(PARTS) if name in self.include]

    @property
    def is_display(self) -> bool:
        return not DISPLAY_PARTS.isdisjoint(self.parts)


class FrameQuery(Settings, RawQuery, _IncludeQuery):
    """The parameters of the routes that detect."""


class ShapeQuery(RawQuery):
    method: Estimator = Field("network", description="How the K shape is estimated.")
    values: Values | None = Settings.model_fields["values"]  # type: ignore[assignment]


class StampQuery(_Query):
    id: str | int | None = Field(None, description="Your name for this message.")
    time: float | None = Field(
        None,
        description="When the first frame was captured: RFC 3339 with a time zone, or POSIX "
        "seconds. Its arrival when absent.",
    )
    azimuth_deg: Azimuth | list[Azimuth] | None = Field(
        None,
        description="Where the antenna pointed for the first frame; or, comma-separated, for each.",
    )
    latitude: float | None = Settings.model_fields["latitude"]  # type: ignore[assignment]
    longitude: float | None = Settings.model_fields["longitude"]  # type: ignore[assignment]
    heading_deg: float | None = Settings.model_fields["heading_deg"]  # type: ignore[assignment]
    age_s: float = Field(
        0, ge=0, le=1e9, description="For a message with no time: how long you have held it."
    )

    @field_validator("azimuth_deg", mode="before")
    @classmethod
    def _one_or_each(cls, azimuths: Any) -> Any:
        return azimuths.split(",") if isinstance(azimuths, str) and "," in azimuths else azimuths

    @field_validator("id", mode="plain", json_schema_input_type=str)
    @classmethod
    def _short(cls, id: Any) -> Any:
        if id is not None and id_in({"id": id}) is None:
            raise ValueError(f"give text of up to {MAX_NAME} characters, or a 64-bit whole number")
        return id

    @field_validator("time", mode="plain", json_schema_input_type=str)
    @classmethod
    def _seconds(cls, time: Any) -> float | None:
        if time is None:
            return None
        try:
            seconds = float(time)
        except (TypeError, ValueError):
            # A + typed into a URL arrives as a space.
            text = re.sub(r"(:\d\d(\.\d+)?) (?=\d\d:?\d\d$)", r"\1+", str(time)[:64].upper())
            moment = datetime.fromisoformat(text)
            if moment.tzinfo is None:
                raise ValueError("the time zone is missing; end a time in UTC with Z") from None
            seconds = moment.timestamp()
        if isinstance(time, bool) or not 0 <= seconds < _YEAR_3000:
            raise ValueError("give RFC 3339 text, or seconds since 1970, before the year 3000")
        return seconds


class _ResultsQuery(_IncludeQuery):
    after: str | None = Field(
        None, description="The cursor to go on from, or 0 for the feed's beginning."
    )

    @field_validator("after")
    @classmethod
    def _a_cursor(cls, after: str) -> str:
        if not re.fullmatch(r"0|[0-9]{1,18}-[0-9]{1,18}", after):
            raise ValueError("give the cursor of a result, or 0 for the feed's beginning")
        return after

    @property
    def cursor(self) -> Cursor | None:
        if self.after == "0":
            return BEGINNING
        return Cursor.parse(self.after.encode()) if self.after else None


class RecentQuery(_ResultsQuery):
    limit: int = Field(100, ge=1, le=10_000, description="The most results to return.")


class FeedQuery(_ResultsQuery):
    batch_ms: int | None = Field(None, ge=10, le=10_000)


class TracksQuery(_Query):
    form: Literal["json", "geojson"] = Field(
        "json", alias="as", description="geojson gives a FeatureCollection, with a Point a track."
    )


class Asked(NamedTuple):
    """What a query asks for, in the forms that each message needs."""

    format: str | None
    cells: int | None
    settings: Settings
    detecting: Detecting
    parts: list[int]
    is_display: bool

    def take_mask(self, stated: dict[str, Any]) -> "Asked":
        """The same, with any mask that came in a message. One that is text is never a path."""
        if "mask" not in stated:
            return self
        given = self.settings.model_dump(exclude_defaults=True) | {"mask": stated.pop("mask")}
        settings = Settings.parse(given)
        return self._replace(settings=settings, detecting=Detecting.of(settings))

    def message(self, samples: Bytes, layout: Layout, stated: Mapping[str, Any]) -> Message:
        return Message(samples, layout, self.detecting, parse_stamp(stated), self.is_display)


def check_stream(name: str) -> str:
    if not (0 < len(name) <= MAX_NAME and name.isprintable()):
        raise InputError(f"a stream's name must be 1 to {MAX_NAME} printable characters")
    if name in (".", ".."):  # clients would read it as a path, and could never follow the stream
        raise InputError("a stream's name cannot be . or ..")
    return name


def id_in(stated: Mapping[str, Any]) -> str | int | None:
    """A message's id, if it has a usable one: even a refused message is answered by name."""
    id = stated.get("id")
    if type(id) is int:
        return id if -(2**63) <= id < 2**64 else None
    return id if type(id) is str and len(id) <= MAX_NAME else None


def split_query(query: bytes) -> dict[str, str]:
    given: dict[str, str] = {}
    for name, value in parse_qsl(query.decode("latin-1"), keep_blank_values=True):
        if name == "include" and name in given:
            given[name] += f",{value}"
        elif given.setdefault(name, value) != value:
            raise SettingError(f"{name!r:.60} is given twice, with different values")
    return given


def parse(model: type[Model], given: Mapping[str, Any]) -> Model:
    try:
        return model.model_validate(given)
    except ValidationError as error:
        raise SettingError(explain(error, model).replace("Value error, ", "")) from None


def parse_stamp(given: Mapping[str, Any]) -> Stamp:
    id = id_in(given)
    if len(given) == (id is not None):  # nothing else to check, as with most messages
        return Stamp(id)
    stamp = parse(StampQuery, given)
    return Stamp(**vars(stamp))


@lru_cache(maxsize=256)
def parse_frame_query(*given: tuple[str, str]) -> Asked:
    query = parse(FrameQuery, dict(given))
    settings = query.model_dump(exclude_unset=True, include=set(Settings.model_fields))
    return _asked(query, settings, query.parts, query.is_display)


def parse_shape_query(*given: tuple[str, str]) -> Asked:
    # The detector's setting for the same choice is called estimator, so take that too.
    query = parse(ShapeQuery, {"method" if n == "estimator" else n: v for n, v in given})
    return _asked(query, {"estimator": query.method, "values": query.values}, [], False)


def _asked(raw: RawQuery, given: dict[str, Any], parts: list[int], is_display: bool) -> Asked:
    settings = Settings.parse(given)
    return Asked(raw.format, raw.cells, settings, Detecting.of(settings), parts, is_display)
