"""A message from a sender, once it has been read and checked."""

import time
from typing import Any, NamedTuple

import msgspec

from seaspike.settings import Settings
from seaspike_workers.jobs import Bytes, Job, Layout, Stamp, Task


class Detecting(NamedTuple):
    """A sender's settings, in the forms that each of its messages needs."""

    json: bytes  # the same text for the same settings
    listed: dict[str, Any]  # as GET /v1/streams shows them
    max_age_s: float | None

    @classmethod
    def of(cls, settings: Settings) -> "Detecting":
        given = settings.model_dump(exclude_defaults=True)
        listed = {name: value for name, value in given.items() if name != "mask"}
        given.pop("max_age_s", None)  # a deadline is the job's, and changes no result
        return cls(msgspec.json.encode(given), listed, settings.max_age_s)


class Message(NamedTuple):
    samples: Bytes
    layout: Layout
    settings: Detecting
    stamp: Stamp
    watched: bool = False  # its sender wants a preview or video

    def job(self, task: Task, watched: bool = False) -> Job:
        """What a worker is told of a message that has just arrived."""
        stamp, max_age_s = self.stamp, self.settings.max_age_s
        captured = time.time() - stamp.age_s if stamp.time is None else stamp.time
        deadline = None if max_age_s is None else captured + max_age_s
        return Job(task, self.layout, stamp, captured, deadline, watched)
