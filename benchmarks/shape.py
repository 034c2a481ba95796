"""``estimate_shape`` beside the estimators that people write with NumPy and SciPy.

python -m benchmarks.shape
"""

from collections.abc import Callable
from functools import partial
from time import process_time
from timeit import repeat

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

from seaspike import Sea, estimate_shape
from seaspike_models.report import table

Samples = NDArray[np.complex64]

SIZES = ((1, 5000), (32, 4096), (2048, 4096))
OURS = ("network", "ann", "bpnn", "mom12", "mom24", "zlogz")


def numpy_mom12(iq: Samples) -> float:
    a = np.abs(iq)
    ratio = a.mean() ** 2 / np.mean(a**2)
    return optimize.brentq(lambda v: np.pi / 4 * special.poch(v, 0.5) ** 2 / v - ratio, 0.05, 100)


def numpy_mom24(iq: Samples) -> float:
    z = iq.real**2 + iq.imag**2
    return float(1 / (np.mean(z**2) / (2 * z.mean() ** 2) - 1))


def numpy_zlogz(iq: Samples) -> float:
    z = iq.real**2 + iq.imag**2
    log = np.log(z)
    return float(1 / (np.mean(z * log) / z.mean() - log.mean() - 1))


def scipy_likelihood(iq: Samples) -> float:
    """Maximum likelihood over the shape, with the mean power taken from the samples."""
    z = np.abs(iq).astype(np.float64) ** 2
    z /= z.mean()

    def cost(log_shape: float) -> float:
        v = np.exp(log_shape)
        root = 2 * np.sqrt(v * z)
        terms = (v + 1) * np.log(root / 2) + np.log(special.kve(v - 1, root)) - root
        return float(special.gammaln(v) - terms.mean())

    best = optimize.minimize_scalar(cost, bounds=np.log([0.1, 30]), options={"xatol": 0.01})
    return float(np.exp(best.x))


def microseconds(estimator: Callable[[Samples], float], iq: Samples) -> float:
    """The best of five spells of about 30 ms of CPU time."""
    time = partial(repeat, partial(estimator, iq), timer=process_time)
    calls = max(1, int(0.03 / min(time(number=1, repeat=2))))
    return 1e6 * min(time(number=calls, repeat=5)) / calls


def main() -> None:
    estimators: dict[str, Callable[[Samples], float]] = {
        **{f"`{method}`": partial(estimate_shape, method=method) for method in OURS},
        "NumPy MOM-12": numpy_mom12,
        "NumPy MOM-24": numpy_mom24,
        "NumPy z log z": numpy_zlogz,
        "SciPy maximum likelihood": scipy_likelihood,
    }
    columns = []
    for size in SIZES:
        iq = Sea(1.5).frames(*size, seed=0)
        times = [
            microseconds(estimator, iq) if iq.size < 1e6 or "SciPy" not in name else None
            for name, estimator in estimators.items()
        ]
        columns.append([f"{t:,.0f} ({t / times[0]:,.2f}x)" if t else "not run" for t in times])
    header = [f"{frames} x {cells}" for frames, cells in SIZES]
    rows = zip(estimators, *columns, strict=True)
    print(table(["CPU microseconds (over the default's)", *header], rows))


if __name__ == "__main__":
    main()
