"""How far off each shape estimator is: ``python -m seaspike_models.shape.evaluation``.

Scenes come from the public simulator and go through the public ``estimate_shape``, so they share
no drawing code with the training data.
"""

from collections.abc import Callable, Sequence
from typing import get_args

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from seaspike import Sea, estimate_shape
from seaspike.settings import Estimator
from seaspike_models.report import progress, table

Samples = NDArray[np.complex64]
Real = NDArray[np.float64]
Scene = Callable[[Generator, float, int], Samples]

METHODS: tuple[Estimator, ...] = get_args(Estimator)
BANDS = ((0.1, 1.0), (1.0, 2.0), (2.0, 30.0))


def clutter(rng: Generator, shape: float, samples: int) -> Samples:
    """Pure K clutter."""
    iq: Samples = Sea(shape).frames(1, samples, seed=rng)[0]
    return iq


def with_targets(rng: Generator, shape: float, samples: int) -> Samples:
    """1% of cells hold Swerling II targets, uniform in 10 to 35 dB."""
    iq, count = clutter(rng, shape, samples), samples // 100
    echoes = rng.normal(0, np.sqrt(0.5), (count, 2)) @ [1, 1j]
    iq[rng.choice(samples, count, replace=False)] += echoes * 10 ** (
        rng.uniform(10, 35, count) / 20
    )
    return iq


def with_noise(rng: Generator, shape: float, samples: int) -> Samples:
    """Noise 10 dB under clutter, whose own shape makes ``shape`` the effective one."""
    iq: Samples = Sea(shape / 1.1**2, cnr_db=10).frames(1, samples, seed=rng)[0]
    return iq


def digitised(rng: Generator, shape: float, samples: int) -> Samples:
    """An ADC whose step is a quarter of the rms amplitude, with a DC offset."""
    iq: Samples = np.round(4 * clutter(rng, shape, samples) + complex(*rng.uniform(-8, 8, 2)))
    return iq


def estimates(
    scene: Scene,
    band: tuple[float, float],
    trials: int,
    rng: Generator,
    methods: Sequence[Estimator] = METHODS,
    samples: int = 5000,
) -> tuple[Real, Real]:
    """True shapes, uniform in the band, and their (methods, trials) estimates at random gains."""
    shapes = rng.uniform(*band, trials)
    found = np.empty((len(methods), trials))
    for trial in progress(range(trials), f"Shapes {band[0]:g} to {band[1]:g}"):
        iq = scene(rng, shapes[trial], samples) * 10 ** rng.uniform(-4, 4)
        found[:, trial] = [estimate_shape(iq, method) for method in methods]
    return shapes, found


def errors(
    scene: Scene,
    trials: int,
    rng: Generator,
    methods: Sequence[Estimator] = METHODS,
    samples: int = 5000,
) -> Real:
    """(methods, bands) mean errors: absolute in the first two bands, relative in the last."""
    columns = []
    for band in BANDS:
        shapes, found = estimates(scene, band, trials, rng, methods, samples)
        columns.append((abs(found - shapes) / (shapes if band == BANDS[-1] else 1)).mean(axis=1))
    return np.transpose(columns)


def main() -> None:
    rng = np.random.default_rng(1)
    header = ["0.1-1, absolute", "1-2, absolute", "2-30, relative"]
    scenes = {
        "K clutter": clutter,
        "1% targets": with_targets,
        "noise at -10 dB": with_noise,
        "coarse ADC, DC offset": digitised,
    }
    rows = [
        (name, f"`{method}`", low, middle, f"{high:.1%}")
        for name, scene in scenes.items()
        for method, (low, middle, high) in zip(METHODS, errors(scene, 1000, rng), strict=True)
    ]
    print(table(["5,000 samples of", "Method", *header], rows), end="\n\n")
    methods: Sequence[Estimator] = ("network", "zlogz")
    rows = [
        (f"{samples:,}", f"`{method}`", low, middle, f"{high:.1%}")
        for samples, trials in ((64, 1000), (512, 1000), (131_072, 100))
        for method, (low, middle, high) in zip(
            methods, errors(clutter, trials, rng, methods, samples), strict=True
        )
    ]
    print(table(["Samples of K clutter", "Method", *header], rows))


if __name__ == "__main__":
    main()
