"""Which plot is whose, and whether each track is of anything at all.

This is joint integrated probabilistic data association, with the probabilities found by belief
propagation (Williams and Lau, 2014), whose cost is linear in the pairs that pass the gate. Each
track then takes at most one plot and each plot goes to at most one track, so that tracks side by
side are not drawn together.
"""

from math import exp, log, sqrt

import numpy as np
from numpy.typing import NDArray

from seaspike.kernels.compiling import inner_kernel, lean_kernel
from seaspike.kernels.search import count_under
from seaspike.tracking import filters
from seaspike.tracking.filters import Matrix
from seaspike.tracking.rows import CHOICES, Row, Rows

# Probabilities, for one scan.
DETECTION = 0.9  # of a plot from a target that has not faded
FADE, RETURN = 0.02, 0.15
SURVIVAL, HIDDEN_SURVIVAL = 0.998, 0.96
# Wakes and reflections make short trains of plots, so a track earns its right to coast.
PROVEN_EVIDENCE, EVIDENCE_MEMORY = 40.0, 0.9
UNPROVEN_DEATH, UNPROVEN_HIDDEN_DEATH = 0.02, 0.8
CLUMPING = 1.75  # false plots lie nearer to one another than their mean density says
LEAST_ODDS = 1e-3
MOST_TRIED = 512  # plots in one gate; among so many, none could stand out
PROPAGATIONS = 8
SETTLED_HITS = 6  # after which a track's velocity can be trusted through a merged echo


@inner_kernel
def _error(track: Row, plot: Row) -> Matrix:
    """A plot's error as this track's. A part of a hull, or more than one, lies off its centre."""
    own, seen = track["spread"], plot["spread"]
    size, seen_size = sqrt(own[0] + own[2]), sqrt(seen[0] + seen[2])
    larger = own if size > seen_size else seen
    share = 0.02 + 1.5 * ((size - seen_size) / (max(size, seen_size) + 1e-9)) ** 2
    error = plot["error"]
    return error[0] + share * larger[0], error[1] + share * larger[1], error[2] + share * larger[2]


@inner_kernel
def gate(tracks: Rows, plots: Rows, east: NDArray[np.float64], spare: Rows, axes: int) -> None:
    """Predict each track near the beam, and list its likeliest plots. ``east`` is their x."""
    widest = 0.0
    for j in range(len(plots)):
        plot = plots[j]
        plot["claims"] = plot["owner_odds"] = 0.0
        plot["owner"] = -1
        plot["held"] = plot["covered"] = False
        widest = max(widest, plot["error"][0] + plot["spread"][0])
    for i in range(len(tracks)):
        track = tracks[i]
        track["choices"], track["partner"] = 0, -1
        if not track["near"]:
            continue
        if track["look_time"] > track["time"]:
            spare[0] = track
            filters.predict(track, spare[0], track["look_time"], axes)
            unproven = max(1 - track["evidence"] / PROVEN_EVIDENCE, 0.0)
            visible = track["visible"] * (SURVIVAL - unproven * UNPROVEN_DEATH)
            hidden = track["hidden"] * (HIDDEN_SURVIVAL - unproven * UNPROVEN_HIDDEN_DEATH)
            track["visible"] = visible * (1 - FADE) + hidden * RETURN
            track["hidden"] = visible * FADE + hidden * (1 - RETURN)
        seen = track["visible"] * DETECTION
        x, tried = track["state"][0], 0
        reach = 6 * sqrt(track["variance"][0] + track["spread"][0] + widest)
        for j in range(count_under(east, x - reach), count_under(east, x + reach)):
            plot = plots[j]
            dy = plot["y"] - track["state"][1]
            span = track["variance"][2] + track["spread"][2] + plot["error"][2] + plot["spread"][2]
            if dy * dy > 36 * span or (plot["doubtful"] and not track["confirmed"]):
                continue
            if (tried := tried + 1) > MOST_TRIED:
                break
            error = _error(track, plot)
            if track["confirmed"] and not track["misses"]:
                own, bare = track["spread"], plot["error"]
                hull = own[0] + bare[0], own[1] + bare[1], own[2] + bare[2]
                plot["covered"] |= filters.squared_distance(plot["x"] - x, dy, hull) < 5
            fit = filters.likelihood(track, plot["x"], plot["y"], error) * _likeness(track, plot)
            odds = seen / (1 - seen) * fit / (CLUMPING * plot["density"])
            if odds > LEAST_ODDS:
                _list(track, j, odds)


@inner_kernel
def _likeness(track: Row, plot: Row) -> float:
    """An echo's strength varies from scan to scan, but a ship's is seldom that of a wave."""
    if not plot["strength"] > 0 or not track["strength"] > 0:
        return 1.0
    return 0.02 + exp(-(log(plot["strength"] / track["strength"]) ** 2) / 2)


@inner_kernel
def _list(track: Row, plot: int, odds: float) -> None:
    k = min(track["choices"], CHOICES - 1)
    if track["choices"] == CHOICES and odds <= track["odds"][k]:
        return
    track["choices"] = k + 1
    while k and track["odds"][k - 1] < odds:
        track["odds"][k], track["plots"][k] = track["odds"][k - 1], track["plots"][k - 1]
        k -= 1
    track["odds"][k], track["plots"][k] = odds, plot


@inner_kernel
def _contested(track: Row, k: int, plots: Rows) -> float:
    """The odds of a track's k-th choice, allowing for other tracks' claims on it."""
    others = max(plots[track["plots"][k]]["claims"] - track["claims"][k], 0.0)
    return float(track["odds"][k] / (1 + others))


@lean_kernel
def assign(tracks: Rows, plots: Rows, odds: NDArray[np.float64]) -> None:
    """Settle the claims on each plot, and give it an owner. ``odds`` is space for CHOICES."""
    for propagation in range(PROPAGATIONS + 1):
        for i in range(len(tracks)):
            track = tracks[i]
            total, best = 1.0, 0
            for k in range(track["choices"]):
                if propagation == 0:
                    track["claims"][k] = 0.0
                odds[k] = _contested(track, k, plots)
                total += odds[k]
                best = k if odds[k] > odds[best] else best
            for k in range(track["choices"]):
                plot = plots[track["plots"][k]]
                if propagation < PROPAGATIONS:
                    claim = track["odds"][k] / max(total - odds[k], 1.0)
                    plot["claims"] += claim - track["claims"][k]
                    track["claims"][k] = claim
                elif k == best and odds[k] / total > plot["owner_odds"]:
                    plot["owner"], plot["owner_odds"] = i, odds[k] / total
    for i in range(len(tracks)):
        track = tracks[i]
        if not track["choices"]:
            continue
        for k in range(track["choices"]):
            plot = plots[track["plots"][k]]
            if not track["due"] and (plot["owner"] < 0 or not tracks[plot["owner"]]["due"]):
                plot["held"] = True
        _pair(tracks, i, plots)


@inner_kernel
def _own_choice(track: Row, row: int, plots: Rows) -> int:
    for k in range(track["choices"]):
        if plots[track["plots"][k]]["owner"] == row:
            return k
    return -1


@inner_kernel
def _pair(tracks: Rows, row: int, plots: Rows) -> None:
    """A settled track whose likeliest plot went to another has probably merged with it."""
    track = tracks[row]
    owner = plots[track["plots"][0]]["owner"]
    if owner < 0 or track["odds"][0] < 1 or _own_choice(track, row, plots) >= 0:
        return
    other = tracks[owner]
    settled = min(track["hits"], other["hits"]) >= SETTLED_HITS
    free = track["partner"] < 0 and other["partner"] < 0
    if settled and free and track["confirmed"] and other["confirmed"]:
        track["partner"], other["partner"] = owner, row


@inner_kernel
def update(tracks: Rows, plots: Rows, gain: NDArray[np.float64]) -> None:
    """Correct each track that is due, and the probability that it exists."""
    for i in range(len(tracks)):
        track = tracks[i]
        if not track["due"]:
            continue
        own, total = _own_choice(track, i, plots), 1.0
        if track["partner"] >= 0:
            if own < 0:
                _share(track, tracks[track["partner"]], plots[track["plots"][0]], gain)
            continue
        for k in range(track["choices"]):
            if k == own or plots[track["plots"][k]]["owner"] < 0:
                total += _contested(track, k, plots)
        unseen = total * (1 - track["visible"] * DETECTION)
        missed = track["visible"] * (1 - DETECTION) / unseen
        track["hidden"] /= unseen
        track["visible"] = 1 - 1 / total + missed
        track["misses"] += 1
        if own < 0:
            continue
        plot = plots[track["plots"][own]]
        hit = _contested(track, own, plots) / total
        trust = hit / (hit + missed + track["hidden"])
        filters.correct(track, plot["x"], plot["y"], _error(track, plot), trust, gain)
        if trust > 0.5:
            track["evidence"] = EVIDENCE_MEMORY * track["evidence"] + log(total)
            track["hits"] += 1
            track["misses"], track["inland"] = 0, plot["inland"]
            rate = max(1 / track["hits"], 0.15)
            track["strength"] += rate * (plot["strength"] - track["strength"])
            for n in range(3):
                track["spread"][n] += rate * (plot["spread"][n] - track["spread"][n])


@inner_kernel
def _share(track: Row, other: Row, plot: Row, gain: NDArray[np.float64]) -> None:
    """Move two tracks alike, by how far their one plot lies from between them.

    Each keeps its own velocity, since the plot may lie anywhere along the line that joins them.
    """
    dx, dy = other["state"][0] - track["state"][0], other["state"][1] - track["state"][1]
    xx, xy, yy = _error(other, plot)
    error = 2 * xx + dx * dx / 2, 2 * xy + dx * dy / 2, 2 * yy + dy * dy / 2
    for side in range(2):
        one, half = (other, 0.5) if side else (track, -0.5)
        if one["due"]:
            filters.correct(one, plot["x"] + half * dx, plot["y"] + half * dy, error, 1.0, gain)
    other["misses"] = 0
    other["visible"], other["hidden"] = 1.0, 0.0
    track["misses"] += 1
    track["visible"] *= 0.96  # so that a second track on one target ends
