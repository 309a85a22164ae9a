"""Decoding pixels, each kind with a library that survives damaged input.

Only GDCM reads the old JPEG kinds, and damage can crash it or make it return wrong pixels with
no more than a printed warning. So it runs in a process of its own: this module, as a program.
"""

import pickle
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO, cast

from pydicom import Dataset, uid
from pydicom.pixels.utils import iter_pixels

from inference.errors import ImagingError
from inference.volume import Array

UNDECODABLE = "its pixels are cut short, damaged, or compressed in a way that is not supported"
_PLUGINS = {
    **dict.fromkeys(uid.UncompressedTransferSyntaxes, ""),
    **dict.fromkeys(uid.JPEGLSTransferSyntaxes, "pyjpegls"),
    **dict.fromkeys(uid.JPEG2000TransferSyntaxes, "pylibjpeg"),
    uid.RLELossless: "pydicom",
}


class Decoder(ExitStack):
    """Decodes any number of files. Leaving it ends the process that it may have started."""

    _child: "subprocess.Popen[bytes] | None" = None

    def frames(self, dataset: Dataset, indices: list[int]) -> Iterator[Array]:
        """The stored values of a dataset that was read from a file, with its pixels."""
        syntax = dataset.file_meta.TransferSyntaxUID
        if syntax in uid.JPEGTransferSyntaxes:
            return (self._apart(str(dataset.filename), index) for index in indices)
        return iter_pixels(dataset, indices=indices, decoding_plugin=_PLUGINS[syntax])

    def _apart(self, file: str, index: int) -> Array:
        if self._child is None:
            self._warnings = self.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
            child = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=self._warnings)
            self._child = self.enter_context(child)
            self.callback(child.kill)
        requests, replies = cast(
            tuple[IO[bytes], IO[bytes]], (self._child.stdin, self._child.stdout)
        )
        start = self._warnings.tell()
        pickle.dump((file, index), requests)
        requests.flush()
        frame: Array = pickle.load(replies)
        self._warnings.seek(start)
        if b"Corrupt JPEG" in self._warnings.read():
            raise ImagingError(UNDECODABLE)
        return frame


def _serve() -> None:
    while True:  # until it is killed, or its input is closed
        file, index = pickle.load(sys.stdin.buffer)
        (frame,) = iter_pixels(file, indices=[index], decoding_plugin="gdcm")
        pickle.dump(frame, sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
