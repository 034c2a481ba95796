"""Turning a torch module into the ONNX that ``seaspike.networks`` runs."""

import logging
import warnings
from pathlib import Path

import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass
from torch import nn


def to_onnx(model: nn.Module, features: int) -> bytes:
    """A self-contained model from float32 (batch, features) to the module's one output."""
    # The exporter logs each torchvision operator that it lacks, and warns of torch's own calls.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        program = torch.onnx.export(
            model.eval(),
            (torch.ones(2, features),),
            input_names=["features"],
            output_names=["output"],
            dynamic_shapes=({0: "batch"},),
            verbose=False,
        )
    assert program is not None
    ClearMetadataAndDocStringPass()(program.model)  # it holds stack traces, with local paths
    return bytes(program.model_proto.SerializeToString())


def export(model: nn.Module, features: int, path: Path) -> None:
    """Write ``to_onnx`` to a file, which is replaced only by a complete model."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    partial.write_bytes(to_onnx(model, features))
    partial.replace(path)
