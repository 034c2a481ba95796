import io
import struct
import subprocess
import sys
import zipfile

import h5py
import httpx
import numpy as np
import pytest
from scipy.io import savemat

from seaspike import rcs
from seaspike.errors import LimitError
from seaspike.rcs.options import ReadOptions
from seaspike_app.rcs import reader, uploads
from seaspike_app.rcs import routes as rcs_routes

SERIES = np.random.default_rng(2).normal(-20, 2, 64).round(3) + 0.0005
COUNTS = np.histogram(SERIES, 100, (-60, 40))[0].tolist()
CSV = "\n".join(["rcs", *map(str, SERIES)])


@pytest.fixture(scope="module")
def service(api):
    with httpx.Client(base_url=f"{api.url}/v1/rcs", timeout=60, trust_env=False) as client:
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


def test_slips_in_a_request_are_named_and_a_byte_order_mark_is_none(service):
    assert "Content-Type" in service.post("/classify", content=CSV).text
    assert "twice" in service.post("/classify?model=ann&model=default", json={}).text
    marked = f'{{"counts": {COUNTS}, "model": "default"}}'.encode("utf-8-sig")
    assert service.post("/classify", content=marked).is_success


def test_a_file_gets_its_histogram_back(service):
    query, kind = {"model": "default", "units": "dbsm"}, {"Content-Type": "text/csv; charset=utf-8"}
    reply = service.post("/classify", params=query, content=CSV, headers=kind).json()
    assert (reply["counts"], reply["bin_edges_dbsm"]) == (COUNTS, list(range(-60, 41)))
    assert reply.pop("read") == {"name": "column rcs", "units": "dbsm"}
    asked = {"counts": COUNTS, "model": "default", "histogram": True}
    assert service.post("/classify", json=asked).json() == reply


def upload(service, write, **query):
    write(file := io.BytesIO())
    kind, query = {"Content-Type": "application/octet-stream"}, {"model": "default"} | query
    return service.post("/classify", params=query, content=file.getvalue(), headers=kind)


def write_h5(file, **dataset):
    with h5py.File(file, "w") as root:
        root.create_dataset("rcs_dbsm", **dataset)


UPLOADS = {
    "text": (lambda file: file.write(CSV.encode("utf-16")), {"units": "dbsm"}),
    "npy": (lambda file: np.save(file, SERIES), {"filename": "../rcs_dbsm.npy"}),
    "npz": (lambda file: np.savez(file, a=SERIES, b=-SERIES), {"variable": "a", "units": "dbsm"}),
    "mat": (lambda file: savemat(file, {"rcs_dbsm": SERIES}, do_compression=True), {}),
    "mat 4": (lambda file: savemat(file, {"rcs_dbsm": SERIES}, format="4"), {"filename": "a.mat"}),
    "hdf5": (lambda file: write_h5(file, data=SERIES), {}),
}


@pytest.mark.parametrize("kind", UPLOADS)
def test_any_file_that_the_command_reads_can_be_sent(service, kind):
    write, query = UPLOADS[kind]
    assert upload(service, write, **query).json()["counts"] == COUNTS


def test_a_file_of_several_targets_lists_them(service):
    reply = upload(service, lambda f: np.save(f, SERIES), units="dbsm", window=32, model="flyers")
    assert reply.json()["names"] == ["0 to 31", "32 to 63"]
    assert reply.json()["class_name"] == ["drone", "drone"]
    rcs_routes.RcsResult.model_validate(reply.json())
    reply = upload(service, lambda f: savemat(f, {"share": np.divide(COUNTS, 64)}), observations=3)
    assert reply.json()["reason"] == "too few observations"


def write_workbook(file):
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")


def write_damaged_mat(file, kind, size):
    """A MAT file whose numbers are said to be of that type, and to fill that many bytes."""
    savemat(file, {"rcs_dbsm": SERIES})
    file.seek(-SERIES.nbytes - 8, io.SEEK_END)
    file.write(struct.pack("<II", kind, size))


REFUSED_UPLOADS = {
    "more than fits in memory": lambda file: write_damaged_mat(file, 9, 1 << 31),
    "save the sheet as CSV": write_workbook,
    "save its table as CSV": lambda file: file.write(bytes(range(256))),
    "over the limit": lambda file: write_h5(file, shape=(1 << 40,), dtype="f4", chunks=(64,)),
    "in another file": lambda file: write_h5(file, shape=(64,), dtype="u1", external=__file__),
    "damaged": lambda file: file.write(b"\x89HDF\r\n\x1a\n" + bytes(99)),
    "is damaged": lambda file: write_damaged_mat(file, 0, SERIES.nbytes),  # it crashes SciPy
}


@pytest.mark.parametrize("cause", REFUSED_UPLOADS)
def test_bad_uploads_name_their_cause(service, cause):
    reply = upload(service, REFUSED_UPLOADS[cause])
    assert reply.is_client_error
    assert cause in reply.json()["detail"]


def test_the_documented_examples_are_answered(service):
    described = service.get(service.base_url.join("/openapi.json")).json()
    route = described["paths"]["/v1/rcs/classify"]["post"]
    query = {one["name"]: one["example"] for one in route["parameters"] if "example" in one}
    bodies = route["requestBody"]["content"]
    replies = [service.post("/classify", params=query, json=bodies["application/json"]["example"])]
    for kind in "text/csv", "text/plain":
        sent = {"content": bodies[kind]["example"], "headers": {"Content-Type": kind}}
        replies.append(service.post("/classify", params=query, **sent))
    assert [reply.json()["class_name"] for reply in replies] == ["square"] * 3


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
    "goes in the body": {"json": {"counts": COUNTS}, "params": {"range_m": 20}},
    "different models": {"json": {"counts": COUNTS, "model": "ann"}, "params": {"model": "knn"}},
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
        "import sys, seaspike_app.server, seaspike_app.rcs.routes as routes\n"
        "[model.to_dict() for model in routes._Classifier(None).models.values()]\n"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"numba", "onnxruntime"} & set(loaded)


async def test_a_reader_that_overruns_is_ended_and_replaced(monkeypatch):
    np.save(file := io.BytesIO(), SERIES)
    asked = file.getvalue(), "rcs_dbsm.npy", ReadOptions()
    with monkeypatch.context() as patch:
        patch.setattr(reader, "MAX_SECONDS", 1e-5)
        with pytest.raises(LimitError, match="took over"):
            await uploads.read_upload(*asked)
    np.testing.assert_array_equal((await uploads.read_upload(*asked)).values, [SERIES])
    (kept,) = uploads._idle
    kept.communicate()  # as when the service ends
    assert uploads._idle.pop().returncode == 0
