"""A worker that says it is ready has nothing left to compile."""

import gc
import json
import subprocess
import sys
from pathlib import Path
from typing import get_args

import numpy as np


def compiled():
    from numba.core.dispatcher import Dispatcher

    kernels = (thing for thing in gc.get_objects() if issubclass(type(thing), Dispatcher))
    return {f"{k.__name__}{signature}" for k in kernels for signature in k.signatures}


def compiled_after_warm_up():
    import seaspike_app
    from seaspike import Detector, Sea, Target
    from seaspike.settings import Estimator, Method
    from seaspike.warming import warm_up
    from seaspike_workers.detection import StreamDetector
    from seaspike_workers.jobs import Job, Layout

    warm_up()
    ready = compiled()
    assert ready
    numbers = np.random.default_rng(0).integers(1, 40, 2 * 40 * 512)
    numbers[1000:1100], numbers[9000:9002] = 0, 250
    formats = {"cf32_le": "<f4", "cf64_be": ">f8", "ci16_le": "<i2", "cu8": "u1"}
    cases = [(Layout(name, 512), dtype, {}) for name, dtype in formats.items()]
    cases += [(Layout("<c8", None, (40, 512), fortran_order=True), "<f4", {})]
    for values, dtype in [("power", "<f8"), ("amplitude", "<f4"), ("db", "<i2")]:
        cases += [(Layout(dtype, None, (80, 512)), dtype, {"values": values})]
    choices = [{"method": name} for name in get_args(Method)]
    choices += [{"estimator": name} for name in get_args(Estimator)]
    choices += [{"shape": 2}, {"reference_cells": 16, "eps": 1}, {"azimuth_step_deg": 3}]
    cases += [(Layout("cf32_le", 512), "<f4", settings) for settings in choices]
    for layout, dtype, settings in cases:
        for task in ("process", "detect", "shape"):
            samples = numbers.astype(dtype).tobytes()
            job = Job(task, layout, watched=True)
            StreamDetector("a", None).answer(job, samples, json.dumps(settings).encode())
    steep = numbers.reshape(80, 512) * (1 + 1e5 / np.arange(3, 515) ** 2)
    job = Job("process", Layout("rf64_le", 512))
    StreamDetector("a", None).answer(job, steep.tobytes(), b'{"values": "amplitude"}')
    model = str(Path(seaspike_app.__file__).parent / "demo/models/harbour.npz")
    named = {"track": True, "range_step_m": 5, "prf_hz": 100, "radar_constant_db": 100}
    detector = Detector(**named, range_start_m=500, rcs_model=model)
    for seed in range(12):
        detector.process(Sea(5).frames(100, 256, [Target(99, 40, fluctuating=False)], seed=seed))
    assert detector.tracks[0].class_name
    return sorted(compiled() - ready)


def test_no_job_compiles_a_kernel():
    fresh = subprocess.run([sys.executable, __file__], capture_output=True, text=True)
    assert fresh.stdout.strip() == "[]", fresh.stdout + fresh.stderr


def test_a_worker_that_had_to_compile_starts_again_but_only_once():
    script = """
from seaspike_workers import process, worker
print("start", flush=True)
worker.load_kernels, worker.Worker.run = lambda: True, lambda *_: print("work")
process.run("redis://127.0.0.1:1", "info", None)
"""
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert ran.stdout.split() == ["start", "start", "work"], ran.stderr


if __name__ == "__main__":
    print(compiled_after_warm_up())
