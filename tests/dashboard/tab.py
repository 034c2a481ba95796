"""A browser tab that records what it asks for and complains of, and reads what it has drawn."""

import base64
import io
import re

import matplotlib.image
import numpy as np

from tests.servers import wait_for

FOUND, MISSED, THRESHOLD, POWER = (255, 194, 74), (255, 79, 139), (241, 245, 248), (98, 182, 221)
LEFT, RIGHT = 38, 34  # a chart's margins

_DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    const drop = new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true});
    document.querySelector(".drop").dispatchEvent(drop);
}"""


class Tab:
    """``provoked`` matches the browser's own notes of requests that the test makes fail."""

    def __init__(self, browser, origin, path, width=1280, provoked=None):
        self.origin, self.provoked = origin, provoked
        self.faults, self.requests = [], []
        self.page = browser.new_context(viewport={"width": width, "height": 800}).new_page()
        self.page.set_default_timeout(60_000)
        self.page.on("console", self._on_console)
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("websocket", lambda socket: self.requests.append(socket.url))
        self.response = self.page.goto(origin + path)

    def __call__(self, selector):
        return self.page.locator(selector)

    def _on_console(self, message):
        excused = self.provoked and re.search(self.provoked, message.text)
        if message.type in ("error", "warning") and not excused:
            self.faults.append(message.text)

    def is_home(self, url):
        return url.startswith((f"{self.origin}/", f"ws{self.origin[4:]}/", "data:"))

    def drop(self, name, text):
        self.page.evaluate(_DROP, [name, text])

    def picture(self, selector):
        """A canvas's pixels, as (rows, columns, RGB)."""
        url = self(f"{selector} canvas").evaluate("canvas => canvas.toDataURL()")
        return matplotlib.image.imread(io.BytesIO(base64.b64decode(url.split(",")[1])))[..., :3]

    def inked(self, selector, ink):
        """Which pixels are near to a colour."""
        return np.abs(255 * self.picture(selector) - ink).max(axis=2) < 45

    def places(self, selector, ink):
        """For each pixel of that colour, how far across the chart it is, from 0 to 1."""
        inked = self.inked(selector, ink)[:, LEFT:-RIGHT]
        return (inked.nonzero()[1] + 0.5) / inked.shape[1]

    def wait_for_mark(self, selector, ink, place):
        wait_for(lambda: (abs(self.places(selector, ink) - place) < 0.01).any(), 60, selector)
