"""The service's problem details as Python errors, and when to try again."""

import asyncio
import logging
import random
from collections.abc import Mapping
from math import inf
from time import monotonic
from typing import Any, NoReturn

import orjson

from seaspike.errors import InputError, LimitError, SeaspikeError, SettingError

Result = dict[str, Any]

log = logging.getLogger("seaspike.client")

FIRST_CONTACT_S = 5.0
_LIBRARY_ERRORS = {error.code: error for error in (InputError, LimitError, SettingError)}


class ServiceError(SeaspikeError):
    """The service could not be reached, or refused for a reason of its own, named by ``code``."""

    def __init__(
        self,
        detail: str,
        code: str = "unreachable",
        retryable: bool = True,
        retry_after_s: float | None = None,
    ) -> None:
        super().__init__(detail)
        self.code, self.retryable, self.retry_after_s = code, retryable, retry_after_s


class Refusal(Result):
    """``{"error": PROBLEM}``, standing in for the result of a frame that cannot be processed.

    Reading it as if it were a result raises the error.
    """

    def __missing__(self, key: str) -> NoReturn:
        raise error_from(self["error"])


def error_from(problem: Mapping[str, Any]) -> SeaspikeError:
    """The error that a problem describes: the library's own, where the library raised it."""
    detail, code = problem["detail"], problem["code"]
    if code in _LIBRARY_ERRORS:
        return _LIBRARY_ERRORS[code](detail)
    return ServiceError(detail, code, problem["retryable"], problem.get("retry_after_s"))


def error_from_response(url: str, status: int, body: bytes) -> SeaspikeError:
    """The error in an HTTP response, which a proxy or some other server may have written."""
    try:
        return error_from(orjson.loads(body))
    except (ValueError, KeyError, TypeError):
        detail = f"{url} answered HTTP {status}, and not as a seaspike service does"
        return ServiceError(detail, f"http_{status}", retryable=status in (429, 502, 503, 504))


class Retries:
    """Paces the attempts of one call, and gives up after ``patience_s`` without progress.

    With no ``patience_s``, a wrong address fails within seconds, and a call that has once
    reached the service has ``once_reached_s``.
    """

    def __init__(self, patience_s: float | None, once_reached_s: float = inf) -> None:
        self._patience_s, self._once_reached_s = patience_s, once_reached_s
        self._reached = False
        self._failing_since: float | None = None
        self._warned = -inf

    def reached(self) -> None:
        self._reached = True

    def progressed(self) -> None:
        self._failing_since = None

    def delay(self, error: SeaspikeError) -> float:
        """Seconds to wait before the next attempt. Raises the error if there is to be none."""
        if not (isinstance(error, ServiceError) and error.retryable):
            raise error from None
        self._reached |= error.retry_after_s is not None
        now = monotonic()
        if self._failing_since is None:
            self._failing_since = now
        failing_s, patience_s = now - self._failing_since, self._patience_s
        if patience_s is None:
            patience_s = self._once_reached_s if self._reached else FIRST_CONTACT_S
        if failing_s >= patience_s:
            raise error from None
        if self._reached and now - self._warned > 10:
            self._warned = now
            log.warning("%s; trying again", error)
        # The jitter keeps senders that failed together from coming back together.
        backoff_s = min(0.05 + failing_s / 2, 2.0) * random.uniform(0.5, 1)
        return min(error.retry_after_s or backoff_s, patience_s - failing_s)

    async def pause(self, error: SeaspikeError) -> None:
        await asyncio.sleep(self.delay(error))
