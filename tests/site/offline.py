"""Run by test_offline.py, in a network namespace of its own."""

import errno
import fcntl
import json
import os
import re
import socket
import struct
from pathlib import Path

import numpy as np

from tests.importing import BOTH, as_files, patient
from tests.server import running
from tests.site.remote import FIRST_LINK, Newcomer, RemoteWorld
from tests.world import PASSWORD

MARKER = "Marker-Patient-7"
SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def raise_loopback():
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def attempts_to_leave():
    """The kernel counts what found no route, and datagrams, which is how names are looked up."""
    rows = [line.split() for line in Path("/proc/net/snmp").read_text().splitlines()]
    counts = {
        (a[0], k): v
        for a, b in zip(rows[::2], rows[1::2], strict=True)
        for k, v in zip(a, b, strict=True)
    }
    return int(counts["Ip:", "OutNoRoutes"]) + int(counts["Udp:", "OutDatagrams"])


def visit_pages(person, *paths):
    """Each page, and all that it embeds or links to, is the site's own."""
    for path in paths:
        reply = person.session.get(person.site + path.lstrip("/"))
        assert reply.headers["Content-Security-Policy"].startswith("default-src 'self';")
        assert "//" not in reply.headers["Content-Security-Policy"]
        assets = re.findall(r'(?:src|<link[^>]* href)="([^"]+)"', reply.text)
        assert (reply.status_code, bool(assets)) == (200, True)
        for asset in assets:
            assert re.match(r"/\w", asset)
            person.get(asset)


def test_a_whole_case(tmp_path, monkeypatch):
    with socket.socket() as probe:  # while even loopback is down, to see that it is counted
        assert probe.connect_ex(("127.0.0.1", 1)) == errno.ENETUNREACH
    assert attempts_to_leave() == 1
    raise_loopback()
    monkeypatch.setattr("tests.importing.COARSE", np.diag([4.0, 4.0, 10.0, 1.0]))  # for speed
    home = tmp_path / "home"
    os.umask(0)
    home.mkdir()
    with running("serve", home=home) as server:
        (link,) = server.printed(FIRST_LINK)
        world = RemoteWorld(Newcomer("operator", link))
        world.post("arms/", name="refined", source="level_set")
        files = as_files(MARKER, patient(1, BOTH, MARKER, PatientName=MARKER))
        files |= {f"{MARKER}/{MARKER}.nii": MARKER.encode() * 40}
        world.confirm(world.review(files))
        assert world.settled() == {"C001": "ready"}
        reader = Newcomer("reader", invitation := world.invite())
        world.open()
        token = reader.entries()[0]["token"]
        visit_pages(reader, "/", f"/read/{token}/")
        reader.post(f"/api/readings/{token}/open/")
        values = {"preferred": "A", "comment": MARKER}
        values |= {
            f"{key}.{slot}": value
            for slot in "ABC"
            for key, value in [("edits", "none"), ("ready", "yes")]
        }
        reader.post(f"/api/readings/{token}/answers/", values=values)
        reader.get(f"/api/{MARKER}/?q={MARKER}", 404)
        world.unblind()
        visit_pages(world.coordinator, "/studies/1/", "/studies/1/results/")
        assert world.get("report.pdf").startswith(b"%PDF")
        stored = list(home.rglob("*"))
        assert {"segjury.sqlite3-wal", "image.nii.gz"} < {path.name for path in stored}
        assert [path for path in stored if path.exists() and path.stat().st_mode & 0o077] == []
    assert attempts_to_leave() == 1

    lines = [line for line in server.log.read_text().splitlines() if server.url not in line]
    assert "api-import-bytes" in {json.loads(line).get("route") for line in lines}
    secrets = [MARKER, PASSWORD, token, link.split("/")[-2], invitation.split("/")[-2]]
    secrets.append(reader.session.cookies["sessionid"])
    assert [secret for secret in secrets if secret in "".join(lines)] == []
