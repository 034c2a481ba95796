"""Training examples: what the network sees of a scene, and the factors that would be right.

A label is not counted from false alarms. Given a cell's threshold T and background power P, a
false alarm has probability exp(-T / P), and that is averaged over cells and over the texture.
"""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from seaspike.cfar.calibration import calibration, spikiness
from seaspike.cfar.dbscan import HELD_ROWS
from seaspike.cfar.k_law import HIGHEST_SHAPE, LOWEST_SHAPE
from seaspike.cfar.methods import frame_levels
from seaspike.cfar.window import Window
from seaspike.clutter.factors import PFAS, WEIGHTS, Factors, default_window
from seaspike.clutter.grid import grid_for
from seaspike.clutter.levels import Levels
from seaspike.clutter.normalise import find_scales
from seaspike.clutter.robust import huber_mean
from seaspike.clutter.schedule import Batch
from seaspike.clutter.sea import CEILING
from seaspike.clutter.ships import longest_tiles
from seaspike.clutter.survey import survey
from seaspike.kernels.compiling import Floats, Indices, inner_kernel, kernel
from seaspike.pulses.frames import Frames, convert
from seaspike.pulses.offset import Offset
from seaspike_models.detector.scenes import Scene, Scenes
from seaspike_models.detector.textures import DENSITY, Real

NODES = slice(384, 1792, 11)  # the texture's scores that are averaged over, from -4 to 7
DRAWS = 8  # of them for each cell

FIRST_BIN = int(np.float32(2.0**-26).view(np.int32)) >> 19  # sixteen bins to an octave of T / P
RATIOS = (((FIRST_BIN + np.arange(512, dtype=np.int32)) << 19) + (1 << 18)).view(np.float32)
LOG_FACTORS = np.arange(-1, 18, 0.1)
ALARMS = np.exp(-np.minimum(np.outer(RATIOS, np.exp(LOG_FACTORS)), 200))


class Examples(NamedTuple):
    """One row a zone."""

    inputs: Floats
    log_factors: Floats  # by weight, then pfa
    slopes: Floats  # how fast the log rate falls as each log factor grows
    log_levels: Floats  # the mean log of the weighted level, half of it taken at targets
    spikiness: Floats


def simulate(scenes: int, seed: tuple[int, ...]) -> Examples:
    """Draw and label that many scenes."""
    rng = np.random.default_rng(seed)
    source = Scenes(rng)
    return join(filter(None, (examples(source.draw(), rng) for _ in range(scenes))))


def join(parts: Iterable[Examples]) -> Examples:
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


def examples(scene: Scene, rng: Generator) -> Examples | None:
    """Run the detector's own learning on a scene, and label each zone. None if that cannot be."""
    count, cells = scene.frames.shape
    grid, window = grid_for(cells), default_window(cells)
    frames = scene.frames - np.complex64(Offset().find(convert(scene.frames, None)).offset)
    amplitude, tiles = np.abs(frames), np.empty((count, len(grid.tile_cells)), np.float32)
    if np.count_nonzero(amplitude) < 0.8 * amplitude.size:  # it would be blanked in places
        return None
    survey(amplitude, grid.tile_edges, tiles, 0, 0, count)
    profile, factors, longest = Levels(grid, 1), Factors(grid, 1), longest_tiles(None, cells)
    inputs = factors.add(0, profile.learn(Batch(0, amplitude, tiles, 0.0), longest), 0.0)

    wanted = (700 if scene.is_even else 4000) * len(inputs) + 1500
    rows = rng.permutation(count)[: -(-wanted // cells)]
    by_tile, sector = np.empty_like(tiles[rows]), np.zeros(len(rows), np.intp)
    given = profile.log_level, grid.tile_edges, longest
    find_scales(tiles[rows], sector, *given, by_tile, np.empty((0, 0), np.uint8))
    scale = np.repeat(by_tile, grid.tile_cells, 1) * profile.cell_scale
    seen = frames[rows], scale, tiles[rows] - profile.log_level, factors.units[0]
    truth = scene.clutter[rows], scene.noise, scene.texture[NODES].copy(), scene.is_target[rows]
    counts, levels = _weigh(*seen, grid.tile_edges, grid.zone_edges, window, *truth)
    if not counts.sum(2).all():
        return None
    rates = counts @ ALARMS / counts.sum(2, keepdims=True)
    log_factors, slopes = _solve(np.log(rates.reshape(-1, len(LOG_FACTORS))))
    log_factors, slopes = log_factors.reshape(len(counts), -1), slopes.reshape(len(counts), -1)
    effective = np.interp(log_factors[:, -len(PFAS) + 3], *_pure_k(window))
    labels = log_factors, slopes, levels, effective
    return Examples(inputs, *(label.astype(np.float32) for label in labels))


@cache
def _pure_k(window: Window) -> tuple[list[float], list[float]]:
    """The log factor for a pfa of 1e-4 in pure K clutter, against its spikiness."""
    shapes = [1e6, *np.geomspace(HIGHEST_SHAPE, LOWEST_SHAPE, 30)]
    log_factors = np.log([calibration(window, PFAS[3])(shape) for shape in shapes])
    return np.maximum.accumulate(log_factors).tolist(), [spikiness(shape) for shape in shapes]


@kernel
def _weigh(
    frames: Frames,
    scale: Floats,
    above: Floats,
    units: Floats,
    tile_edges: Indices,
    zone_edges: Indices,
    window: Window,
    clutter: Floats,
    noise: float,
    texture: Real,
    is_target: NDArray[np.bool_],
) -> tuple[Real, Real]:
    """By zone and weight: the law of level over background power, and the mean log level."""
    cells, zones, density = frames.shape[1], len(units), DENSITY[NODES]
    points, held = np.empty((4, cells), np.float32), np.empty((HELD_ROWS, window.size), np.float32)
    z, node = np.empty(cells, np.float32), 0
    counts, logs = np.zeros((zones, len(WEIGHTS), len(RATIOS))), np.zeros((2, zones, len(WEIGHTS)))
    numbers, levels = np.zeros((2, zones, 1)), np.empty(len(WEIGHTS))
    for row in range(len(frames)):
        for zone in range(zones):
            edges = (
                tile_edges[zone_edges[zone]],
                tile_edges[zone_edges[zone + 1]],
            )
            for cell in range(edges[0], edges[1]):
                scale[row, cell] /= np.sqrt(units[zone])
                sample = frames[row, cell] * scale[row, cell]
                points[0, cell], points[1, cell] = sample.real, sample.imag
                points[2, cell] = sample.real**2 + sample.imag**2
        frame_levels(window, points, cells, held, z)
        for zone in range(zones):
            for tile in range(zone_edges[zone], zone_edges[zone + 1]):
                wide = _own_pull(
                    above[row], tile, tile_edges[tile + 1] - tile_edges[tile], units[zone]
                )
                for cell in range(tile_edges[tile], tile_edges[tile + 1]):
                    kind = int(is_target[row, cell])
                    counted = kind or cell % 4 == 0
                    numbers[kind, zone, 0] += counted
                    for j, weight in enumerate(WEIGHTS):
                        levels[j] = weight * min(z[cell], CEILING) + (1 - weight) * wide + 1e-9
                        logs[kind, zone, j] += np.log(levels[j]) if counted else 0.0
                    gain = np.float64(scale[row, cell]) ** 2
                    for _ in range(0 if kind else DRAWS):
                        node = (node + 37) % len(texture)
                        per_power = 1 / (
                            gain * (clutter[row, cell] * texture[node] + noise) + 1e-30
                        )
                        for j in range(len(WEIGHTS)):
                            bits = int(np.float32(levels[j] * per_power).view(np.int32))
                            at = min(max((bits >> 19) - FIRST_BIN, 0), len(RATIOS) - 1)
                            counts[zone, j, at] += density[node]
    return counts, _half_at_targets(logs, numbers)


@kernel
def _half_at_targets(logs: Real, numbers: Real) -> Real:
    out = np.empty(logs.shape[1:])
    for zone in range(len(out)):
        for j in range(len(WEIGHTS)):
            sea = logs[0, zone, j] / max(numbers[0, zone, 0], 1)
            out[zone, j] = (sea + (logs[1, zone, j] + 8 * sea) / (numbers[1, zone, 0] + 8)) / 2
    return out


@inner_kernel
def _own_pull(above: Floats, tile: int, width: int, unit: float) -> float:
    """How far a cell near the threshold would raise its own frame's gain, if that is short."""
    if len(above) > 63:
        return 1.0
    own, gain = above[tile], huber_mean(above)
    above[tile] = gain + np.log2((np.exp2(own - gain) * (width - 1) + 4.5 * np.sqrt(unit)) / width)
    pull = huber_mean(above) - gain
    above[tile] = own
    return float(4**pull)


@kernel
def _solve(log_rates: Real) -> tuple[Real, Real]:
    """Where each falling curve of log rate against LOG_FACTORS meets PFAS, and its slope there."""
    log_factors, slopes = (
        np.empty((len(log_rates), len(PFAS))),
        np.empty((len(log_rates), len(PFAS))),
    )
    for i, curve in enumerate(log_rates):
        j = 0
        for k, pfa in enumerate(PFAS):
            while j + 2 < len(curve) and curve[j + 1] > np.log(pfa):
                j += 1
            slopes[i, k] = max((curve[j] - curve[j + 1]) / 0.1, 0.5)
            log_factors[i, k] = LOG_FACTORS[j] + (curve[j] - np.log(pfa)) / slopes[i, k]
    return log_factors, slopes
