import gzip
import io
import json
from itertools import count
from types import SimpleNamespace

import nibabel
import numpy as np
import pytest
from PIL import Image, ImageColor

from inference.volume import Volume, fingerprint
from reviewapp.cases.models import Case, Mask
from reviewapp.imports import handlers, loading, thumbnail, unpacking
from reviewapp.imports.models import Import
from reviewapp.imports.naming import Targets
from reviewapp.jobs import leases
from reviewapp.studies.models import Arm
from tests import dicom
from tests.importing import (
    BOTH,
    COARSE,
    LIVER,
    SMALLER,
    SPOT,
    Batch,
    as_files,
    filled,
    folder,
    image,
    patient,
    stored,
    volumes,
    zipped,
)
from tests.world import World, case_files, nifti, read_csv, run_jobs

pytestmark = pytest.mark.usefixtures("site")


@pytest.fixture
def world():
    return World(cases=0, readers=0)


@pytest.mark.parametrize(
    ("target", "names"),
    [
        ("manual", ["Liver", "Leber", "LIVER", "Manual", "liver_manual", "labelsTr/liver", "肝臓"]),
        ("AI", ["AI Liver", "Liver_AI", "AI: Leber", "Liver (AI)"]),
        ("lesion", ["GTV1", "Liver tumour", "lesion: 2"]),
        (
            "",
            [
                "LIVER_old",
                "Liver-GTV",
                "Spleen",
                "AI: Spleen",
                "manual: 2",
                "Airway",
                "Kidney (AI)",
            ],
        ),
    ],
)
def test_what_a_name_suggests(target, names):
    arms = (Arm(name="manual", by_machine=False), Arm(name="AI", by_machine=True))
    assert {n: Targets(arms, "liver").suggest(n) for n in names} == dict.fromkeys(names, target)


def test_with_no_uploaded_arm_a_persons_contour_is_the_reference():
    names = ["manual", "Liver", "liver_ground_truth", "manual_old", "Spleen manual"]
    assert [Targets((), "liver").suggest(name) for name in names] == ["reference"] * 3 + [""] * 2


def test_structures_are_joined_into_one_arm(world):
    lobe, tumour = np.s_[1:5, 4:16, 1:5], np.s_[21:23, 8:10, 2:4]
    structures = {"Liver": SMALLER, "Left lobe": lobe, "GTV": tumour, "Auto": LIVER}
    batch = Batch(world, as_files("a", patient(1, structures)))
    batch.choose(names={"Auto": "large", "Left lobe": "+Small", "GTV": "lesion+small"})
    assert batch.rows()[0]["warnings"] == []
    batch.finish()
    assert np.array_equal(stored(1, "small"), filled(SMALLER, lobe, tumour))
    assert np.array_equal(stored(1, "large"), filled(LIVER))
    assert np.array_equal(stored(1, "lesions"), filled(tumour))


def test_an_export_becomes_cases_by_one_rule_with_an_exception(world):
    first = patient(
        1, {"Liver": SMALLER, "Auto": LIVER, "GTV1": SPOT, "GTV2": np.s_[1:3, 1:3, 1:2]}
    )
    second = patient(2, {"Leber": SPOT, "LIVER_old": SMALLER, "AUTO": LIVER})
    dose = dicom.instance("1.2.840.10008.5.1.4.1.1.481.2", "RTDOSE")
    uncontoured = dicom.series(image(3), PatientID="P2")
    files = as_files("a", [*first, dose]) | as_files("b", second) | as_files("c", uncontoured)
    batch = Batch(world, {"export.zip": zipped(files)})
    assert [aside["reason"] for aside in batch.table()["set_aside"]] == ["a dose file"]
    assert [row["verdict"] for row in batch.rows()] == ["new", "new", "left_out"]
    assert "Nothing is named for large" in batch.rows()[0]["warnings"][0]
    batch.choose(names={"Auto": "large"}, group="HCC", author="Contourer")
    assert batch.rows()[0]["warnings"] == []
    assert batch.rows()[1]["warnings"] == ["“Leber” has an implausible volume for a liver."]
    batch.choose(2, names={"LIVER_old": "small"}, practice=True)
    assert batch.rows()[1]["warnings"] == []
    assert not Case.objects.exists()

    assert [outcome["code"] for outcome in batch.finish()] == ["C001", "C002", ""]
    for number in (1, 2):
        assert np.array_equal(stored(number, "small"), filled(SMALLER))
        assert np.array_equal(stored(number, "large"), filled(LIVER))
    assert np.array_equal(stored(1, "lesions"), filled(SPOT, np.s_[1:3, 1:3, 1:2]))
    cases = world.get("cases/")
    assert [(c["state"], c["group"], c["practice"]) for c in cases] == [
        ("ready", "HCC", False),
        ("ready", "HCC", True),
    ]
    assert (cases[0]["facts"]["maker"], cases[0]["facts"]["kvp"]) == ("Maker", 120)
    authors = set(Mask.objects.exclude(arm=None).values_list("arm__name", "author"))
    assert authors == {("small", "Contourer"), ("large", "")}

    again = Batch(world, files)
    assert [row["twin"] for row in again.rows()] == ["C001", "C002", ""]
    again.finish()
    assert (Case.objects.count(), Mask.objects.count()) == (2, 5)


def test_the_picture_is_seen_from_the_feet_and_names_no_arm():
    right_front = Volume(filled(np.s_[16:23, 12:19, 4:5]), COARSE)
    pictures = [thumbnail.draw(image(1), "CT", {arm: right_front}) for arm in ("one", "other")]
    assert pictures[0] == pictures[1]
    pixels = np.asarray(Image.open(io.BytesIO(pictures[0])))
    outline = np.argwhere((pixels == ImageColor.getrgb(thumbnail.ARM_COLOUR)).all(axis=2))
    assert (outline.max(axis=0) < np.divide(pixels.shape[:2], 2)).all()


def test_the_acquisition_is_chosen_and_the_loader_s_notes_become_flags(world):
    early = dicom.series(image(1), AcquisitionNumber=1)
    late = dicom.series(image(2), AcquisitionNumber=2, **dicom.same_series(early[0]))
    gapped = dicom.boxes(image(1), LIVER)
    structures = {"small": gapped[:1] + gapped[2:], "large": gapped}
    drawn = dicom.rtstruct(early, structures, references=False)
    batch = Batch(world, as_files("a", [*early, *late, drawn]))
    (row,) = batch.rows()
    assert (row["verdict"], len(row["acquisitions"])) == ("refused", 2)
    assert "no case to import" in world.coordinator.refused(batch.url + "confirm/")
    world.coordinator.patch(batch.url + "table/1/", acquisition=2)
    assert "still being checked" in world.coordinator.refused(batch.url + "confirm/")
    run_jobs()
    batch.finish()
    assert Case.objects.get().fingerprint == fingerprint(image(2))
    assert "Mask small: The contours skip slices" in world.get("cases/")[0]["flags"][0]


def test_repeats_are_warned_of_and_a_series_in_two_folders_is_one(world):
    first, split = patient(1, BOTH), patient(4, {"small": LIVER, "large": LIVER})
    files = as_files("a", first) | as_files("a copy", first) | as_files("b", patient(1, BOTH, "P9"))
    files |= as_files("c", patient(3, BOTH, "P1")) | as_files("d", split[:3])
    batch = Batch(world, files | as_files("e", split[3:]))
    assert [row["warnings"] for row in batch.rows()] == [
        ["This series is here twice, in two folders. One copy is used."],
        ["The same scan as row 1, under another identity."],
        ["The same patient as row 1."],
        ["The arms small and large are identical."],
    ]
    assert [outcome["verdict"] for outcome in batch.finish()] == ["new"] * 4
    assert np.array_equal(stored(4, "small"), filled(LIVER))


def test_volume_files_find_their_scans_in_the_usual_layouts(world):
    files = {}
    for n in (1, 12):
        scan, mask = f"set/imagesTr/case_{n:03}_0000.nii.gz", f"set/labelsTr/case_{n:03}.nii.gz"
        labels = filled(LIVER).astype(np.uint8) + filled(SPOT) * np.uint8(n == 1)
        files |= {scan: nifti(image(n).array, COARSE), mask: nifti(labels, COARSE)}
    files |= volumes(2, small="set/labelsTr/case_002.nii.gz")
    files |= volumes(3, image="t/s1/ct.nii.gz", small="t/s1/segmentations/liver.nii.gz")
    for seed, name in enumerate(("ann", "anna"), 4):
        files |= volumes(seed, image=f"u/{name}_ct.nii.gz", small=f"u/{name}_liver.nii.gz")
    batch = Batch(world, files)
    assert [row["structures"] for row in batch.rows()] == [
        ["labelsTr/case: 1", "labelsTr/case: 2"],
        ["labelsTr/case"],
        ["segmentations/liver"],
        ["liver"],
        ["liver"],
    ]
    assert batch.table()["set_aside"][0]["names"] == ["set/labelsTr/case_002.nii.gz"]
    batch.choose(names={"labelsTr/case: 2": "lesion"})
    batch.finish()
    assert np.array_equal(stored(1, "lesions"), filled(SPOT))
    assert np.array_equal(stored(3, "small"), filled(SMALLER))


def test_a_mask_whose_scan_is_absent_goes_to_no_neighbour(world):
    files = volumes(1, image="a/case1_ct.nii.gz", large="a/case01_large.nii.gz")
    files |= volumes(2, image="b/3.1_ct.nii.gz") | volumes(3, image="b/4.1_ct.nii.gz")
    orphans = volumes(4, small="a/case2_small.nii.gz", large="b/3.2_large.nii.gz")
    table = Batch(world, files | orphans).table()
    assert [row["structures"] for row in table["cases"]] == [["case_large"], [], []]
    assert table["set_aside"][0]["names"] == list(orphans)


def test_a_converted_dose_is_no_case(world):
    files = volumes(1, image="a/ct.nii.gz", small="a/small.nii.gz")
    table = Batch(world, files | volumes(2, image="a/RTDOSE_1.nii.gz")).table()
    assert [row["masks"] for row in table["cases"]] == [{"small": ["small"]}]
    assert table["set_aside"][0]["reason"] == "a dose file"


@pytest.mark.parametrize("place", ["a/RTSTRUCT", "a/edited"])
def test_edited_contours_that_kept_their_uid_are_no_copy(world, place):
    *slices, first = patient(1, {"Liver": SMALLER})
    contours = {"Liver": dicom.boxes(image(1), LIVER)}
    edited = dicom.rtstruct(slices, contours, SOPInstanceUID=first.SOPInstanceUID)
    files = as_files("a", [*slices, first])
    first.file_meta.SourceApplicationEntityTitle = "ARCHIVE"
    others = as_files("", [first, edited]).values()
    batch = Batch(world, files | {f"{place}/x{n}": held for n, held in enumerate(others)})
    assert batch.table()["set_aside"][0]["names"] == [f"{place}/x0"]
    batch.choose(names=dict(zip(batch.rows()[0]["structures"], BOTH, strict=True)))
    batch.finish()
    assert np.array_equal(stored(1, "small"), filled(SMALLER))
    assert np.array_equal(stored(1, "large"), filled(LIVER))


def test_a_zip_of_each_patient_s_zip_is_opened_and_other_archives_are_named(world):
    inner = {f"p{n}.zip": zipped(as_files("dicom", patient(n, BOTH))) for n in (1, 2)}
    deep = zipped({"c.zip": zipped({"d.zip": zipped(folder("p3", 3))})})
    others = {"__MACOSX/._p1.zip": b"x", "p4.tar.gz": b"x", "b.zip": deep}
    table = Batch(world, {"all.zip": zipped(inner | others)}).table()
    assert [row["masks"] for row in table["cases"]] == [{arm: [arm] for arm in BOTH}] * 2
    assert {aside["reason"]: aside["names"] for aside in table["set_aside"]} == {
        "an archive that must be unpacked first": ["all/p4.tar.gz", "all/b/c/d.zip"],
        "not a scan or a mask": ["all/__MACOSX/._p1.zip"],
    }


def test_bad_cases_stop_no_other_and_a_later_import_supplies_a_missing_mask(world):
    huge = nibabel.Nifti1Header()
    huge.set_data_shape((2048, 2048, 2048))
    huge["vox_offset"] = 352
    files = {name: content for n in range(1, 6) for name, content in folder(f"p{n}", n).items()}
    files["p1/image.nii.gz"] = files["p1/image.nii.gz"][:2000]
    files["p2/image.nii.gz"] = gzip.compress(huge.binaryblock)
    files["p3/small.nii.gz"] = case_files(1)["small.nii.gz"][:40]
    files["p4/case.json"] = json.dumps({"modality": "PET"}).encode()
    batch = Batch(world, {**files, "broken.zip": b"PK", "p5/._image.nii.gz": b"x"})
    notes = [outcome["note"] for outcome in batch.finish()]
    for note, cause in zip(notes, ["cut short", "past the limit", "", "CT or MR", ""], strict=True):
        assert cause in note
    assert world.states() == {"C001": "blocked", "C002": "ready"}
    assert Batch(world, folder("p3", 3)).finish()[0]["verdict"] == "completes"
    assert world.states() == {"C001": "ready", "C002": "ready"}


def test_a_series_past_the_limit_is_refused_from_its_headers(world):
    slices = dicom.series(image(1), Rows=30_000, Columns=30_000)
    (row,) = Batch(world, as_files("a", slices)).rows()
    assert "past the limit" in row["problems"][0]


def test_long_work_goes_on_in_a_new_job_and_can_be_stopped(world, monkeypatch):
    batch = Batch(world, folder("p1", 1) | folder("p2", 2))
    clock = SimpleNamespace(monotonic=count(step=handlers.SHIFT_S * 0.6).__next__)
    monkeypatch.setattr(handlers, "time", clock)
    world.coordinator.post(batch.url + "confirm/")
    leases.run(Import.objects.get().job_id)
    assert Import.objects.get().working
    world.coordinator.call("delete", batch.url)
    run_jobs()
    assert world.states() == {"C001": "ready"}
    listed = read_csv(world.coordinator.get(batch.url + "linking-list/"))
    assert [(row["case"], row["folder"]) for row in listed] == [("C001", "p1")]


def test_a_case_that_kills_the_worker_is_passed_over_the_third_time(world):
    batch = Batch(world, folder("p1", 1) | folder("p2", 2))
    Import.objects.get().workspace.write("records/case-1.tries", 2)
    assert [(o["code"], o["note"]) for o in batch.confirm()] == [
        ("", loading.STOPPED),
        ("C001", ""),
    ]


def test_an_upload_resumes_and_takes_no_gap_and_no_other_files(world):
    files = folder("p1", 1)
    batch = Batch(world, files, upload=False)
    assert [batch.send(*span)["received"] for span in [(0, 900), (950, 999), (0, 900)]] == [900] * 3
    assert "not the files" in world.refused("imports/", files=[{"name": "x", "size": 1}])
    assert Batch(world, files, upload=False).state["received"] == 900
    assert batch.send(900, len(batch.content))["stage"] == "sorting"
    run_jobs()
    batch.finish()
    assert np.array_equal(stored(1, "large"), filled(LIVER))


def test_limits_are_held_from_the_listing_and_a_zip_stays_in_staging(world, monkeypatch, tmp_path):
    assert "limit of 500 GB" in world.refused("imports/", files=[{"name": "x", "size": 10**12}])
    monkeypatch.setattr(unpacking, "MAX_BYTES", 10**6)
    monkeypatch.setattr(unpacking, "MAX_FILES", 20)
    escapes = {f"{tmp_path}/a.raw": b"x", f"{'../' * 12}{tmp_path}/b.raw": b"x"}
    files = {"a.zip": zipped(escapes | folder("p", 1)), "b.zip": zipped({"x": bytes(10**6)})}
    table = Batch(world, files | {"c.zip": zipped(dict.fromkeys("abcdefghijklm", b""))}).table()
    refused = {a["names"][0]: a["reason"] for a in table["set_aside"] if "too large" in a["reason"]}
    assert "GB is past the limit" in refused["b.zip"]
    assert "files is past the limit of 20" in refused["c.zip"]
    assert [row["verdict"] for row in table["cases"]] == ["new"]
    assert not list(tmp_path.iterdir())
