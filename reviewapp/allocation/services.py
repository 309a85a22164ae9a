"""Who reads which case."""

from collections import defaultdict

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from reviewapp.accounts.models import User
from reviewapp.allocation.blocks import SECRET, draw_corrections, draw_readings, store_block
from reviewapp.allocation.chance import share_out
from reviewapp.allocation.models import Assignment
from reviewapp.audit import services as audit
from reviewapp.cases.exposures import scans_not_blind
from reviewapp.cases.models import Case
from reviewapp.studies.access import lock
from reviewapp.studies.models import Membership, Round, Study, Task
from reviewapp.studies.rounds import readers_of

GUESSED_CASES = 10


def standing() -> QuerySet[Assignment]:
    """The assignments that count: not passed on, and not of an excluded case."""
    return Assignment.objects.filter(passed_on_at=None, case__excluded_reason="")


@transaction.atomic
def allocate(*, study: Study, by: User) -> None:
    """Give each reader and panel of each open round the cases that they lack."""
    lock(study)
    if study.stage != Study.Stage.OPEN:
        return
    arms = list(study.arms.filter(compared=True))
    admitted = study.cases.filter(excluded_reason="").exclude(admitted_at=None)
    cases = list(admitted.defer("display_header"))
    for round in study.rounds.filter(closed_at=None):
        for reader, lacking in _lacking(round, cases, by).items():
            for practice in (True, False):  # apart, so that the cases that count are balanced
                some = [case for case in lacking if case.practice == practice]
                if round.task == Task.CORRECT:
                    readings = draw_corrections(some, arms, study.fixed_order)
                else:
                    readings = draw_readings(some, arms, study.contours_per_reading)
                store_block(
                    round=round, reader=reader, task=round.task, readings=readings, arms=arms, by=by
                )


def _lacking(round: Round, cases: list[Case], by: User) -> dict[Membership | None, list[Case]]:
    study = round.study
    alike = standing().filter(round__study=study, task=round.task)
    readers: list[Membership | None] = [None]
    if round.kind == Round.Kind.INDIVIDUAL:
        readers = list(readers_of(round))
    wanted = {}
    for reader in readers:
        known = scans_not_blind(study, reader.user_id) if reader else set()
        wanted[reader] = [case for case in cases if case.fingerprint not in known]
    if round.kind == Round.Kind.INDIVIDUAL and study.readers_per_case:
        wanted = _shares(round, wanted, study.readers_per_case, by)
    has = set(alike.filter(round=round).values_list("case", "reader"))
    has |= set(alike.filter(case__practice=True).values_list("case", "reader"))  # only once
    return {
        reader: [case for case in theirs if (case.pk, reader and reader.pk) not in has]
        for reader, theirs in wanted.items()
    }


def _shares(
    round: Round, allowed: dict[Membership | None, list[Case]], per_case: int, by: User
) -> dict[Membership | None, list[Case]]:
    """Each reader's share when a case needs only some of them. All get the practice cases."""
    eligible = defaultdict(list)
    for reader, cases in allowed.items():
        for case in cases:
            if reader and not case.practice:
                eligible[case].append(reader.pk)
    order = sorted(eligible, key=lambda case: (case.group, SECRET.random()))
    alike = standing().filter(round__study=round.study, task=round.task, case__practice=False)
    live = alike.filter(round=round)
    # A case that a withdrawn reader left undone, or half done, needs someone else.
    left = live.filter(reader__ended_at__isnull=False, answered=False).values_list("case", "reader")
    firsts = live.filter(turn=1, slots__letter="A").values_list(
        "case", "reader", "slots__mask__arm"
    )
    starts = {(case, reader): arm for case, reader, arm in firsts}
    pairs = set(starts) - set(left)
    begun = live.exclude(opened_at=None, locked_at=None).values_list("case", "reader")
    earlier = set(alike.filter(round__number__lt=round.number).values_list("case", "reader"))
    held = defaultdict(list)
    for case_id, reader_id in pairs:
        held[case_id].append(reader_id)
    shares = share_out(
        {case.pk: eligible[case] for case in order},
        held,
        per_case=per_case,
        movable=pairs - set(begun) - earlier,
        preferred=earlier,  # a repeat round measures agreement within a reader
        starts=starts,
        chance=SECRET,
    )
    for case_id, reader_id in pairs:
        if reader_id not in shares.get(case_id, [reader_id]):
            live.filter(case=case_id, reader=reader_id).update(passed_on_at=timezone.now())
            audit.record(by, "case passed on", round.study_id, case=case_id, member=reader_id)
    return {
        reader: [case for case in cases if case.practice or reader.pk in shares[case.pk]]
        for reader, cases in allowed.items()
        if reader
    }


def allocate_guesses(*, round: Round, reader: Membership, by: User) -> None:
    """Ask which contour is the machine's, on a sample of the cases that the reader answered."""
    if reader.assignments.filter(task=Task.GUESS).exists():
        return
    read = standing().filter(reader=reader, answered=True, case__practice=False)
    cases = list(Case.objects.filter(pk__in=read.values("case")).defer("display_header"))
    arms = list(round.study.arms.filter(compared=True))
    pair = [
        SECRET.choice([arm for arm in arms if arm.by_machine == by_machine])
        for by_machine in (True, False)
    ]
    readings = draw_readings(SECRET.sample(cases, min(GUESSED_CASES, len(cases))), pair, 2)
    store_block(round=round, reader=reader, task=Task.GUESS, readings=readings, arms=pair, by=by)


def mark_opened(*, assignment: Assignment) -> None:
    Assignment.objects.filter(pk=assignment.pk, opened_at=None).update(opened_at=timezone.now())


def mark_answered(*, assignment: Assignment) -> None:
    Assignment.objects.filter(pk=assignment.pk).update(answered=True)


def lock_assignments(*, assignments: QuerySet[Assignment]) -> None:
    """Their reader can no longer see or change them."""
    assignments.filter(locked_at=None).update(locked_at=timezone.now())
