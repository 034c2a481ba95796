"""The end of a sector: which echoes are finished, and which tracks are to be offered them."""

from math import inf

from seaspike.kernels.compiling import inner_kernel, lean_kernel
from seaspike.tracking import hinterland, side_lobes
from seaspike.tracking.echoes import mark_open
from seaspike.tracking.geometry import Geometry
from seaspike.tracking.placing import place
from seaspike.tracking.rows import Rows
from seaspike.tracking.schedule import Beam, schedule
from seaspike.tracking.squares import Grid


@lean_kernel
def close_echoes(
    runs: Rows,
    echoes: Rows,
    swept_deg: float,
    turned_back: bool,
    sources: Rows,
    stored: int,
    geometry: Geometry,
) -> tuple[int, int]:
    """Mark the echoes that are open or side lobes, and keep only the runs of open ones.

    Returns the numbers of runs kept, and of strong echoes stored so far in ``sources``.
    """
    mark_open(echoes, inf if turned_back else swept_deg, geometry)
    stored = side_lobes.mark(echoes, swept_deg, sources, stored, geometry)
    return _drop_closed(runs, echoes), stored


@lean_kernel
def make_plots(
    echoes: Rows,
    earlier: Rows,
    plots: Rows,
    tracks: Rows,
    beam: Beam,
    ship: tuple[complex, complex],
    land: tuple[Grid, complex, float],
    geometry: Geometry,
) -> tuple[int, float]:
    """Fill ``plots`` from closed echoes and the ``earlier`` plots that were held.

    ``ship`` is the radar's place and velocity, and ``land`` the solid land's grid, its corner
    and its square's side in metres.
    Returns the number of plots, and the width of the next sector.
    """
    (radar, velocity), (solid, corner, square_m) = ship, land
    count = place(echoes, plots, radar, velocity, beam[0])
    for j in range(len(earlier)):
        if earlier[j]["held"]:
            plots[count] = earlier[j]
            count += 1
    hinterland.mark(plots[:count], solid, radar, corner, square_m, geometry.beam_deg)
    return count, schedule(tracks, echoes, beam, radar, geometry)


@inner_kernel
def _drop_closed(runs: Rows, echoes: Rows) -> int:
    """Keep the runs of open echoes. A coast may never close, so its last runs stand for it."""
    count = 0
    for i in range(len(runs)):
        run, echo = runs[i], echoes[runs[i]["group"]]
        coast = echo["large"]
        if echo["open"] and (not coast or echo["last_line"] - run["line"] <= run["reach"]):
            runs[count] = run
            runs[count]["coast"] = coast
            count += 1
    return count
