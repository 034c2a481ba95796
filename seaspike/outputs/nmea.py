"""Tracks as NMEA 0183 sentences: TTM (from the radar, with motion) and TLL (on the chart)."""

from collections.abc import Collection
from functools import reduce
from itertools import accumulate
from math import remainder
from operator import xor

from seaspike.errors import SettingError
from seaspike.outputs.numbering import Numbering, Tracks
from seaspike.tracking.track import Track

SENTENCES = ("ttm", "tll")
# OpenCPN adds to a trail only when its clock of whole seconds has moved by more than 2. This is
# over that, and under the 2.5 s of the usual antenna, so that each of its scans is reported.
EVERY_S = 2.3

_MILE_M = 1852
_LONGEST = 82  # characters in a sentence, from $ to the line's end
_LONGEST_NAME = 20  # that OpenCPN keeps
_RESERVED = b"!$*,\\^~"


class Nmea:
    """One radar's tracks for a chart plotter. It remembers their target numbers."""

    def __init__(self, sentences: Collection[str] = SENTENCES, every_s: float = EVERY_S) -> None:
        sentences = [sentences] if isinstance(sentences, str) else sentences
        if not sentences or not set(sentences) <= set(SENTENCES):
            raise SettingError(f"sentences must be ttm, tll or both, not {sentences!r:.40}")
        self._sentences = sentences
        self._numbering = Numbering(100, every_s)

    def encode(self, tracks: Tracks) -> list[bytes]:
        """The sentences that are due. A track with no latitude has no TLL."""
        sentences = []
        for number, track in self._numbering.reports(tracks):
            room = _LONGEST - len(_ttm(number, track, ""))
            name = _escape(track.class_name or "", min(room, _LONGEST_NAME))
            # In this order OpenCPN keeps TTM's speed and course, and TLL's position.
            if "ttm" in self._sentences:
                sentences.append(_ttm(number, track, name))
            if "tll" in self._sentences and track.latitude is not None:
                sentences.append(_tll(number, track, name))
        return sentences


def _ttm(number: int, track: Track, name: str) -> bytes:
    return _sentence(
        "RATTM",
        f"{number:02}",
        _decimal(max(track.range_m / _MILE_M, 0.001), 3),  # OpenCPN takes a range of 0 for a loss
        _bearing(track.azimuth_deg),
        "T",
        _decimal(track.speed_mps * 3600 / _MILE_M, 1),
        _bearing(track.course_deg),
        "T",
        _decimal(track.cpa_m / _MILE_M, 3),
        _decimal(track.tcpa_s / 60, 1),
        "N",  # nautical miles and knots
        name,
        _status(track),
        "",  # not a reference target
        _time_of_day(track.time),
        "A",  # acquired automatically
    )


def _tll(number: int, track: Track, name: str) -> bytes:
    assert track.latitude is not None
    assert track.longitude is not None
    return _sentence(
        "RATLL",
        f"{number:02}",
        _degrees_and_minutes(track.latitude, 2, "NS"),
        _degrees_and_minutes(remainder(track.longitude, 360), 3, "EW"),
        name,
        _time_of_day(track.time),
        _status(track),
        "",
    )


def _sentence(*fields: str) -> bytes:
    body = ",".join(fields).encode("ascii")
    return b"$%s*%02X\r\n" % (body, reduce(xor, body))


def _status(track: Track) -> str:
    """A coasting target is still tracked: Q would mean one that is being acquired."""
    return "L" if track.status == "lost" else "T"


def _decimal(value: float, places: int) -> str:
    """A number, with fewer places as it grows. One of 10,000 or more is left blank."""
    if not abs(value) < 9999.5:
        return ""
    return f"{value:z.{min(places, 4 - len(str(int(abs(value)))))}f}"


def _bearing(degrees: float) -> str:
    return f"{round(degrees * 10) % 3600 / 10:.1f}"


def _degrees_and_minutes(angle: float, digits: int, sides: str) -> str:
    degrees, minutes = divmod(round(abs(angle) * 60e4), 600_000)
    return f"{degrees:0{digits}}{minutes / 1e4:07.4f},{sides[bool(angle < 0)]}"


def _time_of_day(time: float) -> str:
    minutes, hundredths = divmod(round(time * 100) % 8_640_000, 6000)
    return f"{minutes // 60:02}{minutes % 60:02}{hundredths / 100:05.2f}"


def _escape(text: str, room: int) -> str:
    """As much of the text as fits. NMEA writes a reserved or Latin-1 character as ^ and its hex."""
    parts = [
        chr(code) if 32 <= code < 127 and code not in _RESERVED else f"^{code:02X}"
        for code in text[:_LONGEST_NAME].encode("latin-1", "replace")
    ]
    ends = accumulate(map(len, parts))
    return "".join(part for part, end in zip(parts, ends, strict=True) if end <= room)
