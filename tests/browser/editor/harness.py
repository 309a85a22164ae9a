"""The viewer's loopback server, with the editor's page and one worker for its operations."""

import threading
from pathlib import Path

from inference.editing.operations import run
from inference.errors import ImagingError
from tests.browser.viewer.harness import Harness, _Handler


class EditorHarness(Harness):
    """An operation waits while `held` has an event of its name that is not set."""

    def __init__(self):
        super().__init__()
        self.RequestHandlerClass = _OperationHandler
        self.page_url = f"{self.url}/editor/harness.html"
        self.folders["editor"] = Path(__file__).parent
        self.scans = {}
        self.held = {}
        self.worker = threading.Lock()

    def add(self, name, image, masks, modality="CT"):
        case = super().add(name, image, masks, modality)
        self.scans[name] = case["header"], image
        return case

    def operate(self, case, operation, body):
        header, image = self.scans[case]
        if operation in self.held:
            self.held[operation].wait(30)
        with self.worker:
            return run(operation, body, header, lambda: image)


class _OperationHandler(_Handler):
    def do_POST(self):  # noqa: N802
        self.server.requests.append(self.path)
        body = self.rfile.read(int(self.headers["Content-Length"]))
        try:
            self._send(200, self.server.operate(*self.path.split("/")[2:], body))
        except ImagingError as error:
            self._send(400, str(error).encode())
