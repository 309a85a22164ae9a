"""People who work through a fault. Like the room, they repeat a request until it is taken."""

import base64
import threading
import time
from collections import Counter

from tests.faults.visitor import UNREACHABLE, Visitor
from tests.world import ball, snapshot

PAUSE_S = 0.25
LEISURELY_S = 1
GIVE_UP_AFTER_S = 90


class Clinician(threading.Thread):
    """`done` counts the pieces of work that the site has acknowledged.

    They work without a pause until they have done what is `wanted`, and otherwise at leisure.
    """

    def __init__(self, port, session, url):
        super().__init__(daemon=True)
        self.visitor, self.url = Visitor(port, session), url
        self.done, self.errors, self.failure = 0, Counter(), None
        self.busy, self.leaving = threading.Lock(), False
        self.wanted, self.hurried = 0, threading.Event()

    def hurry(self, pieces):
        self.wanted = self.done + pieces
        self.hurried.set()

    def run(self):
        try:
            while not self.leaving:
                with self.busy:
                    self.work(self.done + 1)
                    self.done += 1
                if self.done >= self.wanted:
                    self.hurried.wait(LEISURELY_S)
                    self.hurried.clear()
        except Exception as error:
            self.failure = error

    def insist(self, path, body):
        deadline = time.monotonic() + GIVE_UP_AFTER_S
        while not 200 <= (reply := self.visitor.send("POST", self.url + path, body)).status < 300:
            assert reply.status in (UNREACHABLE, 503, 507), (path, reply)
            assert time.monotonic() < deadline, (path, reply)
            self.errors[reply.status, reply.json()["detail"] if reply.status else ""] += 1
            time.sleep(PAUSE_S)
        return reply

    def hand_in(self, path, body):
        self.insist(path, body)
        if self.done % 3 == 0:  # as when the acknowledgement is lost on its way
            self.insist(path, body)


class Rater(Clinician):
    """Edits the draft, then submits a new version of the answers."""

    def __init__(self, port, session, url, values):
        super().__init__(port, session, url)
        self.values = values
        self.insist("open/", {})

    def work(self, number):
        comment = f"Thought {number}"
        edit = {"field": "comment", "base": f"Thought {number - 1}" if number > 1 else None}
        change = {"writer": "tab", "number": number, "edits": [edit | {"value": comment}]}
        self.hand_in("changes/", {"changes": [change | {"active_ms": 1}]})
        self.hand_in("answers/", {"values": self.values | {"comment": comment}, "key": str(number)})

    def check(self, steward):
        comments = [f"Thought {number}" for number in range(1, self.done + 1)]
        expected = {"comments": comments, "logged": self.done, "active_ms": self.done}
        assert steward.rating(self.url) == expected


class Corrector(Clinician):
    """Saves one edit of the mask after another."""

    def __init__(self, port, session, url):
        super().__init__(port, session, url)
        self.sitting = self.insist("sittings/", {}).json()["sitting"]

    def work(self, number):
        self.snapshot = base64.b64encode(snapshot(ball(12 + 3 * (number % 8)))).decode()
        event = {"number": number, "at_ms": number, "kind": "change"}
        edit = {"snapshot": self.snapshot, "snapshot_number": number, "events": [event]}
        self.hand_in("work/", {"sitting": self.sitting, "now_ms": number, **edit})

    def check(self, steward):
        events = list(range(1, self.done + 1))
        expected = {"revision": self.done, "snapshot": self.snapshot, "events": events}
        assert steward.correction(self.url) == expected
