"""From what the library found to a job's answer."""

from typing import Any

from seaspike import records
from seaspike.errors import LimitError
from seaspike.results import Detections
from seaspike_workers import parts
from seaspike_workers.jobs import Answer, Job

MAX_DETECTIONS = 100_000


def result(
    job: Job, found: Detections, clock_zero: float, names: dict[str, Any], shown: dict[str, Any]
) -> Answer:
    """``names`` say which message it answers, and ``shown`` holds any parts for displays."""
    if (count := len(found)) > MAX_DETECTIONS:
        raise LimitError(
            f"{count:,} detections are more than the {MAX_DETECTIONS:,} that one result "
            "may hold; send fewer frames at a time, or lower pfa"
        )
    record = records.result_record(found, clock_zero)
    record.time = record.time or records.format_time(job.captured)
    optional = record.detections, record.plots, record.tracks, *map(shown.get, ("preview", "video"))
    record.detections = record.plots = record.tracks = None
    text = parts.cut(names, record, optional)
    return Answer(text, found.frames, found.cells, count, record.shape)


def plain(**members: Any) -> Answer:
    """An answer that has no optional parts."""
    return Answer(parts.cut({}, members, [None] * len(parts.PARTS)))
