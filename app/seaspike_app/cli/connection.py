"""The service's address and token, for every command that talks to one."""

import logging
import os
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from seaspike.client import Client

url_option = click.option(
    "--url",
    envvar="SEASPIKE_URL",
    default="http://127.0.0.1:8000",
    help="The service's address. Its token, if it has one, comes from SEASPIKE_TOKEN.",
)


def open_client(url: str) -> "Client":
    """A client whose troubles go to standard error. The token is no option, so ps cannot see it."""
    from seaspike.client import Client

    logging.basicConfig(format="%(message)s")
    logging.getLogger("websockets").setLevel(logging.CRITICAL)
    return Client(url, os.environ.get("SEASPIKE_TOKEN"))
