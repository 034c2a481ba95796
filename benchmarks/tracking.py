"""``Tracker`` beside Stone Soup, its growth with the scene, and video to tracks beside SciPy.

python -m benchmarks.tracking [PLOTS.npz]

The file, in place of the simulated crowd, holds ``time`` (scans), ``plots`` (rows of scan, east and
north) and ``accuracy_m``.
"""

import os
import sys
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta
from time import perf_counter, thread_time
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

import seaspike
from seaspike_models.report import table

Scans = list[tuple[float, NDArray[np.float64], NDArray[np.float64]]]

ACCURACY_M = 10.0
SCAN_S = 2.5
WARM_SCANS, TIMED_SCANS = 10, 8


def crowd(boats: int, false_plots: int, scans: int = 40) -> Scans:
    """Boats on straight courses, seen nine times in ten, one to a square kilometre."""
    rng, side_m = np.random.default_rng(0), 1000 * boats**0.5
    start = rng.uniform(0, side_m, (2, boats))
    course, speed = rng.uniform(0, 2 * np.pi, boats), rng.uniform(2, 15, boats)
    velocity = speed * np.array([np.sin(course), np.cos(course)])
    found = []
    for time in SCAN_S * np.arange(scans):
        seen = rng.normal(start + velocity * time, ACCURACY_M)[:, rng.random(boats) < 0.9]
        found.append((time, *np.hstack([seen, rng.uniform(0, side_m, (2, false_plots))])))
    return found


def ours(scans: Scans, accuracy_m: float) -> tuple[float, int]:
    """CPU milliseconds a scan, and the tracks at the end."""
    seaspike.Tracker().update(*scans[0])
    tracker, start = seaspike.Tracker(accuracy_m), thread_time()
    for scan in scans:
        tracker.update(*scan)
    return 1e3 * (thread_time() - start) / len(scans), len(tracker.tracks)


def stone_soup(scans: Scans, accuracy_m: float) -> tuple[float, int]:
    """Global nearest neighbour with k-d tree gating, which confirms a track on its third plot."""
    from stonesoup.dataassociator.neighbour import GNNWith2DAssignment
    from stonesoup.dataassociator.tree import DetectionKDTreeMixIn
    from stonesoup.deleter.time import UpdateTimeStepsDeleter
    from stonesoup.hypothesiser.distance import DistanceHypothesiser
    from stonesoup.initiator.simple import MultiMeasurementInitiator
    from stonesoup.measures import Mahalanobis
    from stonesoup.models.measurement.linear import LinearGaussian
    from stonesoup.models.transition import linear
    from stonesoup.predictor.kalman import KalmanPredictor
    from stonesoup.tracker.simple import MultiTargetTracker
    from stonesoup.types.detection import Detection
    from stonesoup.types.state import GaussianState
    from stonesoup.updater.kalman import KalmanUpdater

    class Associator(DetectionKDTreeMixIn, GNNWith2DAssignment):
        pass

    sensor = LinearGaussian(4, (0, 2), accuracy_m**2 * np.eye(2))
    motion = linear.CombinedLinearGaussianTransitionModel([linear.ConstantVelocity(0.5)] * 2)
    predictor, updater = KalmanPredictor(motion), KalmanUpdater(sensor)
    hypothesiser = DistanceHypothesiser(predictor, updater, Mahalanobis(), missed_distance=3.5)
    associator = Associator(
        hypothesiser=hypothesiser, predictor=predictor, updater=updater, max_distance=100
    )
    initiator = MultiMeasurementInitiator(
        prior_state=GaussianState(np.zeros(4), np.diag([0, 100, 0, 100])),
        measurement_model=sensor,
        deleter=UpdateTimeStepsDeleter(1),
        data_associator=associator,
        updater=updater,
        min_points=3,
    )
    detections = []
    for time, east, north in scans:
        stamp = datetime(2000, 1, 1) + timedelta(seconds=time)
        places = np.column_stack([east, north])
        detections.append((stamp, {Detection(place, stamp, sensor) for place in places}))
    tracker = MultiTargetTracker(
        initiator, UpdateTimeStepsDeleter(4), detections, associator, updater
    )
    start = thread_time()
    *_, (_, tracks) = tracker
    return 1e3 * (thread_time() - start) / len(scans), len(tracks)


def scipy_script(video: NDArray[np.uint8]) -> Any:
    """Cell averaging with a guard, and labels for what passes. It makes no tracks."""
    levels = video.astype(np.float32)
    wide, guard = (ndimage.uniform_filter1d(levels, cells, axis=1) for cells in (69, 5))
    return ndimage.label(levels > (69 * wide - 5 * guard) / 64 + 30)


def timed(work: Callable[[Any], object], messages: list[Any]) -> tuple[float, float]:
    """CPU seconds for all, and elapsed seconds for the slowest. The CPU clock is slow to read."""
    start, stamps = thread_time(), [perf_counter()]
    for message in messages:
        work(message)
        stamps.append(perf_counter())
    return thread_time() - start, np.diff(stamps).max()


def video_row(name: str, scene: seaspike.Scene, spokes: int) -> list[str]:
    """Nanoseconds a cell, on a warm stream."""
    settings = scene.settings | {"radar_constant_db": None, "db_per_count": None}
    tracking, plain = seaspike.Detector(track=True, **settings), seaspike.Detector(**settings)
    seconds, slowest = np.zeros(3), 0.0
    for scan in range(WARM_SCANS + TIMED_SCANS):
        firsts = range(scan * scene.radar.spokes, (scan + 1) * scene.radar.spokes, spokes)
        messages = [scene.spokes(first, spokes) for first in firsts]
        whole, longest = timed(lambda m: tracking.process(m.samples, **m.fields), messages)
        detecting, _ = timed(lambda m: plain.process(m.samples, **m.fields), messages)
        script, _ = timed(lambda m: scipy_script(m.samples), messages)
        if scan >= WARM_SCANS:
            seconds += whole, detecting, script
            slowest = max(slowest, longest)
    whole, detecting, script = 1e9 * seconds / TIMED_SCANS / scene.radar.spokes / scene.radar.cells
    snapshot_ms = 1e3 * timed(seaspike.Detector.to_bytes, [tracking])[0]
    figures = whole, detecting, script, script / whole, 1e3 * slowest, snapshot_ms
    snapshot_kb = len(tracking.to_bytes()) // 1000
    return [name, *(f"{x:.2f}" for x in figures), str(snapshot_kb), str(len(tracking.tracks))]


def beside_stone_soup() -> None:
    scans, accuracy_m = crowd(100, 200), ACCURACY_M
    if len(sys.argv) > 1:
        given = dict(np.load(sys.argv[1]))
        plots, accuracy_m = given["plots"], float(given["accuracy_m"])
        scans = [(t, *plots[plots[:, 0] == n, 1:].T) for n, t in enumerate(given["time"].tolist())]
    results = {"Tracker": ours(scans, accuracy_m), "Stone Soup": stone_soup(scans, accuracy_m)}
    fastest = results["Tracker"][0]
    rows = [[name, f"{ms:.2f}", f"{ms / fastest:.0f}", n] for name, (ms, n) in results.items()]
    print(table(["tracker", "ms a scan", "times Tracker's", "tracks"], rows))


def growth() -> None:
    rows = []
    for boats in 20, 100, 500, 2000:
        ms, tracks = ours(crowd(boats, round(4.1 * boats), 25), ACCURACY_M)
        rows.append([boats, 5 * boats, f"{ms:.2f}", f"{200 * ms / boats:.2f}", tracks])
    print(table(["boats", "plots a scan", "ms a scan", "us a plot", "tracks"], rows), end="\n\n")


def video() -> None:
    harbour = seaspike.harbour(radar=seaspike.Radar(range_step_m=3.75))
    routes = np.random.default_rng(0).uniform([-3300, -3000, 5, 0], [3300, 600, 5, 360], (250, 4))
    fleet = [seaspike.Vessel("trawler", seaspike.Route(*route)) for route in routes.tolist()]
    cut = replace(harbour, radar=replace(harbour.radar, output="thresholded"))
    rows = [
        video_row("log, 32 spokes a message", harbour, 32),
        video_row("log, 250 vessels in 1% of cells", replace(harbour, vessels=fleet), 32),
        video_row("log, a scan a message", harbour, 2048),
        video_row("log, from a ship", replace(harbour, own=seaspike.Route(0, 0, 6, 100)), 32),
        video_row("thresholded", cut, 32),
    ]
    heads = ["to tracks, ns a cell", "to detections", "SciPy script", "times faster"]
    heads += ["slowest message, ms", "snapshot, ms", "snapshot, kB", "tracks"]
    print(table(["8-bit video, 2048 x 1024", *heads], rows), end="\n\n")


if __name__ == "__main__":
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:1])
    video()
    growth()
    beside_stone_soup()  # last, since its many objects slow every later garbage collection
