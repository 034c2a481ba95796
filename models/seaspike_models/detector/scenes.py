"""Random seas, receivers and targets, each with the truth about its clutter."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from seaspike.simulation.sea import Sea, correlate
from seaspike_models.detector import textures
from seaspike_models.detector.textures import SCORES, Real
from seaspike_models.draws import log_uniform

Floats = NDArray[np.float32]
Size = tuple[int, int]

SHORT_FRAMES = 9, 11, 14, 14, 14, 18, 28, 28, 34, 48, 64
BANK = 96, 2**14  # random numbers are drawn once, and each scene takes random cuts from them


@dataclass
class Scene:
    """A cell's background power is clutter * texture + noise, with a fresh draw of the texture."""

    frames: NDArray[np.complex64]
    clutter: Floats
    texture: Real
    noise: float
    is_target: NDArray[np.bool_]
    is_even: bool  # whether the clutter is alike everywhere, so that few cells describe it


class Scenes:
    def __init__(self, rng: Generator) -> None:
        self.rng = rng
        self.scores = {
            length: _score_index(correlate(rng.standard_normal(BANK), length, axis=1))
            for length in (0, 2, 3.5, 6, 10, 18, 35, 70, 130, 300)
        }
        self.speckle = [
            Sea(1e9, oversampling=cells).frames(*BANK, seed=rng) for cells in (1, 1.5, 2, 3, 4)
        ]

    def draw(self) -> Scene:
        rng, size = self.rng, self._size()
        level, noise = self._level(size)
        texture, clutter = textures.cell_texture(rng), np.broadcast_to(level, size)
        hold = 1 if rng.random() < 0.5 else round(log_uniform(rng, 4, 2000))
        rare, is_even = textures.rare_power(texture), level.min() == level.max()
        if rng.random() < 0.3:
            swell, length = textures.swell_texture(rng), rng.choice(list(self.scores)[1:])
            if rng.random() < 0.5 or rare * textures.rare_power(swell) / 9 > textures.HEAVIEST:
                texture = textures.NONE
            clutter = clutter * swell.astype(np.float32)[self._cut(self.scores[length], size, hold)]
            rare, is_even = textures.rare_power(texture) * textures.rare_power(swell) / 9, False

        speckle = self.speckle[rng.integers(1, 5) if rng.random() < 0.2 else 0]
        power = clutter * texture.astype(np.float32)[self._cut(self.scores[0], size, hold)]
        slow = round(log_uniform(rng, 1, 30)) if hold > 1 and rng.random() < 0.6 else 1
        frames = np.sqrt(power) * self._cut(speckle, size, slow)
        if noise:
            frames += np.float32(np.sqrt(noise)) * self._cut(speckle, size, 1)

        is_target = np.zeros(size, bool)
        mean = np.broadcast_to(level + np.float32(noise), size)
        at = rng.integers(size[0]), rng.integers(size[1])
        # A threshold matters only where a cell comes near it, and that cell is in the histograms.
        near = (mean[at] - noise) * rare + 9 * noise
        frames[at] = np.sqrt(near * log_uniform(rng, 0.8, 1.8)) * np.exp(7j * rng.random())
        is_target[at] = True
        if rng.random() < 0.65:
            self._add_targets(frames, np.broadcast_to(level * rare + 9 * noise, size), is_target)
        if rng.random() < 0.17 and size[1] >= 128:
            self._add_ships(frames, mean * np.float32(rare / 9), is_target)
        if rng.random() < 0.2:
            step = float(np.sqrt(mean.min())) / log_uniform(rng, 1.5, 20)
            offset = complex(*rng.normal(0, 5, 2)) if rng.random() < 0.7 else 0
            frames = np.round(frames / step + offset) * np.float32(step)
            noise += step**2 / 6
        return Scene(
            frames, np.array(clutter, np.float32, order="C"), texture, noise, is_target, is_even
        )

    def _size(self) -> Size:
        rng, kind = self.rng, self.rng.random()
        if kind < 0.14:
            cells = int(rng.choice(SHORT_FRAMES))
        else:
            cells = round(log_uniform(rng, 70, 1500) if kind < 0.6 else rng.uniform(1500, 5000))
        kind = rng.random()
        if kind < 0.25:
            return 1, cells
        most = max(32, 2**16 // cells)
        return round(log_uniform(rng, 2, most) if kind < 0.55 else most), cells

    def _level(self, size: Size) -> tuple[Floats, float]:
        """The clutter's mean power, by cell or by frame and cell, and the noise's."""
        rng, (frames, cells) = self.rng, size
        level = np.ones((1, cells))
        noise = 10 ** -rng.uniform(-0.7, 2.5) if rng.random() < 0.3 else 0.0
        if rng.random() < 0.28:
            level *= (1 + np.arange(cells) / log_uniform(rng, 25, 1500)) ** -rng.uniform(1.5, 4)
            noise = 10 ** -rng.uniform(1, 5.5)
        if rng.random() < 0.12 and cells > 300:
            step = 10 ** rng.uniform(0.2, 3)
            ends = np.cumsum(rng.uniform(100, max(200, cells / 2), 20)) - 50
            level = np.repeat(level, frames, 0)
            first = rng.integers(frames) if rng.random() < 0.2 else 0
            strong = (np.searchsorted(ends, np.arange(cells)) + rng.integers(2)) % 2 == 1
            level[first:, strong] *= step
        return level.astype(np.float32), noise

    def _cut(self, bank: NDArray[Any], size: Size, hold: int) -> NDArray[Any]:
        """Random rows of a bank, each kept for ``hold`` frames."""
        frames, cells = size
        which = (np.arange(frames) + self.rng.integers(hold)) // hold
        rows = self.rng.integers(BANK[0], size=which[-1] + 1)[which]
        starts = self.rng.integers(BANK[1] - cells, size=which[-1] + 1)[which]
        return np.asarray(np.lib.stride_tricks.sliding_window_view(bank, cells, 1)[rows, starts])

    def _add_targets(
        self, frames: NDArray[np.complex64], rare: Floats, is_target: NDArray[np.bool_]
    ) -> None:
        """Point targets, alone or in groups, from just detectable to very strong."""
        rng, (count, cells) = self.rng, frames.shape
        number = max(1, round(cells * log_uniform(rng, 5e-4, 0.03)))
        at = rng.integers(cells, size=number)
        if rng.random() < 0.4 and cells > 64:
            group = rng.integers(2, 14)
            at = at[: -(-number // group), None] + rng.integers(
                -16, 16, (-(-number // group), group)
            )
        at = np.unique(at % cells)
        dwell = count if rng.random() < 0.4 else rng.integers(count) + 1
        rows = np.arange(dwell)[:, None] + rng.integers(count - dwell + 1)
        speed = rng.choice([0, rng.normal(0, 0.5), rng.uniform(0, cells)], p=[0.6, 0.15, 0.25])
        at = (at + (speed * rows).astype(int)) % cells
        strength = log_uniform(rng, 1.9, 9) if rng.random() < 0.7 else log_uniform(rng, 9, 1e4)
        strength *= np.exp(rng.normal(0, rng.choice([0, 0.3, 0.7]), at.shape[1]))
        echo = self._cut(self.speckle[0], at.shape, 1)
        echo = echo / np.abs(echo) if rng.random() < 0.25 else echo
        frames[rows, at] += np.sqrt(rare[rows, at] * strength) * echo
        is_target[rows, at] = True

    def _add_ships(
        self, frames: NDArray[np.complex64], mean: Floats, is_target: NDArray[np.bool_]
    ) -> None:
        """Long targets with ragged, tapering profiles, over as much as a quarter of the range."""
        rng, (count, cells) = self.rng, frames.shape
        for _ in range(int(np.clip(cells * log_uniform(rng, 0.02, 0.3) / 35, 1, 12))):
            length = int(rng.integers(8, 60))
            first = rng.integers(cells - length)
            dwell = count if rng.random() < 0.5 else round(log_uniform(rng, 1, count + 0.4))
            start = rng.integers(count - dwell + 1)
            at = np.s_[start : start + dwell, first : first + length]
            taper = np.sin(np.pi * (np.arange(length) + 0.5) / length) ** rng.uniform(0.3, 2)
            above_db = taper * rng.uniform(8, 45) + rng.normal(0, 2.5, length) - 3
            echo = self._cut(self.speckle[0], (dwell, length), rng.choice([1, 1000]))
            frames[at] += np.sqrt(mean[at] * 10 ** (above_db / 10)) * echo
            is_target[at] = True


def _score_index(scores: Real) -> NDArray[np.int16]:
    index = np.rint((scores - SCORES[0]) / (SCORES[1] - SCORES[0]))
    return np.asarray(np.clip(index, 0, len(SCORES) - 1), np.int16)
