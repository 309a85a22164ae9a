import csv
import json

import pytest
from click.testing import CliRunner

from reviewapp.allocation.models import Assignment
from reviewapp.cli.main import main
from tests.world import World, rating

pytestmark = pytest.mark.usefixtures("site")

ARM_OF = {"auto": "large", "manual": "small"}


def rows_of(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def test_the_ct_study_s_answers_give_its_table_3_on_the_page_and_from_the_export(shared, tmp_path):
    script = rows_of(shared / "oracles/table3_ratings.csv")
    world = World(cases=50, readers=3)
    world.coordinator.patch(world.url + "rounds/1/", readers=["R1"])
    world.post("rounds/", primary=True)
    world.open()
    for number, round in [(1, 1), (1, 2), (2, 2), (3, 2)]:
        reader = world.readers[number - 1]
        urls = reader.urls(round)
        for url in urls:
            case = Assignment.objects.get(token=url.split("/")[3]).case.number
            key = (f"case{case:02}", str(number), str(round))
            rows = [row for row in script if (row["case"], row["reader"], row["round"]) == key]
            prefers = next((ARM_OF[r["source"]] for r in rows if r["preferred"] == "1"), None)
            reader.answer(
                url, rating(url, prefers, **{ARM_OF[r["source"]]: r["edits"] for r in rows})
            )
        reader.post(urls[0] + "finish/")
    world.unblind()

    votes = world.get("results/")["votes"]
    found = {(v["reads"], v["rule"], v["outcome"], v["source"]): v["count"] for v in votes}
    expected = rows_of(shared / "oracles/table3_expected.csv")
    assert len(expected) == 32
    for cell in expected:
        key = (cell["reads"], cell["rule"], cell["outcome"], ARM_OF[cell["source"]])
        assert found[key] == float(cell["count"])
    assert b"62% (31/50)" in world.coordinator.get(f"/studies/{world.id}/results/")
    (tmp_path / "ratings.csv").write_bytes(world.get("ratings.csv"))
    printed = CliRunner().invoke(main, ["analyze", str(tmp_path / "ratings.csv"), "--json"]).stdout
    assert json.loads(printed)["votes"] == votes


def test_a_case_excluded_after_reading_is_left_out_and_stated():
    world = World(cases=2).open()
    world.readers[0].read_round()
    world.post("cases/C002/exclusion/", reason="Consent <b>withdrawn</b>")
    world.unblind()
    assert {row["case"] for row in world.table()} == {"C001"}
    page = world.coordinator.get(f"/studies/{world.id}/results/")
    assert b"Consent &lt;b&gt;withdrawn" in page
    world.post("cases/C001/exclusion/", 409, reason="An awkward result")


def test_a_study_that_nobody_answered_has_empty_results():
    world = World(cases=1, readers=0).open()
    world.unblind()
    assert world.get("results/")["votes"] == []
    assert world.table() == []
    world.coordinator.get(f"/studies/{world.id}/results/")
