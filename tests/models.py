"""Small models whose masks are known: each marks what is bright."""

import json
import sys

import numpy as np
import onnx
import safetensors.torch
from onnx import TensorProto, helper, numpy_helper

from inference.networks import architectures
from inference.networks.cards import Card
from inference.networks.folders import write_model

AS_IT_IS = {"intensity": "fixed"}


def write_onnx(path, kernel, bias, shape=None, **saving):
    """One convolution that keeps the size."""
    open_sides = [1, 1, *"xyz"[: kernel.ndim - 2]]
    pads = [side // 2 for side in kernel.shape[2:]] * 2
    graph = helper.make_graph(
        [helper.make_node("Conv", ["scan", "kernel", "bias"], ["scores"], pads=pads)],
        "liver",
        [helper.make_tensor_value_info("scan", TensorProto.FLOAT, shape or open_sides)],
        [helper.make_tensor_value_info("scores", TensorProto.FLOAT, None)],
        [
            numpy_helper.from_array(kernel.astype("float32"), "kernel"),
            numpy_helper.from_array(bias.astype("float32"), "bias"),
        ],
    )
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path, **saving)
    return path


def write_card(path, **keys):
    path.write_text(json.dumps({"modalities": ["CT"], "preprocessing": AS_IT_IS, **keys}))
    return path


def write_threshold(folder, level=0, **keys):
    """A model folder that marks what is above `level`."""
    folder.mkdir(parents=True, exist_ok=True)
    path = write_onnx(folder / "model.onnx", np.ones((1, 1, 1, 1, 1)), np.array([-level]))
    keys = {"modalities": ["CT"], "preprocessing": AS_IT_IS, **keys}
    write_model(folder, Card(name=folder.name, kind="onnx", **keys), path.read_bytes())
    return folder


def write_untrained(folder, architecture, options, **keys):
    shape = architectures.read_options(architecture, options)
    network = shape.build().eval()
    steps = {"dimensions": shape.dimensions, "multiple": shape.multiple}
    keys = {"modalities": ["CT"], "options": options, "preprocessing": steps, **keys}
    card = Card(name=folder.name, architecture=architecture, **keys)
    write_model(folder, card, safetensors.torch.save(network.state_dict()))
    return network


def python(script, *arguments):
    """A command's arguments. It starts quickly, with the standard library alone."""
    return [sys.executable, "-I", "-S", "-c", script, *map(str, arguments)]


def copying(mask):
    """A command that answers every scan with this file."""
    return python("import shutil, sys; shutil.copy(*sys.argv[2:])", "{image}", mask, "{mask}")
