"""Which tracks the beam has reached and passed, and when to update them next.

Each update has a fixed cost, so plots and tracks are made a sector at a time. A sector ends just
after the beam has passed a track, or the last of several that lie close in bearing.
"""

from math import atan2, degrees, hypot, inf, sqrt

from seaspike.kernels.compiling import inner_kernel
from seaspike.tracking.echoes import closing_deg
from seaspike.tracking.geometry import Geometry, turn_deg
from seaspike.tracking.rows import Row, Rows

SHORTEST_SECTOR_DEG, LONGEST_SECTOR_DEG = 5.0, 36.0
SHARED_DEG = 15.0  # the longest that a track waits, to share its update with later ones
WIDEST_GATE_DEG = 45.0
NEW_SPEED_MPS, DRIFT_MPS = 30.0, 5.0  # at which the gate grows: after one plot, and after more

Beam = tuple[float, float, float, float, float]  # time, bearing_deg, swept_deg, direction, scan_s


@inner_kernel
def schedule(tracks: Rows, echoes: Rows, beam: Beam, radar: complex, geometry: Geometry) -> float:
    """Mark the tracks that the beam is near, and those that are due: all their plots are in.

    Returns the width of the next sector.
    """
    time, bearing_deg, swept_deg, direction, scan_s = beam
    for i in range(len(tracks)):
        track = tracks[i]
        waiting = track["near"] and not track["due"]
        track["near"] = track["due"] = False
        track["due_in_deg"] = inf
        if swept_deg - track["swept_deg"] < 180:
            continue
        state, dt = track["state"], time - track["time"]
        x, y = state[0] + state[2] * dt - radar.real, state[1] + state[3] * dt - radar.imag
        range_m, own_deg = hypot(x, y), degrees(atan2(x, y))
        ahead_deg = direction * turn_deg(bearing_deg, own_deg)
        variance, spread = track["variance"], track["spread"]
        gate_m = 3 * sqrt(variance[0] + variance[2] + spread[0] + spread[2])
        gate_m += 0 if waiting else (NEW_SPEED_MPS if track["hits"] < 2 else DRIFT_MPS) * dt
        gate_deg = min(degrees(gate_m / range_m) + geometry.beam_deg / 2, WIDEST_GATE_DEG)
        track["near"] = waiting or ahead_deg <= gate_deg
        track["due"] = ahead_deg < -gate_deg
        if track["near"] and not waiting:
            track["look_time"] = time + ahead_deg / 360 * scan_s
        for e in range(len(echoes) if -90 < ahead_deg < -gate_deg else 0):
            echo = echoes[e]
            if echo["open"] and not echo["large"]:
                along_m = abs(echo["range_m"] - range_m) - echo["length_m"] / 2
                across_deg = abs(turn_deg(own_deg, echo["bearing"])) - echo["span_deg"] / 2
                track["due"] &= along_m > gate_m or across_deg > gate_deg
        if track["id"] and not track["due"]:  # one without an id cannot be reported yet
            closed_deg = _half_width_deg(track, range_m, geometry) + closing_deg(geometry)
            passed_deg = max(gate_deg + geometry.beam_deg / 2, closed_deg)
            track["due_in_deg"] = max(ahead_deg + passed_deg, SHORTEST_SECTOR_DEG)
    return _next_sector_deg(tracks)


@inner_kernel
def _half_width_deg(track: Row, range_m: float, geometry: Geometry) -> float:
    """Of its echo, at most: half its length, and the skirt of the beam."""
    half_m = sqrt(3 * (track["spread"][0] + track["spread"][2]))
    return degrees(atan2(half_m, range_m)) + 1.5 * geometry.beam_deg


@inner_kernel
def _next_sector_deg(tracks: Rows) -> float:
    first = inf
    for i in range(len(tracks)):
        first = min(first, tracks[i]["due_in_deg"])
    last = min(first, LONGEST_SECTOR_DEG)
    for i in range(len(tracks)):
        if last < tracks[i]["due_in_deg"] <= min(first + SHARED_DEG, LONGEST_SECTOR_DEG):
            last = tracks[i]["due_in_deg"]
    return last
