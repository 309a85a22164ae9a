"""An epoch's batches. Each is drawn from the seed, the epoch and its place, and nothing else."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import torch

from inference.cases.checking import Case
from inference.training.augmentation import Augmentation
from inference.training.cache import Cache
from inference.training.feeds import Feed, Sample

_AHEAD = 3  # batches that are made while the network works on another


@dataclass(frozen=True)
class Batches:
    cases: Sequence[Case]
    feed: Feed
    cache: Cache
    augmentation: Augmentation
    size: int
    samples_per_case: int
    seed: int

    def __len__(self) -> int:
        return math.ceil(len(self.cases) * self.samples_per_case / self.size)

    def of_epoch(self, epoch: int) -> Iterator[Sample]:
        rng = np.random.default_rng([self.seed, epoch])
        order = rng.permutation(len(self.cases) * self.samples_per_case) % len(self.cases)
        waiting: deque[Future[Sample]] = deque()
        with ThreadPoolExecutor(min(_AHEAD, torch.get_num_threads())) as pool:
            for start, own in zip(
                range(0, len(order), self.size), rng.spawn(len(self)), strict=True
            ):
                waiting.append(pool.submit(self._batch, order[start : start + self.size], own))
                if len(waiting) > _AHEAD:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()

    def _batch(self, indices: Sequence[int] | np.ndarray, rng: np.random.Generator) -> Sample:
        kept = (self.cache.read(self.feed, self.cases[index]) for index in indices)
        drawn = (self.feed.draw(tensors, rng) for tensors in kept)
        return self.feed.batch([self.augmentation.apply(*sample, rng) for sample in drawn])
