"""Real processes for tests, on free loopback ports: redis-server, serve and worker.

    with Redis() as redis, Serve(redis=redis, workers=2) as api:
        httpx.post(f"{api.url}/v1/detect", ...)

Entering starts a process and waits until it is ready; leaving stops it. In between, ``kill()`` and
``start()`` restart it on the same port.
"""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx

STARTUP_S = 180  # the first start ever compiles the kernels
SEASPIKE = [sys.executable, "-c", "from seaspike_app.cli.main import main; main()"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, timeout_s=30, what=None):
    """Poll until ``condition()`` is true, and return its value."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout_s} s for {what or condition}")
        time.sleep(0.02)
    return value


def clean_environment(**variables):
    """This process's environment, without the user's own SEASPIKE_* settings."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("SEASPIKE_")}
    return kept | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"} | variables


class Process:
    def __init__(self, command, env=None):
        self.command = [str(word) for word in command]
        self.env = clean_environment(**(env or {}))
        self.process = None
        self.folder = Path(tempfile.mkdtemp(prefix="seaspike-"))
        self._log_start = 0

    @property
    def pid(self):
        return self.process.pid

    @property
    def log(self):
        """What it has written since it was last started."""
        return (self.folder / "log").read_bytes()[self._log_start :].decode(errors="replace")

    def forget_log(self):
        self._log_start = (self.folder / "log").stat().st_size

    def is_ready(self):
        raise NotImplementedError

    def start(self, wait=True):
        with (self.folder / "log").open("ab") as log:
            self._log_start = log.tell()
            self.process = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=self.env,
                cwd=self.folder,
            )
        if wait:
            self.wait_until(self.is_ready)
        return self

    def wait_until(self, condition):
        def holds():
            if self.process.poll() is not None:
                raise RuntimeError(f"{self.command} ended:\n{self.log}")
            return condition()

        try:
            return wait_for(holds, STARTUP_S, self.command)
        except TimeoutError as error:
            error.add_note(self.log[-4000:])
            raise

    def signal(self, number):
        self.process.send_signal(number)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        """SIGTERM; returns the exit status."""
        self.process.terminate()
        self.signal(signal.SIGCONT)
        try:
            return self.process.wait(30)
        finally:
            self.kill()

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *_):
        if self.process:
            self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)


class Redis(Process):
    """A Redis with no disk. ``options`` are further words for its command line."""

    def __init__(self, *options, password=None, host="127.0.0.1", port=None):
        program = shutil.which("redis-server") or shutil.which("valkey-server")
        assert program, "the tests need redis-server or valkey-server on PATH"
        self.port = port or free_port()
        self.url = f"redis://{f':{password}@' if password else ''}{host}:{self.port}"
        secured = ["--requirepass", password] if password else []
        super().__init__(
            [program, "--bind", host, "--port", self.port, "--save", "", *secured, *options]
        )

    def is_ready(self):
        return "eady to accept connections" in self.log


class Serve(Process):
    """``seaspike serve``. ``redis`` is a Redis or a URL; without one the queue is in-process.

    It counts as ready once /readyz passes, or with ``workers=0`` once /healthz does.
    """

    def __init__(self, *options, redis=None, workers=1, token=None, port=None, env=None):
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.ws_url = f"ws://127.0.0.1:{self.port}"
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._probe = "/readyz" if workers else "/healthz"
        queue = ["--redis", getattr(redis, "url", redis)] if redis else []
        super().__init__(
            [*SEASPIKE, "serve", "--port", self.port, "--workers", workers, *queue, *options],
            (env or {}) | ({"SEASPIKE_TOKEN": token} if token else {}),
        )

    def get(self, path, **params):
        # Without verify=False each call would load the certificate store, for plain HTTP.
        options = {"headers": self.headers, "timeout": 30, "trust_env": False, "verify": False}
        return httpx.get(self.url + path, params=params, **options)

    def is_ready(self):
        try:
            return self.get(self._probe).is_success
        except httpx.TransportError:
            return False

    def wait_for_workers(self, count):
        """Wait until the service counts exactly this many live workers."""
        self.wait_until(lambda: self.get("/readyz").json().get("workers", 0) == count)

    @property
    def worker_pids(self):
        """Its own workers that are running now."""
        listing = subprocess.run(["ps", "-Ao", "pid=,ppid="], capture_output=True, text=True)
        rows = (map(int, line.split()) for line in listing.stdout.splitlines())
        return [pid for pid, parent in rows if parent == self.pid]


class Worker(Process):
    """``seaspike worker``. ``prefix`` goes before the command, as ``ip netns exec NAME`` would."""

    def __init__(self, redis, env=None, prefix=()):
        url = getattr(redis, "url", redis)
        super().__init__([*prefix, *SEASPIKE, "worker", "--redis", url], env)

    def is_ready(self):
        return "worker ready" in self.log
