"""Echoes, as the plots that users see."""

from collections.abc import Iterator
from dataclasses import dataclass

from seaspike.results import LIGHT_MPS, Plot
from seaspike.settings import Settings
from seaspike.tracking.rows import Rows


@dataclass(eq=False, slots=True)
class WholePlots:
    """One message's plots. Each is made when it is read, since many users read only tracks."""

    echoes: list[Rows]
    settings: Settings
    pulses: int  # in each dwell
    first_frame: int  # of the message, in the stream; a plot's frames count from it
    heading_deg: float | None  # None for a staring radar
    aim_deg: float | None  # a staring radar's azimuth

    def __iter__(self) -> Iterator[Plot]:
        coherent, carrier_hz = self.settings.integration == "doppler", self.settings.carrier_hz
        first_frame, turning = self.first_frame, self.heading_deg is not None
        heading_deg = self.heading_deg or 0.0
        earlier = self.pulses - 1  # a dwell's frame is its last
        for echoes in self.echoes:
            for echo in echoes.compress(echoes["is_plot"]).tolist():
                frame, cell, first, last, first_cell, last_cell, hits, peak = echo[:8]
                range_m, time, bearing_deg, doppler_hz, length_m, width_m = echo[8:14]
                range_error_m, azimuth_error_deg = echo[14:16]
                yield Plot(
                    frame - earlier / 2 - first_frame,
                    cell,
                    first - earlier - first_frame,
                    last - first_frame,
                    first_cell,
                    last_cell,
                    hits,
                    round(peak, 2),
                    range_m,
                    time,
                    (bearing_deg - heading_deg + 720) % 360 if turning else self.aim_deg,
                    doppler_hz if coherent else None,
                    -doppler_hz * LIGHT_MPS / 2 / carrier_hz if coherent and carrier_hz else None,
                    length_m,
                    width_m if turning else None,
                    range_error_m,
                    azimuth_error_deg if turning else None,
                )
