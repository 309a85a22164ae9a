from collections import Counter

import pytest

from reviewapp.allocation.blocks import commitment
from reviewapp.allocation.models import Assignment, Block, Slot
from reviewapp.audit.models import Entry
from tests.world import World, letters

pytestmark = pytest.mark.usefixtures("site")


def cases_of(reader, round=1):
    tokens = [entry["token"] for entry in reader.entries(round)]
    return set(Assignment.objects.filter(token__in=tokens).values_list("case__number", flat=True))


def test_each_reader_gets_a_balanced_block_that_the_audit_log_commits_to():
    world = World(cases=5, readers=2).open()
    for reader in world.readers:
        assert cases_of(reader) == {1, 2, 3, 4, 5}
        assert sorted(Counter(letters(url)["small"] for url in reader.urls()).values()) == [2, 3]
    logged = [entry.details["commitment"] for entry in Entry.objects.filter(action="block drawn")]
    assert sorted(map(commitment, Block.objects.all())) == sorted(logged)
    first, second = Slot.objects.filter(assignment=Assignment.objects.first())
    Slot.objects.filter(pk=first.pk).update(mask=second.mask)
    assert commitment(first.assignment.block) not in logged


def test_readers_and_batches_of_cases_join_an_open_study_without_a_redraw():
    world = World(cases=2).open()
    (early,) = world.readers
    before = early.entries()
    late = world.add_reader()
    world.add_case()
    assert cases_of(late) == {1, 2}
    world.post("admit/")
    assert cases_of(early) == cases_of(late) == {1, 2, 3}
    assert early.entries()[:2] == before
    assert Block.objects.count() == 4
    assert "No case is waiting" in world.refused("admit/")


def test_a_reader_who_finished_gets_only_the_new_batch():
    world = World(cases=1).open()
    world.readers[0].read_round()
    world.add_case()
    world.post("admit/")
    assert cases_of(world.readers[0]) == {2}


def test_two_readers_a_case_stay_balanced_as_readers_come_and_go():
    world = World(cases=0, readers=3, readers_per_case=2)
    for group in ("HCC", "metastases", "hcc") * 2:
        world.add_case(group=group)
    assert {case["group"] for case in world.get("cases/")} == {"HCC", "metastases"}
    first, *others = world.open().readers
    assert [len(cases_of(reader)) for reader in world.readers] == [4, 4, 4]
    begun = first.urls()[0]
    first.answer(begun)
    others.append(world.add_reader())
    assert [len(cases_of(reader)) for reader in world.readers] == [3, 3, 3, 3]
    assert begun in first.urls()

    world.post("readers/R1/withdraw/", reason="Moved away")
    first.get(begun, 404)
    for reader in others:
        reader.read_round()
    world.unblind()
    answered = [row for row in world.table() if row["edits"] and row["source"] == "small"]
    assert Counter(Counter(row["case"] for row in answered).values()) == {2: 6}
    assert sum(row["reader"] == "R1" for row in answered) == 1


def test_a_repeat_round_gives_shared_cases_to_the_same_readers():
    world = World(cases=4, readers=3, readers_per_case=2).open()
    world.post("rounds/")
    for reader in world.readers:
        assert cases_of(reader, 1) == cases_of(reader, 2)


@pytest.mark.parametrize(("at_most", "sizes"), [(1, [1, 1, 1, 1]), (3, [2, 2]), (4, [4])])
def test_one_to_four_contours_a_reading(at_most, sizes):
    arms = ("small", "large", "middle", "tiny")
    world = World(cases=1, arms=arms, contours_per_reading=at_most).open()
    (reader,) = world.readers
    readings = [reader.get(url) for url in reader.urls()]
    assert [len(reading["slots"]) for reading in readings] == sizes
    assert len({str(reading["box"]) for reading in readings}) == 1
    asks_preference = any(each["key"] == "preferred" for each in readings[0]["questions"])
    assert asks_preference == (at_most == 4)
    for url in reader.urls():
        values = {
            f"{key}.{letter}": value
            for letter in letters(url).values()
            for key, value in (("edits", "minor"), ("ready", "yes"))
        }
        reader.answer(url, values | ({"preferred": "A"} if asks_preference else {}))
    world.unblind()
    assert sorted(row["source"] for row in world.table() if row["edits"]) == sorted(arms)
    assert world.get("results/")["reads"][0]["answered"] == 1


def test_practice_cases_come_first_once_and_do_not_count():
    world = World(cases=1)
    world.add_case(practice=True)
    world.post("rounds/")
    (reader,) = world.open().readers
    assert [entry["practice"] for entry in reader.entries()] == [True, False]
    assert [entry["practice"] for entry in reader.entries(2)] == [False]
    practice, counted = reader.urls()
    reader.answer(counted)
    reader.post(practice + "finish/")
    assert world.get("progress/")[0]["assigned"] == 1
    world.unblind()
    assert {row["case"] for row in world.table()} == {"C001"}


def test_what_a_reader_keeps_stays_balanced_when_cases_are_passed_on():
    world = World(cases=12, readers_per_case=1).open()
    for _ in range(2):
        world.add_reader()
        for reader in world.readers:
            slots = Counter(letters(url)["small"] for url in reader.urls())
            assert slots["A"] == slots["B"]
