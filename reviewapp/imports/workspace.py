"""An import's folder in staging: the only place that holds names, IDs and UIDs."""

import json
import secrets
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from inference.files import replacing
from inference.formats.records import Record, from_json
from reviewapp.cases.storage import staging

OUTCOMES = "outcomes"
_PARTS = ("files", "records", "checks", OUTCOMES)


def workspaces() -> Path:
    return Path(staging().path("imports"))


@dataclass(frozen=True)
class Workspace:
    name: str

    @classmethod
    def create(cls) -> "Workspace":
        space = cls(secrets.token_hex(16))
        workspaces().mkdir(mode=0o700, exist_ok=True)
        for part in ("", *_PARTS):
            (space / part).mkdir(mode=0o700)
        space.upload.touch()
        return space

    def __truediv__(self, part: str) -> Path:
        return workspaces() / self.name / part

    @property
    def upload(self) -> Path:
        """The bytes of all the uploaded files, one after another."""
        return self / "upload"

    def read(self, name: str, default: Any = None) -> Any:
        try:
            return json.loads((self / name).read_bytes())
        except FileNotFoundError:
            return default

    def write(self, name: str, value: Any) -> None:
        self.write_lines(name, [value])

    def record(self, kind: type[Record], name: str) -> Record:
        return from_json(kind, self.read(name))

    def read_lines(self, name: str) -> Iterator[Any]:
        with (self / name).open("rb") as file:
            yield from map(json.loads, file)

    def write_lines(self, name: str, values: Iterable[Any]) -> None:
        with replacing(self / name) as file:
            for value in values:
                file.write(json.dumps(value, default=asdict).encode() + b"\n")

    def keep_only_outcomes(self) -> None:
        for path in (self / "").glob("*"):
            if path.name != OUTCOMES:
                remove(path)

    def delete(self) -> None:
        remove(self / "")


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
