"""A loopback server for the viewer alone: the harness page, the front end and encoded cases."""

import mimetypes
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from inference.display.bundle import join_contours, union_box
from inference.display.colours import COLOUR_SETS
from inference.display.contour import encode_contour
from inference.display.scan import encode_scan

ROOT = Path(__file__).parents[3]
POLICY = "default-src 'self'"


class Harness(ThreadingHTTPServer):
    """Use as a context manager. `refuse` maps a path to the statuses it gives before it works."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.page_url = f"{self.url}/harness/harness.html"
        self.folders = {
            "harness": Path(__file__).parent,
            "frontend": ROOT / "frontend",
            "static": ROOT / "static",
        }
        self.policy = POLICY
        self.bodies = {}
        self.refuse = {}
        self.pause_at = {}  # a path's body stops at this byte until `resume` is set
        self.resume = threading.Event()
        self.requests = []
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.resume.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """The viewer hangs up on requests that it no longer needs."""

    def add(self, name, image, masks, modality="CT"):
        """Serve a case, and return what the page's `show` takes."""
        scan = encode_scan(image, modality)
        contours = [encode_contour(mask) for mask in masks]
        for number, slab in enumerate(scan.slabs):
            self.bodies[f"/cases/{name}/{number}"] = slab
        self.bodies[f"/cases/{name}/contours"] = join_contours([c.data for c in contours])
        colours = COLOUR_SETS[len(masks)][0]
        return {
            "name": name,
            "header": scan.header,
            "box": union_box([contour.box for contour in contours]),
            "slots": [{"letter": "ABCD"[n], "colour": c} for n, c in enumerate(colours)],
        }


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        server = self.server
        server.requests.append(self.path)
        folder, _, name = self.path[1:].partition("/")
        if server.refuse.get(self.path):
            status = server.refuse[self.path].pop(0)
            self.close_connection = True
            if status:
                self._send(status, b"")
        elif self.path in server.bodies:
            self._send(200, server.bodies[self.path], zipped=self.path.split("/")[-1].isdigit())
        elif folder in server.folders and (server.folders[folder] / name).is_file():
            self._send(200, (server.folders[folder] / name).read_bytes())
        else:
            self._send(404, b"")

    def _send(self, status, body, zipped=False):
        self.send_response(status)
        kind = mimetypes.guess_type(self.path)[0] or "application/octet-stream"
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        if self.server.policy:
            self.send_header("Content-Security-Policy", self.server.policy)
        if zipped:
            self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        pause = self.server.pause_at.get(self.path)
        if pause is not None:
            self.wfile.write(body[:pause])
            self.server.resume.wait(30)
        self.wfile.write(body[pause:])

    def log_message(self, *_):
        pass
