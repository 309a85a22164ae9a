"""People who use a running site over HTTP, from its first link on."""

import json
import re
from datetime import UTC, datetime, timedelta
from urllib.parse import urljoin

import requests
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.importing import Batch
from tests.server import eventually
from tests.world import PASSWORD, Person, World

FIRST_LINK = r"first account at (\S+)"


def make_certificate(folder):
    """A self-signed certificate for localhost, and its key."""
    key = ec.generate_private_key(ec.SECP256R1())
    name, now = x509.Name.from_rfc4514_string("CN=localhost"), datetime.now(UTC)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(days=1))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    folder.mkdir(exist_ok=True)
    (folder / "certificate.pem").write_bytes(certificate.public_bytes(pem))
    (folder / "key.pem").write_bytes(key.private_bytes(pem, form, serialization.NoEncryption()))
    return folder / "certificate.pem", folder / "key.pem"


def browser_session(certificate=None):
    session = requests.Session()
    session.trust_env, session.verify = False, str(certificate) if certificate else True
    return session


class Newcomer(Person):
    """Follows an invitation's link, and is then signed in."""

    def __init__(self, username, link, certificate=None):
        self.site, self.session = urljoin(link, "/"), browser_session(certificate)
        self.session.headers["Origin"] = self.site.rstrip("/")
        page = self.session.get(link).text
        form = dict.fromkeys(re.findall(r'name="(password\w*)"', page), PASSWORD)
        form |= {"username": username, "name": username.title()}
        form["csrfmiddlewaretoken"] = self.session.cookies["csrftoken"]
        assert self.session.post(link, form).url == self.site

    def call(self, method, url, body=None, status=None, content_type=None, format=None):
        headers = {"X-CSRFToken": self.session.cookies["csrftoken"], "Content-Type": content_type}
        sent = {"data": body} if content_type else {"json": body}
        if format == "multipart":
            sent = {"files": [("files", (file.name, file)) for file in body["files"]]}
        reply = self.session.request(method, urljoin(self.site, url), headers=headers, **sent)
        assert reply.status_code in ([status] if status else [200, 201, 204]), reply.text
        is_json = "json" in reply.headers.get("Content-Type", "")
        return json.loads(reply.content) if is_json else reply.content


class RemoteWorld(World):
    def __init__(self, coordinator):
        super().__init__(coordinator, cases=0, readers=0)

    def settled(self):
        """The cases' states, once no worker has anything left to do for them."""
        eventually(lambda: "working" not in self.states().values(), 600, pause_s=0.5)
        return self.states()

    def review(self, files, piece_bytes=2**20):
        """Upload files as the import page does, and wait for their table."""
        batch = Batch(self, files, upload=False)
        for start in range(0, len(batch.content), piece_bytes):
            batch.send(start, start + piece_bytes)
        self.await_import(batch, "review")
        return batch

    def confirm(self, batch):
        self.coordinator.post(batch.url + "confirm/")
        self.await_import(batch, "done")
        return self.coordinator.get(batch.url + "outcomes/")

    def await_import(self, batch, stage):
        eventually(lambda: not self.coordinator.get(batch.url)["working"], pause_s=0.3)
        state = self.coordinator.get(batch.url)
        assert state["stage"] == stage, state
