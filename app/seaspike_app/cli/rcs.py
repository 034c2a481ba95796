"""``seaspike rcs``: simulate, learn and classify RCS histograms."""

import sys
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from seaspike.plurals import counted
from seaspike.rcs.model import UNKNOWN
from seaspike.rcs.options import ClassifyOptions, Conditions, TrainOptions
from seaspike_app.cli.long_runs import writable_folder
from seaspike_app.cli.options import given, options_from
from seaspike_app.destination import Destination, Outputs, force_option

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
@force_option
@options_from(Conditions)
def simulate(
    out: str,
    shapes: Path | None,
    per_class: int,
    span_dbsm: tuple[float, float],
    seed: int,
    force: bool,
    **options: Any,
) -> None:
    """Write histograms of flat plates: by default, the paper's 30,000."""
    from seaspike.rcs import Bins, simulation
    from seaspike.rcs.shapes import read_shapes

    outputs = Outputs(out, inputs=[shapes], force=force)
    conditions, bins = Conditions(**given(Conditions, options)), Bins(*span_dbsm)
    families = read_shapes(shapes) if shapes else simulation.benchmark_families()
    targets, quiet = per_class * len(families), not sys.stderr.isatty()
    with click.progressbar(length=targets, file=sys.stderr, hidden=quiet) as bar:
        data = simulation.simulate(
            per_class, conditions, families, bins=bins, seed=seed, advance=bar.update
        )
    with outputs.writing(out) as path:
        data.save(path)
    click.echo(f"Wrote {counted(targets, 'histogram')} to {out}: {', '.join(families)}")


@command.command()
@click.argument("file")
@click.option("--model", default="default", help="default, knn, ann, or your own model's file.")
@options_from(ClassifyOptions)
@click.option("--json", "as_json", is_flag=True, help="Print one result object.")
def classify(file: str, model: str, as_json: bool, **options: Any) -> None:
    """Classify the RCS series or histograms in FILE, or in text on standard input for -."""
    import orjson

    from seaspike.rcs import classify_file

    source = sys.stdin.buffer.read() if file == "-" else file
    found = classify_file(source, model, **given(ClassifyOptions, options))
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
@force_option
@options_from(TrainOptions)
def train(folder: Path, out: Path, force: bool, **options: Any) -> None:
    """Learn your own classes from FOLDER, which has a folder of RCS series for each."""
    from seaspike_models.rcs.measured import learn
    from seaspike_models.rcs.series import class_files, read_classes

    asked, files = TrainOptions(**given(TrainOptions, options)), class_files(folder)
    outputs = Outputs(out, inputs=chain(*files.values()), force=force)
    measured, sources = read_classes(files, asked)
    writable_folder(out.parent)
    outcome = learn(measured, asked)
    with outputs.writing(out) as path:
        outcome.learned.save(path)
    for source, count in sources.items():
        click.echo(f"Read {source}, from {count} of {sources.total()} files.")
    click.echo(_training_report(outcome, asked))
    click.echo(f"\nWrote {out}, learned from every fold, with {outcome.learned.bins}.")


def _answer(found: "Classification") -> str:
    width = max(map(len, (*found.classes, UNKNOWN)))
    heading = f"Model {found.model}" + (", using the range" if found.range_used else "")
    lines = [f"Read {found.read}."]
    if found.names is None:
        lines.append(f"{heading}: {found.class_name} (label {found.label})")
        if found.reason:
            return "\n".join(lines) + f": {found.reason}"
        for label in (-found.probabilities).argsort():
            lines.append(f"  {found.classes[label]:{width}} {found.probabilities[label]:7.1%}")
        return "\n".join(lines)
    targets = [name if name.isprintable() else repr(name) for name in found.names]
    left = max(map(len, (*targets, "target")))
    lines += [f"{heading}:", f"{'target':{left}}  label  {'class':{width}}  probability"]
    best = found.probabilities.max(axis=1).tolist()
    rows = zip(targets, found.label.tolist(), found.class_name, found.reason, best, strict=True)
    for target, label, name, reason, probability in rows:
        lines.append(
            f"{target:{left}}  {label:5}  {name:{width}}  {reason or f'{probability:11.1%}'}"
        )
    return "\n".join(lines)


def _training_report(outcome: "Outcome", options: TrainOptions) -> str:
    classes, divided = outcome.learned.classes, outcome.by_stretch
    unit = "whole files" if len(divided) < len(classes) else "contiguous stretches"
    if 0 < len(divided) < len(classes):
        unit += f" (contiguous stretches of {', '.join(divided)})"
    lines = [f"Held out {unit}, in {outcome.folds} folds; windows of {outcome.learned.window}."]
    if outcome.too_short:
        lines.append(f"Passed over {outcome.too_short} series too short for that window.")
    width = max(6, *map(len, classes))
    for name, confusion in outcome.confusion.items():
        right, tested = confusion.trace(), confusion.sum()
        lines.append(f"\nHeld-out accuracy, {name}: {right / tested:.1%} ({right} of {tested})")
        rows = [("called", classes), *zip(classes, confusion.tolist(), strict=True)]
        for true, row in rows:
            cells = (f"{cell:>{max(5, len(c))}}" for cell, c in zip(row, classes, strict=True))
            lines.append(f"  {true:{width}}  " + "  ".join(cells))
    if options.offset_db:
        accuracy = outcome.miscalibrated_accuracy
        lines.append(
            f"\nThe network, with {options.offset_db:g} dB of calibration error: {accuracy:.1%}"
        )
    lines.append("\nA class left out is rejected as unknown, in this share of its windows:")
    for name, share in zip(classes, outcome.rejected, strict=True):
        lines.append(f"  {name:{width}}  {share:6.1%}")
    return "\n".join(lines)
