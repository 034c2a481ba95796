"""What a detector returns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat
from statistics import median
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seaspike.angles import wrapped
from seaspike.clutter.grid import Zone as Zone
from seaspike.settings import Settings
from seaspike.tracking.track import Track

Real = NDArray[np.float64]  # as in kernels, which would load numba

LIGHT_MPS = 299_792_458.0


class Plot(NamedTuple):
    """Detections that touch. ``frame`` and ``cell`` are their power-weighted centroid.

    One that lies across the ends of a whole scan has its ``first_frame`` after its last.
    """

    frame: float
    cell: float
    first_frame: int
    last_frame: int
    first_cell: int
    last_cell: int
    hits: int
    peak_db: float
    range_m: float | None = None
    time: float | None = None  # seconds, on the clock of Detections.time; from 0 without one
    azimuth_deg: float | None = None
    doppler_hz: float | None = None  # of the strongest detection
    velocity_mps: float | None = None  # along the beam, positive away
    # The rest are for whole plots, made with ``track``.
    length_m: float | None = None  # along the beam
    width_m: float | None = None  # across it, less the beam's own width
    range_error_m: float | None = None  # rms
    azimuth_error_deg: float | None = None  # rms


@dataclass(eq=False)
class Detections:
    """The cells over their threshold, in order of frame, then cell.

    ``power`` and ``threshold`` are in the input's power units, or in counts for video whose
    ``db_per_count`` is not known. A dwell's power is the mean of its pulses', and its frame is its
    last.
    """

    frame: NDArray[np.intp]
    cell: NDArray[np.intp]
    power: NDArray[np.float64]
    threshold: NDArray[np.float64]
    frames: int
    cells: int
    zones: Sequence[Zone]
    settings: Settings
    warming_up: bool = False
    time: float | None = None  # of the first frame, in POSIX seconds
    azimuth_deg: float | None = None  # of the first frame
    dc_offset: complex = 0j  # that powers are measured from; the last found, in a long input
    doppler_hz: NDArray[np.float64] | None = None  # of each detection
    azimuths_deg: NDArray[np.float64] | None = None  # of each frame
    pulses: int = 1  # in each dwell
    hop: int = 1  # frames from each dwell to the next
    whole_plots: Iterable[Plot] | None = None  # with ``track``: those that this message completed
    tracks: Sequence[Track] = ()  # those that this message changed, lost ones included
    warnings: Sequence[str] = ()  # such as a stale heading

    def __len__(self) -> int:
        return len(self.cell)

    @property
    def shape(self) -> float | None:
        """The median of the zones' K shapes; None where there was no clutter to measure."""
        return median([zone.shape for zone in self.zones]) if self.zones else None

    @property
    def range_m(self) -> NDArray[np.float64] | None:
        """Each detection's range, when ``range_step_m`` is set."""
        return None if self.settings.range_step_m is None else self.settings.range_m(self.cell)

    @property
    def velocity_mps(self) -> NDArray[np.float64] | None:
        """Each detection's speed along the beam, positive away, when ``carrier_hz`` is set."""
        if self.doppler_hz is None or self.settings.carrier_hz is None:
            return None
        return self.doppler_hz * (-LIGHT_MPS / 2 / self.settings.carrier_hz)

    @cached_property
    def reported_levels(self) -> tuple[list[float], list[float]]:
        """``power`` and ``threshold`` as results give them: in dB or counts, to two places."""
        levels = np.array([self.power, self.threshold], float)
        if self.settings.in_counts:
            hundredths = 100 * levels
        else:
            hundredths = 1000 * np.log10(np.maximum(levels, 1e-300))
        power, threshold = (np.rint(hundredths) / 100).tolist()
        return power, threshold

    @cached_property
    def plots(self) -> list[Plot]:
        """Detections that touch in range, across frames or diagonally, merged."""
        if self.whole_plots is not None:
            return list(self.whole_plots)
        if not len(self):
            return []
        import seaspike.plots as merging  # which loads numba

        detections = self.frame, self.cell, self.power, self.hop
        if self._is_whole_scan():
            centroids, extents = merging.merge_across_north(*detections, self.frames)
        else:
            centroids, extents = merging.merge_touching(*detections)
        *spans, strongest = extents.tolist()
        peak = map(self.reported_levels[0].__getitem__, strongest)
        speeds = [v if v is None else v[strongest] for v in (self.doppler_hz, self.velocity_mps)]
        labels = map(as_column, (*self._places(centroids), *speeds))
        return list(map(Plot, *centroids.tolist(), *spans, peak, *labels))

    def _is_whole_scan(self) -> bool:
        """Whether the last frame lies next to the first."""
        if self.azimuths_deg is None or self.frames < 8:
            return False
        turned = abs(wrapped(np.diff(self.azimuths_deg)).sum())
        return bool(abs(360 - turned) < 2.5 * turned / self.frames)

    def _places(self, centroids: Real) -> tuple[Real | None, Real | None, Real | None]:
        """The range, time and azimuth of plots."""
        given = self.settings
        range_m = time = azimuth_deg = None
        if given.range_step_m is not None:
            range_m = given.range_m(centroids[1])
        if given.prf_hz is None and self.azimuths_deg is None:
            return range_m, time, azimuth_deg
        middle = centroids[0] - (self.pulses - 1) / 2  # of a dwell, whose frame is its last
        if given.prf_hz is not None:
            time = (self.time or 0.0) + middle / given.prf_hz
        if self.azimuths_deg is not None:
            last = self.frames - 1
            before = np.clip(middle, 0, max(last - 1, 0)).astype(np.intp)
            start, end = self.azimuths_deg[before], self.azimuths_deg[np.minimum(before + 1, last)]
            turned = (given.azimuth_step_deg or wrapped(end - start)) * (middle - before)
            azimuth_deg = (start + turned) % 360 % 360  # -1e-20 % 360 is 360
        return range_m, time, azimuth_deg

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON data. Times are RFC 3339 text, or seconds where there is no clock."""
        from seaspike import records

        result: dict[str, Any] = records.as_data(records.result_record(self))
        return result


def as_column(values: Real | None) -> Iterable[float | None]:
    """A field's values, for making one record after another; None where it does not apply."""
    return repeat(None) if values is None else values.tolist()


def concatenate(pieces: Sequence[Detections]) -> Detections:
    """Join the results of consecutive pieces of one input. Each track is at its last state."""
    if len(pieces) == 1:
        return pieces[0]
    starts = np.cumsum([0, *(piece.frames for piece in pieces)]).tolist()

    def joined(name: str) -> Any:
        parts = [getattr(piece, name) for piece in pieces]
        return None if any(part is None for part in parts) else np.concatenate(parts)

    plots = [
        plot._replace(
            frame=plot.frame + at,
            first_frame=plot.first_frame + at,
            last_frame=plot.last_frame + at,
        )
        for piece, at in zip(pieces, starts, strict=False)
        for plot in piece.whole_plots or ()
    ]
    return replace(
        pieces[-1],
        **{
            name: joined(name)
            for name in ("cell", "power", "threshold", "doppler_hz", "azimuths_deg")
        },
        **{name: getattr(pieces[0], name) for name in ("time", "azimuth_deg")},
        frame=np.concatenate([p.frame + at for p, at in zip(pieces, starts, strict=False)]),
        frames=starts[-1],
        zones=median_zones(piece.zones for piece in pieces),
        warming_up=any(piece.warming_up for piece in pieces),
        whole_plots=None if pieces[0].whole_plots is None else plots,
        tracks=[*{track.id: track for piece in pieces for track in piece.tracks}.values()],
        warnings=[*dict.fromkeys(warning for piece in pieces for warning in piece.warnings)],
    )


def median_zones(estimates: Iterable[Sequence[Zone]]) -> list[Zone]:
    """Each zone that occurs, in order of range, with the median of its shapes."""
    shapes: dict[tuple[int, int], list[float]] = {}
    for zones in estimates:
        for first, last, shape in zones:
            shapes.setdefault((first, last), []).append(shape)
    return [Zone(*span, median(found)) for span, found in sorted(shapes.items())]
