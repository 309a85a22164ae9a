"""One scan in several cases: the network runs once, and the report and washout know of it."""

import numpy as np
import pytest

from inference import read_mask
from inference.networks import prediction
from reviewapp.cases.models import Mask
from reviewapp.cases.storage import delete_folder, read_stored
from reviewapp.operations.evidence.verification import verify
from tests.importing import BOTH, Batch, as_files, patient
from tests.models import write_threshold
from tests.world import AFFINE, Person, World, ball, case_files, nifti, run_jobs, scan

pytestmark = pytest.mark.usefixtures("site")


@pytest.fixture
def runs(tmp_path, monkeypatch):
    """The models that have run."""
    monkeypatch.setenv("SEGJURY_MODELS", str(tmp_path / "models"))
    write_threshold(tmp_path / "models/low")
    write_threshold(tmp_path / "models/high", level=95)
    names, segment = [], prediction.segment_and_record

    def counting(image, folder, *others):
        names.append(folder.name)
        return segment(image, folder, *others)

    monkeypatch.setattr(prediction, "segment_and_record", counting)
    return names


def segmented(coordinator=None, model="low", affine=AFFINE):
    world = World(coordinator, cases=0, readers=0, arms=("small",))
    world.post("arms/", name="network", source="network", model=model)
    world.upload({"image.nii.gz": nifti(scan(1), affine), "small.nii.gz": nifti(ball(24), affine)})
    run_jobs()
    return world, Mask.objects.get(case__study=world.id, arm__name="network")


def test_the_network_runs_again_only_for_another_model_or_geometry(runs):
    world, first = segmented()
    _, second = segmented(Person("another", coordinator=True))
    assert runs == ["low"]
    assert (second.checksum, second.provenance) == (first.checksum, first.provenance)
    segmented(world.coordinator, model="high")
    segmented(world.coordinator, affine=AFFINE * [1, 1, 2, 1])
    assert runs == ["low", "high", "low"]

    world.post("cases/C001/erasure/", confirm="C001")
    assert np.array_equal(read_stored(read_mask, second.voxel_file).array, ball(30))
    assert verify().problems == []


def test_a_mask_whose_files_are_gone_is_made_afresh(runs):
    world, first = segmented()
    delete_folder(first.folder)
    _, second = segmented(world.coordinator)
    assert runs == ["low", "low"]
    assert np.array_equal(read_stored(read_mask, second.voxel_file).array, ball(30))


def test_the_report_counts_repeats_of_a_scan_or_a_patient():
    world, files = World(cases=0), {}
    for n, (seed, who) in enumerate([(1, "A"), (1, "B"), (2, "A"), (3, "C"), (3, "D")]):
        files |= as_files(f"{n}", patient(seed, BOTH, who))
    Batch(world, files).finish()
    world.upload(case_files(9))
    world.upload(case_files(10))  # two unknown patients are not one
    run_jobs()
    world.post("cases/C005/exclusion/", reason="A repeat")
    world.open().unblind()
    assert "2 of 6 cases repeat the scan or the patient" in str(world.get("results/")["warnings"])


def test_a_washout_lies_between_two_copies_of_a_scan():
    world = World(cases=0)
    Batch(
        world, as_files("a", patient(1, BOTH, "A")) | as_files("b", patient(1, BOTH, "B"))
    ).finish()
    world.coordinator.patch(world.url + "rounds/1/", washout_days=0.0007)
    world.open()
    assert "washout 1 minute" in world.coordinator.get(f"/studies/{world.id}/").decode()
    reader = world.readers[0]
    first, second = reader.urls()
    reader.answer(first)
    assert "washout" in reader.refused(second + "open/")
