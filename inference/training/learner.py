"""A network with its loss and optimiser: an epoch of steps, and the range test."""

import itertools
import math
import warnings
from collections.abc import Iterator

import numpy as np
import torch
from monai.optimizers.lr_finder import LearningRateFinder
from monai.optimizers.novograd import Novograd
from torch import Tensor, nn
from torch.utils.data import DataLoader, IterableDataset

from inference.errors import ImagingError
from inference.networks.settings import require_known
from inference.progress import Progress, part_of
from inference.training.batches import Batches
from inference.training.feeds import Sample
from inference.training.losses import Loss
from inference.training.recipe import Training

_OPTIMISERS = {"adam": torch.optim.Adam, "novograd": Novograd}
_RANGE = (1e-6, 1.0)
_RANGE_SMOOTHING = 0.1
_STEEP_SHARE = 0.75  # of the range test's fastest fall
_WARM_UP_SHARE = 0.03


def mixed_precision(device: str) -> torch.dtype | None:
    if device == "cpu":
        return None
    native = torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if native else torch.float16


def freeze(network: nn.Module, parts: tuple[str, ...]) -> None:
    for part in parts:
        require_known(part, filter(None, dict(network.named_modules())), "part for training.frozen")
        network.get_submodule(part).requires_grad_(False)
    if not any(weight.requires_grad for weight in network.parameters()):
        raise ImagingError("training.frozen leaves nothing to train")


class Learner(nn.Module):
    """Weights and the loss stay in float32. With a `precision`, the layers work in that."""

    def __init__(
        self,
        network: nn.Module,
        batches: Batches,
        plan: Training,
        device: str,
        precision: torch.dtype | None,
    ) -> None:
        super().__init__()
        self.network, self.batches, self.plan = network.to(device), batches, plan
        self.device, self.precision = device, precision
        self.loss = Loss(plan.loss)
        self.optimiser = self._new_optimiser()
        self.scaler = torch.GradScaler(device, enabled=precision == torch.float16)

    def _new_optimiser(self) -> torch.optim.Optimizer:
        weights = [weight for weight in self.network.parameters() if weight.requires_grad]
        optimiser: torch.optim.Optimizer = _OPTIMISERS[self.plan.optimiser](weights)
        return optimiser

    def forward(self, images: Tensor) -> Tensor:
        with torch.autocast(self.device, self.precision, enabled=self.precision is not None):
            return self.batches.feed.logits(self.network, images)

    def train(self, mode: bool = True) -> "Learner":
        super().train(mode)
        for part in self.plan.frozen:  # its batch norms keep their statistics too
            self.network.get_submodule(part).eval()
        return self

    def learn(self, epoch: int, rate: float, progress: Progress | None = None) -> float:
        """Train for the `epoch`, counted from 1, and give its mean loss."""
        self.train()
        losses = []
        for step, (images, labels) in enumerate(self.batches.of_epoch(epoch)):
            for group in self.optimiser.param_groups:
                group["lr"] = rate * self._rate_share((epoch - 1) * len(self.batches) + step)
            self.optimiser.zero_grad()
            loss = self.loss(self(images), labels)
            self.scaler.scale(loss).backward()
            self.scaler.step(self.optimiser)
            self.scaler.update()
            losses.append(loss.detach())
            part_of(progress)((step + 1) / len(self.batches))
        mean = float(torch.stack(losses).mean())
        if not math.isfinite(mean):
            raise ImagingError(f"the loss overflowed in epoch {epoch}: lower the learning rate")
        return mean

    def _rate_share(self, step: int) -> float:
        if self.plan.schedule == "constant":
            return 1.0
        steps = self.plan.epochs * len(self.batches)
        warm = min(1, (step + 1) / (_WARM_UP_SHARE * steps))
        return warm * (1 + math.cos(math.pi * step / steps)) / 2

    def range_test(self, progress: Progress | None = None) -> list[tuple[float, float]]:
        """The smoothed loss at each of a rising series of rates. The weights are put back."""
        steps, precision = self.plan.range_test_steps, self.precision
        loader = DataLoader(_Endless(self.batches, steps, part_of(progress)), batch_size=None)
        finder = LearningRateFinder(self, self._new_optimiser(), self.loss, verbose=False)
        # The finder cannot scale the loss, without which float16's gradients vanish.
        self.precision = None if precision == torch.float16 else precision
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "To get the last learning rate")
            finder.range_test(
                loader,
                start_lr=_RANGE[0],
                end_lr=_RANGE[1],
                num_iter=steps,
                smooth_f=_RANGE_SMOOTHING,
            )
        self.precision = precision
        pairs = zip(finder.history["lr"], finder.history["loss"], strict=True)
        return [(rate, loss) for rate, loss in pairs if math.isfinite(loss)]


def chosen_rate(curve: list[tuple[float, float]]) -> float:
    """The first rate at which the loss falls steeply; at most a tenth of that at the lowest loss.

    With batch norm the loss goes on falling at rates that wipe out a pretrained encoder.
    """
    # The first losses are hardly smoothed, and one step's fall is mostly its batch's luck.
    settled, span = curve[len(curve) // 5 :], max(1, len(curve) // 10)
    if len(settled) <= span:
        raise ImagingError("the loss overflowed at once in the range test")
    rates, losses = np.transpose(settled)
    falls = losses[:-span] - losses[span:]
    steep = rates[np.argmax(falls >= _STEEP_SHARE * falls.max()) + span // 2]
    return float(f"{min(steep, rates[losses.argmin()] / 10):.2g}")


class _Endless(IterableDataset[Sample]):
    def __init__(self, batches: Batches, steps: int, progress: Progress) -> None:
        self.batches, self.steps, self.progress = batches, steps, progress

    def __iter__(self) -> Iterator[Sample]:
        epochs = map(self.batches.of_epoch, itertools.count(1))
        for step, batch in enumerate(itertools.chain.from_iterable(epochs), 1):
            self.progress(step / self.steps)
            yield batch
