"""``seaspike serve``."""

from typing import Any

import click

from seaspike_app.cli.options import given, options_from
from seaspike_app.config import Config, ServeOptions


@click.command()
@options_from(ServeOptions)
def command(**options: Any) -> None:
    """Run the detection service.

    With --redis, frames go through Redis to worker processes, which this command starts and
    replaces. Without it, the workers are threads of this process. Set SEASPIKE_TOKEN to require
    a token. Each option can also come from a variable, such as SEASPIKE_REDIS.
    """
    config = Config.parse(**given(ServeOptions, options))

    from seaspike_app.server import serve

    serve(config)
