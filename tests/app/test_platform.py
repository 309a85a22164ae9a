import json
import subprocess
import sys

import pytest
from django.core.management import call_command
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from tests.world import World

pytestmark = pytest.mark.usefixtures("site")


def test_the_migrations_match_the_models():
    call_command("makemigrations", "--check", "--dry-run", verbosity=0)


def test_the_schema_is_valid_openapi_and_complete(tmp_path):
    path = tmp_path / "schema.json"
    options = ["--validate", "--fail-on-warn", "--format", "openapi-json"]
    call_command("spectacular", *options, "--file", path)
    assert "/api/readings/{token}/answers/" in json.loads(path.read_text())["paths"]


def test_the_web_process_loads_neither_torch_nor_numba():
    program = "import sys, reviewapp.wsgi; print({'torch', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_a_signed_in_browser_needs_the_csrf_token():
    world = World(cases=0, readers=0)
    client = Client(enforce_csrf_checks=True)
    client.force_login(world.coordinator.user)
    assert client.post(world.url + "invitations/").status_code == 403


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ("[" * 100_000, 400, "nested too deeply"),
        ('{"name": "' + "x" * 3_000_000 + '"}', 413, "limit of 2 MB"),
        ('{"name": "x", "readers_per_csae": 2}', 400, "readers per csae: There is no such field."),
        ('{"name": "x", "arms": [{"name": "a/b", "source": "network"}]}', 400, "arms name: Use"),
        ('{"name": "x", "\\ud800": 1}', 400, "no such field"),
        ("[]", 400, "Expected a dictionary"),
    ],
    ids=["nested", "large", "misspelt", "arm", "surrogate", "list"],
)
def test_a_bad_request_gets_one_line(body, status, cause):
    client = World(cases=0, readers=0).coordinator.client
    response = client.post("/api/studies/", body, content_type="application/json")
    assert response.status_code == status
    assert cause in response.json()["detail"]


def test_no_page_makes_more_queries_for_more_cases():
    def queries(world):
        reader, token = world.readers[0], world.readers[0].entries()[0]["token"]
        counts = []
        visits = [(reader.get, "/"), (reader.post, f"/api/readings/{token}/open/")]
        pages = ("", "cases/", "people/", "protocol/", "unblind/")
        visits += [(world.coordinator.get, f"/studies/{world.id}/{page}") for page in pages]
        visits += [(lambda _: world.unblind(), ""), (world.get, "ratings.csv")]
        for visit, url in visits:
            with CaptureQueriesContext(connection) as made:
                visit(url)
            counts.append(len(made))
        return counts

    small = World(cases=1).open()
    assert queries(small) == queries(World(small.coordinator, cases=6).open())
