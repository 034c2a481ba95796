"""The error tree. Each class has a stable ``code``, which the service sends to its clients."""


class SeaspikeError(Exception):
    """The base of every error that seaspike raises on purpose."""

    code = "error"


class InputError(SeaspikeError, ValueError):
    """Samples, a histogram or a file that cannot be used as they are."""

    code = "bad_input"


class SettingError(SeaspikeError, ValueError):
    """A setting that is unknown, out of range, missing or at odds with another."""

    code = "bad_setting"


class LimitError(InputError):
    """Input beyond a stated limit of size."""

    code = "too_large"
