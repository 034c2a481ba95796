"""``seaspike rcs``: simulate, learn and classify RCS histograms."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from seaspike.rcs.options import Conditions, Lesson, Question
from seaspike_app.cli.long_runs import writable_folder
from seaspike_app.cli.options import given, options_from
from seaspike_app.report.destination import Destination, writing

if TYPE_CHECKING:
    from seaspike.rcs.classification import Classification
    from seaspike_models.rcs.measured import Outcome


@click.group()
def command() -> None:
    """Simulate, learn and classify histograms of radar cross section."""


@command.command()
@click.option("-o", "--out", type=Destination(".npz"), default="plates.npz", help="File to write.")
@click.option(
    "--shapes",
    type=click.Path(path_type=Path),
    help="A TOML file of your own plates.  [default: the paper's six]",
)
@click.option("--per-class", type=click.IntRange(1, 10**6), default=5000, help="Targets a class.")
@click.option("--span-dbsm", type=(float, float), default=(-60, 40), help="Ends of the 100 bins.")
@click.option("--seed", type=click.IntRange(0, 2**31 - 1), default=0, help="Fixes every draw.")
@options_from(Conditions)
def simulate(
    out: str,
    shapes: Path | None,
    per_class: int,
    span_dbsm: tuple[float, float],
    seed: int,
    **options: Any,
) -> None:
    """Write histograms of flat plates: by default, the paper's 30,000."""
    from seaspike.rcs import Bins, simulation
    from seaspike.rcs.shapes import read_shapes

    conditions, bins = Conditions(**given(Conditions, options)), Bins(*span_dbsm)
    families = read_shapes(shapes) if shapes else simulation.benchmark_families()
    targets, quiet = per_class * len(families), not sys.stderr.isatty()
    with click.progressbar(length=targets, file=sys.stderr, hidden=quiet) as bar:
        data = simulation.simulate(
            per_class, conditions, families, bins=bins, seed=seed, advance=bar.update
        )
    with writing(out):
        data.save(Path(out))
    click.echo(f"Wrote {targets} histograms to {out}: {', '.join(families)}")


@command.command()
@click.argument("file")
@click.option("--model", default="default", help="default, knn, ann, or your own model's file.")
@options_from(Question)
@click.option("--json", "as_json", is_flag=True, help="Print one result object.")
def classify(file: str, model: str, as_json: bool, **options: Any) -> None:
    """Classify the RCS series or histograms in FILE, or in text on standard input for -."""
    import orjson

    from seaspike.rcs import classify_file

    source = sys.stdin.buffer.read() if file == "-" else file
    found = classify_file(source, model, **given(Question, options))
    click.echo(orjson.dumps(found.to_dict()) if as_json else _answer(found))


@command.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "-o",
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    required=True,
    help="The model's file, such as models/drones.npz. It is served under its name, drones.",
)
@options_from(Lesson)
def train(folder: Path, out: Path, **options: Any) -> None:
    """Learn your own classes from FOLDER, which has a folder of RCS series for each."""
    from seaspike_models.rcs.measured import learn

    lesson = Lesson(**given(Lesson, options))
    writable_folder(out.parent)
    outcome = learn(folder, lesson)
    with writing(str(out)):
        outcome.learned.save(out)
    click.echo(_verdict(outcome))
    click.echo(f"\nWrote {out}, learned from every file, with {outcome.learned.bins}.")


def _answer(found: "Classification") -> str:
    width = max(map(len, found.classes))
    heading = f"Model {found.model}" + (", using the range" if found.range_used else "")
    if found.probabilities.ndim == 1:
        lines = [f"{heading}: {found.class_name} (label {found.label})"]
        for label in (-found.probabilities).argsort():
            lines.append(f"  {found.classes[label]:{width}} {found.probabilities[label]:7.1%}")
        return "\n".join(lines)
    lines = [f"{heading}:", f"target  label  {'class':{width}}  probability"]
    best = zip(found.label.tolist(), found.probabilities.max(axis=1).tolist(), strict=True)
    for target, (label, probability) in enumerate(best):
        lines.append(f"{target:6}  {label:5}  {found.classes[label]:{width}}  {probability:11.1%}")
    return "\n".join(lines)


def _verdict(outcome: "Outcome") -> str:
    classes, divided = outcome.learned.classes, outcome.by_stretch
    unit = "whole files" if len(divided) < len(classes) else "contiguous stretches"
    if 0 < len(divided) < len(classes):
        unit += f" (contiguous stretches of {', '.join(divided)})"
    lines = [f"Held out {unit}, in {outcome.folds} folds; windows of {outcome.learned.window}."]
    width = max(6, *map(len, classes))
    for name, confusion in outcome.confusion.items():
        right, tested = confusion.trace(), confusion.sum()
        lines.append(f"\nHeld-out accuracy, {name}: {right / tested:.1%} ({right} of {tested})")
        rows = [("called", classes), *zip(classes, confusion.tolist(), strict=True)]
        for true, row in rows:
            cells = (f"{cell:>{max(5, len(c))}}" for cell, c in zip(row, classes, strict=True))
            lines.append(f"  {true:{width}}  " + "  ".join(cells))
    return "\n".join(lines)
