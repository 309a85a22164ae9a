"""Ways of signing in, an authenticator app, and the clock that sessions go by."""

import base64
import re
import time

from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP
from django.test import Client

from reviewapp.accounts.services import allow_to_coordinate
from tests.world import PASSWORD, Person


def code_for(key, seconds_ahead=0):
    """By another library's RFC 6238."""
    app = TOTP(base64.b32decode(key), 6, SHA1(), 30)
    return app.generate(time.time() + seconds_ahead).decode()


def signed_in(username, password=PASSWORD):
    client = Client()
    client.post("/sign-in/", {"login": username, "password": password})
    return client


def script_of(person):
    token = person.post("/api/account/tokens/", name="script")["token"]
    return Client(headers={"Authorization": f"Bearer {token}"})


def an_operator(username="operator"):
    operator = Person(username)
    allow_to_coordinate(user=operator.user, as_operator=True)
    return operator


def is_in(client):
    return client.get("/api/account/").status_code == 200


def enrol(client):
    """The app's key, and the recovery codes."""
    (key,) = re.findall(r'value="([A-Z2-7]{32})"', client.get("/account/second-factor/").text)
    page = client.generic(
        "POST",
        "/account/second-factor/",
        f"code={code_for(key)}",
        "application/x-www-form-urlencoded",
    )
    return key, re.findall(r"<code>(\d{10})</code>", client.get(page.url).text)


class SessionClock:
    def __init__(self, monkeypatch):
        self.minutes = 0
        monkeypatch.setattr(
            "reviewapp.accounts.sessions.now", lambda: time.time() + 60 * self.minutes
        )
