"""What lies behind land, where the land itself fades into the noise and leaves lone echoes."""

from math import radians

from seaspike.kernels.compiling import inner_kernel
from seaspike.tracking.rows import Rows
from seaspike.tracking.squares import SIZE, Grid, is_on_grid, square_at

ISLAND_M = 600.0  # half the width of the widest
HIDING_M, DEEPEST_M = 200.0, 900.0  # of land in front, less the water since; and the most counted


@inner_kernel
def mark(
    plots: Rows, land: Grid, radar: complex, corner: complex, square_m: float, beam_deg: float
) -> None:
    """Behind much land a fixed echo is more of it, and an echo on land is nothing else.

    Any land hides a little way behind it. A wide coast hides more, since it is no island.
    """
    origin = (radar - corner) / square_m
    for j in range(len(plots)):
        plot = plots[j]
        offset = (complex(plot["x"], plot["y"]) - radar) / square_m
        turn, aside = radians(beam_deg), min(ISLAND_M / square_m / (abs(offset) + 1e-9), 1.0)
        hidden = behind_coast = False
        for ray in range(5):  # its own, one a beam to each side, and one an island to each side
            if hidden or (ray > 2 and not behind_coast):
                break
            way = offset * complex(1, (0.0, turn, -turn, aside, -aside)[ray])
            near, far = _depths_m(land, origin, way, square_m)
            behind_coast |= ray == 0 and far > HIDING_M
            hidden = (far if ray > 2 else near) > HIDING_M
        plot["doubtful"] |= hidden and plot["on_land"]
        plot["inland"] |= hidden


@inner_kernel
def _depths_m(land: Grid, origin: complex, offset: complex, square_m: float) -> tuple[float, float]:
    """The land on the way out to a place, less all the water since, and less a fifth of it."""
    distance, stride_m, near, far = abs(offset) + 1e-9, 2 * square_m, 0.0, 0.0
    way, first = offset * (1 / distance), int(min(distance, 3 * DEEPEST_M / square_m, 2 * SIZE))
    at, stride = origin + way * (distance - first), 2 * way
    for _ in range(first, 0, -2):
        if is_on_grid(at) and land[square_at(at)]:
            near, far = min(near + stride_m, DEEPEST_M), min(far + stride_m, DEEPEST_M)
        elif far > 0:
            near, far = max(near - stride_m, 0.0), max(far - stride_m / 5, 0.0)
        at += stride
    return near - stride_m, far - stride_m
