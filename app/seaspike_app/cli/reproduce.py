"""``seaspike reproduce``: regenerate a paper's figures and tables."""

from importlib import import_module
from pathlib import Path

import click

from seaspike_app.cli.long_runs import require_training, writable_folder
from seaspike_app.destination import Outputs, force_option

PACKAGES = {"cfar": "cfar_paper", "rcs": "rcs"}


@click.command()
@click.argument("paper", type=click.Choice(list(PACKAGES)))
@click.option(
    "-o",
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Folder for the results.  [default: reproduction/PAPER]",
)
@force_option
@click.option("--quick", is_flag=True, help="Run every experiment, at a small size.")
def command(paper: str, out: Path | None, force: bool, quick: bool) -> None:
    """Regenerate a paper's figures and tables.

    cfar is Zhao et al. on DBSCAN-CFAR; rcs is Coskun and Bilicz on RCS histograms.
    """
    require_training()
    out = writable_folder(out or Path("reproduction", paper))
    with Outputs(out / "results.md", *out.glob("*.png"), force=force).filling(out) as drafts:
        import_module(f"seaspike_models.{PACKAGES[paper]}.reproduction").reproduce(drafts, quick)
    click.echo(f"Wrote the figures and tables to {out}")
