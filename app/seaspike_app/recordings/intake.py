"""Taking a recording's frames in, with progress, until it ends or the user ends it."""

import signal
import sys
from time import monotonic
from typing import Self

import click

from seaspike.errors import InputError
from seaspike.files import Recording
from seaspike.files.recording import Chunks
from seaspike.plurals import counted

_TERMINAL_EVERY_S, _LOG_EVERY_S = 0.5, 5.0


class Intake:
    """A recording's chunks.

    A pipe cannot be read again, so what came before Ctrl-C or a broken last frame is kept: the
    chunks just end, and ``fault`` holds the error to raise once the results are out.
    """

    def __init__(self, recording: Recording) -> None:
        self.fault: InputError | None = None
        self._recording = recording
        self._terminal = sys.stderr.isatty()
        self._piped = recording.frames is None
        self._stopped = self._shown = False

    def __enter__(self) -> Self:
        if self._piped:
            self._handler = signal.signal(signal.SIGINT, self._stop)
        return self

    def __exit__(self, *_: object) -> None:
        if self._piped:
            signal.signal(signal.SIGINT, self._handler)
        if self._shown and self._terminal:
            click.echo("\r\x1b[K", nl=False, err=True)

    def _stop(self, *_: object) -> None:
        self._stopped = True
        signal.signal(signal.SIGINT, self._handler)  # a second Ctrl-C aborts

    def __iter__(self) -> Chunks:
        done, started = 0, monotonic()
        every = _TERMINAL_EVERY_S if self._terminal else _LOG_EVERY_S
        due = started + every
        try:
            for chunk in self._recording.chunks(counts=True):
                yield chunk
                done += len(chunk)
                if self._stopped:
                    return
                if (now := monotonic()) > due and done != self._recording.frames:
                    self._show(done, now - started)
                    due = now + every
        except InputError as error:
            if not (self._piped and done):
                raise
            self.fault = None if self._stopped else error

    def _show(self, done: int, elapsed_s: float) -> None:
        line = f"{counted(done, 'frame')}, {done / elapsed_s:,.0f} a second"
        if total := self._recording.frames:
            left_s = elapsed_s * (total - done) / done
            line = f"{done / total:4.0%}  {line}, {left_s:.0f} s left"
        click.echo(f"\r{line}\x1b[K" if self._terminal else line, nl=not self._terminal, err=True)
        self._shown = True
