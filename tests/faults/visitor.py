"""Someone signed in, who reaches a running site over HTTP as the pages do."""

import json
from http.client import HTTPConnection, HTTPException
from typing import NamedTuple

CSRF = "x" * 32  # any value will do that the cookie and the header share
UNREACHABLE = 0


class Reply(NamedTuple):
    status: int
    body: bytes

    def json(self):
        return json.loads(self.body)


class Visitor:
    def __init__(self, port, session):
        self.connection = HTTPConnection("127.0.0.1", port, timeout=20)  # as long as a page waits
        self.headers = {"Cookie": f"sessionid={session}; csrftoken={CSRF}", "X-CSRFToken": CSRF}

    def send(self, method, path, body=None, content_type="application/json"):
        if isinstance(body, dict):
            body = json.dumps(body).encode()
        try:
            headers = {**self.headers, "Content-Type": content_type}
            self.connection.request(method, path, body, headers)
            response = self.connection.getresponse()
            return Reply(response.status, response.read())
        except (OSError, HTTPException) as error:
            self.connection.close()
            return Reply(UNREACHABLE, repr(error).encode())
