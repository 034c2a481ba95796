"""Figures 10, 12 and 13: detection probability against SCR, with interferers as strong."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seaspike import background_level, threshold_factor
from seaspike_models.cfar_paper.false_alarms import ideal_factor
from seaspike_models.cfar_paper.run import (
    DETECTORS,
    PFAS,
    SHAPES,
    UNDER_TEST,
    Run,
    Windows,
    power_of_ten,
)
from seaspike_models.report import figure, progress, table
from seaspike_models.shape.evaluation import Real

SCR_DB = np.arange(5, 30.1, 2.5)
NAMES = (*(method.upper() for method in DETECTORS), "Mean known")


class Case(NamedTuple):
    title: str
    shape: float
    pfa: float
    interferers: int
    printed: str  # what the paper's text reads off its curves


def detection_chances(run: Run, case: Case, count: int) -> Real:
    """Pd at each SCR_DB, a row for each of NAMES.

    A Swerling II target plus clutter of a given texture has exponential power, so each window
    gives a probability and no detection need be counted.
    """
    windows = Windows.draw(run.rng, count, case.shape, case.interferers)
    texture = run.rng.gamma(case.shape, 1 / case.shape, count)
    limits = np.full((len(NAMES), len(SCR_DB), count), ideal_factor(case.shape, case.pfa))
    for column, scr_db in enumerate(SCR_DB):
        iq = windows.at(scr_db)
        for row, method in enumerate(DETECTORS):
            level = background_level(iq, method=method)[:, UNDER_TEST]
            limits[row, column] = threshold_factor(case.shape, case.pfa, method) * level
    chances: Real = np.exp(-limits / (texture + 10 ** (SCR_DB[:, None] / 10))).mean(axis=-1)
    return chances


def scr_needed(chances: Real, pd: float = 0.8) -> str:
    """The SCR in dB that reaches ``pd``, or else the Pd at the highest SCR."""
    if chances[-1] < pd:
        return f"Pd {chances[-1]:.2f}"
    # Against SCR in dB, log(-log(Pd)) is nearly a straight line.
    return f"{np.interp(-np.log(-np.log(pd)), -np.log(-np.log(chances)), SCR_DB):.1f}"


def _curves(run: Run, name: str, cases: Sequence[Case]) -> tuple[str, list[Real]]:
    count = run.size(4000, 50)
    curves = [detection_chances(run, case, count) for case in progress(cases, "Scenes")]
    with figure(run.out / name, 2, len(cases) // 2, share=True) as panels:
        for axes, case, chances in zip(panels, cases, curves, strict=True):
            lines = axes.plot(SCR_DB, chances.T, label=NAMES)
            lines[0].set(linewidth=2.5, zorder=3)
            lines[-1].set(linestyle=":")
            axes.set(title=case.title, xlabel="SCR, dB", ylabel="Pd", ylim=(0, 1))
            axes.label_outer()
        emptiest = np.argmin([chances.mean() for chances in curves])
        panels[emptiest].legend(loc="upper left")
    return f"{count:,} windows a point.\n\n![Pd against SCR]({name})\n\n", curves


def _scr_study(run: Run, name: str, cases: Sequence[Case]) -> str:
    text, curves = _curves(run, name, cases)
    rows = [
        (case.title, *map(scr_needed, chances), case.printed)
        for case, chances in zip(cases, curves, strict=True)
    ]
    return text + table(["dB for Pd 0.8, or Pd at 30 dB", *NAMES, "Paper"], rows)


def by_interferers(run: Run) -> str:
    """Figure 10: shape 2.02 and Pfa 1e-4."""
    printed = {1: "DBSCAN 18.5, CA 25, GO Pd 0.65", 2: "CMLD Pd 0.66", 4: "", 5: "OS Pd 0.71"}
    cases = [Case(f"Interferers: {m}", 2.02, 1e-4, m, text) for m, text in printed.items()]
    return _scr_study(run, "pd-interferers.png", cases)


def by_shape(run: Run) -> str:
    """Figure 12: five interferers and Pfa 1e-4."""
    printed = {0.201: "DBSCAN 24", 1.023: "DBSCAN 19.25", 20.121: "DBSCAN 15.75"}
    cases = [Case(f"Shape {shape}", shape, 1e-4, 5, printed.get(shape, "")) for shape in SHAPES]
    return _scr_study(run, "pd-shape.png", cases)


def by_pfa(run: Run) -> str:
    """Figure 13: five interferers and shape 0.302."""
    cases = [
        Case(f"Pfa {power_of_ten(pfa)}", 0.302, pfa, 5, f"DBSCAN {pd}")
        for pfa, pd in zip(PFAS, (0.99, 0.82, 0.51, 0.35), strict=True)
    ]
    text, curves = _curves(run, "pd-pfa.png", cases)
    rows = [
        (case.title, *(f"{np.interp(20, SCR_DB, row):.2f}" for row in chances), case.printed)
        for case, chances in zip(cases, curves, strict=True)
    ]
    return text + table(["Pd at 20 dB", *NAMES, "Paper"], rows)
