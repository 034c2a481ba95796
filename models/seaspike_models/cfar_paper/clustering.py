"""Figures 5 and 11: how well DBSCAN's outliers match the interferers."""

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import DBSCAN
from sklearn.metrics import f1_score

from seaspike_models.cfar_paper.run import REFERENCE, SHAPES, Run, Windows
from seaspike_models.report import COLOURS, figure, progress, table

INTERFERERS, SCR_DB = 5, 15


def outliers(points: NDArray[np.complex64], eps: float, min_pts: int) -> NDArray[np.bool_]:
    """DBSCAN's noise label in each row. Rows are set far apart, so that one call serves all."""
    apart = np.indices(points.shape)[0] * 1000 * eps
    stacked = np.stack([points.real, points.imag, apart], axis=-1).reshape(-1, 3)
    noise: NDArray[np.bool_] = DBSCAN(eps, min_samples=min_pts).fit_predict(stacked) < 0
    return noise.reshape(points.shape)


def _scene(run: Run, count: int, shape: float) -> tuple[NDArray[np.complex64], NDArray[np.bool_]]:
    windows = Windows.draw(run.rng, count, shape, INTERFERERS)
    return windows.at(SCR_DB)[:, REFERENCE], windows.echoes[:, REFERENCE] != 0


def eps_study(run: Run) -> str:
    """The F-measure of taking outliers for interferers, by Eps and MinPts."""
    count, radii, rows = run.size(400, 15), np.arange(0.5, 5.1, 0.5), []
    with figure(run.out / "eps.png", 1, 3, share=True) as panels:
        for axes, shape in zip(panels, progress((0.302, 2.02, 20.121), "Seas"), strict=True):
            points, truth = _scene(run, count, shape)
            for min_pts in (3, 4, 5):
                scores = [f1_score(truth.flat, outliers(points, e, min_pts).flat) for e in radii]
                axes.plot(radii, scores, marker=".", label=f"MinPts {min_pts}")
                if min_pts == 4:
                    best = f"{radii[np.argmax(scores)]:g}"
                    rows.append((f"{shape}", best, max(scores), np.interp(2, radii, scores)))
            axes.set(title=f"Shape {shape}", xlabel="Eps")
        panels[0].set(ylabel="F-measure")
        panels[0].legend()
    return (
        f"{count} windows, each with {INTERFERERS} interferers at {SCR_DB} dB.\n\n"
        "![F-measure against Eps](eps.png)\n\n"
        + table(["Shape", "Best Eps at MinPts 4 (paper: 2)", "Its F-measure", "At Eps 2"], rows)
    )


def pictures(run: Run) -> str:
    """One window's I/Q points at each shape."""
    with figure(run.out / "clusters.png", 2, 3, panel=(3.3, 3.2), share=True) as panels:
        for axes, shape in zip(panels, SHAPES, strict=True):
            points, truth = _scene(run, 1, shape)
            noise = outliers(points, eps=2, min_pts=4)
            axes.plot(points.real[~noise], points.imag[~noise], ".", label="Kept")
            axes.plot(points.real[noise], points.imag[noise], "x", label="Outlier")
            rings = {"mfc": "none", "ms": 10, "color": COLOURS[-1], "label": "Interferer"}
            axes.plot(points.real[truth], points.imag[truth], "o")[0].set(**rings)
            axes.set(title=f"Shape {shape}", xlabel="I", ylabel="Q", aspect="equal")
            axes.label_outer()
        panels[1].legend(loc="lower center", bbox_to_anchor=(0.5, 1.08), ncols=3)
    return f"{INTERFERERS} interferers at {SCR_DB} dB.\n\n![I/Q points](clusters.png)"
