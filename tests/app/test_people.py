from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from reviewapp.accounts.models import User
from reviewapp.coordination.reminders import remind_of_due_rounds
from reviewapp.studies.models import Invitation
from reviewapp.studies.people import invite_first_operator
from tests.world import PASSWORD, Person, World, case_files, run_jobs

pytestmark = pytest.mark.usefixtures("site")


def sign_up(link, username="Newcomer", password=PASSWORD):
    form = {"name": "New", "username": username, "password": password, "password_again": password}
    return Client().post(link, form)


def test_a_link_survives_being_opened_and_works_once():
    world = World(cases=1, readers=0).open()
    link = world.invite(invitee="New")
    assert [Client().get(link).status_code for _ in range(2)] == [200, 200]
    assert b"too short" in sign_up(link, password="short").content
    assert b"already exists" in sign_up(link, "Coordinator").content
    assert sign_up(link).status_code == 302
    assert sign_up(link, "another").status_code == 404
    client = Client()
    client.post("/sign-in/", {"login": "NEWCOMER", "password": PASSWORD})
    assert len(client.get("/api/worklists/").json()[0]["entries"]) == 1
    assert client.post("/api/studies/", {"name": "Mine"}, "application/json").status_code == 409


def test_an_expired_or_revoked_link_does_not_work():
    world = World(cases=0, readers=0)
    expired = world.invite()
    Invitation.objects.update(expires_at=timezone.now())
    revoked = world.post("invitations/")
    world.coordinator.call("delete", f"{world.url}invitations/{revoked['id']}/")
    assert {sign_up(link).status_code for link in (expired, revoked["link"])} == {404}


def test_only_the_newest_link_makes_the_first_operator():
    old, new = invite_first_operator(), invite_first_operator()
    assert [sign_up(f"/join/{secret}/").status_code for secret in (old, new)] == [404, 302]
    assert User.objects.get().may_create_studies
    assert invite_first_operator() is None


def test_a_study_is_handed_over_and_its_former_coordinator_can_never_read_it():
    world = World(cases=1).open()
    former, successor = world.coordinator, Person("successor")
    spare = world.invite(role="coordinator")
    link = world.invite(role="coordinator", hands_over=True)
    assert b"cannot coordinate" in world.readers[0].post(link)
    successor.post(link, 302)
    former.get(world.url, 404)
    former.post(spare, 404)
    world.coordinator = successor
    assert b"cannot read it blind" in former.post(world.invite())
    assert former.entries() == []


def test_whoever_coordinates_the_same_scan_elsewhere_cannot_read_it():
    world = World(cases=2, readers=0).open()
    insider = world.add_reader(Person("insider", coordinator=True))
    World(insider, cases=0, readers=0).upload(case_files(1000 * world.id + 1))
    run_jobs()
    known = [url for url, e in zip(insider.urls(), insider.entries(), strict=True) if e["wait"]]
    assert len(known) == 1
    assert "cannot be read blind" in insider.get(known[0] + "contours/", 409)["detail"]
    world.post("rounds/")
    assert len(insider.entries(2)) == 1


def test_in_a_pilot_the_coordinator_reads_and_everything_says_so():
    world = World(cases=1, readers=0, pilot=True).open()
    reader = world.add_reader(world.coordinator)
    assert reader.get(reader.urls()[0])["pilot"]
    assert b"pilot, not blind" in reader.get("/")
    reader.read_round()
    world.unblind()
    assert {row["blind"] for row in world.table()} == {"0"}
    assert b"not blind" in reader.get(f"/studies/{world.id}/results/")
    reader.patch(world.url, 400, pilot=False)


def test_a_token_lets_a_script_in_until_it_is_revoked():
    world = World(cases=0, readers=0)
    made = world.coordinator.post("/api/account/tokens/", name="script")
    script = Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {made['token']}"})
    assert script.post("/api/studies/", {"name": "Mine"}, "application/json").status_code == 201
    assert script.post("/api/account/tokens/", {"name": "x"}, "application/json").status_code == 403
    world.coordinator.call("delete", f"/api/account/tokens/{made['id']}/")
    assert script.get("/api/studies/").status_code == 401


def test_reminders_go_once_to_readers_with_cases_that_are_nearly_due(settings, mailoutbox):
    world = World(cases=1, readers=1)
    slow, done = (world.add_reader(email=f"{name}@example.org") for name in ("slow", "done"))
    world.open()
    done.read_round()
    assert "no mail server" in world.refused("reminders/")
    settings.MAIL_CONFIGURED = True
    for days, mails in ((10, 0), (2, 1), (-1, 1)):
        due = timezone.localdate() + timedelta(days=days)
        world.coordinator.patch(world.url + "rounds/1/", due_on=due)
        remind_of_due_rounds()
        assert len(mailoutbox) == mails
    assert mailoutbox[0].to == [slow.user.email]
    assert "1 of 1 left" in mailoutbox[0].body
    assert world.post("reminders/") == []
    assert [row["overdue"] for row in world.get("progress/")] == [True, True, False]
