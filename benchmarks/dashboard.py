"""How smoothly the dashboard runs in headless Chromium, with no GPU, as a stream gets faster."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, takewhile
from threading import Event

from playwright.sync_api import Page, sync_playwright

from seaspike import Client, Sea, Target
from tests.dashboard.conftest import FLAGS
from tests.servers import Serve

SETTLE_S, MEASURE_S = 4, 8
PAUSE_S = 0.05
# A message's frames and cells, and whether the sender pauses after each.
LOADS = (1, 4096, True), (1, 4096, False), (16, 4096, False), (64, 512, False)

_WATCH = """seconds => new Promise((resolve) => {
    const gaps = [], began = performance.now();
    let last = began;
    const tick = () => {
        gaps.push(-last + (last = performance.now()));
        if (last - began < 1000 * seconds) return requestAnimationFrame(tick);
        resolve(gaps.sort((a, b) => a - b));
    };
    requestAnimationFrame(tick);
})"""


def send(url: str, stream: str, frames: int, cells: int, paced: bool, stop: Event) -> None:
    sea = Sea().frames(1024, cells, [Target(100, 30), Target(300, 20)], seed=1)
    with Client(url) as client:
        messages = takewhile(lambda _: not stop.is_set(), cycle(sea.reshape(-1, frames, cells)))
        for _ in client.send(stream, messages, window=1 if paced else 64):
            if paced:
                time.sleep(PAUSE_S)


def measure(page: Page) -> str:
    page.wait_for_selector("tbody tr")
    page.wait_for_timeout(1000 * SETTLE_S)
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})
    gaps = page.evaluate(_WATCH, MEASURE_S)
    used = {m["name"]: m["value"] for m in session.send("Performance.getMetrics")["metrics"]}
    return (
        f"{page.text_content('[data-reading=frames_per_s]')} | {len(gaps) / MEASURE_S:.0f} | "
        f"{gaps[int(0.99 * len(gaps))]:.0f} | {used['TaskDuration'] / MEASURE_S:.0%} | "
        f"{used['JSHeapUsedSize'] / 1e6:.0f}"
    )


def main() -> None:
    print("| Message | Frames/s | Paints/s | 99% gap, ms | Page's CPU | Heap, MB |")
    print("| --- " * 6 + "|")
    with Serve() as api, sync_playwright() as playwright, ThreadPoolExecutor() as pool:
        program = shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=program, args=FLAGS.split())
        for load in LOADS:
            name = "{} x {}".format(*load) + ", paced" * load[2]
            stop, page = Event(), browser.new_page(viewport={"width": 1440, "height": 860})
            page.goto(f"{api.url}/?stream={name}")
            sending = pool.submit(send, api.url, name, *load, stop)
            try:
                print(f"| {name} | {measure(page)} |", flush=True)
            finally:
                stop.set()
            sending.result()
            page.close()


if __name__ == "__main__":
    main()
