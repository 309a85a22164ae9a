"""Pretrained weights for a 2D network's encoder, as safetensors."""

import re
from pathlib import Path

import safetensors.torch
from torch import nn

from inference.errors import ImagingError

_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_ADVICE = "set training.encoder to a .safetensors file, or leave it out for random weights"


def find_encoder(source: str) -> Path:
    """The file itself, or a Hugging Face repository's `model.safetensors` in its local cache."""
    path = Path(source).expanduser()
    if path.is_file():
        return path
    if path.suffix in (".safetensors", ".pt", ".pth", ".bin") or not _REPOSITORY.fullmatch(source):
        raise ImagingError("there is no such file of encoder weights", source)
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(source, "model.safetensors"))
    except (OSError, ValueError) as error:
        cause = f"Hugging Face did not give these weights ({type(error).__name__}): {_ADVICE}"
        raise ImagingError(cause, source) from error


def load_encoder(network: nn.Module, path: Path) -> None:
    """Every weight of the encoder must be in the file. Its classifier is left out."""
    encoder = getattr(network, "encoder", None)
    if encoder is None:
        raise ImagingError("training.encoder is only for vgg16-unet and deeplabv3plus")
    try:
        given = safetensors.torch.load_file(path)
    except safetensors.SafetensorError:
        raise ImagingError("encoder weights must be a safetensors file", path) from None
    weights = encoder.state_dict()
    for name, needed in weights.items():
        if name.endswith("num_batches_tracked"):
            continue
        if name not in given or given[name].shape != needed.shape:
            cause = f"these weights do not fit the encoder: it needs {name} of {list(needed.shape)}"
            raise ImagingError(cause, path)
        weights[name] = given[name]
    encoder.load_state_dict(weights)
