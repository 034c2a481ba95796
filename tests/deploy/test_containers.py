"""The commands and health checks of the container files, run as plain processes."""

import json
import re
import subprocess
import sys
from pathlib import Path

import yaml

from tests.servers import SEASPIKE, Process, Redis, free_port, wait_for

ROOT = Path(__file__).parents[2]
SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]


class Container(Process):
    def __init__(self, service, health_check, **variables):
        assert variables.keys() >= service["environment"].keys()
        super().__init__([*SEASPIKE, *service["command"]], variables)
        self.health_check = [sys.executable, *health_check[health_check.index("python") + 1 :]]

    def is_ready(self):
        return True

    def is_healthy(self):
        done = subprocess.run(self.health_check, env=self.env, capture_output=True)
        return done.returncode == 0


def test_the_health_checks_pass_only_while_a_worker_is_alive():
    dockerfile = (ROOT / "Dockerfile").read_text().replace("\\\n", "")
    image_check = json.loads(re.search(r"^HEALTHCHECK .*? CMD (.*)", dockerfile, re.M)[1])
    with Redis(*SERVICES["redis"]["command"][1:]) as redis:
        shared = {"SEASPIKE_REDIS": redis.url}
        own = {"SEASPIKE_TOKEN": "t0ken", "SEASPIKE_PORT": str(free_port())}
        worker_check = SERVICES["worker"]["healthcheck"]["test"]
        with (
            Container(SERVICES["api"], image_check, **shared, **own) as api,
            Container(SERVICES["worker"], worker_check, **shared) as worker,
        ):
            worker.wait_until(lambda: "worker ready" in worker.log)
            api.wait_until(api.is_healthy)
            assert worker.is_healthy()
            worker.kill()
            wait_for(lambda: not worker.is_healthy())
            wait_for(lambda: not api.is_healthy())


def test_only_the_api_is_published_and_workers_can_be_many():
    assert [name for name, service in SERVICES.items() if "ports" in service] == ["api"]
    assert "container_name" not in SERVICES["worker"]
