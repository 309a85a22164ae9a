from tests.visits import Tour, routes

SLOW_TO_DRAW = {"api-report", "api-protocol-pdf"}  # the benchmark has them
# The preview's phantom and a panel's list of attendees, which read no case.
NOT_OF_CASES = {"api-preview", "api-preview-slab", "api-preview-contours", "meeting"}


def test_no_page_makes_more_queries_for_more_cases(site):
    few, many = Tour(2, SLOW_TO_DRAW), Tour(5, SLOW_TO_DRAW)
    of_a_study = {name for name, arguments in routes() if {"study_id", "token"} & set(arguments)}
    assert sorted(many.unreached() & of_a_study - NOT_OF_CASES) == []
    assert many.grown_since(few) == {}
