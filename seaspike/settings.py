"""Detector settings: the one source of their defaults, limits and descriptions."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from seaspike.errors import SettingError

Method = Literal["dbscan", "ca", "go", "so", "os", "cmld"]
Estimator = Literal["network", "ann", "bpnn", "mom12", "mom24", "zlogz"]
Values = Literal["power", "amplitude", "db"]

REFERENCE_CELLS = 64
EPS = 2.0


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
        default=4,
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
    values: Values | None = Field(default=None, description="What real-valued samples hold.")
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
        description="Seconds of sea that a stream remembers, when prf_hz is given.",
    )

    @model_validator(mode="after")
    def _agree(self) -> Self:
        window = self.reference_cells or REFERENCE_CELLS
        if self.rank is not None and self.rank > window:
            raise ValueError(f"rank {self.rank} is more than the {window} reference cells")
        if self.censor is not None and self.censor >= window:
            raise ValueError(f"censor {self.censor} leaves none of the {window} reference cells")
        if self.range_start_m is not None and self.range_step_m is None:
            raise ValueError("range_start_m needs range_step_m as well")
        return self

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> "Settings":
        """Check keywords or query parameters, raising SettingError."""
        try:
            return _parse(tuple(given.items()))
        except TypeError:  # an unhashable value, which no setting takes
            return _parse.__wrapped__(tuple(given.items()))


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
        name = ".".join(map(str, fault["loc"]))
        if fault["type"] == "extra_forbidden":
            lines.append(f"unknown setting {name!r}; choose from {', '.join(model.model_fields)}")
        elif fault["type"] == "missing":
            lines.append(f"{name} is required")
        elif name:
            lines.append(f"{name}: {fault['msg']} (got {fault['input']!r:.60})")
        else:
            lines.append(fault["msg"].removeprefix("Value error, "))
    return "; ".join(lines)
