"""One message after the CFAR test, and the two ways of reading it."""

from dataclasses import dataclass
from functools import partial

from seaspike.cfar.crossings import Crossings
from seaspike.cfar.normalised import Normalised
from seaspike.channel import Channel
from seaspike.kernels.compiling import Real
from seaspike.picture import Picture
from seaspike.pulses.clock import Pulses
from seaspike.pulses.dwells import Dwells
from seaspike.pulses.ramps import ramp
from seaspike.results import Detections


@dataclass(slots=True)
class Tested:
    channel: Channel
    pulses: Pulses
    dwells: Dwells
    normalised: Normalised | None  # thresholded video needs no test
    hits: Crossings

    def detections(self) -> Detections:
        """By frame, for the user."""
        channel, pulses, dwells = self.channel, self.pulses, self.dwells
        places, powers, spectra = self.hits.places, self.hits.powers, dwells.spectra
        frame = places[0] if dwells.pulses == 1 else dwells.first_frame + dwells.hop * places[0]
        clutter, azimuths = channel.clutter, pulses.azimuth_deg
        return Detections(
            frame,
            places[1],
            powers[0],
            powers[1],
            len(pulses.samples),
            channel.cells,
            clutter.zones if clutter else (),
            channel.settings,
            clutter.warming_up if clutter else False,
            pulses.given_time,
            None if azimuths is None else float(azimuths[0]),
            spectra.offset if spectra else dwells.offset or 0j,
            self._doppler_hz() if spectra else None,
            azimuths,
            dwells.pulses,
            dwells.hop,
        )

    def picture(self) -> Picture:
        """By dwell and with the video, for the tracker and for displays."""
        channel, pulses, dwells, normalised = (
            self.channel,
            self.pulses,
            self.dwells,
            self.normalised,
        )
        places, powers = self.hits.places, self.hits.powers
        count, clutter = len(dwells.video), channel.clutter
        return Picture(
            ramp(dwells.first_frame, dwells.hop, count),
            ramp(dwells.time, dwells.interval, count),
            dwells.azimuth_deg,
            dwells.video,
            channel.settings,
            places[0],
            places[1],
            powers[0],
            powers[1],
            self._doppler_hz(),
            clutter.land if clutter else None,
            dwells.pulses,
            clutter.warming_up if clutter else False,
            len(pulses.samples),
            dwells.db_per_count,
            partial(channel.thresholds, dwells, normalised) if normalised else None,
            dwells.spectra.map if dwells.spectra else None,
        )

    def _doppler_hz(self) -> Real | None:
        spectra, prf_hz = self.dwells.spectra, self.channel.settings.prf_hz
        return spectra.cycles(*self.hits.places) * prf_hz if spectra and prf_hz else None
