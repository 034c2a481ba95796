"""Every track, tentative or confirmed, and its life from one plot to its end."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from seaspike.kernels.compiling import inner_kernel, lean_kernel
from seaspike.tracking import association, filters
from seaspike.tracking.density import CLAIMED, STRAY, TRUE, FalsePlots
from seaspike.tracking.rows import CHOICES, TRACK, Floats, Row, Rows

MAX_TRACKS = 4096  # confirmed
MAX_ROWS = 32768  # with the tentative ones
NEW_TARGETS = np.array([0.0, 2e-6, 1e-9])  # a scan: per metre on one axis, per m^2 on two
LEAST_FIRST_EXISTENCE, MOST_FIRST_EXISTENCE = 1e-4, 0.02
HOPELESS = 0.05  # false plots within a plot's rms error, among which no track could be confirmed
PROMISING, CONFIRM, END, END_TENTATIVE = 0.05, 0.98, 0.25, 4e-5  # probabilities of existing
LEAST_HITS = 3
LEAST_AGE_S = 2.0  # longer than a sea spike lasts
UNDER_WAY_M, FAR_M = 40.0, 250.0  # from where a track began: on a held course, or on any
# One in so many of a confirmed track's plots counts as false. Else a false track would clear its
# own patch of false plots, and so feed itself.
FALSE_SHARE = 8
ID, POWER, MISSES, TIME, X, Y, VX, VY, SIZE, ENDED = range(10)  # columns of a report


class TrackTable:
    """``axes`` is 2, or 1 for a staring radar, whose ranges are x."""

    def __init__(self, axes: int = 2, next_id: int = 1) -> None:
        self.axes, self.next_id = axes, next_id
        self.false_plots = FalsePlots()
        self._rows = np.zeros(64, TRACK)
        self._count = 0
        self._space = np.empty((4, CHOICES))  # for the kernels to work in

    @property
    def rows(self) -> Rows:
        return self._rows[: self._count]

    def scan(self, plots: Rows, time: float, scan: float) -> list[list[float]]:
        """``update``, for a look at every track at once."""
        tracks = self.rows
        tracks["look_time"], tracks["near"], tracks["due"] = time, True, True
        return self.update(plots, float(scan))

    def update(self, plots: Rows, scan: float, swept_deg: float = 0.0) -> list[list[float]]:
        """Offer plots, in order of x, to the rows marked ``near``, and update those ``due``.

        Returns a report of each confirmed track that was due or has ended. Plots come back marked
        ``held`` if they are to be offered again. ``scan`` counts the scans so far.
        """
        self._make_room(len(plots))
        self.false_plots.measure(plots, scan, self.axes)
        count = _associate(self._rows, self._count, plots, self._space, swept_deg, self.axes)
        self.false_plots.add(plots, scan)
        reports = np.empty((self._count, 10))
        self._count, reported, self.next_id, confirmed = _review(
            self._rows[:count], swept_deg, self.next_id, reports
        )
        changes: list[list[float]] = reports[:reported].tolist()
        if confirmed > MAX_TRACKS or self._count > MAX_ROWS:
            changes += self.end(self._weakest())
        return changes

    def end(self, chosen: NDArray[np.bool_] | bool) -> list[list[float]]:
        """End these rows, and report the confirmed ones."""
        tracks, reports = self.rows, np.empty((self._count, 10))
        tracks["near"] &= ~tracks["due"]
        tracks["ended"], tracks["due"] = chosen, False
        self._count, reported, _, _ = _review(tracks, 0.0, self.next_id, reports)
        ended: list[list[float]] = reports[:reported].tolist()
        return ended

    def _weakest(self) -> NDArray[np.bool_]:
        """The rows past either limit, from the least likely to exist and the least often seen."""
        tracks = self.rows
        existence = np.round(tracks["visible"] + tracks["hidden"], 3)
        order = np.lexsort((-tracks["hits"], -existence, ~tracks["confirmed"]))
        surplus = np.zeros(len(tracks), bool)
        surplus[order[MAX_TRACKS : tracks["confirmed"].sum()]] = surplus[order[MAX_ROWS:]] = True
        return surplus

    def _make_room(self, plots: int) -> None:
        needed = self._count + plots + 1  # the last row is the gate's working space
        if not needed <= len(self._rows) <= 8 * needed + 64:
            rows = np.zeros(2 * needed, TRACK)
            rows[: self._count] = self.rows
            self._rows = rows

    def state(self) -> dict[str, Any]:
        return {
            "axes": self.axes,
            "next_id": self.next_id,
            "rows": self.rows.tobytes(),
            "false_plots": self.false_plots.state(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.axes, self.next_id = state["axes"], state["next_id"]
        self._rows = np.frombuffer(bytearray(state["rows"]), TRACK)
        self._count = len(self._rows)
        self.false_plots.restore(state["false_plots"])


@lean_kernel
def _associate(
    rows: Rows, count: int, plots: Rows, space: Floats, swept_deg: float, axes: int
) -> int:
    """Give plots to the first ``count`` rows, start tracks at free ones, and count the rows."""
    tracks = rows[:count]
    association.gate(tracks, plots, plots["x"], rows[-1:], axes)
    association.assign(tracks, plots, space[0])
    association.update(tracks, plots, space)
    return _initiate(rows, count, plots, swept_deg, axes)


@inner_kernel
def _initiate(tracks: Rows, count: int, plots: Rows, swept_deg: float, axes: int) -> int:
    """Start a tentative track, after the first ``count`` rows, at each plot that is free."""
    for j in range(len(plots)):
        plot = plots[j]
        plot["kind"] = TRUE if plot["held"] or plot["covered"] else STRAY
        if not plot["held"] and plot["owner_odds"] > 0.5:
            owner = tracks[plot["owner"]]
            plot["kind"] = TRUE if owner["confirmed"] and owner["hits"] % FALSE_SHARE else CLAIMED
        first = NEW_TARGETS[axes] / plot["density"]
        first = min(max(first, LEAST_FIRST_EXISTENCE), MOST_FIRST_EXISTENCE) / (1 + plot["claims"])
        if plot["held"] or plot["doubtful"] or plot["covered"] or plot["claims"] > 3:
            continue
        error = plot["error"]
        if plot["density"] * np.sqrt(error[0] * error[2] - error[1] ** 2) > HOPELESS:
            continue
        track = tracks[count]
        count += 1
        track["id"] = track["misses"] = track["power"] = track["evidence"] = 0
        track["confirmed"] = track["ended"] = track["near"] = track["due"] = False
        track["inland"], track["under_way"] = plot["inland"], False
        track["visible"], track["hidden"], track["hits"] = first, 0.0, 1
        track["born"], track["swept_deg"] = plot["time"], swept_deg
        track["birthplace"][0], track["birthplace"][1] = plot["x"], plot["y"]
        track["strength"] = plot["strength"]
        for n in range(3):
            track["spread"][n] = plot["spread"][n]
        filters.start(track, plot, axes)
    return count


@inner_kernel
def _is_under_way(track: Row) -> bool:
    """Once it has left the place where it began, and until it stops."""
    state, birthplace, spread = track["state"], track["birthplace"], track["spread"]
    moved = (state[0] - birthplace[0]) ** 2 + (state[1] - birthplace[1]) ** 2
    doubt = track["variance"][0] + track["variance"][2] + (spread[0] + spread[2]) / 4
    if track["under_way"]:
        return bool(track["mode"][filters.STILL] < 0.5)
    is_steady = track["mode"][filters.STEADY] > 0.5 and track["mode"][filters.STILL] < 0.05
    least_m = UNDER_WAY_M if is_steady else FAR_M
    return bool(not track["misses"] and moved > least_m**2 + 9 * doubt)


@lean_kernel
def _review(
    tracks: Rows, swept_deg: float, next_id: int, reports: NDArray[np.float64]
) -> tuple[int, int, int, int]:
    """Confirm, report and end tracks, and close up the rows.

    Returns the numbers of rows left and of reports, the next id, and the number confirmed.
    """
    kept = reported = confirmed = 0
    for i in range(len(tracks)):
        track = tracks[i]
        if track["due"]:
            track["swept_deg"] = swept_deg
            track["under_way"] = _is_under_way(track)
            existence = track["visible"] + track["hidden"]
            track["ended"] = existence < (END if track["confirmed"] else END_TENTATIVE)
            age_s = track["time"] - track["born"]
            may_confirm = track["hits"] >= LEAST_HITS and age_s >= LEAST_AGE_S
            may_confirm &= track["under_way"] or not track["inland"]
            if may_confirm and existence > CONFIRM and track["id"] and not track["misses"]:
                track["confirmed"] = True
            # An id is set aside a scan before it is shown. So a stream that resumes from a
            # snapshot less than a scan old gives no id that was shown to a second target.
            if not track["id"] and existence > PROMISING and track["hits"] > 1:
                track["id"] = next_id
                next_id += 1
        if track["confirmed"] and (track["due"] or track["ended"]):
            report, state, still = reports[reported], track["state"], track["mode"][filters.STILL]
            reported += 1
            report[ID], report[POWER], report[MISSES] = track["id"], track["power"], track["misses"]
            report[TIME], report[X], report[Y] = track["time"], state[0], state[1]
            moving = 0.0 if still > 0.5 else 1 / (1 - still)
            report[VX], report[VY] = state[2] * moving, state[3] * moving
            report[SIZE] = np.sqrt(12 * (track["spread"][0] + track["spread"][2]))
            report[ENDED] = track["ended"]
            track["power"] = 0.0
        if not track["ended"]:
            confirmed += track["confirmed"]
            if kept < i:
                tracks[kept] = track
            kept += 1
    return kept, reported, next_id, confirmed
