"""The rows that the tracker's kernels work on. Places are metres east (x) and north (y).

A symmetric 2 x 2 matrix is held as (xx, xy, yy). Snapshots hold rows as bytes, so a change to any
of this package's dtypes needs a new ``snapshot.VERSION``.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

MODES = 7  # of motion; see filters.py
CHOICES = 6  # the likeliest plots that a track keeps in view

Rows = NDArray[Any]
Row = Any
Floats = NDArray[np.float64]

PLOT = np.dtype(
    [
        ("time", "f8"),
        ("x", "f8"),
        ("y", "f8"),
        ("error", "f8", 3),  # covariance of x and y
        ("spread", "f8", 3),  # second moments of the object itself
        ("strength", "f8"),  # in any unit: only the order matters
        ("doubtful", "?"),  # it may continue a confirmed track, but start none
        ("on_land", "?"),
        ("inland", "?"),  # only a moving track can be a vessel here
        # The rest are the tracker's working space.
        ("density", "f8"),  # of false plots around it, per square metre and scan
        ("claims", "f8"),  # the odds that some track made it
        ("owner", "i8"),  # the row of the track that takes it, or -1
        ("owner_odds", "f8"),
        ("kind", "i8"),  # whose it turned out to be; see density.py
        ("held", "?"),  # for a track that the beam has yet to pass
        ("covered", "?"),  # it lies on a confirmed track's hull
    ],
    align=True,
)

TRACK = np.dtype(
    [
        ("id", "i8"),  # 0 until it is nearly confirmed
        ("confirmed", "?"),
        ("ended", "?"),
        ("inland", "?"),  # its last plot was
        ("under_way", "?"),
        ("visible", "f8"),  # the probability that it exists and can be seen
        ("hidden", "f8"),  # and that it exists but has faded
        ("evidence", "f8"),  # the log odds that its last plots gave for it
        ("hits", "i8"),
        ("misses", "i8"),  # since the last hit
        ("born", "f8"),
        ("birthplace", "f8", 2),
        ("spread", "f8", 3),
        ("strength", "f8"),
        # The filter, at ``time``: (x, y, vx, vy) in each mode, and over all of them.
        ("time", "f8"),
        ("mode", "f8", MODES),
        ("means", "f8", (MODES, 4)),
        ("covariances", "f8", (MODES, 4, 4)),
        ("state", "f8", 4),
        ("variance", "f8", 3),  # of its place
        # The next look.
        ("swept_deg", "f8"),  # how far the antenna had turned at the last one
        ("look_time", "f8"),
        ("due_in_deg", "f8"),  # how much further it must turn before the track is due
        ("near", "?"),  # the beam is near enough for it to claim plots
        ("due", "?"),  # the beam has passed, so all of its plots are in
        ("power", "f8"),  # the greatest yet at its place, for its RCS
        ("choices", "i8"),
        ("plots", "i4", CHOICES),
        ("odds", "f8", CHOICES),  # that each is its plot, against its having none
        ("claims", "f8", CHOICES),
        ("partner", "i8"),  # the row of the track whose echo has merged with its own, or -1
    ],
    align=True,
)
