"""Draws a scene's spokes.

Sea, rain and land are laid out along rays half a beam apart, and the beam blends those into spokes.
Vessels are scatterers, seen through the whole antenna pattern. Sea, rain and noise are diffuse, so
new in each pulse; vessels and land are steady through the beam. Powers are over the noise.
"""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.constants import g as gravity

from seaspike.simulation.description import SceneDescription
from seaspike.simulation.sea import Complex, Real

Powers = NDArray[np.float32]

_SPOKES = 128  # drawn together
_RAYS = 32  # likewise
_BEAM_RAYS = 4  # the rays to each side that a spoke takes in
# Looks are numbered from a bearing that is no round figure, so that no fixed vessel lies on it.
_LOOKS_AHEAD = 2**0.5

_UPWIND_DB = 3  # over the sea across the wind, and as much under it downwind
_WAVE_DEPTH = 0.5  # crests are this share stronger than the mean, and troughs weaker
_PATCH_M, _PATCHES = 15, 509  # land's patches, which repeat after so many
_SWAYING = 0.1  # the share of land's echo that is diffuse
_NEGLIGIBLE = 0.01  # of the noise
_STREAK_DB, _STREAK_CELLS, _STREAK_WALK = (20, 35), (4, 40), 37

# Each kind of draw has random numbers of its own, so that adding a vessel changes no sea.
_SPECKLE, _TEXTURE, _GROUND, _HULL, _LOOK, _STREAKS = range(6)


class Video:
    def __init__(self, scene: SceneDescription) -> None:
        self.scene, self.radar = scene, scene.radar
        self.range_m = self.radar.range_m
        self.rays_a_scan = round(720 / self.radar.beamwidth_deg)
        # A beam averages about two rays, which doubles their shape.
        self.sea = replace(scene.sea, shape=scene.sea.shape / 2)
        self.sea_power = scene.sea.clutter_power(self.radar.cells) / scene.sea.noise_power
        self.ground = self._rng(_GROUND).standard_normal((_PATCHES, _PATCHES), np.float32)
        self.hulls = [
            vessel.draw_hull(self._rng(_HULL, index), self.radar.range_step_m / 2)
            for index, vessel in enumerate(scene.vessels)
        ]
        self._block = lru_cache(2)(self._draw_block)
        self._rays = lru_cache(4)(self._draw_rays)

    def spokes(self, first: int, spokes: int) -> NDArray[Any]:
        starts = range(first - first % _SPOKES, first + spokes, _SPOKES)
        return np.concatenate(
            [self._block(at // _SPOKES)[max(first - at, 0) : first + spokes - at] for at in starts]
        )

    def _draw_block(self, block: int) -> NDArray[Any]:
        scans = (block * _SPOKES + np.arange(_SPOKES)) / self.radar.spokes
        diffuse, steady = self._blend_rays(scans)
        self._add_vessels(steady, scans)
        silent = ~self.radar.transmits(scans * 360)
        diffuse[silent] = steady[silent] = 0
        self._add_interference(steady, block)

        rng = self._rng(_SPECKLE, block)
        white = rng.standard_normal((*diffuse.shape, 2), np.float32).view(np.complex64)[..., 0]
        iq = self.sea.receive(white) * np.sqrt((diffuse + 1) / 2) + np.sqrt(steady)
        if self.radar.output == "iq":  # a magnetron starts each pulse at a new phase
            iq *= np.exp(2j * np.pi * rng.random((_SPOKES, 1)))
        return self.radar.receive(iq, (self.sea_power + 1).astype(np.float32))

    def _blend_rays(self, scans: Real) -> Powers:
        """The diffuse and the steady power, each as (spokes, cells)."""
        place = scans * self.rays_a_scan
        first, last = int(place[0] - _BEAM_RAYS) // _RAYS, int(place[-1] + _BEAM_RAYS) // _RAYS
        rays = np.concatenate([self._rays(group) for group in range(first, last + 1)], axis=1)
        apart = np.arange(first * _RAYS, (last + 1) * _RAYS) - place[:, None]
        weights = self.radar.gain(apart * 2 * np.pi / self.rays_a_scan) * (abs(apart) < _BEAM_RAYS)
        return np.asarray((weights / weights.sum(1, keepdims=True)).astype(np.float32) @ rays)

    def _draw_rays(self, group: int) -> Powers:
        """The diffuse and the steady power, each as (rays, cells)."""
        scans = (group * _RAYS + np.arange(_RAYS)) / self.rays_a_scan
        time, origin, direction = self._antenna(scans)
        rng = self._rng(_TEXTURE, group + 1)  # the first spokes take in group -1
        diffuse = self._sea(rng, time, origin, direction)
        ashore, land = self._land(origin, direction)
        diffuse[ashore] = 0
        for rain in self.scene.rain:
            diffuse += rain.power(origin, direction, self.range_m, time)
        return np.array([diffuse + _SWAYING * land, (1 - _SWAYING) * land], np.float32)

    def _antenna(self, scans: Real) -> tuple[Real, Complex, Complex]:
        """The time, the radar's place and the beam's direction, after so many scans."""
        time = scans * self.radar.scan_s
        origin, heading = self.scene.own.at(time)
        return time, origin, heading * np.exp(2j * np.pi * scans)

    def _sea(self, rng: Generator, time: Real, origin: Complex, direction: Complex) -> Real:
        """A texture that is new in each scan, on deep-water waves that run before the wind."""
        upwind = np.exp(1j * np.radians(self.scene.wind_from_deg))
        facing = (direction / upwind).real[:, None]
        wavenumber = 2 * np.pi / self.scene.wavelength_m
        at_radar = wavenumber * (origin / upwind).real + np.sqrt(gravity * wavenumber) * time
        phase = at_radar[:, None] % (2 * np.pi) + wavenumber * facing * self.range_m
        waves = 1 + _WAVE_DEPTH * np.cos(phase.astype(np.float32))
        texture = self.sea.draw_texture(rng, phase.shape)
        return np.asarray(self.sea_power * 10 ** (_UPWIND_DB / 10 * facing) * waves * texture)

    def _land(self, origin: Complex, direction: Complex) -> tuple[NDArray[np.bool_], Real]:
        """Which (ray, cell) are ashore, and their power."""
        ashore = np.zeros((_RAYS, self.radar.cells), bool)
        power = np.zeros(ashore.shape)
        for land in self.scene.land:
            covered = land.covers(origin, direction, self.range_m)
            if not covered.any():
                continue
            ray, cell = np.nonzero(covered)
            range_m = self.range_m[cell]
            patch = (origin[ray] + direction[ray] * range_m) / _PATCH_M + (0.5 + 0.5j)
            north, east = (
                np.floor(part).astype(int) % _PATCHES for part in (patch.real, patch.imag)
            )
            inland_km = covered.cumsum(1)[covered] * self.radar.range_step_m / 1000
            level_db = land.reflectivity_db + land.spread_db * self.ground[north, east]
            level_db = np.maximum(level_db - land.shading_db_per_km * inland_km, -150)
            area_m2 = range_m * np.radians(self.radar.beamwidth_deg) * self.radar.range_step_m
            power[covered] = self.radar.snr(area_m2 * 10 ** (level_db / 10), range_m)
            ashore |= covered
        return ashore, power

    def _add_vessels(self, steady: Powers, scans: Real) -> None:
        time, origin, direction = self._antenna(scans)
        pulse_m = self.radar.range_step_m * max(self.sea.oversampling, 1)  # between half powers
        for index, vessel in enumerate(self.scene.vessels):
            place, heading = vessel.route.at(time)
            scatterers, shares = self.hulls[index]
            seen = (place - origin) / direction  # its angle is the one off the beam's axis
            nearest = np.argmin(abs(np.angle(seen)))
            if not vessel.start_s <= time[nearest] < vessel.end_s:
                continue
            # One pass of the beam is one look, with one RCS, even when it straddles two scans.
            look = int(scans[nearest] + np.angle(seen[nearest]) / (2 * np.pi) + _LOOKS_AHEAD)
            aspect = np.angle((origin - place)[nearest] / heading[nearest])
            rcs_m2 = vessel.draw_rcs_m2(self._rng(_LOOK, index, look), aspect)
            if self._is_out_of_sight(seen[nearest], vessel.build.length_m, rcs_m2):
                continue

            seen = seen[:, None] + (heading / direction)[:, None] * scatterers
            range_m = abs(seen[nearest])
            near, far = np.searchsorted(
                self.range_m, [range_m.min() - 3 * pulse_m, range_m.max() + 3 * pulse_m]
            )
            pulses = np.minimum(abs(self.range_m[near:far] - range_m[:, None]) / pulse_m, 4)
            echoes = self.radar.gain(np.angle(seen)) * self.radar.snr(rcs_m2 * shares, range_m)
            steady[:, near:far] += echoes @ np.exp2(-4 * pulses**2)

    def _is_out_of_sight(self, seen: complex, length_m: float, rcs_m2: Real) -> bool:
        """Whether it is clear of the beam, and too weak to show in the strongest side lobe."""
        clear_rad = 2 * np.radians(self.radar.beamwidth_deg) + length_m / max(abs(seen), 1)
        if abs(np.angle(seen)) < clear_rad:
            return False
        snr = self.radar.snr(rcs_m2, np.asarray(abs(seen) - length_m / 2))
        return bool(snr * 10 ** (self.radar.side_lobe_db / 5) < _NEGLIGIBLE)

    def _add_interference(self, steady: Powers, block: int) -> None:
        """Streaks in single spokes. They walk in range, as the other radar's PRF is not ours."""
        rng = self._rng(_STREAKS, block)
        for spoke in np.flatnonzero(rng.random(_SPOKES) < self.scene.interference):
            near = (block * _SPOKES + spoke) * _STREAK_WALK % self.radar.cells
            far = near + rng.integers(*_STREAK_CELLS)
            steady[spoke, near:far] += 10 ** (rng.uniform(*_STREAK_DB) / 10)

    def _rng(self, *purpose: int) -> Generator:
        return np.random.default_rng([self.scene.seed, *purpose])
