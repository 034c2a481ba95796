"""The jobs that belong to no stream."""

from typing import Any

from numpy.typing import NDArray

import seaspike
from seaspike.detector import Detector
from seaspike.errors import LimitError
from seaspike.settings import Settings
from seaspike_workers import answers
from seaspike_workers.costs import check_cost
from seaspike_workers.jobs import Answer, Job

MAX_SHAPE_SAMPLES = 1 << 24
_POSITION = "latitude", "longitude", "heading_deg"


def detect(job: Job, block: NDArray[Any], given: dict[str, Any]) -> Answer:
    stamp = job.stamp._asdict()
    position = {name: stamp[name] for name in _POSITION if stamp[name] is not None}
    check_cost(Detector(**given), block)
    when = {"time": job.captured, "azimuth_deg": stamp["azimuth_deg"]}
    found = seaspike.detect(block, **when, **given, **position)
    names = {} if stamp["id"] is None else {"id": stamp["id"]}
    return answers.result(job, found, 0.0, names, {})


def shape(block: NDArray[Any], given: dict[str, Any]) -> Answer:
    if block.size > MAX_SHAPE_SAMPLES:
        raise LimitError(f"a shape takes at most {MAX_SHAPE_SAMPLES:,} samples, not {block.size:,}")
    settings = Settings.parse(given)
    found = seaspike.estimate_shape(block, method=settings.estimator, values=settings.values)
    return answers.plain(shape=found, method=settings.estimator, samples=block.size)
