from itertools import count

import pytest

from tests.servers import Redis, Serve
from tests.service.talk import RIGGED

_names = count()


@pytest.fixture(scope="session", params=["in-process", "redis"])
def api(request):
    """A service on each queue, with default limits."""
    if request.param == "in-process":
        with Serve(env=RIGGED) as api:
            yield api
    else:
        with Redis() as redis, Serve(redis=redis, workers=2, env=RIGGED) as api:
            api.wait_for_workers(2)
            yield api


@pytest.fixture
def stream():
    """A name that no other test has used."""
    return f"stream-{next(_names)}"


@pytest.fixture
def redis():
    with Redis() as redis:
        yield redis
