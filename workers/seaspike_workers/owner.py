"""A stream's owner: the thread that answers its messages, in order, and keeps its memory safe.

The queue keeps each message until a snapshot covers it. A new owner restores that snapshot and
repeats the messages since, so it goes on exactly where the last one stopped. The same steps undo a
message that changed the detector before it was refused.
"""

import logging
import math
import time
from collections.abc import Iterable
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path
from threading import Event, Lock

from seaspike.errors import SeaspikeError
from seaspike_workers.detection import StreamDetector
from seaspike_workers.errors import QueueError, ServiceError, expired
from seaspike_workers.jobs import Answer, Batch, Bytes, Cursor, Job, Processed
from seaspike_workers.queues.interface import Inbox, Keyed
from seaspike_workers.resends import Resends, fingerprint
from seaspike_workers.suspects import Suspects
from seaspike_workers.turns import Turns

SNAPSHOT_S = 1.0
UNUSED_S = 5.0  # how long an owner with no message to remember waits for a job
RECONNECT_S = 0.2

log = logging.getLogger("seaspike")


class Owner:
    def __init__(self, inbox: Inbox, models: Path | None, turns: Turns, stop: Event) -> None:
        self._inbox, self._models, self._turns, self._stop = inbox, models, turns, stop
        self._detector = StreamDetector(inbox.stream, models)
        self._resends = Resends()
        self._head = Cursor(0, 0)
        self._suspects = Suspects(inbox)
        self._idle_s: float | None = None  # known from the first message
        self._last_message = self.last_job = self._saved_at = time.monotonic()
        self._saved_changes: int | None = 0  # None while the queue cannot restore our memory
        self._unsaved_bytes = self._snapshot_bytes = 0
        self._busy_s, self._busy_since = 0.0, math.inf
        self.working = Lock()  # held from taking a batch until it is committed
        self.should_hand_over = False
        self.most_unsaved_bytes = 0  # of samples, after which a snapshot is due sooner

    @property
    def busy_s(self) -> float:
        """The seconds that it has spent on jobs."""
        return self._busy_s + max(time.monotonic() - self._busy_since, 0)

    def run(self) -> None:
        """Work until the stream is idle, or is another's, or the worker stops."""
        while not self._stop.is_set():
            try:
                with closing(self._inbox):
                    if self._resume():
                        self._serve()
                return
            except QueueError:
                self._stop.wait(RECONNECT_S)

    def _resume(self) -> bool:
        """Agree with the queue on the stream's state, and say whether it is still ours."""
        state = self._inbox.open(reclaim=self._idle_in_s() > 0)
        if state is None:
            return False
        if state.reclaimed or self._saved_changes is None:
            self._saved_changes = None
            self._checkpoint()
        else:
            self._restore()
            self._resends = Resends()
        self._head = state.head
        self._resends.follow_feed(state.head, state.keys)
        if state.owner_was_lost:
            log.warning("a stream has lost its worker", extra={"stream": self._inbox.stream})
            self._suspects.suspect_the_next()
        return True

    def _serve(self) -> None:
        while True:
            self._inbox.wait(min(SNAPSHOT_S, self._idle_in_s()))
            with self.working, self._turns.take():
                if self._stop.is_set():
                    return None
                # Only now, so that streams that await their turn hold no samples.
                if batch := self._inbox.take():
                    self._work(batch)
            idle = not batch and self._idle_in_s() <= 0
            del batch  # or a large block would be held while the next one arrives
            if idle or self.should_hand_over or self._snapshot_is_due():
                self._checkpoint()
            if self.should_hand_over:
                return self._inbox.hand_over()
            if idle and self._inbox.release(forget=self._idle_s is not None):
                return None

    def _work(self, batch: Batch) -> None:
        """Answer a batch, and commit: its results go on the feed, and then to their sender."""
        self._busy_since = time.monotonic()
        answers: list[Answer] = []
        published: list[Keyed] = []
        processed = bytearray()  # a 1 for each job that has passed through the detector
        for job, samples in zip(batch.jobs, batch.samples, strict=True):
            before = self._detector.changes
            if job.task == "process":
                answers.append(self._answer_once(job, samples, batch.settings, published))
            else:
                answers.append(self._answer(job, samples, batch.settings))
            changed = self._detector.changes > before
            if changed and answers[-1].error:
                self._restore(batch.only(processed))
            processed.append(changed and not answers[-1].error)
            self._unsaved_bytes += len(samples)
        self.last_job = time.monotonic()
        self._busy_s, self._busy_since = self.busy_s, math.inf
        if published:
            self._last_message, self._idle_s = self.last_job, batch.keep.idle_s
        self._inbox.commit(batch, answers, published, self._head, bytes(processed))

    def _answer_once(
        self, job: Job, samples: Bytes, settings: bytes, published: list[Keyed]
    ) -> Answer:
        """A resend gets its earlier answer. A result not yet on the feed gets its next place."""
        key = b"" if (id := job.stamp.id) is None else fingerprint(job, samples, str(id), settings)
        earlier = key and self._resends.find(key, self._head.epoch, self._inbox.result_at)
        answer = earlier or self._answer(job, samples, settings)
        if not (answer.error or answer.duplicate):
            answer.cursor = self._head = Cursor(self._head.epoch, self._head.number + 1)
            published.append((key, answer.result))
            if key:
                self._resends.add(key, answer)
        return answer

    def _answer(self, job: Job, samples: Bytes, settings: bytes) -> Answer:
        try:
            if job.deadline and time.time() > job.deadline:
                raise expired(job.captured)
            if not settings:
                return Answer.refusing(QueueError("Redis lost this message's settings"))
            if not self._suspects.left:
                return self._detector.answer(job, samples, settings)
            with self._suspects.attempt(fingerprint(job, samples, self._inbox.stream, settings)):
                return self._detector.answer(job, samples, settings)
        except QueueError:
            raise
        except SeaspikeError as error:
            return Answer.refusing(error)
        except Exception:
            log.exception("a job failed")
            detail = "the worker failed on this message; see its log"
            return Answer.refusing(ServiceError("internal", detail))

    def _snapshot_is_due(self) -> bool:
        # Never so often that snapshots would be most of what goes through the queue.
        heavy = self._unsaved_bytes > max(self.most_unsaved_bytes, 2 * self._snapshot_bytes)
        return heavy or time.monotonic() - self._saved_at >= SNAPSHOT_S

    def _checkpoint(self) -> None:
        changes = self._detector.changes
        snapshot = None if changes == self._saved_changes else self._detector.snapshot()
        self._resends.forget_before(self._inbox.checkpoint(snapshot))
        self._saved_changes, self._saved_at = changes, time.monotonic()
        self._unsaved_bytes = 0
        if snapshot:
            self._snapshot_bytes = len(snapshot)

    def _restore(self, uncommitted: Iterable[Processed] = ()) -> None:
        """Rebuild the detector from the queue's snapshot and the messages since."""
        stream, snapshot = self._inbox.stream, self._inbox.snapshot()
        try:
            detector = StreamDetector(stream, self._models, snapshot)
        except Exception:  # or a snapshot that cannot be read would stop each worker in turn
            log.exception("a stream starts afresh", extra={"stream": stream})
            detector = StreamDetector(stream, self._models)
        for job, samples, settings in chain(self._inbox.since_snapshot(), uncommitted):
            with suppress(Exception):  # as when this worker lacks the stream's RCS model
                detector.process(job, samples, settings)
        self._detector, self._saved_changes = detector, 0

    def _idle_in_s(self) -> float:
        if self._idle_s is None:
            return self.last_job + UNUSED_S - time.monotonic()
        return self._last_message + self._idle_s - time.monotonic()
