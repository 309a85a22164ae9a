"""Preprocessed cases on disk. Being patients' voxels, they are private and last one command."""

import hashlib
import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import safetensors.torch
from torch import Tensor

from inference.cases.checking import Case, readers
from inference.files import replacing
from inference.formats.checks import blaming
from inference.home import home
from inference.progress import Progress, part_of
from inference.training.feeds import Feed


@dataclass(frozen=True)
class Cache:
    folder: Path

    def fill(self, feed: Feed, cases: Sequence[Case], progress: Progress | None = None) -> None:
        def prepare(case: Case) -> None:
            if not (path := self._path(feed, case)).exists():
                with blaming(case.folder):
                    tensors = feed.prepare(case.files.load())
                with replacing(path) as file:
                    file.write(safetensors.torch.save(tensors))

        with readers() as pool:
            for done, _ in enumerate(pool.map(prepare, cases), 1):
                part_of(progress)(done / len(cases))

    def read(self, feed: Feed, case: Case) -> dict[str, Tensor]:
        """Mapped into memory, so that only the part which is used is read."""
        return safetensors.torch.load_file(self._path(feed, case))

    def _path(self, feed: Feed, case: Case) -> Path:
        return self.folder / f"{_name(json.dumps([case.digest, feed.cache_key]))}.safetensors"


@contextmanager
def private_cache(output: Path, parent: Path | None = None) -> Iterator[Cache]:
    """Named after the output, so that a resumed run uses, then removes, what a kill left."""
    folder = (parent or home() / "cache") / f"training-{_name(str(output.resolve()))}"
    folder.mkdir(0o700, parents=True, exist_ok=True)
    folder.chmod(0o700)
    try:
        yield Cache(folder)
    finally:
        shutil.rmtree(folder)


def _name(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:32]
