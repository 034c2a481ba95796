"""A simulated sea: compound Gaussian clutter, thermal noise and fluctuating targets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import ndimage, sparse, special
from scipy.constants import speed_of_light

from seaspike.errors import SettingError
from seaspike.simulation.checks import (
    require,
    require_choice,
    require_count,
    require_finite,
    require_positive,
)

Texture = Literal["gamma", "lognormal", "inverse_gamma"]
Real = NDArray[np.float64]
Complex = NDArray[np.complex128]
Size = tuple[int, int]

_SCORES = np.linspace(-7, 7, 561)


@dataclass(frozen=True)
class Target:
    """A target. ``scr_db`` is its mean power over that of the background, in each of its cells.

    With ``velocity_mps`` its echo is coherent, at a Doppler shift of -2 v ``carrier_hz`` / c. If it
    fluctuates too, its line has the rms width ``doppler_width_hz``; at 0 it keeps one level for
    the whole block (Swerling I). Only ``cells_per_frame`` moves it from cell to cell.
    """

    cell: float
    scr_db: float
    cells_per_frame: float = 0.0
    fluctuating: bool = True  # Swerling II; otherwise steady
    length_cells: int = 1  # outwards from ``cell``
    velocity_mps: float | None = None  # positive away
    doppler_width_hz: float = 0.0

    def __post_init__(self) -> None:
        require_finite(self, "cell", "scr_db", "cells_per_frame", "velocity_mps")
        require_count(self, "length_cells")
        require(self, "0 or more", lambda width: width >= 0, "doppler_width_hz")


@dataclass(frozen=True)
class Sea:
    """Clutter is unit-power complex Gaussian speckle times the root of a unit-mean texture.

    A gamma texture gives K clutter of that ``shape``. The heavier laws take the same variance,
    1 / ``shape``. Correlation lengths are to 1/e, and 0 means independent.

    With ``doppler_width_hz`` the speckle has a Gaussian spectrum of that rms width. Its centre is
    ``doppler_hz`` + ``doppler_swing_hz`` (texture - 1), since crests run faster than troughs. The
    texture then changes smoothly, over one second unless ``texture_frames`` is given.
    """

    shape: float = 1.0
    texture: Texture = "gamma"
    cnr_db: float | None = None  # clutter over noise at cell 0; None for no noise
    fade_cells: float | None = None  # clutter power falls as (1 + cell / fade_cells) ** -3
    swell_cells: float = 0.0  # the texture's correlation along range
    texture_frames: float = 0.0  # and from frame to frame
    speckle_frames: float = 0.0
    oversampling: float = 1.0  # cells to a resolution cell
    doppler_width_hz: float | None = None
    doppler_hz: float = 0.0  # positive for a sea that runs towards the radar
    doppler_swing_hz: float = 0.0
    prf_hz: float = 1000.0
    carrier_hz: float = 9.4e9

    def __post_init__(self) -> None:
        require_positive(self, "shape", "oversampling", "prf_hz", "carrier_hz")
        require_finite(self, "cnr_db", "doppler_hz", "doppler_swing_hz")
        require_choice("texture", self.texture, get_args(Texture))
        lengths = "fade_cells", "swell_cells", "texture_frames", "speckle_frames"
        require(self, "0 or more", lambda length: length >= 0, *lengths)
        require(
            self, "over 0 and at most prf_hz", lambda w: 0 < w <= self.prf_hz, "doppler_width_hz"
        )
        if self.doppler_width_hz is None and (self.doppler_hz or self.doppler_swing_hz):
            raise SettingError("a sea with a Doppler shift needs doppler_width_hz as well")
        if self.doppler_width_hz and self.speckle_frames:
            raise SettingError("give doppler_width_hz or speckle_frames: each sets the other")

    def clutter_power(self, cells: int) -> Real:
        """The clutter's mean power in each cell, 1 at cell 0."""
        return (1 + np.arange(cells) / (self.fade_cells or np.inf)) ** -3.0

    @property
    def noise_power(self) -> float:
        return 0.0 if self.cnr_db is None else 10 ** (-self.cnr_db / 10)

    def frames(
        self,
        frames: int,
        cells: int,
        targets: Sequence[Target] = (),
        seed: int | Generator | None = None,
    ) -> NDArray[np.complex64]:
        """Draw a (frames, cells) block."""
        if min(frames, cells) < 0:
            raise SettingError(f"frames and cells cannot be negative: {frames} and {cells}")
        rng, size = np.random.default_rng(seed), (frames, cells)
        clutter = self.clutter_power(cells)
        texture = self.draw_texture(rng, size)
        block = np.sqrt(clutter * texture) * self._draw_speckle(rng, texture)
        if self.noise_power:
            block += np.sqrt(self.noise_power) * self.receive(speckle(rng, size))
        for target in targets:
            nearest = np.rint(target.cell + target.cells_per_frame * np.arange(frames)).astype(int)
            for cell in nearest + np.arange(target.length_cells)[:, None]:
                frame = np.flatnonzero((cell >= 0) & (cell < cells))
                power = (clutter[cell[frame]] + self.noise_power) * 10 ** (target.scr_db / 10)
                block[frame, cell[frame]] += np.sqrt(power) * self._draw_echo(rng, target, frame)
        return np.asarray(block, np.complex64)

    def draw_texture(self, rng: Generator, size: Size) -> Real:
        """Draw the unit-mean local power of the clutter."""

        def along_range(rows: int) -> Real:
            return correlate(rng.standard_normal((rows, size[1])), self.swell_cells, axis=1)

        if self.doppler_width_hz:  # a rough texture would spread the clutter over every bin
            width = 1 / (2**0.5 * np.pi * (self.texture_frames or self.prf_hz))
            scores = narrowband(along_range, size[0], min(width, 1))
        else:
            scores = correlate(along_range(size[0]), self.texture_frames, axis=0)
        return np.asarray(np.exp(np.interp(scores, _SCORES, self._log_textures)), float)

    @cached_property
    def _log_textures(self) -> Real:
        return np.log(self.texture_at(_SCORES) + 1e-300)

    def _draw_speckle(self, rng: Generator, texture: Real) -> Complex:
        frames, cells = texture.shape

        def along_range(rows: int) -> Complex:
            return self.receive(speckle(rng, (rows, cells)))

        if not self.doppler_width_hz:
            return correlate(along_range(frames), self.speckle_frames, axis=0)
        shift_hz = self.doppler_hz + self.doppler_swing_hz * (texture - 1)
        turns = np.cumsum(shift_hz if self.doppler_swing_hz else shift_hz[:, :1], 0) / self.prf_hz
        at_rest = narrowband(along_range, frames, self.doppler_width_hz / self.prf_hz)
        return np.asarray(at_rest * np.exp(2j * np.pi * turns))

    def _draw_echo(self, rng: Generator, target: Target, frame: NDArray[np.intp]) -> Complex:
        """One cell of a target at unit power, in a run of frames."""
        if target.velocity_mps is None:
            echo = speckle(rng, (1, frame.size))[0]
        else:
            if target.fluctuating and target.doppler_width_hz and frame.size:
                width = min(target.doppler_width_hz / self.prf_hz, 1)
                level = narrowband(lambda rows: speckle(rng, (rows, 1)), frame.size, width)
            else:
                level = speckle(rng, (1, 1))
            shift_hz = -2 * target.velocity_mps * self.carrier_hz / speed_of_light
            echo = level[:, 0] * np.exp(2j * np.pi * shift_hz / self.prf_hz * frame)
        return np.asarray(echo if target.fluctuating else echo / np.abs(echo))

    def texture_at(self, scores: Real) -> Real:
        """The texture's quantiles at standard normal scores."""
        if self.texture == "lognormal":
            variance = np.log1p(1 / self.shape)
            texture = np.exp(np.sqrt(variance) * scores - variance / 2)
        elif self.texture == "inverse_gamma":
            texture = (self.shape + 1) / special.gammaincinv(self.shape + 2, special.ndtr(-scores))
        else:
            texture = special.gammainccinv(self.shape, special.ndtr(-scores)) / self.shape
        return np.asarray(texture, float)

    def receive(self, white: NDArray[Any]) -> NDArray[Any]:
        """Spread each sample over its neighbours, as an oversampled pulse does."""
        if self.oversampling <= 1:
            return white
        reach = int(np.ceil(self.oversampling))
        pulse = np.cos(np.pi / 2 * np.clip(np.arange(-reach, reach + 1) / self.oversampling, -1, 1))
        taps = pulse**2 / np.linalg.norm(pulse**2)
        return ndimage.convolve1d(white, taps, axis=1, mode="wrap")


def speckle(rng: Generator, size: Size) -> Complex:
    """Unit-power complex Gaussian noise."""
    return rng.normal(0, 0.5**0.5, (*size, 2)).view(np.complex128)[..., 0]


def correlate(white: NDArray[Any], length: float, axis: int) -> NDArray[Any]:
    """A stationary first-order process of unit variance along one axis."""
    if not length:
        return white
    from scipy import signal  # slow to import

    pole = np.exp(-1 / length)
    gain = np.sqrt(1 - pole**2)
    start = (1 - gain) * np.take(white, [0], axis)
    return np.asarray(signal.lfilter([gain], [1, -pole], white, axis, zi=start)[0])


def narrowband(draw: Callable[[int], NDArray[Any]], frames: int, width: float) -> NDArray[Any]:
    """A process of unit variance whose spectrum is Gaussian, of rms ``width`` in cycles a frame.

    ``draw(rows)`` gives independent rows. They are laid one deviation of a Gaussian kernel apart,
    which is close enough to be stationary, so that the cost does not grow as the spectrum narrows.
    """
    reach = 5  # deviations; the kernel is 108 dB down there
    place = np.arange(frames) * (2 * 2**0.5 * np.pi * width)
    rows = place.astype(int)[:, None] + np.arange(2 * reach + 2)
    weights = np.exp(-0.5 * (rows - reach - place[:, None]) ** 2)
    weights /= np.linalg.norm(weights, axis=1, keepdims=True)
    starts = rows.shape[1] * np.arange(frames + 1)
    kernel = sparse.csr_array((weights.ravel(), rows.ravel(), starts))
    return np.asarray(kernel @ draw(kernel.shape[1]))
