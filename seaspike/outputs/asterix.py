"""Tracks as ASTERIX category 010 target reports, edition 1.1."""

from struct import pack

from seaspike.errors import SettingError
from seaspike.outputs.numbering import Numbering, Tracks
from seaspike.tracking.track import Track

_CATEGORY = 10
_TRACK_NUMBERS = 4096

# The user application profile: the items that a record may hold, in order, seven to an octet.
_PROFILE = (
    ("010", "000", "020", "140", "041", "040", "042"),
    ("200", "202", "161", "170", "060", "220", "245"),
    ("250", "300", "090", "091", "270", "550", "310"),
    ("500", "280", "131", "210", "spare", "SP", "RE"),
)

_TARGET_REPORT = 1  # of I010/000
_PRIMARY_RADAR = 3 << 5  # of I010/020
_PROJECTED, _SMOOTHED, _UNDETECTED, _LAST_REPORT = 0x04, 0x02, 0x30, 0x40  # of I010/170
_STATUS = {"tracking": 0, "coasting": _UNDETECTED, "lost": _UNDETECTED | _LAST_REPORT}


class Asterix:
    """One radar's tracks for a traffic system, which knows it by its ``sac`` and ``sic`` codes."""

    def __init__(self, sac: int = 0, sic: int = 1, every_s: float = 0.0) -> None:
        if sac not in range(256) or sic not in range(256):
            raise SettingError(f"sac and sic must be from 0 to 255, not {sac} and {sic}")
        self._source = bytes([sac, sic])
        self._numbering = Numbering(_TRACK_NUMBERS, every_s)

    def encode(self, tracks: Tracks) -> list[bytes]:
        """A data block of one record for each report that is due."""
        return [
            _block({"010": self._source} | _items(number, track))
            for number, track in self._numbering.reports(tracks)
        ]


def _items(number: int, track: Track) -> dict[str, bytes]:
    """An item that cannot hold its value is left out, and never wrapped or clipped.

    So is I010/202, the velocity in x and y, whose unit differs from decoder to decoder.
    """
    items = {
        "000": bytes([_TARGET_REPORT]),
        "020": bytes([_PRIMARY_RADAR]),
        "140": (round(track.time * 128) % (86400 * 128)).to_bytes(3),
        "170": bytes([_PROJECTED | _SMOOTHED | _STATUS[track.status]]),
    }
    if track.latitude is not None and track.longitude is not None:
        items["041"] = pack(">II", _angle(track.latitude, 32), _angle(track.longitude, 32))
    if 0 <= (range_m := round(track.range_m)) < 2**16:
        items["040"] = pack(">HH", range_m, _angle(track.azimuth_deg, 16))
    if max(abs(east_m := round(track.east_m)), abs(north_m := round(track.north_m))) < 2**15:
        items["042"] = pack(">hh", east_m, north_m)
    if (speed := round(track.speed_mps / 1852 * 2**14)) < 2**16:
        items["200"] = pack(">HH", speed, _angle(track.course_deg, 16))
    if number < _TRACK_NUMBERS:
        items["161"] = pack(">H", number)
    if 0 < (length_m := round(track.length_m)) < 2**7:
        items["270"] = bytes([length_m << 1])
    if track.class_name:
        name = track.class_name.encode(errors="replace")[:254].decode(errors="ignore").encode()
        items["SP"] = bytes([1 + len(name)]) + name
    return items


def _angle(degrees: float, bits: int) -> int:
    """As a fraction of a circle, which is two's complement for a negative one."""
    return round(degrees / 360 * (1 << bits)) % (1 << bits)


def _block(items: dict[str, bytes]) -> bytes:
    present = [sum(0x80 >> bit for bit, n in enumerate(names) if n in items) for names in _PROFILE]
    *more, last = bytes(present).rstrip(b"\0")
    fspec = bytes([*(octet | 1 for octet in more), last])  # the low bit says that another follows
    record = fspec + b"".join(items.get(name, b"") for names in _PROFILE for name in names)
    return pack(">BH", _CATEGORY, 3 + len(record)) + record
