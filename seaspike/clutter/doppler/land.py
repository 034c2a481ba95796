"""Telling what moves over land from the land's own echo."""

from seaspike.clutter.doppler.spectrum import BANDS, Layout
from seaspike.kernels.compiling import Floats, inner_kernel
from seaspike.kernels.tiles import TILE, row, set_row
from seaspike.kernels.vectors import count, larger, only, smaller, total, zeros

MARGIN = 1.5  # of log power, that a line must pass its flank by as well as the threshold
SHIFTED = 1.0  # land that is this much stronger in another bin than at 0 Hz is seen from a ship


@inner_kernel
def keep_to_movers(layout: Layout, ashore: int, logs: Floats, residuals: Floats) -> None:
    """Lower the residuals of a tile's cells on land, except for a line that is not the land's.

    Land's spectrum peaks at 0 Hz and falls away, through side lobes and wind-blown leaves. So a
    mover stands over the bins just past its own main lobe, on the side of 0 Hz. No line is kept if
    the land has a Doppler shift, since its mirror image would pass for one.
    """
    bins, past_lobe = len(logs), layout.edges[BANDS // 2 + 1]
    is_still = 2 * count(ashore) > TILE  # a few cells along a shore may be mostly water
    for k in range(bins):
        is_still &= total(only(row(logs, k) - row(logs, 0), ashore)) < SHIFTED * count(ashore)
    for k in range(bins):
        inwards, over = -1 if 2 * k < bins else 1, zeros() - 100
        if is_still and min(k, bins - k) >= past_lobe:
            near = k + inwards * past_lobe
            flank = larger(row(logs, near & (bins - 1)), row(logs, (near + inwards) & (bins - 1)))
            over = row(logs, k) - flank - MARGIN
        residual = row(residuals, k)
        set_row(residuals, k, residual + only(smaller(over - residual, 0), ashore))
