"""Cases that trained one of their study's arms, which then looks better than it is."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from django.db.models import QuerySet

from reviewapp.cases.models import Case, Step
from reviewapp.stats.wording import listed
from reviewapp.studies.models import Arm, Study


def trained_arms(cases: QuerySet[Case], arms: Mapping[int, Arm]) -> dict[int, list[str]]:
    """For each such case, the compared arms: the network, and any level set on it."""
    built_on = defaultdict(list)
    for arm in arms.values():
        root = arm
        while root.base_id:
            root = arms[root.base_id]
        if arm.compared:
            built_on[root.pk].append(arm.name)
    found: dict[int, list[str]] = defaultdict(list)
    seen = Step.objects.filter(case__in=cases, mask__provenance__trained_on_scan=True)
    for case_id, arm_id in seen.order_by("arm").values_list("case", "arm"):
        found[case_id] += built_on[arm_id]
    return dict(found)


def case_warning(arms: list[str]) -> str:
    return f"This scan was used to train {_named(arms)}."


def study_warnings(study: Study, joined_only: bool = False) -> list[str]:
    """Of the cases that count, and unless `joined_only`, those that wait to join the reading."""
    cases = study.cases.filter(excluded_reason="", practice=False)
    if joined_only:
        cases = cases.exclude(admitted_at=None)
    found = trained_arms(cases, {arm.pk: arm for arm in study.arms.all()})
    counts, total = Counter(arm for arms in found.values() for arm in arms), cases.count()
    by_count = defaultdict(list)
    for arm, count in counts.items():
        by_count[count].append(arm)
    return [
        f"{count} of {total} case{'s' * (total > 1)} {'were' if count > 1 else 'was'} used to "
        f"train {_named(arms)}, which may look better here than on new patients."
        for count, arms in by_count.items()
    ]


def _named(arms: list[str]) -> str:
    return f"the arm{'s' * (len(arms) > 1)} {listed(f'“{arm}”' for arm in arms)}"
