"""From a model to its ONNX file, and from the file back to the model's weights."""

import io
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import nn


def export(model: nn.Module, outputs: dict[str, dict], *, half: bool = False) -> onnx.ModelProto:
    """Trace a model whose input is ``samples``. `outputs` names each output's axes that vary.

    With `half`, large weights are stored in 16 bits, which ONNX Runtime widens once as it loads.
    """
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            model.eval(),
            (torch.randn(12_800),),
            file,
            input_names=["samples"],
            output_names=list(outputs),
            dynamic_axes={"samples": {0: "n"}} | outputs,
            opset_version=17,
            dynamo=False,
            do_constant_folding=False,  # which would store large tables, and rename the weights
        )
    saved = onnx.load_from_string(file.getvalue())
    if half:
        _halve(saved.graph)
    return saved


def _halve(graph: onnx.GraphProto) -> None:
    casts = []
    for tensor in graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT and np.prod(tensor.dims) > 2048:
            name, values = tensor.name, numpy_helper.to_array(tensor)
            tensor.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}/half"))
            casts.append(helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT))
    nodes = [*casts, *graph.node]
    for node in nodes:
        node.name = ""
    del graph.node[:]
    graph.node.extend(nodes)


def read_weights(path: Path, prefix: str) -> dict[str, torch.Tensor]:
    """Give the tensors that an exported file stores, each by its name less `prefix`."""
    return {
        tensor.name.removeprefix(prefix).removesuffix("/half"): torch.tensor(
            numpy_helper.to_array(tensor)
        )
        for tensor in onnx.load(path).graph.initializer
    }


def load_weights(model: nn.Module, path: Path, prefix: str = "model.") -> None:
    """Give a model the weights of its exported file, whose names start with `prefix`."""
    stored, own = read_weights(path, prefix), model.state_dict()
    # Batch normalisation's counters are not exported, and nothing uses them.
    names = [name for name in own if "num_batches" not in name]
    if any(name not in stored for name in names):
        raise SystemExit(f"{path} has other layers than this script; start from the shipped file")
    model.load_state_dict(own | {name: stored[name] for name in names})
