"""Checks on the fields of a simulation's parts."""

from collections.abc import Callable, Collection
from math import inf, isfinite
from numbers import Integral

from seaspike.errors import SettingError


def require(part: object, rule: str, holds: Callable[[float], bool], *names: str) -> None:
    """Refuse any of the named fields that is set and breaks the rule."""
    for name in names:
        value = getattr(part, name)
        if value is not None and not holds(value):
            raise SettingError(f"{name} must be {rule}, not {value}")


def require_positive(part: object, *names: str) -> None:
    require(part, "a positive number", lambda value: 0 < value < inf, *names)


def require_finite(part: object, *names: str) -> None:
    require(part, "a finite number", isfinite, *names)


def require_count(part: object, *names: str) -> None:
    require(part, "an integer, 1 or more", lambda n: isinstance(n, Integral) and n >= 1, *names)


def require_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise SettingError(f"unknown {name} {value!r:.40}; choose from {', '.join(choices)}")
