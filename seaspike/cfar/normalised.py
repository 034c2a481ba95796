"""What the CFAR test is given: dwells, their clutter's level, and the rule for each threshold."""

from dataclasses import dataclass

from seaspike.kernels.compiling import Floats, Indices, inner_kernel
from seaspike.kernels.vectors import WIDTH, load

SCALE, FACTOR, WEIGHT, SLOPE = range(4)  # the rows of a rule


@dataclass(slots=True)
class Normalised:
    """A cell's amplitude, times its SCALE and its tile's, is that in clutter of power 1.

    Its threshold is then FACTOR * (WEIGHT * Z + 1 - WEIGHT), where Z is the level of its
    reference window, taken as no more than ``ceiling``. SLOPE is how fast the log of FACTOR grows
    with the rarity that is asked for.
    """

    amplitude: Floats  # (dwells, cells), NaN where blanked
    tile_scale: Floats  # (dwells, tiles)
    edges: Indices  # of the tiles, in cells
    rules: Floats  # (rules, SCALE or FACTOR or WEIGHT or SLOPE, cells)
    rule: Indices  # that each dwell takes
    ceiling: float


@inner_kernel
def is_even(tile_scale: Floats) -> bool:
    """Whether a dwell's tiles all have one scale, as most do."""
    first, others = tile_scale[0], 0
    for at in range(0, len(tile_scale), WIDTH):
        scales = load(tile_scale, at, first)
        others |= (scales < first) | (scales > first)
    return others == 0


@inner_kernel
def spread(tile_scale: Floats, cell_scale: Floats, edges: Indices, out: Floats) -> None:
    """Fill in each cell's scale times its tile's."""
    start = 0
    for tile in range(len(tile_scale) - 1 if is_even(tile_scale) else 0, len(tile_scale)):
        if tile + 1 == len(tile_scale) or tile_scale[tile + 1] != tile_scale[tile]:
            stop = edges[tile + 1]
            profile, scale = cell_scale[start:stop], out[start:stop]
            for cell in range(len(scale)):
                scale[cell] = profile[cell] * tile_scale[tile]
            start = stop
