"""Every endpoint and method as every role, across two studies."""

import re
from collections import defaultdict

from allauth.mfa.recovery_codes.internal.auth import RecoveryCodes
from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret
from django.db import transaction
from django.test import Client
from django.urls import get_resolver, path

from reviewapp.cases.models import Mask
from tests.app.permissions import COORDINATORS, EVERYONE, PERMISSIONS, TOKENS, stated_for
from tests.endpoints import full_study, routes, token_in
from tests.signing_in import an_operator
from tests.world import Person, World

OBJECT_IDS = {"arm_id", "question_id", "invitation_id", "import_id", "mask_id", "code"}
POLICY = (
    "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'"
)
PICTURE_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"
INLINE_OR_FOREIGN = re.compile(
    r"""<style|<script(?![^>]*(?:src=|application/json))|<[^<>]*\s(?:style|on\w+)=
    |<[^<>]*\s(?:src|href|action)="(?:\w+:)?//""",
    re.VERBOSE,
)


def unstated():
    return [(r.name, m) for r in routes() for m in r.methods if stated_for(r.name, m) is None]


class Stage:
    """Two studies and everyone round them. Each request is undone."""

    def __init__(self):
        founder, operator, off = Person("founder", True), an_operator(), Person("off")
        self.own, self.other = full_study(founder), full_study(founder, cases=2)
        reader, scribe, withdrawn = self.own.readers
        off.post(self.own.invite(role="coordinator"), 302)
        operator.call("put", f"/api/operator/accounts/{off.user.pk}/active/", {"active": False})
        people = {
            "reader": reader,
            "scribe": scribe,
            "withdrawn reader": withdrawn,
            "coordinator": self.own.coordinator,
            "former coordinator": founder,
            "other reader": self.other.readers[0],
            "other coordinator": self.other.coordinator,
            "operator": operator,
            "switched off": off,
        }
        self.headers = {"visitor": {}}
        for role, person in people.items():
            TOTP.activate(person.user, generate_totp_secret())
            RecoveryCodes.activate(person.user)
            session = person.client.cookies["sessionid"].value
            self.headers[role] = {"Cookie": f"sessionid={session}"}
            if f"{role}'s token" in TOKENS:
                token = person.post("/api/account/tokens/", name="Script")["token"]
                self.headers[f"{role}'s token"] = {"Authorization": f"Bearer {token}"}
        self.readings = {
            "rating": (token_in(self.own, 1, reader), {"reader", "reader's token"}),
            "panel": (token_in(self.own, 2), {"scribe", *COORDINATORS}),
            "correction": (token_in(self.own, 3, reader), {"reader", "reader's token"}),
        }
        self.withdrawn = token_in(self.own, 1, withdrawn)
        spare = an_operator("spare").user.pk
        link = operator.post(f"/api/operator/accounts/{spare}/reset/")["link"]
        self.ids = defaultdict(dict)  # where a parameter means something else
        self.ids["reset"] = {"secret": link.split("/")[-2]}
        self.ids["api-site-invitation"]["invitation_id"] = operator.post(
            "/api/operator/invitations/"
        )["id"]
        self.ids["api-withdraw"] = {"code": "R1"}
        self.ids["api-named-mask"] = {"suffix": "nii.gz"}
        self.own.ids["account_id"] = spare
        self.client = Client()
        self.faults = []

    def url(self, route, **changes):
        return route.url(self.own.ids | self.ids[route.name] | changes)

    def send(self, role, method, url):
        self.client.cookies.clear()
        with transaction.atomic():
            body = '{"name": "Mine"}' if url == "/api/studies/" else ""
            headers = self.headers[role]
            response = self.client.generic(method, url, body, "application/json", headers=headers)
            transaction.set_rollback(True)
        assert response.status_code < 500, (role, method, url)
        return response

    def tries(self, route, method):
        """URLs, each with the roles that it should let in."""
        allowed = stated_for(route.name, method)
        if isinstance(allowed, set):
            return [(self.url(route), allowed)]
        readings = map(self.readings.get, allowed)
        return [(self.url(route, token=token), roles) for token, roles in readings]


def let_in(route, response):
    if response.status_code == 302 and response.url.startswith("/sign-in/?next="):
        return False
    if route.name == "api-studies" and response.status_code == 409:
        return False
    if route.name.startswith("openid_connect"):  # without a provider, a 404 for everyone
        return True
    return response.status_code not in (401, 403, 404)


def check_the_page_policy(url, response):
    picture = "svg" in response.get("Content-Type", "")
    assert response["Content-Security-Policy"] == (PICTURE_POLICY if picture else POLICY), url
    assert "no-store" in response["Cache-Control"], url
    if "html" in response.get("Content-Type", ""):
        assert not INLINE_OR_FOREIGN.search(response.text), url


def try_every_role(stage, route, method, entered, denied_only=False):
    for url, allowed in stage.tries(route, method):
        if allowed != EVERYONE and not url.startswith("/api/"):
            allowed = allowed - TOKENS
        for role in sorted(EVERYONE - allowed if denied_only else EVERYONE):
            response = stage.send(role, method, url)
            check_the_page_policy(url, response)
            if role in allowed:
                entered[route.name, method, role] |= let_in(route, response)
            elif let_in(route, response):
                stage.faults.append(f"{role}: {method} {url} gave {response.status_code}")


def try_ids_that_are_not_theirs(stage, route, method):
    if "token" in route.parameters:
        url = stage.url(route, token=stage.withdrawn)
        if let_in(route, stage.send("withdrawn reader", method, url)):
            stage.faults.append(f"a withdrawn reader's own reading: {method} {url}")
    for name in OBJECT_IDS.intersection(route.parameters):
        url = stage.url(route, **{name: stage.other.ids[name]})
        role = "coordinator" if "study_id" in route.parameters else "operator"
        if (status := stage.send(role, method, url).status_code) != 404:
            stage.faults.append(f"the other study's {name}: {method} {url} gave {status}")


def try_without_the_csrf_token(stage, endpoints):
    stage.client = Client(enforce_csrf_checks=True)
    for route, method in endpoints:
        if method != "get":
            response = stage.send("coordinator", method, stage.tries(route, method)[0][0])
            if not re.search("CSRF Failed|This page had expired", response.text):
                stage.faults.append(f"no CSRF check: {method} {route.name}")


def test_every_endpoint_has_a_stated_permission(settings):
    assert unstated() == []
    assert {name.split(":")[0] for name in PERMISSIONS} == {route.name for route in routes()}

    class WithAnother:
        urlpatterns = (*get_resolver().url_patterns, path("new/", print, name="new"))

    settings.ROOT_URLCONF = WithAnother
    assert ("new", "get") in unstated()


def test_each_role_gets_in_where_that_is_stated_and_nowhere_else(site):
    stage, entered = Stage(), defaultdict(bool)
    endpoints = [(route, method) for route in routes() for method in route.methods]
    named = [(r, m) for r, m in endpoints if re.search("/results/.", stage.tries(r, m)[0][0])]
    for route, method in endpoints:
        try_every_role(stage, route, method, entered)
        if (route, method) not in named:
            try_ids_that_are_not_theirs(stage, route, method)
    stage.own.readers[1].read_round()
    for world in (stage.own, stage.other):
        world.unblind()
    for route, method in endpoints:
        if (route, method) in named or (method == "get" and "study_id" in route.parameters):
            try_every_role(stage, route, method, entered, (route, method) not in named)
    for route, method in named:
        try_ids_that_are_not_theirs(stage, route, method)
    # A refusal means something only if the same request lets the right person in.
    stage.faults += [f"kept out: {attempt}" for attempt, got_in in entered.items() if not got_in]

    try_without_the_csrf_token(stage, endpoints)
    assert not stage.faults, "\n".join(stage.faults)


def test_no_stored_file_is_served_by_its_path(site, settings):
    world = World(cases=1, readers=0)
    stored = Mask.objects.earliest("pk").voxel_file
    assert (settings.HOME / "files" / stored).is_file()
    for prefix in ("/", "/media/", "/files/", "/static/", settings.STATIC_URL):
        for name in (stored, f"files/{stored}", "secrets/session"):
            world.coordinator.get(prefix + name, 404)
