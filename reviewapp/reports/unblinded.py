"""A case once the study is unblinded: its masks by name, and what each read said of them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404

from inference.display.bundle import union_box
from inference.display.colours import COLOUR_SETS
from reviewapp.accounts.models import User
from reviewapp.cases.exposures import record_sight
from reviewapp.cases.folders import KINDS
from reviewapp.cases.models import Case, Mask, Step, case_code
from reviewapp.corrections.models import Correction
from reviewapp.errors import Refusal
from reviewapp.reports import masks
from reviewapp.reports.reads import Read, revealed_reads
from reviewapp.stats.times import CLOCKS, minutes
from reviewapp.stats.wording import LABELS
from reviewapp.studies.models import Question, Study, Task

NOT_UNBLINDED = "The study is still blind. Scans and named masks wait for unblinding."
_STEMS = {kind: stem for stem, kind in KINDS.items()}


@dataclass(frozen=True)
class NamedMask:
    """`name` is also the stem of its file in a case folder."""

    name: str
    mask: Mask


def included_cases(study: Study) -> QuerySet[Case]:
    if study.stage != Study.Stage.UNBLINDED:
        raise Refusal(NOT_UNBLINDED)
    return study.cases.filter(practice=False, excluded_reason="").exclude(admitted_at=None)


def included_case(study: Study, code: str) -> Case:
    cases, digits = included_cases(study), code[1:]
    if not (digits.isdecimal() and len(digits) < 10 and case_code(int(digits)) == code):
        raise Http404
    return get_object_or_404(cases, number=int(digits))


def record_named_sight(*, user: User, case: Case) -> None:
    """From now on they cannot read this scan blind, in any study."""
    record_sight(user_ids=[user.pk], case=case, occasion=f"study {case.study_id}", named=True)


def named_masks(cases: QuerySet[Case]) -> dict[int, list[NamedMask]]:
    """By case: the arms, the other masks, then the corrections that count."""
    found = defaultdict(list)
    steps = Step.objects.filter(case__in=cases, done=True).exclude(arm__compared=False)
    for step in steps.select_related("arm", "mask").order_by("kind", "arm"):
        if step.mask:
            name = step.arm.name if step.arm else _STEMS[step.kind]
            found[step.case_id].append(NamedMask(name, step.mask))
    accepted = Correction.objects.filter(assignment__case__in=cases, late=False)
    related = ("mask__arm", "assignment__reader", "assignment__round")
    order = ("assignment__round__number", "assignment__reader__number", "mask__arm")
    for each in accepted.select_related(*related).order_by(*order):
        if each.mask:
            done = each.assignment
            name = f"{each.mask.arm} corrected by {done.reader} (round {done.round.number})"
            found[done.case_id].append(NamedMask(name, each.mask))
    return found


def masks_of(case: Case) -> dict[int, NamedMask]:
    named = named_masks(Case.objects.filter(pk=case.pk))[case.pk]
    return {each.mask.pk: each for each in named}


def case_details(case: Case) -> dict[str, Any]:
    study, named = case.study, masks_of(case).values()
    reads = revealed_reads(study, case)
    questions = list(study.questions.all())
    times = {
        (made.corrector, made.round, made.arm): made
        for made in masks.corrections(study, reads, case).accepted
    }
    return {
        "code": case.code,
        "group": case.group,
        "pilot": study.pilot,
        "header": case.display_header,
        "box": union_box(each.mask.box for each in named),
        "colours": [sets[0] for sets in COLOUR_SETS.values()],
        "masks": [{"id": n.mask.pk, "name": n.name, "kind": n.mask.kind} for n in named],
        "reads": [
            _corrected(read, times) if read.task == Task.CORRECT else _answered(read, questions)
            for read in sorted(reads, key=lambda read: read.round.number)
        ],
    }


def _heading(read: Read) -> dict[str, Any]:
    names = {"reader": read.reader, "round": read.round.number, "task": read.task}
    return {**names, "answers": [], "flags": [], "pins": []}


def _corrected(read: Read, times: dict[tuple[str, int, str], Any]) -> dict[str, Any]:
    arm = read.sources[0].arm.name
    made = times.get((read.reader, read.round.number, arm))
    answers = [
        {"question": LABELS[clock], "arm": arm, "answer": f"{taken:.1f} min"}
        for clock in CLOCKS
        if made and (taken := minutes(made, clock)) is not None
    ]
    missing = [{"question": "Correction", "arm": arm, "answer": "Not accepted"}]
    return _heading(read) | {"answers": answers or missing}


def _answered(read: Read, questions: list[Question]) -> dict[str, Any]:
    arms = {source.letter: source.arm.name for source in read.sources}
    occasion = read.round.kind if read.task == Task.RATE else read.task
    found = _heading(read)
    for question in (question for question in questions if question.asked_in == occasion):
        labels = {option["value"]: option["label"] for option in question.options}
        for arm, value in _values(read, question, arms):
            if question.kind == Question.Kind.PINS:
                found["pins"] += [
                    {
                        "point": pin["point"],
                        "reason": labels[pin["reason"]],
                        "arm": arms.get(pin["contour"], ""),
                        "text": pin["text"],
                    }
                    for pin in value
                ]
            elif question.kind == Question.Kind.SLICES:
                found["flags"].append({"arm": arm, "slices": value})
            else:
                labels |= arms if question.kind == Question.Kind.CONTOUR else {}
                answer = labels.get(value, value)
                found["answers"].append({"question": question.text, "arm": arm, "answer": answer})
    return found


def _values(read: Read, question: Question, arms: dict[str, str]) -> Iterator[tuple[str, Any]]:
    """Each answer, with the arm that it is about. An unreadable case keeps only its texts."""
    if question.scope == Question.Scope.CONTOUR:
        given = [(arm, read.answer(question.key, letter)) for letter, arm in arms.items()]
    elif question.kind == Question.Kind.TEXT:
        given = [("", read.values.get(question.key))]
    else:
        given = [("", read.answer(question.key))]
    return ((arm, value) for arm, value in given if value is not None)
