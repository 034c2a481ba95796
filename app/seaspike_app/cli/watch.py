"""``seaspike watch``: print results as they come."""

from contextlib import suppress

import click
import orjson

from seaspike_app.cli.connection import open_client, url_option


@click.command("watch")
@click.argument("stream", required=False)
@url_option
@click.option("--after", metavar="CURSOR", help="Resume after a result; 0 is the oldest kept.")
@click.option(
    "--include",
    metavar="PARTS",
    help="Any of detections, plots and preview, with commas.  [default: detections,plots]",
)
@click.option("--count", type=click.IntRange(1), help="Stop after so many lines.")
def command(
    stream: str | None, url: str, after: str | None, include: str | None, count: int | None
) -> None:
    """Print STREAM's results as JSON Lines, or every stream's when none is named.

    It reconnects and resumes by itself. A {"gap": ...} line stands for results that were lost.
    """
    with open_client(url) as client, suppress(KeyboardInterrupt):
        for lines, item in enumerate(client.watch(stream, after=after, include=include), 1):
            click.echo(orjson.dumps(item))
            if lines == count:
                return
