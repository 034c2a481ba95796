"""The one place where the errors of each format's library become ours."""

from collections.abc import Iterator
from contextlib import contextmanager

from seaspike.errors import InputError, LimitError, SeaspikeError


@contextmanager
def reading(kind: str) -> Iterator[None]:
    """Report a failure to read a file of that kind in one line."""
    try:
        yield
    except SeaspikeError:
        raise
    except MemoryError:
        raise LimitError(f"the {kind} file holds, or claims, more than fits in memory") from None
    except (FileNotFoundError, PermissionError, IsADirectoryError, NotADirectoryError) as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from None
    except Exception as error:  # on a damaged file these libraries raise nearly every type
        cause = str(error).strip().partition("\n")[0][:160] or type(error).__name__
        raise InputError(f"the {kind} file is truncated or damaged ({cause})") from error
