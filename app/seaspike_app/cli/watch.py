"""``seaspike watch``: print results as they come, or pass their tracks on in another format."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import islice
from typing import Any

import click
import orjson

from seaspike.plurals import counted
from seaspike_app.cli.connection import open_client, url_option

Result = dict[str, Any]
Encode = Callable[[Result], list[bytes]]

# Options that only some formats take.
_FORMATS_OF = {
    "sentences": ["nmea"],
    "sac": ["asterix"],
    "sic": ["asterix"],
    "every_s": ["nmea", "asterix"],
}


@click.command("watch")
@click.argument("stream", required=False)
@url_option
@click.option("--after", metavar="CURSOR", help="Resume after a result; 0 is the oldest kept.")
@click.option(
    "--include",
    metavar="PARTS",
    help="Any of detections, plots, tracks, preview and video, with commas.  "
    "[default: detections,plots,tracks]",
)
@click.option("--count", type=click.IntRange(1), help="Stop after so many lines or records.")
@click.option(
    "--as",
    "format",
    type=click.Choice(["nmea", "asterix", "geojson"], case_sensitive=False),
    help="Write tracks alone: as NMEA 0183, ASTERIX CAT010, or one GeoJSON Feature a line.",
)
@click.option(
    "--to",
    metavar="ADDRESS",
    help="Send them to udp://HOST:PORT or tcp://HOST:PORT, in place of standard output.",
)
@click.option(
    "--sentences",
    type=click.Choice(["ttm", "tll"], case_sensitive=False),
    help="For nmea: send only this one. Use tll for a plotter that is not where the radar is.",
)
@click.option("--sac", type=int, help="For asterix: the system area code.  [default: 0]")
@click.option("--sic", type=int, help="For asterix: the radar's own code.  [default: 1]")
@click.option(
    "--every-s",
    type=float,
    help="The least time between a track's reports.  [default: 2.3 for nmea, 0 for asterix]",
)
def command(
    stream: str | None,
    url: str,
    after: str | None,
    include: str | None,
    count: int | None,
    format: str | None,
    to: str | None,
    **options: Any,
) -> None:
    """Print STREAM's results as JSON Lines, or every stream's when none is named.

    It reconnects and resumes by itself. A {"gap": ...} line stands for results that were lost.
    With --as, it writes the tracks for a chart plotter, a traffic system or a map.
    """
    options = {name: value for name, value in options.items() if value is not None}
    _check(stream, include, format, to, options)
    with open_client(url) as client, ExitStack() as stack, suppress(KeyboardInterrupt):
        write = _open_listener(to, stack) if to is not None else _print
        if format is None:
            packets: Iterator[bytes] = map(
                _json_line, client.watch(stream, after=after, include=include)
            )
        else:
            results = client.watch(stream, after=after, include="tracks")
            packets = _track_packets(results, _encoder(format, options))
        for packet in islice(packets, count):
            write(packet)


def _check(
    stream: str | None, include: str | None, format: str | None, to: str | None, options: Result
) -> None:
    for name in options:
        if format not in _FORMATS_OF[name]:
            formats = " or ".join(_FORMATS_OF[name])
            raise click.UsageError(f"--{name.replace('_', '-')} is for --as {formats}")
    if to is not None and not format:
        raise click.UsageError("--to needs --as nmea, asterix or geojson")
    if format and include not in (None, "tracks"):
        raise click.UsageError("--as writes tracks alone: leave --include out")
    if format in ("nmea", "asterix") and stream is None:
        raise click.UsageError(f"--as {format} gives ranges from one radar: name its STREAM")
    if format == "asterix" and to is None and sys.stdout.isatty():
        raise click.UsageError("ASTERIX is binary: give --to, or redirect it to a file")


def _encoder(format: str, options: dict[str, Any]) -> Encode:
    from seaspike import outputs

    if format == "geojson":
        return lambda result: [
            _json_line(outputs.feature(track, result["stream"])) for track in result["tracks"]
        ]

    encoder = outputs.Nmea(**options) if format == "nmea" else outputs.Asterix(**options)
    return lambda result: encoder.encode(result["tracks"])


def _track_packets(results: Iterable[Result], encode: Encode) -> Iterator[bytes]:
    untracked = set()
    for result in results:
        if "tracks" in result:
            yield from encode(result)
        elif "gap" in result:
            click.echo(f"Some results of {result['stream']} were missed.", err=True)
        elif result["stream"] not in untracked:
            untracked.add(result["stream"])
            click.echo(f"{result['stream']} has no tracks: send it with --track.", err=True)


def _open_listener(address: str, stack: ExitStack) -> Callable[[bytes], None]:
    from seaspike.outputs import Listener

    listener = Listener(address)

    def report() -> None:
        if listener.dropped:
            click.echo(f"{counted(listener.dropped, 'packet')} did not reach {address}.", err=True)

    stack.callback(report)
    stack.enter_context(listener)
    return lambda packet: listener.send([packet])


def _json_line(data: Result) -> bytes:
    return orjson.dumps(data, option=orjson.OPT_APPEND_NEWLINE)


def _print(packet: bytes) -> None:
    click.echo(packet, nl=False)
