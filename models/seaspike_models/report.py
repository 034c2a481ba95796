"""What training and the reproductions show: progress bars, figures and Markdown tables."""

import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from PIL import Image
from rich.console import Console
from rich.progress import Progress

Item = TypeVar("Item")

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")

_bars = Progress(console=Console(stderr=True), transient=True)


def progress(items: Sequence[Item], label: str) -> Iterator[Item]:
    """Yield items while a bar advances on standard error, if that is a terminal. Bars nest."""
    if not _bars.console.is_terminal:
        yield from items
        return
    task = _bars.add_task(label, total=len(items))
    _bars.start()
    try:
        for item in items:
            yield item
            _bars.advance(task)
    finally:
        _bars.remove_task(task)
        if not _bars.tasks:
            _bars.stop()


@contextmanager
def figure(
    path: Path,
    rows: int = 1,
    columns: int = 1,
    *,
    panel: tuple[float, float] = (3.6, 2.9),
    share: bool = False,
) -> Iterator[list[Axes]]:
    """Yield a grid of axes, row by row, and save it as a small PNG. ``panel`` is in inches."""
    with matplotlib.rc_context():
        matplotlib.rc("font", size=9)
        matplotlib.rc("axes", grid=True, axisbelow=True, prop_cycle=cycler(color=COLOURS))
        matplotlib.rc("axes", titlesize=10)
        matplotlib.rc("axes.spines", top=False, right=False)
        matplotlib.rc("grid", color="0.9")
        matplotlib.rc("legend", frameon=False, fontsize=8)
        canvas = Figure((panel[0] * columns, panel[1] * rows), dpi=100, layout="constrained")
        grid = canvas.subplots(rows, columns, squeeze=False, sharex=share, sharey=share)
        yield list(grid.flat)
        drawn = io.BytesIO()
        canvas.savefig(drawn, format="png")
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.open(drawn).convert("RGB").quantize(256, Image.Quantize.FASTOCTREE).save(path)


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    """A Markdown table. Floats show three significant figures; format others beforehand."""
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(_cell, line)) + " |" for line in lines)


def _cell(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}".rstrip(".")
