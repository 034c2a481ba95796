import subprocess
import sys

import httpx
import numpy as np
import pytest

from seaspike import rcs
from seaspike_app import rcs_routes
from tests.servers import Serve

SERIES = np.random.default_rng(2).normal(-20, 2, 64).round(3) + 0.0005
COUNTS = np.histogram(SERIES, 100, (-60, 40))[0].tolist()
CSV = "\n".join(["rcs", *map(str, SERIES)])


@pytest.fixture(scope="module")
def service(trained):
    with (
        Serve("--models", trained[0].parent) as api,
        httpx.Client(base_url=f"{api.url}/v1/rcs", timeout=60, trust_env=False) as client,
    ):
        yield client


def test_json_gets_the_librarys_answer(service):
    for body in (
        {"counts": COUNTS, "model": "default", "range_m": 25},
        {"counts": [COUNTS, COUNTS[::-1]], "model": "default", "range_m": [25, 80]},
        {"counts": [count / 64 for count in COUNTS], "model": "default", "observations": 64},
        {"rcs_dbsm": [SERIES.tolist(), [1, 2]], "model": "ann"},
    ):
        reply = service.post("/classify", json=body).json()
        assert reply == rcs.classify(**body).to_dict()
        rcs_routes.RcsResult.model_validate(reply)


def test_a_file_gets_its_histogram_back(service):
    query, kind = {"model": "default", "units": "dbsm"}, {"Content-Type": "text/csv; charset=utf-8"}
    reply = service.post("/classify", params=query, content=CSV, headers=kind).json()
    assert (reply["counts"], reply["bin_edges_dbsm"]) == (COUNTS, list(range(-60, 41)))
    asked = {"counts": COUNTS, "model": "default", "histogram": True}
    assert service.post("/classify", json=asked).json() == reply


def test_a_users_model_is_listed_and_answers(service):
    listing = service.get("/models").json()
    assert listing["default"] is None
    assert [model["name"] for model in listing["models"]] == ["flyers", "default", "knn", "ann"]
    assert listing["models"][0]["classes"] == ["bird", "drone"]
    reply = service.post("/classify", json={"rcs_dbsm": SERIES.tolist(), "model": "flyers"}).json()
    assert (reply["model"], reply["label"], reply["class_name"]) == ("flyers", 1, "drone")


def test_a_model_need_not_be_named_unless_users_have_their_own():
    assert rcs_routes._Classifier(None).choose(None).name == "default"


def test_a_request_cannot_name_a_file(service, trained):
    reply = service.post("/classify", json={"counts": COUNTS, "model": str(trained[0])})
    assert "unknown model" in reply.json()["detail"]


TEXT = {"headers": {"Content-Type": "text/plain"}, "content": CSV}
JSON = {"headers": {"Content-Type": "application/json"}}
REFUSED = {
    "model is required": {"json": {"counts": COUNTS}},
    "has 3 bins": {"json": {"counts": [1, 2, 3], "model": "knn"}},
    "real numbers": {"json": {"counts": {"a": 1}, "model": "knn"}},
    "unknown setting 'range'": {"json": {"counts": COUNTS, "range": 5}},
    "goes in the body": {"json": {"counts": COUNTS}, "params": {"model": "knn"}},
    "observation 1 is NaN": {"content": '{"rcs_dbsm": [1, NaN], "model": "knn"}', **JSON},
    "Invalid JSON": {"content": "{counts", **JSON},
    "limit is 50000": {"json": {"rcs_dbsm": [[1, 2]] * 50_001, "model": "knn"}},
    "over the limit": {"content": b" " * (rcs_routes.MAX_BODY_BYTES + 1), **JSON},
    "set units": {"params": {"model": "knn"}, **TEXT},
    "unknown setting 'source'": {"params": {"model": "knn", "source": "x"}, **TEXT},
}


@pytest.mark.parametrize("cause", REFUSED)
def test_bad_requests_name_their_cause(service, cause):
    reply = service.post("/classify", **REFUSED[cause])
    assert reply.is_client_error
    assert cause in reply.json()["detail"]


def test_the_api_lists_the_shipped_models_without_loading_what_runs_them():
    program = (
        "import sys, seaspike_app.server, seaspike_app.rcs_routes as routes\n"
        "[model.to_dict() for model in routes._Classifier(None).models.values()]\n"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"numba", "onnxruntime"} & set(loaded)
