"""The whole chain, on a stream (``Detector``), an array (``detect``) or a long recording.

pulses -> dwells -> normalise -> CFAR -> detections -> plots -> tracks -> class
                        ^          |
                        +- clutter map
"""

from collections.abc import Iterable, Iterator
from datetime import datetime
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seaspike import snapshot
from seaspike.cfar.crossings import find_crossings
from seaspike.channel import Channel
from seaspike.cost import message_cost
from seaspike.errors import InputError, SampleError, SettingError
from seaspike.picture import Picture
from seaspike.pulses.clock import Clock, Pulses
from seaspike.pulses.dwells import dwell_size
from seaspike.pulses.frames import as_block, masked_cells
from seaspike.pulses.pieces import in_pieces
from seaspike.results import Detections, concatenate
from seaspike.settings import Settings
from seaspike.site import Site
from seaspike.tested import Tested
from seaspike.tracking.track import Track

if TYPE_CHECKING:
    from seaspike.tracking.stage import Tracking

FRAME_LENGTHS = 4  # that a stream remembers at once


class Detector:
    """``detect`` for a stream: it remembers the clutter, so single frames do as well as blocks.

    Takes the keywords of ``detect``. Results have ``warming_up`` set until enough has been seen.
    """

    def __init__(self, **settings: Any) -> None:
        self._settings = Settings.parse(settings)
        self._clock, self._site = Clock(), Site(self._settings)
        self._channels: dict[int, Channel] = {}  # by frame length, the last used last
        self._tested: Tested | None = None
        self._picture: Picture | None = None
        self._next_id = 1  # of tracks, while they are switched off
        self.tracking = _tracking(self._settings, self._next_id)

    def process(
        self,
        iq: ArrayLike,
        *,
        time: float | datetime | None = None,
        azimuth_deg: ArrayLike | None = None,
        latitude: float | None = None,
        longitude: float | None = None,
        heading_deg: float | None = None,
    ) -> Detections:
        """Detect in the next frame or frames. A message that is refused changes nothing.

        ``time`` is the first frame's, and ``azimuth_deg`` the first's or each one's; without them
        the stream goes on from its last message. The rest say where a moving radar is.
        """
        fix = latitude, longitude, heading_deg
        self._site.check(fix)
        pulses = self._clock.stamp(iq, time, azimuth_deg, self._settings)
        channel = self._channel_for(pulses)
        after_gap = channel.after_gap(pulses)
        dwells = channel.integrator.add(pulses, after_gap)

        self._clock.advance(pulses)  # the message can no longer be refused
        self._site.move(fix, pulses.time)
        if not self._tested or self._tested.channel is not channel:
            self._remember(channel)
        self._tested = self._picture = None

        if self._settings.values == "thresholded":
            normalised, hits = None, channel.echoes(dwells)
        else:
            clutter = channel.map_for(pulses, dwells, after_gap)
            normalised = clutter.normalise(dwells, self._site.heading_deg, self._site.under_way)
            crossings = find_crossings(dwells, normalised, channel.window)
            hits = channel.in_result_units(clutter.decide(crossings, normalised), dwells)
        hits = self._site.unmasked(hits, dwells)
        self._tested = Tested(channel, pulses, dwells, normalised, hits)

        found = self._tested.detections()
        if dwells.db_per_count and normalised:
            found.warnings = channel.clipping_warnings(pulses, dwells, normalised)
        if self.tracking and (picture := self.picture):
            found.whole_plots, found.tracks, warnings = self.tracking.update(picture, *fix)
            found.warnings = [*found.warnings, *warnings]
        return found

    @property
    def tracks(self) -> list[Track]:
        """Every confirmed track now."""
        return self.tracking.tracks if self.tracking else []

    @property
    def picture(self) -> Picture | None:
        """What the radar saw in the last message."""
        if self._picture is None and self._tested is not None:
            self._picture = self._tested.picture()
        return self._picture

    def drop_picture(self) -> None:
        """Free the last message's samples, which ``picture`` holds on to."""
        self._tested = self._picture = None

    @property
    def settings(self) -> Settings:
        """Assign new ones at any time. What was learned is kept, unless it rests on a change."""
        return self._settings

    @settings.setter
    def settings(self, new: Settings) -> None:
        if new == self._settings:
            return
        site = Site(new, self._site)
        if self.tracking and new.track:
            self.tracking.settings = new
        else:
            self._next_id = self.tracking.next_id if self.tracking else self._next_id
            self.tracking = _tracking(new, self._next_id)
        if not new.measures_as(self._settings):
            self._channels.clear()
        self._settings, self._site = new, site
        self.drop_picture()
        for channel in self._channels.values():
            channel.configure(new)

    def cost(self, frames: int, cells: int) -> float:
        """Roughly the CPU seconds that a message of this size takes, at worst."""
        return message_cost(self._settings, frames, cells)

    def to_bytes(self) -> bytes:
        """The settings and all that the stream has learned, for ``from_bytes``."""
        return snapshot.pack(
            {
                "settings": self._settings.model_dump(exclude_defaults=True),
                "clock": self._clock.state(),
                "site": self._site.state(),
                "channels": [channel.state() for channel in self._channels.values()],
                "tracking": self.tracking and self.tracking.state(),
                "next_id": self._next_id,
            }
        )

    @classmethod
    def from_bytes(cls, saved: bytes) -> "Detector":
        """A detector that goes on exactly as the saved one would have."""
        state = snapshot.unpack(saved)
        detector = cls(**state["settings"])
        detector._clock.restore(state["clock"])
        detector._site.restore(state["site"])
        channels = (Channel.restored(detector._settings, part) for part in state["channels"])
        detector._channels = {channel.cells: channel for channel in channels}
        detector._next_id = state["next_id"]
        if detector.tracking:
            detector.tracking.restore(state["tracking"])
        return detector

    def save(self, path: str | PathLike[str]) -> None:
        """Write ``to_bytes`` to a file, which is replaced whole or not at all."""
        with TemporaryDirectory(dir=Path(path).parent) as folder:
            (written := Path(folder, "detector")).write_bytes(self.to_bytes())
            written.replace(path)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Detector":
        return cls.from_bytes(Path(path).read_bytes())

    def __deepcopy__(self, _: object) -> "Detector":
        return self.from_bytes(self.to_bytes())

    def _channel_for(self, pulses: Pulses) -> Channel:
        if self.tracking and not pulses.timed:
            raise SettingError("track needs prf_hz, or the time of each message")
        cells = pulses.samples.shape[1]
        known = self._channels.get(cells)
        if known and not self._settings.beamwidth_deg:
            return known
        count, hop = dwell_size(self._settings, pulses, known.integrator.count if known else 0)
        if known and known.integrator.count == count:
            return known
        return Channel(self._settings, cells, count, hop)

    def _remember(self, channel: Channel) -> None:
        self._channels.pop(channel.cells, None)
        self._channels[channel.cells] = channel
        if len(self._channels) > FRAME_LENGTHS:
            del self._channels[next(iter(self._channels))]


def detect(
    iq: ArrayLike,
    *,
    time: float | datetime | None = None,
    azimuth_deg: ArrayLike | None = None,
    **settings: Any,
) -> Detections:
    """Find the cells of (cells,) or (frames, cells) samples that stand out from the clutter.

    Each cell of clutter is reported with probability ``pfa``, whatever the gain and the sea.
    ``time`` and ``azimuth_deg`` are as in ``Detector.process``. The other keywords are the fields
    of ``Settings``; none needs tuning. The cost is a few nanoseconds a cell, and large blocks use
    every core.
    """
    return concatenate([*detect_recording([_whole(iq)], Detector(**settings), azimuth_deg, time)])


def thresholds(iq: ArrayLike, **settings: Any) -> NDArray[np.float64]:
    """Every cell's threshold in ``detect``, a row for each dwell; infinite where blanked.

    They are in the input's power units, or in counts. Where the samples have a DC offset, powers
    are measured from it.
    """
    detector = Detector(**settings)
    pictures = (detector.picture for _ in detect_recording([_whole(iq)], detector))
    limits = np.concatenate([picture.all_thresholds() for picture in pictures if picture])
    return limits.reshape(np.shape(iq)) if limits.size == np.size(iq) else limits


def detect_recording(
    chunks: Iterable[NDArray[Any]],
    detector: Detector,
    azimuth_deg: ArrayLike | None = None,
    time: float | datetime | None = None,
) -> Iterator[Detections]:
    """Run a long input of (frames, cells) chunks through a detector, a piece at a time.

    ``azimuth_deg`` is the first frame's, or every frame's. ``detector.picture`` goes with the
    result just yielded. Chunks are held without a copy, so each needs its own buffer.
    """
    first, step = 0, abs(detector.settings.azimuth_step_deg or 0)
    each = np.asarray(azimuth_deg) if azimuth_deg is not None and np.size(azimuth_deg) > 1 else None
    for piece in in_pieces(chunks, max(round(360 / step), 64) if step > 1e-6 else 2**20):
        if each is not None:
            azimuth_deg = each[first : first + len(piece)]
        try:
            found = detector.process(piece, time=time, azimuth_deg=azimuth_deg)
        except SampleError as error:
            raise error.after(first) from None
        found.warming_up = False  # each piece is learned from before it is tested
        yield found
        first, time, azimuth_deg = first + len(piece), None, None
    if each is not None and len(each) != first:
        raise SettingError(f"there are {len(each)} azimuths for {first} frames")
    if first and found.pulses > first:
        raise InputError(f"these {first} frames are fewer than one dwell, of {found.pulses} pulses")


def _whole(iq: ArrayLike) -> NDArray[Any]:
    block, masked = as_block(iq), masked_cells(iq)
    return block if masked is None else np.ma.masked_array(block, masked)


def _tracking(settings: Settings, next_id: int) -> "Tracking | None":
    if not settings.track:
        return None
    from seaspike.tracking.stage import Tracking

    return Tracking(settings, next_id)
