"""Files as scanners, planning systems and other libraries wrote them."""

import shutil

import highdicom
import numpy as np
import pydicom
import pytest

from inference import ImagingError, Volume, compare, read_image, read_mask
from inference.formats import find_scan, load_mask, structures_in
from inference.formats.export import write_case, write_structures
from inference.formats.records import Facts
from inference.formats.survey import load_scan
from tests.inference.formats import tools
from tests.inference.formats.cases import assert_same, noted, on_series


@pytest.fixture(scope="module")
def sets(shared):
    return shared / "data" / "dicom"


@pytest.mark.parametrize(
    "name", ["ibsi_ct_rtstruct", "dcmqi_liver/ct-3slice", "rtutils_mock", "totalseg_ct"]
)
def test_volumes_equal_dcm2niixs(sets, tmp_path, name):
    assert_same(read_image(sets / name), tools.dcm2niix(sets / name, tmp_path), 0.01)


def test_two_phases_are_kept_apart(sets, tmp_path):
    folder = sets / "two_acquisitions"
    with pytest.raises(ImagingError, match=r"acquisition 2, 4 slices.*acquisition 3, 4 slices"):
        read_image(folder)
    for path in folder.glob("2-*"):
        shutil.copy(path, tmp_path)
    assert_same(load_scan(find_scan(folder, 2)).volume, tools.dcm2niix(tmp_path, tmp_path))


def test_a_tumour_matches_plastimatchs(sets, tmp_path):
    folder = sets / "ibsi_ct_rtstruct" / "pat_1"
    (rtstruct,) = folder.glob("*_RS_*")
    theirs = tools.plastimatch(rtstruct, folder, tmp_path)["GTV-1"]
    assert compare(theirs, read_mask(rtstruct, folder)).dice > 0.99


def test_a_breast_plan_matches_plastimatchs(sets, tmp_path):
    """Only one of its slices is at hand, so the grid is that slice's, coarser and continued."""
    rtstruct = sets / "dicompyler_rtstruct" / "rtss.dcm"
    structures = structures_in(rtstruct)
    assert (len(structures), [each.name for each in structures if each.empty]) == (10, ["Areola"])
    affine = np.array([[-2.2, 0, 0, 275], [0, -2.2, 0, 524], [0, 0, 3, -122.44], [0, 0, 0, 1]])
    grid = Volume(np.zeros((250, 250, 98), bool), affine)
    options = ("--dim", "250 250 98", "--spacing", "2.2 2.2 3", "--origin", "-275 -524 -122.44")
    output = ("--output-prefix", tmp_path, "--prefix-format", "nrrd", "--xor-contours")
    tools.run("plastimatch", "convert", "--input", rtstruct, *options, *output)
    for name in ("BODY", "Breast", "Heart", "Lt Lung"):
        ours, theirs = read_mask(rtstruct, grid, name), read_mask(tmp_path / f"{name}.nrrd", grid)
        assert 2 * (ours.array & theirs.array).sum() > 0.99 * (
            ours.array.sum() + theirs.array.sum()
        )
    with pytest.raises(ImagingError, match="single slice"):
        read_image(rtstruct.parent)


def test_broken_references_and_another_frame(sets):
    folder = sets / "rtutils_mock"
    names = ("invalid_reference_rt.dcm", "non_existent_reference_rt.dcm")
    one, other = (on_series(folder / name, folder, "ROI-2") for name in names)
    assert one.volume.array.any(axis=(0, 1)).all()
    assert_same(one.volume, other.volume)
    assert noted(one, "outside the scan")
    with pytest.raises(ImagingError, match="another frame of reference"):
        read_mask(folder / "rt.dcm", folder)


def test_a_liver_seg_equals_its_nrrd(sets):
    folder = sets / "dcmqi_liver"
    liver = read_mask(folder / "liver_seg.nrrd")
    assert_same(read_mask(folder / "liver.dcm"), liver)
    assert_same(read_mask(folder / "liver.dcm", folder / "ct-3slice"), liver)
    for name in ("liver_spine_seg.nrrd", "liver_spine_gapped_seg.nrrd"):
        first, _ = structures_in(folder / name)
        assert compare(liver, read_mask(folder / name, structure=first.name)).dice > 0.99


@pytest.mark.parametrize(
    "name",
    ["binary", "binary_fractional", "binary_overlap", "binary_single_frame", "true_fractional"],
)
def test_segs_equal_highdicoms_reading(sets, name):
    path = sets / "highdicom_seg" / f"seg_image_ct_{name}.dcm"
    for number, structure in enumerate(structures_in(path), 1):
        theirs = highdicom.seg.segread(path).get_volume(segment_numbers=[number])
        expected = Volume(theirs.array[..., 0] >= 0.5, theirs.get_affine("RAS"))
        assert_same(load_mask(path, structure=structure.name).volume, expected)


@pytest.mark.parametrize("kind", ["rtstruct", "seg"])
@pytest.mark.parametrize("name", ["dcmqi_liver/ct-3slice", "totalseg_ct"])
def test_masks_written_on_real_series(sets, tmp_path, name, kind):
    scan, path = find_scan(sets / name), tmp_path / "out.dcm"
    image = load_scan(scan).volume
    bone = Volume(image.array > 400, image.affine)
    notes = write_structures({"Bone": bone}, scan, path, kind)
    assert bool(notes) == (not scan.series_uid)
    assert np.array_equal(load_mask(path, image, scan=scan).volume.array, bone.array)
    assert pydicom.dcmread(path).PatientID == scan.patient_id
    assert not tools.dciodvfy_errors(path)


def test_a_real_liver_survives_export_and_plastimatch_reads_it(shared, tmp_path):
    folder = sorted((shared / "data" / "mr").iterdir())[0]
    image, liver = read_image(folder / "image.nii.gz"), read_mask(folder / "manual.nii.gz")
    *_, rtstruct, seg = write_case(
        tmp_path, image, {"Liver": liver}, code="1", modality="MR", facts=Facts(), uid_seed=""
    )
    for path in (rtstruct, seg):
        assert_same(read_mask(path, tmp_path / "series"), liver)
    theirs = tools.plastimatch(rtstruct, tmp_path / "series", tmp_path / "out")["Liver"]
    assert compare(liver, theirs).dice > 0.99
