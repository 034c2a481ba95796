"""Figures 8 and 9: threshold factors, and what a wrong shape does to the false alarm rate."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq

from seaspike import background_level, threshold_factor
from seaspike.cfar.k_law import survival
from seaspike_models.cfar_paper.run import ESTIMATORS, PFAS, Run, power_of_ten
from seaspike_models.report import COLOURS, figure, progress, table
from seaspike_models.shape.evaluation import METHODS, Real, clutter, estimates

# (shape, Pfa, the paper's factor)
PRINTED_FACTORS = (
    (1.0, 1e-2, 7.5),
    (1.0, 1e-3, 16.4),
    (1.0, 1e-4, 27.0),
    (1.0, 1e-5, 40.1),
    (2.02, 1e-4, 19.7),
)
# The paper's estimate of shape 0.3 by each method, and the rate over 1e-4 that it reports.
PRINTED_MISMATCH = {
    "ann": (0.301, 1.2),
    "bpnn": (0.378, 3.5),
    "mom12": (1.673, 53),
    "mom24": (0.317, 2.2),
}


def ideal_factor(shape: float, pfa: float) -> float:
    """The threshold of a detector that knows the clutter's mean power exactly."""
    return float(brentq(lambda factor: float(survival(factor, shape)) - pfa, 1e-3, 1e4))


def _counter(run: Run, shape: float) -> tuple[Callable[[ArrayLike], Real], int]:
    """Run DBSCAN-CFAR on clutter alone. Return its counted rate by factor, and the cells seen."""
    pieces, cells, large = run.size(80, 1), 250_000, []
    for _ in progress(range(pieces), "Counting false alarms"):
        iq = clutter(run.rng, shape, cells)
        ratio = np.abs(iq) ** 2 / background_level(iq, method="dbscan")
        large.append(ratio[ratio > 5])  # every factor asked about is larger
    ratios = np.sort(np.concatenate(large))

    def rate(factor: ArrayLike) -> Real:
        return (len(ratios) - np.searchsorted(ratios, np.asarray(factor))) / (pieces * cells)

    return rate, pieces * cells


def threshold_curves(run: Run) -> str:
    """DBSCAN-CFAR's factors, checked by counting false alarms."""
    shapes = np.geomspace(0.1, 30, run.size(40, 6))
    with figure(run.out / "factors.png", panel=(6, 3.8)) as (axes,):
        for pfa, colour in zip(PFAS, COLOURS, strict=False):
            factors = [threshold_factor(shape, pfa) for shape in shapes]
            axes.loglog(shapes, factors, color=colour, label=f"Pfa {power_of_ten(pfa)}")
            axes.plot(shapes, [ideal_factor(shape, pfa) for shape in shapes], ":", color=colour)
            marks = [(shape, factor) for shape, at, factor in PRINTED_FACTORS if at == pfa]
            axes.plot(*np.transpose(marks), "o", color=colour)
        axes.plot([], ":", color="0.3", label="Mean known exactly")
        axes.plot([], "o", color="0.3", label="Paper")
        axes.set(xlabel="Shape", ylabel="Threshold factor")
        axes.legend()
    counters, rows = {shape: _counter(run, shape) for shape in (1.0, 2.02)}, []
    for shape, pfa, printed in PRINTED_FACTORS:
        (rate, cells), ours = counters[shape], threshold_factor(shape, pfa)
        counted = [f"{over:.2f}" for over in rate([printed, ours]) / pfa]
        rows.append(
            (f"{shape:g}", power_of_ten(pfa), printed, ours, ideal_factor(shape, pfa), *counted)
        )
    header = ["Shape", "Pfa", "Paper's factor", "Ours", "Mean known"]
    return (
        f"False alarms counted in {cells:,} cells.\n\n![Threshold factors](factors.png)\n\n"
        + table([*header, "Rate / Pfa, paper's factor", "Rate / Pfa, ours"], rows)
    )


def wrong_shape(run: Run) -> str:
    """The rate that results when the factor is chosen for an estimated shape."""
    shape, pfa, trials = 0.3, 1e-4, run.size(500, 10)
    rate, cells = _counter(run, shape)

    def excess(assumed: ArrayLike) -> Real:
        return rate([threshold_factor(value, pfa) for value in np.atleast_1d(assumed)]) / pfa

    with figure(run.out / "wrong-shape.png", panel=(6, 3.4)) as (axes,):
        assumed = np.geomspace(0.2, 2, 30)
        axes.loglog(assumed, excess(assumed) * pfa, label="Counted")
        marks = np.transpose(list(PRINTED_MISMATCH.values()))
        axes.plot(marks[0], marks[1] * pfa, "o", label="Paper")
        axes.axhline(pfa, color="0.3", ls=":", label="Requested")
        ticks = [0.2, 0.3, 0.5, 1, 2]
        axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        axes.set_xticks([], minor=True)
        axes.set(xlabel=f"Shape assumed, in clutter of shape {shape}", ylabel="False alarm rate")
        axes.legend()

    rows = []
    _, found = estimates(clutter, (shape, shape), trials, run.rng)
    for method, ours in zip(METHODS, found, strict=True):
        theirs: tuple[object, ...] = ("", "", "")
        if method in PRINTED_MISMATCH:
            estimate, over = PRINTED_MISMATCH[method]
            theirs = (f"{estimate}", f"{over}", excess(estimate).item())
        spread = f"{ours.mean():.3f} ± {ours.std():.3f}"
        rows.append((ESTIMATORS.get(method, f"`{method}`"), *theirs, spread, excess(ours).mean()))
    header = ["Method", "Paper's estimate", "Its rate / Pfa, paper", "Its rate / Pfa, counted"]
    return (
        f"Shape {shape}, Pfa 1e-4, {cells:,} cells, and {trials} estimates by each method.\n\n"
        "![False alarm rate against the shape assumed](wrong-shape.png)\n\n"
        + table([*header, "Our estimates", "Their mean rate / Pfa"], rows)
    )
