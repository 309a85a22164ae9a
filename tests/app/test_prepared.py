import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction
from django.db.transaction import TransactionManagementError
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from reviewapp.jobs.models import Job
from reviewapp.jobs.services import enqueue
from reviewapp.studies.models import Round
from reviewapp.web.prepared import prepared
from tests.world import World

pytestmark = pytest.mark.usefixtures("site")

KINDS = ["step", "STEP", "it's", "%s", "s_ep", "queued"]  # the last is a constant of the query too


def jobs_like(kind, part, first, last):
    found = Job.objects.filter(kind__in=[kind, "step"], pk__gte=first, state="queued")
    if part:  # a lookup that changes its value
        found = found.filter(kind__icontains=part)
    return found.exclude(pk__gt=last).order_by("pk").values_list("pk", "keys", "created_at")


def test_a_prepared_query_gives_the_rows_that_the_plain_one_does():
    run, keys = prepared(jobs_like), [enqueue(kind, case_id=1).pk for kind in KINDS * 2]
    key, kind = st.sampled_from([*keys, 0, 2**40]), st.sampled_from(KINDS)

    @settings(suppress_health_check=list(HealthCheck))
    @given(st.tuples(kind, st.sampled_from([None, "", *KINDS]), key, key))
    def compare(values):
        assert run(*values) == list(jobs_like(*values))

    compare()
    assert len(run("STEP", "Te", 0, keys[-1])) == 4
    Job.objects.filter(pk=keys[0]).delete()
    assert len(run("STEP", "Te", 0, keys[-1])) == 3


def test_a_bound_on_a_small_integer_is_kept():
    """Django drops a bound that the column's type cannot reach, as a stand-in value might be."""
    World(cases=0, readers=0)
    before = prepared(lambda number: Round.objects.filter(number__lt=number))
    assert (len(before(1)), len(before(2))) == (0, 1)


@pytest.mark.parametrize(
    "build",
    [
        lambda kind: Job.objects.filter(kind=kind.lower()),
        lambda kind: Job.objects.filter(kind=f"a {kind}"),
        lambda kind: Job.objects.filter(attempt=int(kind == "step")),
        lambda kind: Job.objects.filter(kind=kind, created_at__lt=timezone.now()),
    ],
    ids=["changed", "formatted", "compared", "with the time"],
)
def test_a_query_that_would_differ_from_the_plain_one_is_refused(build):
    with pytest.raises((TypeError, AttributeError), match=r"prepared|lower|its SQL|stale"):
        prepared(build)("step")


def test_a_lock_always_needs_a_transaction():
    held = prepared(lambda kind: Job.objects.select_for_update().filter(kind=kind))
    with transaction.atomic():
        assert held("step") == []
    with pytest.raises(TransactionManagementError):
        held("step")


def test_each_thread_gets_its_own_rows():
    jobs = [enqueue(kind) for kind in KINDS]
    run = prepared(lambda kind: Job.objects.filter(kind=kind))

    def always_finds(job):
        try:
            return all(run(job.kind) == [job] for _ in range(100))
        finally:
            connection.close()

    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(len(jobs)) as pool:
            assert all(pool.map(always_finds, jobs))
    finally:
        sys.setswitchinterval(usual)
