from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from inference import ImagingError, Volume, write_volume
from inference.cases.checking import Case, check_cases, patients
from inference.cases.files import CaseFiles, Truth, case_folders
from inference.training.split import require_trainable, split_by_patient
from tests.inference.shapes import stored_as
from tests.inference.training.cases import small_case, write_case


def case_of(scan, patient=""):
    files = CaseFiles(image=Path("image"), references=(), pattern="manual", patient=patient)
    return Case(files, "CT", str(scan), str(scan))


def checked(folder):
    return check_cases(case_folders(folder), Truth(), partial(require_trainable, ["CT"]))


@given(
    st.lists(st.tuples(st.integers(0, 15), st.sampled_from(["", "", "a", "b", "c"])), min_size=2),
    st.floats(0.01, 0.99),
    st.integers(0, 9),
)
def test_no_patient_or_scan_is_on_both_sides(pairs, share, seed):
    cases = [case_of(*pair) for pair in pairs]
    assume(len(patients(cases)) > 1)
    split = split_by_patient(cases, share, seed)
    learning, held = (
        {key for case in side for key in (case.fingerprint, case.files.patient) if key}
        for side in (split.training, split.validation)
    )
    assert learning
    assert held
    assert not learning & held
    assert len(split.cases) == len(cases)


def test_a_starting_models_own_scans_never_validate():
    cases = [case_of(scan) for scan in range(5)]
    assert split_by_patient(cases, 0.5, 0, set("0134")).validation == [cases[2]]
    with pytest.raises(ImagingError, match="knows all these patients"):
        split_by_patient(cases, 0.5, 0, set("01234"))


def test_most_new_patients_train_however_many_are_known():
    cases = [case_of(scan) for scan in range(50)]
    split = split_by_patient(cases, 0.2, 0, set(map(str, range(40))))
    assert (len(split.training), len(split.validation)) == (48, 2)


def test_the_same_voxels_stored_another_way_are_one_patient(tmp_path):
    image, _ = write_case(tmp_path / "a", 0, patient="first")
    write_case(tmp_path / "b", 0)
    write_volume(stored_as(image, (2, 0, 1), (True, False, True)), tmp_path / "b/image.nii.gz")
    write_case(tmp_path / "c", 1, Patient="First")
    (tmp_path / "c/case.json").rename(tmp_path / "c/Case.JSON")
    with pytest.raises(ImagingError, match="at least two patients"):
        split_by_patient(checked(tmp_path), 0.2, 0)


def test_every_bad_case_is_named_at_once(tmp_path):
    for name in ("good", "cut", "empty", "full", "no-scan", "json", "twice", ".hidden"):
        image, liver = write_case(tmp_path / name, 0)
    write_case(tmp_path / "no-mask", 0, masks=["network"])
    write_case(tmp_path / "mr", 0, modality="MR")
    write_case(tmp_path / "units", 0, modality="CT")
    write_volume(Volume(image.array + 1024, image.affine), tmp_path / "units/image.nii.gz")
    for name, value in (("empty", False), ("full", True)):
        mask = Volume(np.full_like(liver.array, value), liver.affine)
        write_volume(mask, tmp_path / name / "manual.nii.gz")
    (cut := tmp_path / "cut/image.nii.gz").write_bytes(cut.read_bytes()[:2000])
    (tmp_path / "no-scan/image.nii.gz").unlink()
    (tmp_path / "json/case.json").write_text("{")
    write_volume(image, tmp_path / "twice/Image.nrrd")
    with pytest.raises(ImagingError) as raised:
        checked(tmp_path)
    heading, *lines = str(raised.value).splitlines()
    assert heading.startswith("9 of the 10 cases")
    faults = {
        Path(line.split(": ")[0].strip()).relative_to(tmp_path).parts[0]: line for line in lines
    }
    assert "keep one" in faults.pop("twice")
    assert set(faults) == {"cut", "empty", "full", "no-scan", "json", "no-mask", "mr", "units"}
    assert "“network.nii.gz” with --reference" in faults["no-mask"]
    assert "Hounsfield" in faults["units"]


def test_the_livers_labels_are_joined(tmp_path):
    _, liver = write_case(tmp_path / "a", 0)
    labels = liver.array.astype(np.uint8)
    labels[10:13, 10:13, 8:10], labels[0, 0, 0] = 2, 3
    write_volume(Volume(labels, liver.affine), tmp_path / "a/manual.nii.gz")
    with pytest.raises(ImagingError, match="3 labels: give --label"):
        checked(tmp_path)
    joined = Truth(labels=(1, 2)).files(tmp_path / "a").load()
    np.testing.assert_array_equal(joined.reference.array, liver.array)


def test_corrections_come_first_and_several_need_a_vote(tmp_path):
    names = [f"network corrected by R{reader} (round 2)" for reader in (1, 2, 3)]
    write_case(tmp_path / "plain", 0, masks=["network", "Manual"])
    _, liver = write_case(tmp_path / "corrected", 0, masks=["network", "manual", *names])
    write_volume(small_case(1)[1], tmp_path / "corrected" / f"{names[0]}.nii.gz")
    references = ["* corrected by *", "manual"]
    assert Truth(references).files(tmp_path / "plain").references[0].name == "Manual.nii.gz"
    with pytest.raises(ImagingError, match=r"R1.*R2.*R3.*--vote"):
        Truth(references).files(tmp_path / "corrected")
    voted = Truth(references, vote=True).files(tmp_path / "corrected").load()
    np.testing.assert_array_equal(voted.reference.array, liver.array)
    first = Truth([names[0]]).files(tmp_path / "corrected").load()
    np.testing.assert_array_equal(first.reference.array, small_case(1)[1].array)
