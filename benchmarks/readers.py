"""A reader without a browser, who makes the reading room's requests in the room's order."""

import random
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from tests.faults.visitor import UNREACHABLE, Reply, Visitor

SAVE_EVERY_S = 5  # frontend/room/page.js
PARALLEL_SLABS = 3  # frontend/viewer/scan.js
VALUES = {"edits.A": "none", "ready.A": "yes", "edits.B": "minor", "ready.B": "yes"}
VALUES |= {"preferred": "A"}


class Sample(NamedTuple):
    kind: str
    began: float
    ms: float
    status: int
    size: int


class Tab:
    """A browser's connections to the site. It notes how each request went."""

    def __init__(self, port: int, session: str, samples: list[Sample]) -> None:
        self.port, self.session, self.samples = port, session, samples
        self.idle: list[Visitor] = []

    def send(self, kind: str, method: str, path: str, body: Any = None) -> Reply:
        try:
            visitor, reused = self.idle.pop(), True
        except IndexError:
            visitor, reused = Visitor(self.port, self.session), False
        began = time.monotonic()
        reply = visitor.send(method, path, body)
        if reused and reply.status == UNREACHABLE and b"Timeout" not in reply.body:
            reply = visitor.send(method, path, body)  # as browsers do when a kept connection closed
        ms = 1000 * (time.monotonic() - began)
        self.samples.append(Sample(kind, began, ms, reply.status, len(reply.body)))
        self.idle.append(visitor)
        return reply


class Reader:
    """Takes between a half and one and a half times `pace_s` over each case."""

    def __init__(self, tab: Tab, seed: int, pace_s: float, slabs: int) -> None:
        self.tab, self.chance, self.pace_s, self.slabs = tab, random.Random(seed), pace_s, slabs
        (worklist,) = tab.send("worklist", "GET", "/api/worklists/").json()
        self.urls = [f"/api/readings/{entry['token']}/" for entry in worklist["entries"]]
        self.changes = 0
        self.downloads = ThreadPoolExecutor(PARALLEL_SLABS)
        tab.send("open", "POST", self.urls[0] + "open/", {})

    def read(self, over: threading.Event) -> None:
        """The first case is already on screen, and partly read."""
        seconds = self.pace_s * self.chance.random()
        for url, following in zip(self.urls, self.urls[1:], strict=False):
            for pause, act in self._plan(url, seconds):
                if over.wait(pause):
                    return
                act()
            self._change(url)
            self.tab.send("answer", "POST", url + "answers/", {"values": VALUES, "key": "k"})
            self._show(following)
            seconds = self.pace_s * self.chance.uniform(0.5, 1.5)

    def _plan(self, url: str, seconds: float) -> list[tuple[float, Callable[[], None]]]:
        """A save every few seconds and one for each click, then the pause before submitting."""
        saves = range(1, int(seconds / SAVE_EVERY_S) + 1)
        moments = [(seconds - SAVE_EVERY_S * each, "") for each in saves]
        moments += [(seconds - self.chance.uniform(0, self.pace_s / 2), name) for name in VALUES]
        steps, now = [], 0.0
        for at, name in sorted(moment for moment in moments if moment[0] > 0):
            steps.append((at - now, lambda name=name: self._change(url, name)))
            now = at
        return [*steps, (seconds - now, lambda: None)]

    def _change(self, url: str, field: str = "") -> None:
        self.changes += 1
        change: dict[str, Any] = {"writer": "tab", "number": self.changes}
        if field:
            change["edits"] = [{"field": field, "base": None, "value": VALUES[field]}]
        else:
            first = self.chance.randrange(60)
            seen = list(range(first, first + 20))
            change |= {"active_ms": 5000, "slices_seen": seen, "position": [200, 200, first]}
        self.tab.send("draft", "POST", url + "changes/", {"changes": [change]})

    def _show(self, url: str) -> None:
        """The room fetches the description, contours and one slab a case ahead: as many in all."""
        self.tab.send("open", "POST", url + "open/", {})
        self.tab.send("description", "GET", url)
        self.downloads.submit(self.tab.send, "contours", "GET", url + "contours/")
        for index in range(self.slabs):
            self.downloads.submit(self.tab.send, "slab", "GET", f"{url}scan/{index}/")
