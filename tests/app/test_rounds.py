from datetime import timedelta

import pytest
from django.db.models import F

from reviewapp.cases.models import Exposure
from reviewapp.reading.models import Meeting
from tests.world import Person, World, letters

pytestmark = pytest.mark.usefixtures("site")

SURGEON = {"name": "Surgeon", "specialty": "surgeon"}
RADIOLOGIST = {"name": "Radiologist", "specialty": "radiologist"}


def let_pass(days):
    Exposure.objects.update(last_at=F("last_at") - timedelta(days=days))


def results_page(world):
    return world.coordinator.get(f"/studies/{world.id}/results/").decode()


def test_a_repeat_round_waits_for_the_first_and_then_for_the_washout():
    world = World(cases=1, readers=2)
    world.coordinator.patch(world.url + "rounds/1/", readers=["R1"])
    world.post("rounds/", washout_days=30, primary=True, together=True)
    repeater, newcomer = world.open().readers
    assert newcomer.entries(1) == []
    newcomer.read_round(2)
    (url,) = repeater.urls(2)
    assert repeater.entries(1)[0]["alias"] != repeater.entries(2)[0]["alias"]
    assert repeater.refused(url + "open/") == "Finish round 1 first."
    repeater.read_round(1, prefers="small")
    let_pass(29)
    assert "washout" in repeater.refused(url + "open/")
    for path in ("", "scan/0/", "contours/"):
        repeater.get(url + path, 409)
    let_pass(1)
    repeater.read_round(2)
    world.unblind()
    votes = {
        vote["reads"]: vote["count"]
        for vote in world.get("results/")["votes"]
        if (vote["rule"], vote["outcome"], vote["source"]) == ("at_least_one", "preferred", "small")
    }
    assert votes == {"all": 1, "one_per_reader": 0}
    assert "sat together" in results_page(world)


def test_washout_counts_sight_in_another_study_but_not_fetching_ahead():
    world = World(cases=2).open()
    (reader,) = world.readers
    seen, fetched = reader.urls()
    reader.post(seen + "open/")
    for path in ("", "scan/0/", "contours/"):
        reader.get(fetched + path)
    world.url = f"/api/studies/{world.post('follow-up/', name='Again')['id']}/"
    world.coordinator.patch(world.url + "rounds/1/", washout_days=7)
    world.add_reader(reader)
    world.open()
    _, again = reader.get("/api/worklists/")
    assert sorted(bool(entry["wait"]) for entry in again["entries"]) == [False, True]


def test_shortening_a_washout_needs_a_reason_which_the_results_state():
    world = World(cases=1).open()
    (reader,) = world.readers
    reader.read_round()
    world.post("rounds/", washout_days=30)
    url = world.url + "rounds/2/"
    assert "reason" in world.coordinator.patch(url, 409, washout_days=0)["detail"]
    assert reader.entries(2)[0]["wait"]
    world.coordinator.patch(url, 409, primary=True)
    world.coordinator.patch(url, washout_days=0, reason="Reader is leaving")
    reader.read_round(2)
    world.unblind()
    assert "washout cut from 30 days to 0 days" in results_page(world)
    assert "Reader is leaving" in results_page(world)


def test_closing_the_last_round_closes_the_study_and_a_new_round_opens_it():
    world = World(cases=1).open()
    assert world.post("rounds/1/close/")["stage"] == "closed"
    assert world.readers[0].entries() == []
    world.post("rounds/")
    assert world.get()["stage"] == "open"
    world.readers[0].read_round(2)


def test_a_panel_meets_twice_with_the_specialties_that_the_protocol_requires():
    world = World(cases=2, readers=0, design="panel").open()
    scribe = world.coordinator
    first, second = scribe.urls()
    assert scribe.refused(first + "open/") == "Start a meeting first."
    assert "a radiologist" in scribe.refused(first + "meeting/", attendees=[SURGEON, SURGEON])
    twice = [SURGEON, {**RADIOLOGIST, "name": "surgeon"}]
    assert "twice" in scribe.refused(first + "meeting/", attendees=twice)
    herself = {**SURGEON, "name": "coordinator"}
    assert "not vote" in scribe.refused(first + "meeting/", attendees=[RADIOLOGIST, herself])
    for url, verdict in ((first, "no"), (second, "cannot_agree")):
        scribe.post(url + "meeting/", attendees=[SURGEON, RADIOLOGIST])
        slots = letters(url)
        scribe.answer(url, {f"ready.{slots['large']}": "yes", f"ready.{slots['small']}": verdict})
    Meeting.objects.update(started_at=F("started_at") - timedelta(days=1))
    scribe.get(first, 409)
    world.unblind()
    verdicts = {(row["meeting"], row["source"], row["verdict"]) for row in world.table("panel")}
    assert verdicts == {
        ("1", "small", "no"),
        ("2", "small", "cannot_agree"),
        ("1", "large", "yes"),
        ("2", "large", "yes"),
    }
    assert "wrote for the panel" in results_page(world)


def test_an_attendee_rates_alone_first_and_the_meeting_counts_as_their_sight():
    world = World(cases=1)
    world.post("rounds/", kind="panel")
    (reader,) = world.open().readers
    (url,) = world.coordinator.urls(2)
    reader.get(url, 404)
    attendees = [SURGEON, {**RADIOLOGIST, "reader": "R1"}]
    world.coordinator.post(url + "meeting/", attendees=attendees)
    assert "must finish round 1" in world.coordinator.refused(url + "open/")
    reader.read_round()
    let_pass(100)
    world.coordinator.post(url + "open/")
    world.post("rounds/", washout_days=30)
    assert "washout" in reader.entries(3)[0]["wait"]


def test_the_machine_is_guessed_on_ten_cases_after_the_last_round():
    world = World(cases=11, ask_machine=True)
    world.post("rounds/")
    (reader,) = world.open().readers
    reader.read_round(1)
    assert len(reader.get("/api/worklists/")) == 1
    reader.read_round(2)
    urls = reader.urls(2, "guess")
    assert len(urls) == 10
    for number, url in enumerate(urls):
        reader.answer(url, {"machine": letters(url)["large" if number < 7 else "small"]})
    reader.post(urls[0] + "finish/")
    assert reader.get("/api/worklists/") == []
    world.unblind()
    assert len(world.table()) == 44
    assert "7 of 10" in results_page(world)


def test_asking_for_the_machine_needs_one():
    world = World(Person("someone", coordinator=True), arms=("small", "tiny"), ask_machine=True)
    assert "a person's arm and a machine's" in world.refused("open/")


def test_a_second_panel_waits_for_its_washout_though_nobody_has_an_account():
    world = World(cases=1, readers=0, design="panel").open()
    world.post("rounds/", kind="panel", washout_days=28)
    scribe, (first,), (second,) = world.coordinator, *map(world.coordinator.urls, (1, 2))
    for url in (first, second):
        scribe.post(url + "meeting/", attendees=[SURGEON, RADIOLOGIST])
    scribe.answer(first, {"ready.A": "yes", "ready.B": "no"})
    assert "washout" in scribe.refused(second + "open/")
    let_pass(28)
    scribe.post(second + "open/")


def test_unblinding_names_what_would_be_lost():
    world = World(cases=1, ask_machine=True).open()
    (reader,) = world.readers
    reader.read_round(finish=False)
    edits = [{"field": "edits.A", "base": "none", "value": "major"}]
    reader.post(
        reader.urls()[0] + "changes/", changes=[{"writer": "a", "number": 1, "edits": edits}]
    )
    overview = world.coordinator.get(f"/studies/{world.id}/").decode()
    for said in (world.refused("unblind/"), overview):
        assert "changes that are not submitted" in said
        assert "not yet asked which contour" in said


def test_arms_that_the_statistics_could_not_tell_apart_are_refused():
    world = World(cases=0, readers=0, arms=("small a", "large"))
    assert "is taken" in world.refused("arms/", name="Small  A", source="uploaded")
