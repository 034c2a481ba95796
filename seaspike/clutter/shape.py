"""Estimating the shape of K-distributed clutter: small for a spiky sea, large for noise."""

import math
from collections.abc import Callable

from numpy.typing import ArrayLike

from seaspike import networks
from seaspike.cfar.k_law import HIGHEST_SHAPE, LOWEST_SHAPE
from seaspike.clutter import shape_moments
from seaspike.clutter.shape_histograms import amplitude_histogram, log_power_histogram
from seaspike.clutter.shape_samples import NO_CLUTTER, clutter_power
from seaspike.errors import InputError, SettingError
from seaspike.kernels.compiling import Floats
from seaspike.pulses.frames import as_block
from seaspike.settings import Estimator, Settings, Values


def estimate_shape(
    iq: ArrayLike, method: Estimator = "network", values: Values | None = None
) -> float:
    """The K shape of all of ``iq``, from 0.05 to 100, at any gain.

    ``iq`` is (cells,) or (frames, cells); ``values`` says what real samples hold. Runs of 16 or
    more zeros are left out, and a DC offset is removed. The samples are pooled as they are, so a
    level that changes with range reads as a spikier sea: ``detect`` gives the shape zone by zone.

    ``method`` is one of these, of which only the first tolerates targets and coarse ADCs:

    - ``network``: a network on a histogram of log power.
    - ``ann``, ``bpnn``: the 50-100-10-1 and 50-30-1 networks of Zhao et al., for shapes 0.1 to 30.
    - ``mom12``, ``mom24``: the ratio of the amplitude's moments 1 and 2, or 2 and 4.
    - ``zlogz``: 1 / shape = E[z log z] / E[z] - E[log z] - 1, for power z.
    """
    if not isinstance(method, str) or method not in _ESTIMATORS:
        raise SettingError(f"unknown method {method!r:.60}; choose from {', '.join(_ESTIMATORS)}")
    return shape_of(clutter_power(as_block(iq), Settings.parse({"values": values}).values), method)


def shape_of(power: Floats, method: Estimator) -> float:
    """``estimate_shape`` of a flat array of finite powers, all of which count."""
    # Asking for the first power spares nearly every call a pass over them all.
    if not power.size or not (power[0] or power.any()):
        raise InputError(f"every sample is zero, {NO_CLUTTER}")
    return min(max(_ESTIMATORS[method](power), LOWEST_SHAPE), HIGHEST_SHAPE)


def _run(name: str, features: Floats) -> float:
    """Each network gives the log of the shape."""
    return math.exp(min(networks.shipped(name)(features[None]).item(), 10.0))


_ESTIMATORS: dict[Estimator, Callable[[Floats], float]] = {
    "network": lambda power: _run("shape", log_power_histogram(power)),
    "ann": lambda power: _run("shape_ann", amplitude_histogram(power)),
    "bpnn": lambda power: _run("shape_bpnn", amplitude_histogram(power)),
    "mom12": shape_moments.mom12,
    "mom24": shape_moments.mom24,
    "zlogz": shape_moments.zlogz,
}
