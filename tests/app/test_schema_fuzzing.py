"""Requests that schemathesis makes from our own schema get no server error.

Each is sent to a study at every stage, with real IDs in its URL, and then undone.
`SEGJURY_TEST_EXAMPLES` sets how many are made for each operation, valid and invalid alike.
"""

import os
from collections import Counter

import hypothesis
import requests
import schemathesis
from django.db import transaction

from tests.app.corrected import PANEL
from tests.endpoints import full_study, token_in
from tests.importing import Batch, folder
from tests.signing_in import an_operator
from tests.world import World

EXAMPLES = int(os.environ.get("SEGJURY_TEST_EXAMPLES", "2"))


def studies(founder):
    """Someone to ask as, and real values for the parameters, for each kind of address."""
    draft = full_study(founder, opened=False)
    draft.coordinator.call("delete", f"{draft.url}imports/{draft.ids['import_id']}/")
    draft.ids["import_id"] = Batch(draft, folder("one", 1)).state["id"]
    reading, finished = full_study(founder), full_study(founder)
    finished.readers[0].read_round()
    finished.unblind()
    rater = reading.readers[0]
    rating, verdict = token_in(reading, 1, rater), token_in(reading, 2)
    rater.post(f"/api/readings/{rating}/open/")
    reading.coordinator.post(f"/api/readings/{verdict}/meeting/", attendees=PANEL)
    reading.coordinator.post(f"/api/readings/{verdict}/open/")
    (corrector,) = World(founder, cases=1).only_corrections().open().readers
    url = corrector.urls(1, "correct")[0]
    correction = {
        "token": url.split("/")[3],
        "sitting": corrector.post(url + "sittings/")["sitting"],
    }
    site = {
        "account_id": an_operator("spare").user.pk,
        "token_id": founder.post("/api/account/tokens/", name="Spare")["id"],
        "invitation_id": founder.post("/api/operator/invitations/")["id"],
    }
    return {
        "/api/studies/{study_id}/": [(w.coordinator, w.ids) for w in (draft, reading, finished)],
        "/api/readings/": [
            (rater, reading.ids | {"token": rating}),
            (reading.coordinator, reading.ids | {"token": verdict}),
            (corrector, reading.ids | correction),
        ],
        "/": [(founder, site)],
    }


def examples(operation):
    found = []
    for mode in schemathesis.GenerationMode:

        @hypothesis.settings(
            max_examples=EXAMPLES,
            phases=[hypothesis.Phase.generate],
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        @hypothesis.given(operation.as_strategy(generation_mode=mode))
        def collect(case):
            found.append(case)

        try:
            collect()
        except (hypothesis.errors.Unsatisfiable, schemathesis.core.control.SkipTest):
            continue  # it takes nothing that could be invalid
    return found


def send(person, case, real):
    made = case.path_parameters
    case.path_parameters = {name: real.get(name, value) for name, value in made.items()}
    if isinstance(case.body, dict) and "sitting" in case.body and "sitting" in real:
        case.body["sitting"] = real["sitting"]
    if "/readers/" in case.path and "code" in real:
        case.path_parameters["code"] = "R1"
    request = requests.Request(**case.as_transport_kwargs("http://testserver")).prepare()
    case.path_parameters = made
    kind = request.headers.get("Content-Type", "")
    with transaction.atomic():
        response = person.client.generic(case.method, request.path_url, request.body or b"", kind)
        transaction.set_rollback(True)
    return response, f"{case.method} {request.path_url} {request.body!r:.300}"


def test_schemathesis_finds_no_server_error(site, tools_run_at_once):
    founder = an_operator()
    places, errors, reached = studies(founder), {}, Counter()
    schema = schemathesis.openapi.from_dict(founder.get("/api/schema/"))
    operations = [result.ok() for result in schema.get_all_operations()]
    for operation in operations:
        askers = next(found for start, found in places.items() if operation.path.startswith(start))
        takes_input = len(operation.body) or len(operation.query)
        for number, case in enumerate(examples(operation)):
            # Made-up IDs inside a real study or reading, then real ones throughout.
            person, real = askers[number % len(askers)]
            tries = [(person, {key: real[key] for key in ("study_id", "token") if key in real})]
            tries *= len(case.path_parameters) > 1
            for person, real in tries + (askers if takes_input or not number else []):
                person.client.raise_request_exception = False
                response, sent = send(person, case, real)
                reached[operation.label] += response.status_code not in (401, 403, 404)
                if response.status_code >= 500:
                    errors[operation.label, repr(response.exc_info and response.exc_info[1])] = sent
    assert not errors, "\n".join(map(str, errors.items()))
    assert [each.label for each in operations if not reached[each.label]] == []
