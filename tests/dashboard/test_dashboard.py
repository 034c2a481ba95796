"""The dashboard in a real browser, against a real service."""

import re
import time
from urllib.parse import urlencode

import httpx
import numpy as np
import pytest
from playwright.sync_api import expect

from seaspike import Client, Sea, Target, rcs
from seaspike.client import Message
from seaspike.rcs.features import feature_count
from seaspike.rcs.histograms import Bins
from seaspike.rcs.learned import Learned
from tests.dashboard.tab import FOUND, MISSED, POWER, THRESHOLD
from tests.servers import Serve, wait_for

CELLS = 512
MARKUP = '<img src=x onerror="document.title=1"> & ?#%é'
SERIES = np.random.default_rng(3).normal(-10, 3, 400).round(2) + 0.005
CSV = "\n".join(["rcs_dbsm", *map(str, SERIES)])


def sea(*boats, frames=20, cells=CELLS):
    targets = [Target(cell, scr_db, fluctuating=False) for cell, scr_db in boats]
    return Sea(shape=10).frames(frames, cells, targets, seed=1)


def send(api, stream, frames, token=None, **settings):
    with Client(api.url, token) as client:
        results = list(client.send(stream, frames, pfa=1e-7, **settings))
    assert not [result for result in results if "error" in result]
    return results


def subscribers(api):
    return float(re.search(r"^seaspike_subscribers (.*)", api.get("/metrics").text, re.M)[1])


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    models = tmp_path_factory.mktemp("models")
    layer = np.zeros((feature_count(100), 2), np.float32), np.float32([np.log(3), 0])
    Learned((MARKUP, "<b>gull</b>"), Bins(-60, 40, 100), 64, [layer]).save(models / "<i>own.npz")
    with Serve("--models", models) as api:
        yield api


@pytest.fixture
def watch(api, visit):
    """Opens the dashboard on some streams, and waits until it follows them."""

    def open_on(*streams, **options):
        wait_for(lambda: subscribers(api) == 0)
        tab = visit(api.url, "/?" + urlencode({"stream": streams}, doseq=True), **options)
        wait_for(lambda: subscribers(api) == len(streams), 60)
        return tab

    return open_on


def test_detections_appear_on_every_display(api, watch):
    tab = watch("pier")
    frames = sea((1024, 30), (3000, 36), cells=4096)
    last = send(api, "pier", frames, range_start_m=100, range_step_m=7.5)[-1]

    for display in ".waterfall", ".profile":
        tab.wait_for_mark(display, FOUND, 3000 / 4096)
        assert set(tab.places(display, FOUND).round(1)) <= {0.2, 0.3, 0.7}
        tab.wait_for_mark(display, FOUND, 1024 / 4096)
    assert np.ptp(tab.places(".profile", THRESHOLD)) > 0.9
    tab.wait_for_mark(".shape", POWER, 0.995)
    newest = [last["time"][11:22], "22600.0", "\N{EN DASH}", f"{last['plots'][1]['peak_db']:.1f}"]
    expect(tab("tbody tr:first-child td")).to_have_text([*newest, "1"])
    expect(tab("[data-reading=shape]")).to_have_text(f"{last['shape']:.3g}")
    expect(tab("#workers")).to_have_text("1 worker")
    expect(tab(".plan")).to_be_hidden()


def test_what_came_before_the_page_is_shown(api, watch):
    send(api, "earlier", sea((100, 30)))
    tab = watch("earlier")
    tab.wait_for_mark(".waterfall", FOUND, 100 / CELLS)
    expect(tab("tbody tr")).to_have_count(20)


def test_the_plan_view_puts_a_plot_at_its_bearing_and_range(api, watch):
    tab = watch("mast")
    send(api, "mast", [Message(sea((256, 30), frames=3), azimuth_deg=119)], azimuth_step_deg=1)
    expect(tab(".plan")).to_be_visible()
    wait_for(lambda: tab.inked(".plan", FOUND).any())
    inked = tab.inked(".plan", FOUND)
    south, east = np.mean(inked.nonzero(), axis=1) + 0.5 - np.array(inked.shape) / 2
    assert np.degrees(np.arctan2(east, -south)) == pytest.approx(120, abs=2)
    assert np.hypot(east, south) / (min(inked.shape) / 2) == pytest.approx(0.47, abs=0.03)


def test_a_masked_boat_is_marked_only_beside_the_same_frames(api, watch):
    tab = watch("ca", "dbscan", "elsewhere")
    frames = sea((250, 45), (270, 22), frames=5)
    for stream, method, iq in (
        ("elsewhere", "ca", 3 * sea((400, 30), frames=5)),
        ("ca", "ca", frames),
        ("dbscan", "dbscan", frames),
    ):
        send(api, stream, [Message(f, time=n) for n, f in enumerate(iq)], method=method, shape=10)
    ca, dbscan, elsewhere = (f".channel:nth-child({n}) .waterfall" for n in (1, 2, 3))
    tab.wait_for_mark(dbscan, FOUND, 270 / CELLS)
    tab.wait_for_mark(ca, MISSED, 270 / CELLS)
    tab.wait_for_mark(elsewhere, FOUND, 400 / CELLS)
    assert np.ptp(tab.places(ca, MISSED)) < 0.02
    assert not tab.inked(dbscan, MISSED).any()
    assert not tab.inked(elsewhere, MISSED).any()


def test_a_stream_is_chosen_added_and_closed_and_its_name_stays_text(api, watch):
    send(api, MARKUP, sea((400, 30)))
    send(api, "plain", sea((100, 30)))
    tab = watch("plain")
    tab(".title select").select_option(MARKUP)
    tab.wait_for_mark(".waterfall", FOUND, 400 / CELLS)
    tab.page.reload()
    expect(tab(".title option:checked")).to_have_text(MARKUP)
    assert (tab("main img").count(), tab.page.title()) == (0, "seaspike")

    tab("#add").click()
    wait_for(lambda: subscribers(api) == 2)
    tab(".close").last.click()
    wait_for(lambda: subscribers(api) == 1)
    expect(tab(".title select")).to_have_value(MARKUP)


def test_odd_frames_are_drawn_without_error_on_a_phone(api, watch):
    tab = watch("odd", width=360)
    blanked = sea(frames=2)
    blanked[:, 100:300] = 0
    for iq in np.zeros((2, 64), complex), sea(frames=2, cells=14), blanked, 1e-12 * sea(frames=2):
        send(api, "odd", [Message(frame, azimuth_deg=-400) for frame in iq])
        tab.page.wait_for_timeout(150)
    send(api, "odd", sea((49152, 40), frames=2, cells=65536))
    tab.wait_for_mark(".waterfall", FOUND, 0.75)
    assert tab.page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_flood_is_thinned_and_its_end_is_shown(api, watch):
    tab = watch("flood")
    send(api, "flood", [*sea((20, 30), frames=3000, cells=64), sea((50, 30), frames=1, cells=64)])
    expect(tab("tbody tr:first-child td:nth-child(2)")).to_have_text("50.0")
    assert tab("tbody tr").count() == 30


def test_a_hidden_tab_asks_for_no_previews(api, watch):
    tab = watch("quiet")
    for hidden, following in (True, 0), (False, 1):
        tab.page.evaluate(
            """value => {
                Object.defineProperty(document, "hidden", {value, configurable: true});
                document.dispatchEvent(new Event("visibilitychange"));
            }""",
            hidden,
        )
        wait_for(lambda following=following: subscribers(api) == following)


def test_a_dropped_file_is_classified_and_class_names_stay_text(watch):
    tab = watch("none", provoked="status of 422")
    tab.drop("<u>pass</u>.csv", CSV)
    expect(tab("#rcs-fault")).to_contain_text("model is required")
    expect(tab("#rcs-file")).to_have_text("<u>pass</u>.csv")

    tab("[name=model]").select_option("default")
    expected = rcs.classify(rcs_dbsm=SERIES)
    expect(tab("#rcs-class")).to_have_text(expected.class_name)
    shown = [float(text[:-1]) for text in tab("#rcs li :last-child").all_text_contents()]
    assert shown == pytest.approx(100 * expected.probabilities, abs=0.06)
    expect(tab("#rcs-count")).to_have_text("400 observations")
    assert 100 * tab.places("#rcs", POWER).mean() - 60 == pytest.approx(SERIES.mean(), abs=0.5)

    tab("[name=model]").select_option("<i>own")
    expect(tab("#rcs-class")).to_have_text(MARKUP)
    expect(tab("#rcs li span")).to_have_text([MARKUP, "75.0%", "<b>gull</b>", "25.0%"])
    assert tab("#rcs :is(img, b, i, u)").count() == 0


def test_a_chosen_file_may_need_options_and_hold_several_targets(watch):
    tab = watch("none", provoked="status of 422")
    tab("[name=model]").select_option("knn")
    rows = "\n".join(f"{value},{value - 20}" for value in SERIES).encode()
    tab("[name=file]").set_input_files({"name": "a.txt", "mimeType": "text/plain", "buffer": rows})
    tab("[name=each]").select_option("column")
    expect(tab("#rcs-fault")).to_contain_text("units")
    tab("[name=units]").select_option("dbsm")
    tab("#rcs-target").fill("1")
    expect(tab("#rcs-fault")).to_be_hidden()
    assert 100 * tab.places("#rcs", POWER).mean() - 60 == pytest.approx(-30, abs=1)


def test_pages_carry_a_strict_policy_and_only_their_own_files_are_served(api):
    for path in "/", "/docs":
        policy = api.get(path).headers["content-security-policy"]
        assert policy.startswith("default-src 'none'")
        assert "unsafe" not in policy
    for path in "/static/absent.js", "/static/%2e%2e", "/static/..%2f__init__.py", "/static/%00":
        assert httpx.get(api.url + path, trust_env=False).status_code == 404


def test_a_token_an_empty_service_a_restart_and_then_the_api_page(visit):
    token = "s3cret/+???>>>~"  # its base64 has + and /, which a subprotocol may not
    with Serve(token=token) as api:
        provoked = "status of (401|503)|net::ERR_(CONN|EMPTY|SOCKET)|WebSocket connection to"
        tab = visit(api.url, provoked=provoked)
        expect(tab("#login")).to_be_visible()
        expect(tab("#refused")).to_be_hidden()
        tab("[name=token]").fill("wrong é")
        tab("#login button").click()
        expect(tab("#refused")).to_be_visible()
        tab("[name=token]").fill(token)
        tab("#login button").click()
        expect(tab("#empty")).to_be_visible()
        expect(tab("#empty")).to_contain_text(f"--url {api.url}")

        send(api, "pier", sea((100, 30)), token)
        tab.wait_for_mark(".waterfall", FOUND, 100 / CELLS)
        expect(tab("#empty")).to_be_hidden()

        api.kill()
        expect(tab("#status")).to_have_text("Reconnecting")
        api.start()
        send(api, "pier", sea((300, 30), frames=1), token)  # perhaps before the page is back
        wait_for(lambda: subscribers(api) == 1, 60)
        send(api, "pier", [Message(sea((400, 30), frames=1), time=time.time() + 1)], token)
        tab.wait_for_mark(".profile", FOUND, 400 / CELLS)
        expect(tab("#status")).to_have_text("Live")
        cells = ["400.0", "300.0", *["100.0"] * 20]
        expect(tab("tbody td:nth-child(2)")).to_have_text(cells)

        tab.provoked = None
        tab("nav a[href=docs]").click()
        tab('.opblock-summary-path[data-path="/v1/streams"]').click()
        tab(".try-out__btn").click()
        tab(".execute").click()
        expect(tab(".live-responses-table")).to_contain_text('"pier"')
        assert "s3cret" not in "".join([tab.page.content(), *tab.requests])
