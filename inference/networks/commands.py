"""A model that is another program: it is given a NIfTI scan, and writes a mask."""

import os
import re
import signal
import sys
import threading
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT, Popen, TimeoutExpired
from tempfile import TemporaryDirectory
from typing import IO, Annotated, Any

import numpy as np

from inference.errors import ImagingError
from inference.formats import grids, write_volume
from inference.networks.settings import Between, read_settings, require_known
from inference.volume import Volume, place_on

_INPUTS, _OUTPUTS = ("image", "image_folder"), ("mask", "mask_folder")
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_IMAGE_NAME = "case_0000.nii.gz"  # nnU-Net needs the channel's number, and answers `case.nii.gz`
# Only these reach the command, so no password or key of the site's does, whatever its name.
_INHERITED = re.compile(
    r"PATH|HOME|USER|LOGNAME|LANG|LC_\w+|TZ|LD_LIBRARY_PATH|(CUDA|NVIDIA)_VISIBLE_DEVICES"
    r"|(OMP|MKL)_NUM_THREADS|nnUNet_\w+|TOTALSEG_(HOME_DIR|WEIGHTS_PATH)"
)
_GRACE_S = 2
_KEPT_LINES, _LINE_BYTES = 20, 500


class CommandError(ImagingError):
    """`output` is the end of what the command printed. It may hold anything, so is never stored."""

    def __init__(self, cause: str, output: str) -> None:
        super().__init__(cause)
        self.output = output


@dataclass(frozen=True)
class Command:
    """The `options` of a command's card."""

    arguments: tuple[str, ...] = ()
    mask_name: str = "case.nii.gz"
    labels: tuple[Annotated[int, Between(1, 65535)], ...] = ()  # together they are the liver
    environment: tuple[str, ...] = ()  # each NAME=VALUE
    time_limit_s: Annotated[int, Between(1, 3300)] = 1800  # a worker's job is ended after 3,600

    def __post_init__(self) -> None:
        used = {name for argument in self.arguments for name in _PLACEHOLDER.findall(argument)}
        for name in sorted(used):
            require_known(name, (*_INPUTS, *_OUTPUTS), "placeholder")
        for one, other in (_INPUTS, _OUTPUTS):
            if not used & {one, other}:
                raise ImagingError(f"the command needs {{{one}}} or {{{other}}} as an argument")
        if Path(self.mask_name).name != self.mask_name or not grids.knows(Path(self.mask_name)):
            raise ImagingError("the mask's name must be a file's alone, such as liver.nii.gz")
        if not all(re.match(r"[A-Za-z_]\w*=", each) for each in self.environment):
            raise ImagingError("each variable must be given as NAME=VALUE")

    @classmethod
    def from_dict(cls, options: Mapping[str, Any]) -> "Command":
        return read_settings(cls, options, "command")


def run_command(command: Command, image: Volume, scratch: Path | None = None) -> Volume:
    """The command's liver on the scan's grid. It works in a private folder under `scratch`."""
    with TemporaryDirectory(prefix="model-", dir=scratch) as name:
        folder = Path(name).absolute()
        for part in ("in", "out", "tmp"):
            (folder / part).mkdir()
        places = {"image_folder": folder / "in", "image": folder / "in" / _IMAGE_NAME}
        places |= {"mask_folder": folder / "out", "mask": folder / "out" / command.mask_name}
        write_volume(image, places["image"])
        arguments = [_PLACEHOLDER.sub(lambda m: str(places[m[1]]), a) for a in command.arguments]
        failure, output = _run(arguments, command, folder)
        if not failure and not places["mask"].is_file():
            failure = f"wrote no {command.mask_name}"
        if failure:
            raise CommandError(f"the model's command {failure}", output)
        try:
            return place_on(_liver(places["mask"], command.labels), image)
        except ImagingError as error:
            raise CommandError(f"the model's output is refused: {error.cause}", output) from None


def _run(arguments: list[str], command: Command, folder: Path) -> tuple[str, str]:
    """How it failed, if it did, and the last of what it printed."""
    environment = {name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)}
    environment["TMPDIR"] = str(folder / "tmp")
    environment |= dict(each.split("=", 1) for each in command.environment)
    lines: deque[bytes] = deque(maxlen=_KEPT_LINES)
    with _process_group(folder) as group:
        try:
            process = Popen(
                arguments,
                stdin=DEVNULL,
                stdout=PIPE,
                stderr=STDOUT,
                cwd=folder,
                env=environment,
                process_group=group,
            )
        except OSError as error:
            return f"could not start: {error.strerror}", ""
        reader = threading.Thread(target=_drain, args=(process.stdout, lines), daemon=True)
        reader.start()
        failure = _wait(process, group, command.time_limit_s)
    process.kill()  # in case it left the group
    process.wait()
    reader.join(_GRACE_S)
    text = b"".join(lines.copy()).decode(errors="replace").replace("\r", "\n")
    return failure, "".join(c if c.isprintable() or c == "\n" else " " for c in text).strip()


def _drain(stream: IO[bytes], lines: deque[bytes]) -> None:
    with stream:
        while line := stream.readline(_LINE_BYTES):
            lines.append(line)


def _wait(process: Popen[bytes], group: int, limit_s: int) -> str:
    try:
        status = process.wait(limit_s)
    except TimeoutExpired:
        os.killpg(group, signal.SIGTERM)
        with suppress(TimeoutExpired):
            process.wait(_GRACE_S)
        return f"was ended at its time limit of {limit_s} s"
    if status < 0:
        return f"was killed by signal {-status}"
    return f"failed with exit status {status}" if status else ""


@contextmanager
def _process_group(folder: Path) -> Iterator[int]:
    """A new group, all of which ends with this block, or with this process if that is killed."""
    script = [sys.executable, "-I", "-S", str(Path(__file__).with_name("watchdog.py")), str(folder)]
    with Popen(script, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, process_group=0) as watchdog:
        try:
            yield watchdog.pid
        finally:
            os.killpg(watchdog.pid, signal.SIGKILL)


def _liver(path: Path, labels: tuple[int, ...]) -> Volume:
    found, held = grids.load_labels(path)
    if len(held) > 1 and not labels:
        raise ImagingError(f"it holds {len(held)} labels: register the liver's with --label")
    return Volume(np.isin(found.array, labels or held), found.affine)
