"""A model of users' own classes, and its file: an .npz of plain arrays, with a version."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from seaspike.errors import InputError
from seaspike.files.faults import reading
from seaspike.rcs.features import feature_count, features
from seaspike.rcs.histograms import Bins
from seaspike.rcs.model import Model, softmax

FORMAT, VERSION = "seaspike-rcs-model", 1

Layer = tuple[NDArray[np.float32], NDArray[np.float32]]


@dataclass(frozen=True)
class Learned:
    """Dense layers, each (weights, biases), from `features` to logits, with ReLU between them."""

    classes: tuple[str, ...]
    bins: Bins
    window: int
    layers: list[Layer]

    def logits(
        self, shares: NDArray[np.float32], observations: NDArray[np.float64]
    ) -> NDArray[np.float32]:
        """A row for each histogram."""
        state = features(shares, observations, np.full(len(shares), np.nan))
        for depth, (weights, biases) in enumerate(self.layers):
            state = (np.maximum(state, 0) if depth else state) @ weights + biases
        return state

    def model(self, name: str) -> Model:
        """This network, ready for `classify`."""
        return Model(
            name,
            f"Learned from measured series, in windows of {self.window} observations.",
            self.classes,
            self.bins,
            self.window,
            lambda shares, observations, _: softmax(self.logits(shares, observations)),
        )

    def save(self, path: Path) -> None:
        """Write the file. One already there is replaced only by a complete model."""
        arrays: dict[str, Any] = {
            "format": FORMAT,
            "version": VERSION,
            "classes": self.classes,
            "bin_edges_dbsm": self.bins.edges_dbsm,
            "window": self.window,
        }
        for depth, (weights, biases) in enumerate(self.layers):
            arrays |= {f"weights_{depth}": weights, f"biases_{depth}": biases}
        partial = path.with_name(f".{path.name}.partial")
        with partial.open("wb") as file:
            np.savez(file, **arrays)
        partial.replace(path)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read and check a file."""
        with reading(f"model {path.name}"), path.open("rb") as file:
            arrays = dict(np.load(file, allow_pickle=False)) if is_archive(path) else {}
            if str(arrays.get("format")) != FORMAT:
                raise InputError(f"{path} is not a model from `seaspike rcs train`")
            if arrays["version"] != VERSION:
                raise InputError(
                    f"{path} is a model of version {arrays['version']}, and this seaspike reads "
                    f"version {VERSION}"
                )
            edges, classes = arrays["bin_edges_dbsm"], tuple(map(str, arrays["classes"]))
            bins = Bins(float(edges[0]), float(edges[-1]), len(edges) - 1)
            layers, width = [], feature_count(bins.count)
            for depth in range(sum(name.startswith("weights_") for name in arrays)):
                weights, biases = arrays[f"weights_{depth}"], arrays[f"biases_{depth}"]
                if (
                    weights.shape != (width, *biases.shape)
                    or not np.isfinite(weights + biases).all()
                ):
                    raise ValueError(f"layer {depth} does not fit, or is not finite")
                layers.append((weights.astype(np.float32), biases.astype(np.float32)))
                width = len(biases)
            if width != len(classes) or arrays["window"] < 1:
                raise ValueError("its classes or window do not fit its layers")
            return cls(classes, bins, int(arrays["window"]), layers)


def is_archive(path: Path) -> bool:
    """Whether a file starts as an .npz does."""
    with path.open("rb") as file:
        return file.read(4) == b"PK\x03\x04"
