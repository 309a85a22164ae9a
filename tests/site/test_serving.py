"""`segjury serve`: where it agrees to listen, whom it believes, and what it replaces."""

import json
import re
import subprocess
import sys

import psutil
import pytest

from reviewapp.cli.listening import Listener
from reviewapp.errors import Refusal
from tests.server import SEGJURY, environment, eventually, free_port, running
from tests.services import is_running
from tests.site.remote import FIRST_LINK, Newcomer, browser_session, make_certificate

URL = "https://segjury.example.org"


@pytest.mark.parametrize(
    ("host", "tls", "proxies", "https", "refusal"),
    [
        ("127.0.0.1", "", [], False, None),
        ("::1", "", [], False, None),
        ("0.0.0.0", "", [], False, "needs TLS"),
        ("::", "", [], True, "needs TLS"),
        ("127.0.0.1", "", [], True, "needs TLS"),
        ("0.0.0.0", "whole", [], True, None),
        ("0.0.0.0", "", ["10.0.0.1/32"], True, None),
        ("0.0.0.0", "", ["10.0.0.1/32"], False, "set SEGJURY_URL"),
        ("0.0.0.0", "no key", [], True, "go together"),
        ("0.0.0.0", "swapped", [], True, "not a PEM certificate"),
        ("segjury", "whole", [], True, "give an IP address"),
    ],
)
def test_beyond_loopback_needs_tls_or_a_proxy(
    tmp_path, settings, host, tls, proxies, https, refusal
):
    settings.PROXIES, settings.HTTPS = proxies, https
    pair = make_certificate(tmp_path)
    files = {"": (), "whole": pair, "no key": pair[:1], "swapped": pair[::-1]}[tls]
    listener = Listener(8000, host, *files)
    if refusal is None:
        listener.require_safe()
    else:
        with pytest.raises(Refusal, match=refusal):
            listener.require_safe()


S3 = {"SEGJURY_FILES_URL": "s3://a/files", "SEGJURY_STAGING_URL": "s3://a/staging"}


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"SEGJURY_URL": "http://segjury.example.org"}, "must be like https://"),
        ({"SEGJURY_PROXY": "proxy.example.org"}, "SEGJURY_PROXY"),
        ({"SEGJURY_TIME_ZONE": "Leuven"}, "SEGJURY_TIME_ZONE"),
        ({**S3, "SEGJURY_S3_ENDPOINT": "http://127.0.0.1:1"}, "need SEGJURY_S3_ACCESS_KEY"),
        ({**S3, "SEGJURY_STAGING_URL": "s3://a/files/staging"}, "separate places"),
        ({"SEGJURY_FILES_URL": "/absent/a", "SEGJURY_STAGING_URL": "/absent/b"}, "that exists"),
    ],
)
def test_a_bad_setting_is_refused_in_one_line(tmp_path, variables, cause):
    given = environment(tmp_path, **variables)
    result = subprocess.run([SEGJURY, "serve"], env=given, capture_output=True, timeout=60)
    (line,) = result.stderr.decode().splitlines()
    assert result.returncode == 1
    assert cause in line


BEHIND_A_PROXY = """
import io, json
from reviewapp.site import create_home
create_home()
from reviewapp.wsgi import application
from django.conf import settings
from django.core.management import call_command
call_command("check", deploy=True, fail_level="WARNING", stdout=io.StringIO())
assert not settings.SILENCED_SYSTEM_CHECKS
for sender in ("10.0.0.1", "10.0.0.2"):
    request = {
        "REQUEST_METHOD": "GET", "PATH_INFO": settings.STATIC_URL + "js/api.js",
        "HTTP_HOST": "segjury.example.org", "REMOTE_ADDR": sender,
        "HTTP_X_FORWARDED_FOR": "10.6.6.6, 10.1.2.3", "HTTP_X_FORWARDED_PROTO": "https",
        "wsgi.input": io.BytesIO(), "wsgi.url_scheme": "http",
    }
    reply = application(request, lambda *_: None)
    forwarded = "HTTP_X_FORWARDED_FOR" in request
    print(json.dumps([reply.status_code, request["REMOTE_ADDR"], forwarded]))
"""


def test_djangos_deployment_checks_pass_and_only_the_declared_proxy_is_believed(tmp_path):
    given = environment(tmp_path, SEGJURY_URL=URL, SEGJURY_PROXY="10.0.0.1")
    result = subprocess.run([sys.executable, "-c", BEHIND_A_PROXY], env=given, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
    seen = list(map(json.loads, result.stdout.splitlines()))
    assert seen == [[200, "10.1.2.3", False], [301, "10.0.0.2", False]]


def test_it_serves_tls_itself_and_replaces_a_web_server_that_dies(tmp_path):
    port, (certificate, key) = free_port(), make_certificate(tmp_path)
    site = f"https://localhost:{port}"
    options = ["--certificate", certificate, "--key", key, "--no-workers", "--web-processes", "2"]

    def listeners():
        sockets = (each for each in psutil.net_connections("tcp") if each.status == "LISTEN")
        return {psutil.Process(each.pid) for each in sockets if each.laddr.port == port}

    def await_others_than(*dead):
        eventually(lambda: len(listeners() - set(dead)) == 2)
        assert not any(map(is_running, dead))
        assert browser_session(certificate).get(site + "/health").status_code == 200
        return listeners()

    with running("serve", *options, home=tmp_path / "home", port=port, SEGJURY_URL=site) as server:
        operator = Newcomer("operator", server.printed(FIRST_LINK)[0], certificate)
        headers = operator.session.get(site).headers
        assert re.match(r"max-age=\d{8}", headers["Strict-Transport-Security"])
        assert all(cookie.secure for cookie in operator.session.cookies)
        one, _ = await_others_than()
        main = one.parent()
        one.kill()
        before = await_others_than(one)
        main.kill()
        last = await_others_than(*before)
        server.process.kill()
        eventually(lambda: not any(map(is_running, last)))
    logged = [json.loads(line) for line in server.log.read_text().splitlines()[2:]]
    assert {"_granian", "reviewapp.cli.processes"} < {line["logger"] for line in logged}
