"""Detector settings: the one source of their defaults, limits and descriptions."""

import json
from collections.abc import Mapping
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from seaspike.errors import SettingError

Method = Literal["dbscan", "ca", "go", "so", "os", "cmld"]
Estimator = Literal["network", "ann", "bpnn", "mom12", "mom24", "zlogz"]
Values = Literal["power", "amplitude", "db", "log", "thresholded"]
Integration = Literal["power", "doppler"]

REFERENCE_CELLS = 64
EPS, MIN_PTS = 2.0, 4
MAX_PULSES = 4096
MAX_DWELL_CELLS = 2**25
MAX_MASK_CHARACTERS = 2**22

_MEASURING = (
    *("method", "reference_cells", "guard_cells", "eps", "min_pts", "rank", "censor"),
    *("shape", "estimator", "values", "db_per_count", "pulses", "integration"),
    "beamwidth_deg",
)


class Settings(BaseModel):
    """How to detect. None of these needs tuning."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    pfa: float = Field(
        default=1e-4, ge=1e-8, le=1e-1, description="False alarm probability per cell."
    )
    method: Method = Field(default="dbscan", description="How the background level is measured.")
    reference_cells: int | None = Field(
        default=None,
        ge=4,
        le=512,
        multiple_of=2,
        description="Reference cells, in total over both sides. Unset means 64, and that the "
        "detector may look further where that finds more targets.",
    )
    guard_cells: int = Field(
        default=4, ge=0, le=512, multiple_of=2, description="Guard cells, in total over both sides."
    )
    eps: float = Field(
        default=EPS,
        ge=0.01,
        le=100,
        description="DBSCAN's radius, in units of the local clutter's rms amplitude.",
    )
    min_pts: int = Field(
        default=MIN_PTS,
        ge=1,
        le=64,
        description="Points within eps, itself included, that make a core point.",
    )
    rank: int | None = Field(
        default=None,
        ge=1,
        le=512,
        description="For os: the cell to take, from 1. Unset means 60 of 64.",
    )
    censor: int | None = Field(
        default=None,
        ge=0,
        le=511,
        description="For cmld: largest cells left out. Unset means 1 of 64.",
    )
    shape: float | None = Field(
        default=None, ge=0.05, le=1e6, description="A known K shape. Estimated when absent."
    )
    estimator: Estimator = Field(default="network", description="How the K shape is estimated.")
    values: Values | None = Field(
        default=None,
        description="What real-valued samples hold. log is counts that rise with power on a "
        "roughly logarithmic curve; thresholded is video whose clutter is already cut to zero.",
    )
    db_per_count: float | None = Field(
        default=None, ge=1e-6, le=20, description="For log video, if known. Levels are then in dB."
    )
    pulses: int | None = Field(
        default=None,
        ge=1,
        le=MAX_PULSES,
        description="Frames tested together, as one dwell. Unset means those of one beam when "
        "beamwidth_deg is given, else 1.",
    )
    integration: Integration = Field(
        default="power",
        description="power adds a dwell's powers; doppler needs coherent I/Q.",
    )
    carrier_hz: float | None = Field(
        default=None,
        ge=1e3,
        le=1e15,
        description="The radar's frequency. With doppler and prf_hz, results carry velocity_mps.",
    )
    beamwidth_deg: float | None = Field(
        default=None, ge=0.01, le=90, description="The antenna's beamwidth in azimuth."
    )
    range_start_m: float | None = Field(
        default=None, ge=-1e9, le=1e9, description="Range of cell 0, in metres."
    )
    range_step_m: float | None = Field(
        default=None,
        gt=0,
        le=1e9,
        description="Metres from cell to cell. Results then carry range_m.",
    )
    prf_hz: float | None = Field(
        default=None,
        ge=1e-3,
        le=1e9,
        description="Frames a second. Plots then carry their own time.",
    )
    azimuth_step_deg: float | None = Field(
        default=None,
        ge=-360,
        le=360,
        description="Degrees from frame to frame. Plots then carry their own azimuth_deg.",
    )
    memory_s: float = Field(
        default=10.0,
        ge=0.01,
        le=3600,
        description="Seconds of sea that a stream remembers, when it has prf_hz or times.",
    )
    track: bool = Field(
        default=False,
        description="Make whole plots and tracks. Needs range_step_m, and prf_hz or times.",
    )
    latitude: float | None = Field(
        default=None, ge=-90, le=90, description="The radar's latitude, in degrees (WGS 84)."
    )
    longitude: float | None = Field(
        default=None, ge=-180, le=360, description="The radar's longitude, in degrees east."
    )
    heading_deg: float | None = Field(
        default=None,
        ge=-360,
        le=360,
        description="The true bearing of azimuth 0. Unset means north.",
    )
    mask: str | None = Field(
        default=None,
        max_length=MAX_MASK_CHARACTERS,
        description="GeoJSON polygons in which nothing is reported.",
    )
    radar_constant_db: float | None = Field(
        default=None,
        ge=-1000,
        le=1000,
        description="RCS in dBsm is power in dB, plus 40 log10 of range in metres, minus this.",
    )
    rcs_model: str | None = Field(
        default=None, max_length=4096, description="Your own RCS model, which names tracks."
    )
    max_age_s: float | None = Field(
        default=None,
        gt=0,
        le=86400,
        description="For a radar that cannot pause: the service answers older messages "
        "expired, and does not work them.",
    )

    @field_validator("mask", mode="before")
    @classmethod
    def _mask_as_text(cls, mask: Any) -> Any:
        """Take GeoJSON as data, from a shape that offers it, or from a ``Path``."""
        if isinstance(mask, Path):
            try:
                return mask.read_text("utf-8-sig")
            except OSError as error:
                raise ValueError(f"cannot read it: {error.strerror}") from None
        if isinstance(mask, str) and mask.lower().endswith("json"):
            raise ValueError("this is a file's name; give a pathlib.Path, or the GeoJSON itself")
        mask = getattr(mask, "__geo_interface__", mask)
        return json.dumps(mask, default=_as_list) if isinstance(mask, dict) else mask

    @field_validator("rcs_model", mode="before")
    @classmethod
    def _path_as_text(cls, model: Any) -> Any:
        return str(model) if isinstance(model, Path) else model

    @model_validator(mode="after")
    def _agree(self) -> Self:
        window = self.reference_cells or REFERENCE_CELLS
        if self.rank is not None and self.rank > window:
            raise ValueError(f"rank {self.rank} is more than the {window} reference cells")
        if self.censor is not None and self.censor >= window:
            raise ValueError(f"censor {self.censor} leaves none of the {window} reference cells")
        if self.range_start_m is not None and self.range_step_m is None:
            raise ValueError("range_start_m needs range_step_m as well")
        if self.db_per_count is not None and self.values not in ("log", "thresholded"):
            raise ValueError("db_per_count is for video: set values to log or thresholded")
        if (self.latitude is None) != (self.longitude is None):
            raise ValueError("latitude and longitude go together")
        if self.integration == "doppler" and (self.pulses or 2 * bool(self.beamwidth_deg)) < 2:
            raise ValueError("integration doppler needs pulses: 2 or more frames in each dwell")
        for name in "track", "mask":
            if getattr(self, name) and self.range_step_m is None:
                raise ValueError(f"{name} needs range_step_m")
        if self.rcs_model is not None and not (self.track and self.radar_constant_db is not None):
            raise ValueError("rcs_model needs track and radar_constant_db")
        return self

    @property
    def is_video(self) -> bool:
        return self.values in ("log", "thresholded")

    @property
    def in_counts(self) -> bool:
        """Whether levels are reported as the video's own counts, and not as powers."""
        return self.is_video and self.db_per_count is None

    @property
    def by_shape(self) -> bool:
        """Whether the sea is taken to be pure K, of a shape given or estimated as in the paper."""
        return self.shape is not None or self.estimator != "network"

    def range_m(self, cell: Any) -> Any:
        """The range of a cell, or of an array of them; the cell itself without ``range_step_m``."""
        return (self.range_start_m or 0.0) + (self.range_step_m or 1.0) * cell

    def measures_as(self, other: "Settings") -> bool:
        """Whether what a stream learned under ``other`` holds under these."""
        return all(getattr(self, name) == getattr(other, name) for name in _MEASURING)

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> "Settings":
        """Check keywords or query parameters, raising SettingError."""
        if not isinstance(given.get("mask", ""), str):  # a file or a shape may have changed
            return _parse.__wrapped__(tuple(given.items()))
        try:
            return _parse(tuple(given.items()))
        except TypeError:  # an unhashable value, which no setting takes
            return _parse.__wrapped__(tuple(given.items()))


def _as_list(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise ValueError(f"GeoJSON cannot hold a {type(value).__name__}")
    return value.tolist()


@lru_cache(maxsize=256)
def _parse(given: tuple[tuple[str, Any], ...]) -> Settings:
    try:
        return Settings.model_validate(dict(given))
    except ValidationError as error:
        raise SettingError(explain(error, Settings)) from None


def explain(error: ValidationError, model: type[BaseModel]) -> str:
    """Put a pydantic error in one line that names each field at fault."""
    lines = []
    for fault in error.errors():
        name, cause = ".".join(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "extra_forbidden":
            close = get_close_matches(name, model.model_fields, 1)
            hint = (
                f"did you mean {close[0]}?"
                if close
                else f"choose from {', '.join(model.model_fields)}"
            )
            lines.append(f"unknown setting {name!r}; {hint}")
        elif fault["type"] == "missing":
            lines.append(f"{name} is required")
        elif name:
            lines.append(f"{name}: {cause} (got {fault['input']!r:.60})")
        else:
            lines.append(cause)
    return "; ".join(lines)
