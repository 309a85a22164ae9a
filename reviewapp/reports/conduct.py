"""Which cases a study had and how it was run, as the statistics take it."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime
from math import hypot

from django.db.models import Max, Min
from django.utils import timezone

from reviewapp.allocation.key import revealed_rounds
from reviewapp.allocation.models import Block
from reviewapp.cases.models import Step, case_code
from reviewapp.cases.overlap import study_warnings
from reviewapp.reading.models import Meeting
from reviewapp.reports.reads import legible, revealed_assignments
from reviewapp.stats import study as stats
from reviewapp.studies.models import Role, Study, Task

NEVER_JOINED = "added too late to join the reading"


def _day(moment: datetime | None) -> str:
    return f"{timezone.localdate(moment):%d %B %Y}".lstrip("0") if moment else ""


def cohort(study: Study) -> tuple[tuple[stats.Scan, ...], stats.Flow]:
    cases = study.cases.filter(practice=False).values()
    scans, excluded = [], Counter[str]()
    for case in cases:
        if case["excluded_reason"] or not case["admitted_at"]:
            excluded[case["excluded_reason"] or NEVER_JOINED] += 1
            continue
        across, down, through = (hypot(*step) for step in case["display_header"]["axes"])
        facts = case["facts"]
        scanner = " ".join(filter(None, (facts.get("maker"), facts.get("model"))))
        names = case_code(case["number"]), legible(case["group"]), case["modality"]
        scans.append(stats.Scan(*names, (across, down, through), scanner))
    return tuple(scans), stats.Flow(len(cases), excluded)


def meetings(study: Study) -> dict[int | None, stats.Meeting]:
    held = Meeting.objects.filter(round__in=revealed_rounds(study))
    return {
        meeting.pk: stats.Meeting(
            str(number),
            tuple(attendee.specialty for attendee in meeting.attendees.all()),
            meeting.scribe.role == Role.COORDINATOR,
        )
        for number, meeting in enumerate(
            held.select_related("scribe").prefetch_related("attendees"), 1
        )
    }


def conduct(study: Study) -> stats.Conduct:
    rounds, revealed = list(study.rounds.all()), set(revealed_rounds(study))
    counting = revealed_assignments(study)
    late_answers = counting.filter(submissions__late=True).distinct().count()
    erased = study.cases.filter(practice=False).values_list("erased_at", flat=True)
    withdrawals = list(filter(None, erased.exclude(erased_at=None)))
    reveals = list(filter(None, [study.unblinded_at, *(round.released_at for round in rounds)]))
    return stats.Conduct(
        withdrawn=len(withdrawals),
        withdrawn_once_revealed=sum(any(at > each for each in reveals) for at in withdrawals),
        deviations=tuple(
            stats.Deviation(each.what, each.reason, _day(each.at))
            for each in study.deviations.all()
        ),
        released_rounds=tuple(round.number for round in rounds if round.released_at),
        interim=study.stage != Study.Stage.UNBLINDED,
        blind_rounds=tuple(round.number for round in rounds if round not in revealed),
        late_work=late_answers + counting.filter(correction__late=True).count(),
        training_overlap=tuple(study_warnings(study, joined_only=True)),
        repeats=_repeats(study),
        opened=_day(study.opened_at),
        unblinded=_day(study.unblinded_at),
    )


def _repeats(study: Study) -> str:
    counted = study.cases.filter(excluded_reason="", practice=False).exclude(admitted_at=None)
    seen: set[str] = set()
    repeats = []
    for hashes in counted.values_list("fingerprint", "patient_hash"):
        repeats.append(not seen.isdisjoint(hashes))
        seen.update(filter(None, hashes))
    if not any(repeats):
        return ""
    return (
        f"{sum(repeats)} of {len(repeats)} cases repeat{'s' * (sum(repeats) == 1)} the scan or the "
        "patient of another. Each is counted as a patient of its own, so the intervals may be "
        "too narrow and the p values too small."
    )


def commitments(study: Study) -> Iterator[stats.Commitment]:
    readers = {member.pk: member.code for member in study.members.all()}
    blocks = Block.objects.filter(round__in=revealed_rounds(study)).order_by("pk")
    # All of a block's assignments have one reader and one task.
    for round, reader, task, digest, drawn in blocks.annotate(
        reader=Min("assignments__reader"), task=Max("assignments__task")
    ).values_list("round__number", "reader", "task", "commitment", "created_at"):
        guesses = ", guesses" if task == Task.GUESS else ""
        name = f"Round {round}, {readers.get(reader, 'panel')}{guesses}"
        yield stats.Commitment(name, digest, _day(drawn))


def versions(study: Study) -> dict[str, str]:
    """What made each arm's masks, where this site made them."""
    steps = Step.objects.filter(case__study=study, case__excluded_reason="", done=True)
    made = steps.exclude(arm=None).order_by("arm__name")
    found = defaultdict(set)
    for arm, origin in made.values_list("arm__name", "mask__provenance").distinct():
        if "model" in origin:
            maker = f"model {origin['model']}, checksum {origin.get('checksum')}"
        elif "preset" in origin:
            maker = f"level set, preset {origin['preset']}"
        else:
            continue
        found[f"Masks of {arm}"].add(f"{maker}, in {origin.get('software')}")
    return {name: "; ".join(sorted(makers)) for name, makers in found.items()}
