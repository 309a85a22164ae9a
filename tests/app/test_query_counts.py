from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.visits import Tour, routes
from tests.world import World

SLOW_TO_DRAW = {"api-report", "api-protocol-pdf"}  # the benchmark has them
# The preview's phantom and a panel's list of attendees, which read no case.
NOT_OF_CASES = {"api-preview", "api-preview-slab", "api-preview-contours", "meeting"}


def test_no_page_makes_more_queries_for_more_cases(site):
    few, many = Tour(2, SLOW_TO_DRAW), Tour(5, SLOW_TO_DRAW)
    of_a_study = {name for name, arguments in routes() if {"study_id", "token"} & set(arguments)}
    assert sorted(many.unreached() & of_a_study - NOT_OF_CASES) == []
    assert many.grown_since(few) == {}


def test_the_overview_makes_no_more_queries_for_more_readers(site):
    world, counts = World(cases=1).open(), []
    for _ in range(2):
        world.add_reader()
        with CaptureQueriesContext(connection) as queries:
            world.coordinator.get(f"/studies/{world.id}/")
        counts.append(len(queries))
    assert counts[0] == counts[1]
