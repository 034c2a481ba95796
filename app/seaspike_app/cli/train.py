"""``seaspike train``: retrain a shipped network."""

from importlib import import_module
from pathlib import Path

import click

from seaspike_app.cli.long_runs import require_training, writable_folder
from seaspike_app.destination import Outputs, force_option


@click.command()
@click.argument("name", type=click.Choice(["detector", "shape", "rcs"]))
@click.option(
    "-o",
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Folder for the weights.  [default: the package's own, which needs --force]",
)
@force_option
@click.option("--seed", type=click.IntRange(0, 2**31 - 1), default=0, help="Fixes every draw.")
@click.option("--quick", is_flag=True, help="A short trial that gives poor weights. Needs --out.")
def command(name: str, out: Path | None, force: bool, seed: int, quick: bool) -> None:
    """Retrain a shipped network from simulated data."""
    if quick and out is None:
        raise click.UsageError("--quick needs --out, since it would spoil the shipped weights")
    require_training()
    from seaspike.networks import WEIGHTS

    out = writable_folder(out or WEIGHTS)
    weights = (out / shipped.name for shipped in WEIGHTS.glob(f"{name}*"))
    with Outputs(*weights, force=force).filling(out) as drafts:
        import_module(f"seaspike_models.{name}.training").train(drafts, seed, quick)
    click.echo(f"Wrote the weights to {out}")
