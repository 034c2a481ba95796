"""Reading users' own classes of plate from a TOML file, a table for each."""

import operator
import tomllib
from functools import reduce
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, PositiveFloat, ValidationError

from seaspike.errors import InputError, LimitError
from seaspike.files.faults import reading
from seaspike.rcs.plates import disc, polygon
from seaspike.rcs.simulation import Family
from seaspike.settings import explain

MAX_FILE_BYTES = 1 << 18
MAX_PARTS = 200


class _Disc(BaseModel, extra="forbid"):
    radius_m: float
    centre_m: tuple[float, float] = (0.0, 0.0)


class _Shape(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    polygons: list[list[tuple[float, float]]] = []
    discs: list[_Disc] = []
    scale: tuple[PositiveFloat, PositiveFloat] = (1.0, 1.0)


def read_shapes(path: Path) -> dict[str, Family]:
    """The file's classes, in its order."""
    with reading("shapes"):
        if path.stat().st_size > MAX_FILE_BYTES:
            raise LimitError(f"{path} is over the limit of {MAX_FILE_BYTES} bytes")
        try:
            tables = tomllib.loads(path.read_text("utf-8-sig"))
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{path} is not TOML: {error}") from None
    if not tables:
        raise InputError(f"{path} describes no shape")
    families = {}
    for name, table in tables.items():
        try:
            families[name] = _family(table)
        except ValidationError as error:
            raise InputError(f"shape {name!r}: {explain(error, _Shape)}") from None
        except InputError as error:
            raise type(error)(f"shape {name!r}: {error}") from None
    return families


def _family(table: Any) -> Family:
    shape = _Shape.model_validate(table)
    parts = [*map(polygon, shape.polygons), *(disc(d.radius_m, d.centre_m) for d in shape.discs)]
    if not 1 <= len(parts) <= MAX_PARTS:
        raise InputError(f"it needs from 1 to {MAX_PARTS} polygons and discs")
    plate = reduce(operator.add, parts)
    return Family(plate.scaled(min(shape.scale)), plate.scaled(max(shape.scale)))
