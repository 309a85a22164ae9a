"""The queries of every GET in the URL configuration, for a study of a given size."""

import re
from collections import defaultdict

from django.db import connection, transaction
from django.urls import URLResolver, get_resolver, reverse

from benchmarks.pages import multiply
from reviewapp.accounts.services import allow_to_coordinate
from reviewapp.allocation.models import Assignment, Slot
from reviewapp.cases.copies import _saved_copy
from reviewapp.cases.models import Case, Mask
from reviewapp.corrections.models import Correction
from reviewapp.jobs.models import Job
from reviewapp.reports.models import Measurement
from tests import importing
from tests.app.corrected import CORRECTED, REFERENCE, correct
from tests.world import Person, World, case_files, letters, nifti, run_jobs

# They hold each case's files, so their work grows with the study whatever its queries.
ARCHIVES = {"api-case-folders", "api-dicom"}
QUERIES = {"api-cases-needed": "?preference=0.7", "api-unblinded-contours": "?mask={mask_id}"}


def routes(patterns=None, inherited=()):
    """Each named route that may answer a GET, with the names of its arguments."""
    for each in get_resolver().url_patterns if patterns is None else patterns:
        arguments = (*inherited, *each.pattern.regex.groupindex)
        if isinstance(each, URLResolver):
            yield from routes(each.url_patterns, arguments)
        elif each.name and answers_get(each.callback):
            yield each.name, arguments


def answers_get(view):
    return not hasattr(view, "view_class") or hasattr(view.view_class, "get")


class Tour:
    """A study's life. At each stage its coordinator, an operator too, and its reader go everywhere.

    `counts` has the status and the number of queries by stage, person and route.
    """

    def __init__(self, cases, left_out=()):
        self.counts, self.left_out = {}, ARCHIVES | set(left_out)
        coordinator = Person(f"coordinator{cases}", coordinator=True)
        allow_to_coordinate(user=coordinator.user, as_operator=True)
        self.world = world = World(coordinator, cases=0)
        world.upload(case_files(cases) | {"reference.nii.gz": nifti(REFERENCE)})
        run_jobs()
        self.first = Case.objects.get(study=world.id)
        multiply(self.first, cases)
        world.post("rounds/", task="correct", washout_days=0)
        batch = importing.Batch(world, importing.folder("new", cases))
        self.arguments = {
            **{"study_id": world.id, "import_id": batch.state["id"], "code": "C001"},
            **{"number": 1, "index": 0, "part": "scan", "kind": "individual", "table": "ratings"},
            **{"figure": "flow", "suffix": "nii.gz", "token": "none"},
            "mask_id": self.first.masks.earliest("pk").pk,
        }
        self.visit("draft")
        (imported,) = batch.confirm()
        self.visit("imported", only_with="import_id")
        batch.person.post(batch.url + "linking-list/", saved=True)
        world.post(f"cases/{imported['code']}/exclusion/", reason="It has no reference.")
        world.open()
        self.rate_all()
        self.correct_all()
        world.unblind()
        self.measure_all()
        self.visit("unblinded")

    def visit(self, stage, only_with=None):
        people = {"coordinator": self.world.coordinator, "reader": self.world.readers[0]}
        for name, arguments in routes():
            if name in self.left_out or (only_with and only_with not in arguments):
                continue
            given = {each: self.arguments.get(each, "1") for each in arguments}
            if name == "api-figure":
                given["suffix"] = "svg"
            query = QUERIES.get(name, "").format(**self.arguments)
            for role, person in people.items():
                url = reverse(name, kwargs=given) + query
                self.counts[stage, role, name] = self.measure(person, url)

    def measure(self, person, url):
        return count(person, url)

    def assignments(self, task):
        return Assignment.objects.filter(round__study=self.world.id, task=task)

    def rate_all(self):
        (reader,) = self.world.readers
        first = self.assignments("rate").get(case=self.first)
        url = f"/api/readings/{first.token}/"
        reader.answer(url)
        submission, answers = first.submissions.get(), list(first.submissions.get().answers.all())
        with transaction.atomic():
            for each in self.assignments("rate").exclude(pk=first.pk).prefetch_related("slots"):
                twin = _saved_copy(submission, assignment=each)
                slots = {slot.letter: slot for slot in each.slots.all()}
                for answer in answers:
                    slot = answer.slot and slots[answer.slot.letter]
                    _saved_copy(answer, submission=twin, slot=slot)
            self.assignments("rate").update(answered=True, opened_at=submission.at)
        self.arguments["token"] = first.token
        self.visit("rating")
        reader.post(url + "finish/")

    def correct_all(self):
        (reader,) = self.world.readers
        for each in self.assignments("correct").filter(case=self.first).order_by("turn"):
            url = f"/api/readings/{each.token}/"
            if each.turn == 1:
                reader.post(url + "sittings/")
                self.arguments["token"] = each.token
                self.visit("correcting")
            correct(reader, url, CORRECTED[next(iter(letters(url)))], 10)
        run_jobs_of(self.first)
        made = {c.mask.arm_id: c for c in Correction.objects.filter(assignment__case=self.first)}
        others = self.assignments("correct").exclude(case=self.first)
        with transaction.atomic():
            for slot in Slot.objects.filter(assignment__in=others).select_related(
                "assignment", "mask"
            ):
                each, parent = slot.assignment, slot.mask
                like = made[parent.arm_id]
                mask = _saved_copy(like.mask, case_id=each.case_id, parent=parent)
                _saved_copy(like, assignment=each, mask=mask, job=None)
            others.update(answered=True, opened_at=like.accepted_at)

    def measure_all(self):
        """The first case's measurements, for the like masks of every other."""
        masks = defaultdict(dict)
        for mask in Mask.objects.filter(case__study=self.world.id, case__excluded_reason=""):
            masks[mask.case_id][mask.kind, mask.arm_id] = mask
        del masks[self.first.pk]
        with transaction.atomic():
            for each in Measurement.objects.filter(mask__case=self.first):
                sides = [(mask.kind, mask.arm_id) for mask in (each.mask, each.other)]
                for twins in masks.values():
                    _saved_copy(each, mask=twins[sides[0]], other=twins[sides[1]])

    def unreached(self):
        """The routes that gave nobody a page or a list, at any stage."""
        names = {name for _, _, name in self.counts}
        return names - {key[2] for key, (status, _) in self.counts.items() if status == 200}

    def grown_since(self, smaller):
        return {
            key: (smaller.counts[key], now)
            for key, now in self.counts.items()
            if now[0] != smaller.counts[key][0] or now[1] > smaller.counts[key][1]
        }


def run_jobs_of(case):
    """Store its corrections and measure it. The other cases get copies."""
    run_jobs()
    Job.objects.filter(kind="measure").exclude(keys={"case_id": case.pk}).delete()
    run_jobs("measure")


def count(person, url):
    queries = []

    def note(execute, sql, *rest):
        if not re.match(r'BEGIN|UPDATE "django_session"', sql):  # noted once a minute, anywhere
            queries.append(sql)
        return execute(sql, *rest)

    with connection.execute_wrapper(note):
        response = person.client.get(url)
        response.getvalue()
    return response.status_code, len(queries)
