"""A track's filter: interacting multiple models (Blom and Bar-Shalom, 1988).

Each mode is a Kalman filter of (x, y, vx, vy) at constant speed, disturbed by white acceleration.
The modes are: still, a held course, a turn to port and one to starboard, a fast boat's hard turn
each way, and any other manoeuvre. Only a mode that turns can coast round a bend through a fade.
"""

from math import cos, exp, pi, sin, sqrt

import numpy as np
from numpy.typing import NDArray

from seaspike.kernels.compiling import inner_kernel
from seaspike.tracking.rows import MODES, Row

STILL, STEADY = 0, 1
ACCELERATION = np.array([0.0, 0.004, 0.2, 0.2, 3.0, 3.0, 8.0])  # spectral density, m^2/s^3
TURN_RAD_S = np.radians([0.0, 0.0, 3.5, -3.5, 10.0, -10.0, 0.0])  # anticlockwise
SWING = 0.02  # how a moored target's place wanders, m^2/s
FIRST_MODE = np.array([0.2, 0.5, 0.1, 0.1, 0.001, 0.001, 0.098])
FIRST_SPEED_MPS = np.array([0.0, 6.0, 9.0, 9.0, 13.0, 13.0, 13.0])  # rms on each axis
SWITCHES_PER_S = np.array(  # from the row's mode to the column's
    [
        [0.0, 0.0, 0.001, 0.001, 0.0, 0.0, 0.0003],
        [0.001, 0.0, 0.003, 0.003, 0.0003, 0.0003, 0.001],
        [0.002, 0.025, 0.0, 0.005, 0.002, 0.0, 0.006],
        [0.002, 0.025, 0.005, 0.0, 0.0, 0.002, 0.006],
        [0.0, 0.02, 0.01, 0.0, 0.0, 0.0, 0.015],
        [0.0, 0.02, 0.0, 0.01, 0.0, 0.0, 0.015],
        [0.0, 0.004, 0.007, 0.007, 0.003, 0.003, 0.0],
    ]
)
Four = tuple[float, float, float, float]
Matrix = tuple[float, float, float]


@inner_kernel
def start(track: Row, plot: Row, axes: int) -> None:
    """Begin at a plot. With one axis, nothing moves in y."""
    means, covariances, error = track["means"], track["covariances"], plot["error"]
    for m in range(MODES):
        track["mode"][m] = FIRST_MODE[m]
        for i in range(4):
            means[m, i] = 0.0
            for j in range(4):
                covariances[m, i, j] = 0.0
        means[m, 0], means[m, 1] = plot["x"], plot["y"]
        covariances[m, 0, 0], covariances[m, 1, 1] = error[0], error[2]
        covariances[m, 0, 1] = covariances[m, 1, 0] = error[1]
        for axis in range(axes):
            covariances[m, 2 + axis, 2 + axis] = FIRST_SPEED_MPS[m] ** 2
    track["time"] = plot["time"]
    combine(track)


@inner_kernel
def predict(track: Row, before: Row, time: float, axes: int) -> None:
    """Move on to a later time. ``before`` is a copy of the track."""
    dt = time - before["time"]
    _mix(track, before, min(dt, 20.0))
    means, covariances = track["means"], track["covariances"]
    for m in range(MODES):
        p = covariances[m]
        turn = TURN_RAD_S[m] * dt * (axes - 1)
        along, aside = (sin(turn) / turn, (1 - cos(turn)) / turn) if turn else (1.0, 0.0)
        motion = (
            (0.0, 0.0, 0.0, 0.0) if m == STILL else (dt * along, dt * aside, cos(turn), sin(turn))
        )
        x = means[m]
        x[0], x[1], x[2], x[3] = _move(x[0], x[1], x[2], x[3], motion)
        for i in range(4):
            p[0, i], p[1, i], p[2, i], p[3, i] = _move(p[0, i], p[1, i], p[2, i], p[3, i], motion)
        for i in range(4):
            p[i, 0], p[i, 1], p[i, 2], p[i, 3] = _move(p[i, 0], p[i, 1], p[i, 2], p[i, 3], motion)
        for a in range(axes):
            q = ACCELERATION[m] * dt
            p[a, a] += q * dt * dt / 3 + SWING * dt
            p[a, a + 2] += q * dt / 2
            p[a + 2, a] += q * dt / 2
            p[a + 2, a + 2] += q
    track["time"] = time
    combine(track)


@inner_kernel
def _move(x: float, y: float, vx: float, vy: float, motion: Four) -> Four:
    """The transition matrix times a vector: along an arc, and the velocity turned with it."""
    along, aside, c, s = motion
    return (
        x + along * vx - aside * vy,
        y + along * vy + aside * vx,
        c * vx - s * vy,
        s * vx + c * vy,
    )


@inner_kernel
def _mix(track: Row, before: Row, dt: float) -> None:
    """Give each mode its share of those that may have switched to it."""
    means, covariances = track["means"], track["covariances"]
    old_means, old_covariances = before["means"], before["covariances"]
    for m in range(MODES):
        leaving = 0.0
        for k in range(MODES):
            leaving += SWITCHES_PER_S[m, k] * dt
        total = before["mode"][m] * (1 - leaving) + 1e-12
        for k in range(MODES):
            arriving = before["mode"][k] * SWITCHES_PER_S[k, m] * dt
            if arriving == 0:
                continue
            total += arriving
            w = arriving / total
            for i in range(4):
                for j in range(4):
                    apart = (old_means[k, i] - means[m, i]) * (old_means[k, j] - means[m, j])
                    change = old_covariances[k, i, j] - covariances[m, i, j] + (1 - w) * apart
                    covariances[m, i, j] += w * change
            for i in range(4):
                means[m, i] += w * (old_means[k, i] - means[m, i])
        track["mode"][m] = total


@inner_kernel
def combine(track: Row) -> None:
    """Set the state and variance over all modes."""
    mode, means, covariances = track["mode"], track["means"], track["covariances"]
    state, variance = track["state"], track["variance"]
    for i in range(4):
        state[i] = 0.0
        for m in range(MODES):
            state[i] += mode[m] * means[m, i]
    for n in range(3):
        i, j = n // 2, (n + 1) // 2
        variance[n] = 0.0
        for m in range(MODES):
            apart = (means[m, i] - state[i]) * (means[m, j] - state[j])
            variance[n] += mode[m] * (covariances[m, i, j] + apart)


@inner_kernel
def squared_distance(dx: float, dy: float, covariance: Matrix) -> float:
    """Mahalanobis's."""
    xx, xy, yy = covariance
    return (yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy) / (xx * yy - xy * xy)


@inner_kernel
def _innovation(track: Row, m: int, error: Matrix) -> Matrix:
    p = track["covariances"]
    return p[m, 0, 0] + error[0], p[m, 0, 1] + error[1], p[m, 1, 1] + error[2]


@inner_kernel
def _mode_likelihood(track: Row, m: int, x: float, y: float, error: Matrix) -> float:
    s, means = _innovation(track, m, error), track["means"]
    distance = squared_distance(x - means[m, 0], y - means[m, 1], s)
    area = 2 * pi * sqrt(s[0] * s[2] - s[1] * s[1])
    return float(track["mode"][m]) * exp(-min(distance, 400.0) / 2) / area


@inner_kernel
def likelihood(track: Row, x: float, y: float, error: Matrix) -> float:
    """The density, per square metre, of the track's plot at a place."""
    total = 0.0
    for m in range(MODES):
        total += _mode_likelihood(track, m, x, y, error)
    return total


@inner_kernel
def correct(
    track: Row, x: float, y: float, error: Matrix, trust: float, gain: NDArray[np.float64]
) -> None:
    """Take in a place that is the track's with probability ``trust``. ``gain`` is (4, 4) space."""
    total = likelihood(track, x, y, error)
    mode, means = track["mode"], track["means"]
    for m in range(MODES):
        hit = trust * _mode_likelihood(track, m, x, y, error) / total
        mode[m] = hit + (1 - trust) * mode[m] + 1e-12
        share, p = hit / mode[m], track["covariances"][m]
        xx, xy, yy = _innovation(track, m, error)
        dx, dy, determinant = x - means[m, 0], y - means[m, 1], xx * yy - xy * xy
        for i in range(4):
            gain[i, 0] = (p[i, 0] * yy - p[i, 1] * xy) / determinant
            gain[i, 1] = (p[i, 1] * xx - p[i, 0] * xy) / determinant
            gain[i, 2], gain[i, 3] = p[i, 0], p[i, 1]
        for i in range(4):
            step = gain[i, 0] * dx + gain[i, 1] * dy
            means[m, i] += share * step
            for j in range(i + 1):
                learned = gain[i, 0] * gain[j, 2] + gain[i, 1] * gain[j, 3]
                doubt = (1 - share) * step * (gain[j, 0] * dx + gain[j, 1] * dy)
                p[j, i] = p[i, j] = p[i, j] + share * (doubt - learned)
    combine(track)
