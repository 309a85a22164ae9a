"""All that a run needs to go on, in one safetensors file with JSON in its header."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import safetensors.torch
from torch import Tensor, nn

from inference.errors import ImagingError
from inference.files import replacing
from inference.training.learner import Learner

Row = dict[str, Any]


@dataclass
class State:
    rate: float
    history: list[Row] = field(default_factory=list)  # a row for each epoch
    best: dict[str, Tensor] = field(default_factory=dict)  # the weights at `best_row`

    @property
    def best_row(self) -> Row:
        """The last while all score 0, so that a network is not stopped before it finds a liver."""
        best = max(self.history, key=lambda row: row["validation_dice"])
        return best if best["validation_dice"] else self.history[-1]


def weights_of(network: nn.Module) -> dict[str, Tensor]:
    return {name: _own(weight) for name, weight in network.state_dict().items()}


def save(path: Path, learner: Learner, state: State) -> None:
    tensors = {f"network/{name}": each for name, each in weights_of(learner.network).items()}
    tensors |= {f"best/{name}": each for name, each in state.best.items()}
    counts = {}
    for index, moments in learner.optimiser.state_dict()["state"].items():
        for name, value in moments.items():
            if isinstance(value, Tensor):
                tensors[f"optimiser/{index}/{name}"] = _own(value)
            else:
                counts[f"{index}/{name}"] = value
    facts = [state.rate, state.history, counts, learner.scaler.state_dict()]
    with replacing(path) as file:
        file.write(safetensors.torch.save(tensors, {"facts": json.dumps(facts)}))


def restore(path: Path, learner: Learner) -> State:
    parts: dict[str, dict[str, Any]] = {"network": {}, "best": {}, "optimiser": {}}
    try:
        with safetensors.safe_open(path, "pt") as file:
            rate, history, counts, scaler = json.loads(file.metadata()["facts"])
            for key in file.keys():  # noqa: SIM118 (it is no dictionary)
                part, name = key.split("/", 1)
                parts[part][name] = file.get_tensor(key).clone()
    except (safetensors.SafetensorError, ValueError, LookupError, TypeError):
        raise ImagingError("this checkpoint is damaged: delete it to start again", path) from None
    moments: dict[int, dict[str, Any]] = {}
    for key, value in (parts["optimiser"] | counts).items():
        index, name = key.split("/")
        moments.setdefault(int(index), {})[name] = value
    learner.network.load_state_dict(parts["network"])
    learner.optimiser.load_state_dict(learner.optimiser.state_dict() | {"state": moments})
    if scaler:
        learner.scaler.load_state_dict(scaler)
    return State(rate, history, parts["best"])


def _own(tensor: Tensor) -> Tensor:
    return tensor.detach().cpu().contiguous().clone()
