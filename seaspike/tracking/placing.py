"""From echoes, in range and bearing, to the tracker's plots on the ground."""

from math import cos, radians, sin

from seaspike.kernels.compiling import inner_kernel, lean_kernel
from seaspike.tracking.rows import Rows


@lean_kernel
def place(echoes: Rows, plots: Rows, radar: complex, velocity: complex, time: float) -> int:
    """Put finished echoes on the ground as plots, and return their number.

    The radar is at this place (east + 1j * north) at this time.
    """
    count = 0
    for e in range(len(echoes)):
        echo = echoes[e]
        if echo["open"] or echo["large"] or echo["narrow"]:
            continue
        plot = plots[count]
        count += 1
        s, c = sin(radians(echo["bearing"])), cos(radians(echo["bearing"]))
        since = echo["time"] - time
        plot["x"] = radar.real + velocity.real * since + echo["range_m"] * s
        plot["y"] = radar.imag + velocity.imag * since + echo["range_m"] * c
        plot["time"], plot["strength"] = echo["time"], echo["weight"]
        own_pulse = echo["first_cell"] == 0  # which sails with a ship, as a vessel would
        plot["doubtful"], plot["on_land"] = echo["side_lobe"] or own_pulse, echo["land"]
        plot["inland"] = echo["land"] or own_pulse
        along = echo["range_error_m"] ** 2
        across = (radians(echo["bearing_error"]) * echo["range_m"]) ** 2 + along / 4
        _rotate(along, 0.0, across, s, c, plot["error"])
        size, width = echo["size_m"], echo["width_m"]
        slant = min(max(echo["slant"], -0.9), 0.9) * size * width
        _rotate(size * size / 12, slant / 12, width * width / 12, s, c, plot["spread"])
    return count


@inner_kernel
def _rotate(along: float, both: float, across: float, s: float, c: float, out: Rows) -> None:
    """A matrix along and across a bearing with this sine and cosine, in x and y."""
    out[0] = along * s * s + 2 * both * s * c + across * c * c
    out[1] = (along - across) * s * c + both * (c * c - s * s)
    out[2] = along * c * c - 2 * both * s * c + across * s * s
