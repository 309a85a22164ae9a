from reviewapp.imports.models import Import
from reviewapp.jobs.models import Job
from reviewapp.jobs.tasks import run_job
from tests.importing import Batch, folder
from tests.world import World, case_files


def test_an_import_goes_before_the_scans_that_were_queued_first(site):
    world = World(cases=0, readers=0)
    for seed in range(3):
        world.upload(case_files(seed))
    batch = Batch(world, folder("p1", 1), upload=False)
    batch.send(0, len(batch.content))
    run_job.apply([Job.objects.filter(kind="step").earliest("pk").pk])
    assert Import.objects.get().stage == "review"
    finished = Job.objects.filter(state="done").order_by("finished_at")
    assert [job.kind for job in finished] == ["import", "step"]
