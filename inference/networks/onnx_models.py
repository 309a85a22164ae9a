"""An ONNX file as a network. It runs on the CPU, in ONNX Runtime."""

import os
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import onnxruntime
import torch
from torch import Tensor

from inference.errors import ImagingError
from inference.networks.cards import Card
from inference.networks.preprocessing import Preprocessing
from inference.networks.settings import Between, read_settings

_TOWARDS, _AWAY = "RAS", "LPI"


@dataclass(frozen=True)
class Options:
    """The `options` of an ONNX model's card."""

    axes: str = ""  # where the input's axes run, such as "SPL"; by default "RAS", or "RA" in 2D
    output: Literal["logits", "probabilities"] = "logits"
    channels: tuple[Annotated[int, Between(0, 1023)], ...] = ()  # together they are the liver


class OnnxNetwork:
    """Takes what a trained network takes, and gives the liver's logit."""

    def __init__(self, content: bytes, card: Card) -> None:
        self.options = read_settings(Options, card.options, "options")
        dimensions = Preprocessing.from_dict(card.preprocessing).dimensions
        axes = self.options.axes.upper() or _TOWARDS[:dimensions]
        order = [max(_TOWARDS.find(letter), _AWAY.find(letter)) for letter in axes]
        if sorted(order) != list(range(dimensions)):
            pairs = ", ".join(f"{_TOWARDS[i]} or {_AWAY[i]}" for i in range(dimensions))
            raise ImagingError(f"options.axes must hold, in any order: {pairs}")
        self.order = [0, 1, *(2 + axis for axis in order)]
        self.flips = [2 + _AWAY.index(letter) for letter in axes if letter in _AWAY]
        self.session = _session(content)
        inputs = self.session.get_inputs()
        if [each.type for each in inputs] != ["tensor(float)"]:
            raise ImagingError("the ONNX model must take one input, of float32")
        self.input = inputs[0]

    def __call__(self, batch: Tensor) -> Tensor:
        # One at a time, since most files were exported for a batch of one.
        items = torch.split(batch.flip(self.flips).permute(self.order), 1)
        liver = torch.cat([self._liver(self._answer(item)) for item in items])
        return liver.permute(*np.argsort(self.order)).flip(self.flips).logit(1e-7)

    def _answer(self, item: Tensor) -> Tensor:
        try:
            answer = self.session.run(None, {self.input.name: item.contiguous().numpy()})[0]
        except Exception:  # ONNX Runtime's errors share no other base
            raise ImagingError(
                f"the ONNX model, whose input is {self.input.shape}, failed on {list(item.shape)}: "
                "check the card's dimensions, shape, patch and multiple"
            ) from None
        if not isinstance(answer, np.ndarray) or answer.dtype.kind != "f":
            raise ImagingError("the ONNX model's first output must be floating-point scores")
        if answer.ndim != item.ndim:
            raise ImagingError(f"the ONNX model gave {list(answer.shape)} for {list(item.shape)}")
        return torch.from_numpy(answer).float()

    def _liver(self, scores: Tensor) -> Tensor:
        count = scores.shape[1]
        channels = sorted(set(self.options.channels)) or [min(1, count - 1)]
        if channels[-1] >= count or (count > 2 and not self.options.channels):
            raise ImagingError(
                f"the ONNX model gives {count} channels: list the liver's in options.channels, "
                "counting from 0"
            )
        if self.options.output == "logits":
            scores = scores.sigmoid() if count == 1 else scores.softmax(1)
        elif scores.min() < -0.001 or scores.max() > 1.001:
            raise ImagingError('the ONNX model gives no probabilities: set its output to "logits"')
        return scores[:, channels].sum(1, keepdim=True)


def _session(content: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.log_severity_level = 4
    # Weights in other files would escape the checksum, and could be any file on this machine.
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", os.devnull
    )
    try:
        return onnxruntime.InferenceSession(
            content, options, ["CPUExecutionProvider"], enable_fallback=False
        )
    except Exception:
        raise ImagingError(
            "ONNX Runtime cannot load this: it must be one ONNX file with its weights inside "
            "(in torch, export with external_data=False)"
        ) from None
