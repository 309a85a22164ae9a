from urllib.parse import urlencode

import pytest
from allauth.socialaccount.models import SocialAccount
from click.testing import CliRunner
from django.contrib.auth.hashers import MD5PasswordHasher
from django.db import connection
from django.test import Client
from django.utils import timezone

from reviewapp.accounts.models import ResetLink, User
from reviewapp.accounts.services import link_identity
from reviewapp.audit.models import Entry
from reviewapp.cli.main import main
from tests.signing_in import an_operator, enrol, is_in, script_of, signed_in
from tests.world import PASSWORD, Person, World

pytestmark = pytest.mark.usefixtures("site")

NEW = "a wholly new password"


def url_of(person, action):
    return f"/api/operator/accounts/{person.user.pk}/{action}/"


def choose_password(link, client=None):
    form = urlencode({"password": NEW, "password_again": NEW})
    kind = "application/x-www-form-urlencoded"
    return (client or Client()).post(link, form, content_type=kind).status_code


def test_a_reset_closes_every_way_in_and_its_link_works_once():
    operator, world = an_operator(), World(cases=0, readers=0)
    victim = world.coordinator
    enrol(victim.client)
    link_identity(user=victim.user, identity="an intruder's")
    script, spare = script_of(victim), world.invite(role="coordinator")
    for _ in range(5):
        signed_in("coordinator", "wrong")

    replaced, link = (operator.post(url_of(victim, "reset"))["link"] for _ in range(2))
    assert not any(map(is_in, (victim.client, script, signed_in("coordinator"))))
    assert not SocialAccount.objects.exists()
    assert [Client().get(each).status_code for each in (spare, replaced, link)] == [404, 404, 200]
    assert "too short" in Client().post(link, {"password": "a", "password_again": "a"}).text
    owner = Client()
    assert [choose_password(link, owner), choose_password(link)] == [302, 404]
    assert is_in(owner)
    assert is_in(signed_in("coordinator", NEW))
    entry = Entry.objects.filter(action="account reset").first()
    assert (entry.actor_id, entry.details) == (operator.user.pk, {"account": victim.user.pk})

    late = operator.post(url_of(victim, "reset"))["link"]
    ResetLink.objects.update(expires_at=timezone.now())
    assert choose_password(late) == 404


def test_switching_off_revokes_all_and_switching_on_revives_only_the_password():
    operator, leaver, reader = an_operator(), an_operator("leaver"), Person("reader")
    script = script_of(leaver)
    links = [leaver.post("/api/operator/invitations/", role="operator")["link"]]
    links.append(leaver.post(url_of(reader, "reset"))["link"])
    operator.call("put", url_of(leaver, "active"), {"active": False})
    assert not is_in(signed_in("leaver"))
    assert "switched off" in operator.refused(url_of(leaver, "reset"))
    operator.call("put", url_of(leaver, "active"), {"active": True})
    assert list(map(is_in, (leaver.client, script, signed_in("leaver")))) == [False, False, True]
    assert {Client().get(link).status_code for link in links} == {404}
    operator.call("put", url_of(operator, "active"), {"active": False}, 409)


def test_an_operator_cannot_become_someone_in_a_blinded_study_of_their_own():
    insider, outsider = an_operator("insider"), an_operator("outsider")
    world = World(insider, cases=1, readers=2).open()
    reader, peer, successor = *world.readers, Person("successor")
    assert "another operator" in insider.refused(url_of(reader, "reset"))
    host = insider
    for guest in (Person("second"), Person("third")):  # each may be the insider again
        guest.post(host.post("/api/operator/invitations/", role="operator")["link"], 302)
        assert "who invited you" in guest.refused(url_of(reader, "reset"))
        host = guest
    borrowed = an_operator("borrowed")
    choose_password(insider.post(url_of(borrowed, "reset"))["link"], borrowed.client)
    borrowed.refused(url_of(reader, "reset"))
    successor.post(world.invite(role="coordinator", hands_over=True), 302)
    insider.refused(url_of(reader, "reset"))
    assert is_in(reader.client)

    User.objects.filter(pk=peer.user.pk).update(is_operator=True)
    for other in (reader, successor):
        peer.refused(url_of(other, "reset"))
    outsider.post(url_of(reader, "reset"))
    assert Entry.objects.get(action="member reset").study_id == world.id
    world.coordinator = successor
    world.unblind()
    insider.post(url_of(reader, "reset"))


def test_an_operator_invites_coordinators_and_operators_and_ends_the_role():
    operator = an_operator()
    people = {role: Person(f"new-{role}") for role in ("coordinator", "operator")}
    for role, person in people.items():
        person.post(operator.post("/api/operator/invitations/", role=role)["link"], 302)
        person.post("/api/studies/", name="Mine")
    people["coordinator"].get("/api/operator/accounts/", 404)
    assert len(people["operator"].get("/api/operator/accounts/")) == 3
    spare = people["operator"].post("/api/operator/invitations/", role="operator")["link"]
    operator.call("delete", url_of(people["operator"], "operator"))
    people["operator"].post(spare, 404)
    people["operator"].get("/operator/accounts/", 404)


def test_no_password_is_hashed_while_the_database_is_held(monkeypatch):
    operator, reader, held = an_operator(), Person("reader"), []
    encode = MD5PasswordHasher.encode

    def watched(*arguments):
        held.append(connection.in_atomic_block)
        return encode(*arguments)

    monkeypatch.setattr(MD5PasswordHasher, "encode", watched)
    form = {"name": "New", "username": "new", "password": NEW, "password_again": NEW}
    assert Client().post(operator.post("/api/operator/invitations/")["link"], form).url == "/"
    assert choose_password(operator.post(url_of(reader, "reset"))["link"]) == 302
    assert is_in(signed_in("reader", NEW))
    assert held == [False] * 3


def test_a_locked_out_operator_gets_back_in_from_the_command_line(monkeypatch):
    monkeypatch.setattr("reviewapp.cli.accounts.prepare", lambda: None)
    enrol(an_operator().client)
    User.objects.update(is_active=False)
    unknown = CliRunner().invoke(main, ["reset-account", "nobody"])
    assert (unknown.exit_code, "The operators: operator." in unknown.output) == (1, True)
    link = CliRunner().invoke(main, ["reset-account", "Operator"]).output.split()[-1]
    assert choose_password(link) == 302
    assert [is_in(signed_in("operator", each)) for each in (PASSWORD, NEW)] == [False, True]
