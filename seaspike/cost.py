"""What a message may cost, so that a service can refuse it or share out its work."""

from seaspike.angles import wrapped
from seaspike.clutter.map import SECTORS
from seaspike.settings import REFERENCE_CELLS, Settings

POWER_NS, DOPPLER_NS = 10.0, 60.0  # a sample, at worst, before any window is visited
SECTOR_S = 4e-4  # each sector that the beam enters may be learned and tracked
STEPS_A_NS = 4  # comparisons between two of a window's cells


def message_cost(settings: Settings, frames: int, cells: int) -> float:
    """Roughly the CPU seconds, at worst."""
    window = settings.reference_cells or REFERENCE_CELLS
    if settings.method == "dbscan":  # with a small eps or many points, no cell is passed over
        passes, visited = window, 1.0 if settings.eps < 1 or settings.min_pts > 8 else 0.0
    else:  # os and cmld peel off the largest cells one by one, and cmld's floor sinks
        peeled = (settings.censor or 0) if settings.method == "cmld" else 0
        peeled += window - (settings.rank or window) if settings.method == "os" else 0
        passes, visited = STEPS_A_NS + peeled, min(4 * peeled / window, 1.0)
    visited = max(visited, min(8 * settings.pfa, 1.0))  # the share of cells that come near
    sample_ns = DOPPLER_NS if settings.integration == "doppler" else POWER_NS
    sample_ns += visited * window * passes / STEPS_A_NS
    scans = frames * abs(wrapped(settings.azimuth_step_deg or 0)) / 360
    return frames * cells * sample_ns * 1e-9 + min(SECTORS * scans, frames) * SECTOR_S
