"""Who has seen which scan, and who knows where its masks came from."""

from collections.abc import Iterable

from django.db.models import QuerySet
from django.utils import timezone

from reviewapp.cases.models import Case, Exposure
from reviewapp.studies.models import Membership, Role, Study
from reviewapp.web.prepared import prepared


def record_sight(
    *, user_ids: Iterable[int], case: Case, occasion: str, named: bool = False
) -> None:
    now = timezone.now()
    Exposure.objects.bulk_create(
        [
            Exposure(
                user_id=user_id,
                fingerprint=case.fingerprint,
                occasion=occasion,
                named=named,
                first_at=now,
                last_at=now,
            )
            for user_id in set(user_ids)
        ],
        update_conflicts=True,
        update_fields=["last_at"],
        unique_fields=["user", "fingerprint", "occasion"],
    )


def prolong_sight(*, user_ids: Iterable[int], occasion: str) -> None:
    """For those who are still looking. It lets nobody past a washout."""
    Exposure.objects.filter(user__in=user_ids, occasion=occasion).update(last_at=timezone.now())


def scans_not_blind(study: Study, user_id: int) -> set[str]:
    """Fingerprints of the study's scans that this person coordinated or saw named, anywhere."""
    if study.pilot:
        return set()
    return {fingerprint for (fingerprint,) in _known_scans(study.pk, user_id)}


@prepared
def _known_scans(study_id: int, user_id: int) -> QuerySet[Case, tuple[str]]:
    here = Case.objects.filter(study=study_id).exclude(fingerprint="").values("fingerprint")
    coordinated = Membership.objects.filter(user=user_id, role=Role.COORDINATOR).values("study")
    theirs = Case.objects.filter(study__in=coordinated, fingerprint__in=here).order_by()
    named = Exposure.objects.filter(user=user_id, named=True, fingerprint__in=here)
    return theirs.values_list("fingerprint").union(named.values_list("fingerprint"))
