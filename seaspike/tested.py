"""One message after the CFAR test, and the two ways of reading it."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from seaspike.cfar.crossings import Crossings
from seaspike.cfar.normalised import Normalised
from seaspike.channel import Channel
from seaspike.kernels.compiling import Real
from seaspike.picture import Picture
from seaspike.pulses.clock import Pulses
from seaspike.pulses.dwells import Dwells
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
        number, clutter = np.arange(len(dwells.video)), channel.clutter
        return Picture(
            dwells.first_frame + dwells.hop * number,
            dwells.time + dwells.interval * number,
            dwells.azimuth_deg,
            dwells.video,
            channel.settings,
            places[0],
            places[1],
            powers[0],
            powers[1],
            self._doppler_hz(),
            land=clutter.land if clutter else None,
            pulses=dwells.pulses,
            warming_up=clutter.warming_up if clutter else False,
            frames=len(pulses.samples),
            db_per_count=dwells.db_per_count,
            _thresholds=partial(channel.thresholds, dwells, normalised) if normalised else None,
            _range_doppler=dwells.spectra.map if dwells.spectra else None,
        )

    def _doppler_hz(self) -> Real | None:
        spectra, prf_hz = self.dwells.spectra, self.channel.settings.prf_hz
        return spectra.cycles(*self.hits.places) * prf_hz if spectra and prf_hz else None
