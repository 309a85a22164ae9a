from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from reviewapp.jobs.models import Job
from reviewapp.jobs.services import enqueue
from reviewapp.web.prepared import prepared

KINDS = ["step", "it's", "%s", "\ue0000", "\ue0001"]  # the last two look like its own marks


def jobs_like(kind, first, last, *, backwards):
    found = Job.objects.filter(kind=kind, pk__gte=first).exclude(pk__gt=last)
    return found.order_by("-pk" if backwards else "pk").values_list("pk", "keys", "created_at")


def test_a_prepared_query_gives_the_rows_that_the_plain_one_does(site):
    run, keys = prepared(jobs_like), [enqueue(kind, case_id=1).pk for kind in KINDS * 2]
    key = st.sampled_from([*keys, 0, 2**31 - 2])

    @settings(suppress_health_check=list(HealthCheck))
    @given(st.sampled_from(KINDS), key, key, st.booleans())
    def compare(kind, first, last, backwards):
        plain = list(jobs_like(kind, first, last, backwards=backwards))
        assert run(kind, first, last, backwards=backwards) == plain

    compare()
    assert len(run("step", 0, keys[-1], backwards=False)) == 2
    Job.objects.filter(pk=keys[0]).delete()
    assert len(run("step", 0, keys[-1], backwards=False)) == 1
