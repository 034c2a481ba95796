"""Where output goes: checked before a run starts, and put in place only once it is whole."""

import os
import shutil
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

force_option = click.option("--force", is_flag=True, help="Replace files that already exist.")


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


class Outputs:
    """A command's output files. Making this refuses any that would destroy data.

    Among ``names`` and ``inputs``, None is passed over and "-" is the standard stream.
    """

    def __init__(
        self, *names: str | Path | None, inputs: Iterable[str | Path | None] = (), force: bool
    ) -> None:
        self._force = force
        self._inputs = {_identity(name) for name in inputs if name} - {None}
        given = [name for name in names if name]
        if len({os.path.realpath(name) for name in given}) < len(given):
            raise click.UsageError("two of the outputs would go to the same place")
        for name in given:
            self._check(name)

    def _check(self, name: str | Path) -> None:
        if name == "-" or not os.path.isfile(name):  # noqa: PTH113 (it never raises)
            return
        if _identity(name) in self._inputs:
            raise click.UsageError(f"an output would overwrite {name}, which is an input")
        if not self._force:
            raise click.UsageError(f"{name} already exists; add --force to replace it")

    @contextmanager
    def writing(self, name: str | Path) -> Iterator[Path]:
        """A path to write in place of ``name``, which it becomes if the block ends well.

        Standard output and named pipes hold nothing to protect, and are written directly.
        """
        with blaming(name):
            if name == "-" or Path(name).is_fifo() or Path(name).is_char_device():
                yield Path(name)
                return
            target = Path(os.path.realpath(name))
            with _drafts(target.parent) as drafts:
                yield (draft := drafts / Path(name).name)
                self._check(name)  # another program may have made it during the run
                _put(draft, target)

    @contextmanager
    def filling(self, folder: Path) -> Iterator[Path]:
        """``writing``, for a run that makes several files: an empty folder to write them in."""
        with blaming(folder):
            folder.mkdir(parents=True, exist_ok=True)
            with _drafts(folder) as drafts:
                yield drafts
                made = {draft: folder / draft.name for draft in drafts.iterdir()}
                for target in made.values():
                    self._check(target)
                for draft, target in made.items():
                    _put(draft, target)


def _identity(name: str | Path) -> tuple[int, int] | None:
    """What a file is under any name: a link, another letter case, or a shell's ``< file``."""
    with suppress(OSError):
        status = os.fstat(sys.stdin.fileno()) if name == "-" else Path(name).stat()
        return status.st_dev, status.st_ino
    return None


@contextmanager
def _drafts(folder: Path) -> Iterator[Path]:
    """A folder on the same disk that is removed whatever happens, ``kill`` included."""
    handler = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with TemporaryDirectory(prefix=".seaspike-", dir=folder) as drafts:
            yield Path(drafts)
    finally:
        signal.signal(signal.SIGTERM, handler)


def _put(draft: Path, target: Path) -> None:
    if target.exists():
        shutil.copymode(target, draft)
    draft.replace(target)


@contextmanager
def blaming(name: str | Path) -> Iterator[None]:
    """Report a failure to write in one line. A reader that has left is click's to deal with."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise click.ClickException(f"cannot write {name}: {error.strerror}") from None
