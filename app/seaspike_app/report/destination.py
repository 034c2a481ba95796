"""Where output goes: checked before a long run starts, and named when writing fails."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click


class Destination(click.Path):
    """A file to write, in a folder that exists, whose ending says its format."""

    def __init__(self, *endings: str, dash: bool = False) -> None:
        super().__init__(dir_okay=False, readable=False, writable=True, allow_dash=dash)
        self.endings = endings

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not (value == "-" and self.allow_dash):
            path = Path(value)
            if path.suffix.lower() not in self.endings:
                self.fail(f"{value} must end in one of {', '.join(self.endings)}.", param, ctx)
            if not path.parent.is_dir():
                self.fail(f"the folder {path.parent} does not exist.", param, ctx)
        return super().convert(value, param, ctx)


@contextmanager
def writing(name: str) -> Iterator[None]:
    """Report a failure to write in one line. A reader that has left is click's to deal with."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise click.ClickException(f"cannot write {name}: {error.strerror}") from None
