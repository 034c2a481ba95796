"""``seaspike demo``, as a process and in a browser."""

import re
import signal
import socket
import subprocess

from playwright.sync_api import expect

from seaspike_app import scenes
from tests.dashboard.tab import MISSED
from tests.servers import SEASPIKE, Process, clean_environment, wait_for


class Demo(Process):
    def is_ready(self):
        return "The dashboard is at" in self.log


def test_masking_shows_in_the_terminal_and_on_the_dashboard(visit):
    # It must not use a Redis that the user has set up for real work.
    with Demo([*SEASPIKE, "demo", "--port", 0], {"SEASPIKE_REDIS": "unix:///absent"}) as running:
        url = re.search(r"The dashboard is at (http://127.0.0.1:\d+)/", running.log)[1]
        tab = visit(url)
        expect(tab(".title option:checked")).to_have_text(
            ["demo-ca", "demo-dbscan", "demo-turning"]
        )
        expect(tab(".channel:nth-child(3) .plan")).to_be_visible()
        wait_for(lambda: tab.inked(".channel:nth-child(1) .waterfall", MISSED).sum() > 60, 120)
        tab.page.close()

        running.wait_until(lambda: len(re.findall("[#.]{20}  [#.]{20}", running.log)) >= 3)
        assert re.search(r" #{20}  #{20}\n", running.log)
        assert re.search(r" \.{20}  #{20}  CA is masked\n", running.log)
        running.signal(signal.SIGINT)
        assert running.process.wait(60) == 0
        assert not re.search(r'Traceback|"level"', running.log)


def test_the_sea_changes():
    shapes = [scenes.shape_at(second) for second in range(60)]
    assert min(shapes) < 0.7
    assert max(shapes) > 4


def run_beside_a_busy_port(*words):
    """Run the demo with its usual port taken. In the words, {port} stands for that one."""
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        moved = f"from seaspike_app.cli import demo; demo.USUAL_PORT = {port}; {SEASPIKE[-1]}"
        command = [*SEASPIKE[:-1], moved, "demo", *(word.format(port=port) for word in words)]
        ended = subprocess.run(command, env=clean_environment(), capture_output=True, text=True)
    return port, ended


def test_it_moves_off_its_usual_port_and_stops_when_told():
    port, ended = run_beside_a_busy_port("--seconds", "1")
    assert ended.returncode == 0, ended.stderr
    assert f"Port {port} is in use" in ended.stderr
    assert int(re.search(r"at http://127.0.0.1:(\d+)/", ended.stdout)[1]) != port
    assert len(re.findall("[#.]{20}  [#.]{20}", ended.stdout)) == 1


def test_it_refuses_a_busy_port_that_was_asked_for():
    port, ended = run_beside_a_busy_port("--port", "{port}")
    assert ended.returncode == 1
    assert re.search(f"Error: cannot listen on .* port {port}: .* in use.*--port", ended.stderr)
    assert "Traceback" not in ended.stderr
