"""What ``train`` and ``reproduce`` check first, so that neither fails after minutes of work."""

from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryFile

import click


def require_training() -> None:
    """Stop, with the fix, unless the ``train`` extra is installed."""
    if missing := [name for name in ("torch", "onnx", "onnxscript") if not find_spec(name)]:
        raise click.ClickException(
            f"this command needs {', '.join(missing)}. Install seaspike's train extra: "
            "in its source folder, run pip install -e '.[train]'"
        )


def writable_folder(path: Path) -> Path:
    """Make the folder, or stop with the reason that it cannot be written to."""
    try:
        path.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=path).close()
    except OSError as error:
        raise click.ClickException(f"cannot write to {path}: {error.strerror}") from None
    return path
