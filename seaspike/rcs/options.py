"""What a caller can say about a simulation, a file or training: defaults, limits and meanings."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from seaspike.errors import SettingError
from seaspike.settings import explain

FREQUENCY_HZ = 24e9

Units = Literal["dbsm", "m2", "counts"]


class Options(BaseModel):
    """A frozen set of options, in which an unknown one is an error."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True
    )

    def __init__(self, /, **given: Any) -> None:
        try:
            super().__init__(**given)
        except ValidationError as error:
            raise SettingError(explain(error, type(self))) from None


class Conditions(Options):
    """How simulated targets are measured. The defaults are the paper's benchmark."""

    frequency_hz: float = Field(default=FREQUENCY_HZ, gt=0, description="The radar's frequency.")
    min_range_m: float = Field(default=10.0, description="The nearest that a target can be.")
    max_range_m: float = Field(default=100.0, description="The farthest.")
    min_angle_deg: float = Field(default=0.0, ge=-180, description="Its least mean angle.")
    max_angle_deg: float = Field(default=20.0, le=180, description="The greatest.")
    waver_deg: float = Field(
        default=1.0, ge=0, le=90, description="Each observation's angle is within this of the mean."
    )
    observations: int = Field(
        default=1000, ge=1, le=1_000_000, description="Observations of each target."
    )
    noise_db: float = Field(
        default=0.0, ge=0, le=100, description="Deviation of Gaussian noise on each observation."
    )
    offset_db: float = Field(
        default=0.0, ge=0, le=100, description="Each target's calibration error is within this."
    )
    roll_deg: float = Field(
        default=0.0, ge=0, le=180, description="Each target's roll is within this."
    )
    elevation_deg: float = Field(
        default=0.0, ge=0, le=90, description="Each target's elevation is within this."
    )

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min_range_m > self.max_range_m:
            raise ValueError("min_range_m is above max_range_m")
        if self.min_angle_deg > self.max_angle_deg:
            raise ValueError("min_angle_deg is above max_angle_deg")
        return self


class ReadOptions(Options):
    """How to read a file of RCS values. Each is needed only where an error asks for it."""

    units: Annotated[Units | None, BeforeValidator(lambda name: name and str(name).lower())] = (
        Field(default=None, description="What the numbers are, where the header does not say.")
    )
    column: str | None = Field(
        default=None, description="The column to read: its name, or its number from 0."
    )
    variable: str | None = Field(
        default=None, description="The array to read, in a NumPy, MATLAB or HDF5 file."
    )
    each: Literal["row", "column"] | None = Field(
        default=None, description="Read every row, or every column, as a target of its own."
    )
    decimal: Literal[".", ","] | None = Field(
        default=None, description="For text: its decimal mark, where it reads both ways."
    )
    zero_dbsm: float | None = Field(
        default=None, description="The level that an RCS of 0 square metres stands for."
    )


class ClassifyOptions(ReadOptions):
    """How to classify a file."""

    window: int | None = Field(
        default=None,
        ge=2,
        le=2**40,
        description="Classify each run of this many observations. Unset means the whole series.",
    )
    range_m: float | None = Field(
        default=None, gt=0, description="The target's range, with which fewer are mistaken."
    )
    observations: int | None = Field(
        default=None,
        ge=1,
        le=2**40,
        description="How many observations a normalised histogram was made from. "
        "Unset means as many as the model was trained on.",
    )


class TrainOptions(ReadOptions):
    """How to learn from measured series."""

    window: int | None = Field(
        default=None,
        ge=4,
        le=1_000_000,
        description="Observations in each histogram. Unset means a sixth of the shortest series, "
        "from 16 to 1000.",
    )
    noise_db: float = Field(
        default=2.0,
        ge=0,
        le=30,
        description="Half the training windows get noise, of up to this deviation. 0 for none.",
    )
    offset_db: float = Field(
        default=3.0,
        ge=0,
        le=30,
        description="The calibration error to withstand, either way. 0 for none.",
    )
    seed: int = Field(default=0, ge=0, lt=2**31, description="Fixes every draw.")
