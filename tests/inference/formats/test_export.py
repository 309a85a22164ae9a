import highdicom
import numpy as np
import pydicom
import pytest
from hypothesis import given, settings
from skimage.measure import grid_points_in_poly

from inference import ImagingError, Volume, read_image, read_mask
from inference.formats import find_scan, structures_in
from inference.formats.dicom import polygons
from inference.formats.export import write_case, write_structures
from inference.formats.records import Facts
from tests import dicom
from tests.inference.formats import tools
from tests.inference.formats.cases import (
    BOX,
    POSES,
    SHAPE,
    assert_same,
    filled,
    noise,
    noted,
    on_series,
)
from tests.inference.shapes import grids, seeds, speckle, storages, stored_as

IMAGE = noise()
HOLLOW = filled(IMAGE, np.s_[1:16, 1:15, 1:8], np.s_[3:12, 3:12, 3:6], np.s_[6:8, 5:9, 3:5])
FACTS = {"CT": Facts("Maker", "Model", kvp=120, contrast=True), "MR": Facts(field_strength_t=3)}
both = pytest.mark.parametrize("kind", ["rtstruct", "seg"])


def written(folder, slices, masks, kind):
    dicom.save(folder / "series", slices)
    notes = write_structures(masks, find_scan(folder / "series"), folder / "out.dcm", kind)
    return folder / "out.dcm", notes


def case(folder, image=IMAGE, masks=None, modality="CT", code="S-001"):
    masks = {"Liver": HOLLOW} if masks is None else masks
    return write_case(
        folder, image, masks, code=code, modality=modality, facts=FACTS[modality], uid_seed="a"
    )


@given(seeds)
def test_traced_outlines_hold_exactly_their_pixels_with_no_rule_for_holes(seed):
    pixels = speckle(seed, np.eye(4), (24, 19, 1)).array[..., 0]
    outlines = polygons.trace(pixels)
    assert np.array_equal(polygons.fill(outlines, pixels.shape), pixels)
    theirs = sum(grid_points_in_poly(pixels.shape, outline[:, ::-1]) for outline in outlines)
    assert np.array_equal(theirs, pixels)


@both
@pytest.mark.parametrize("pose", POSES)
def test_a_mask_comes_back_voxel_for_voxel(tmp_path, kind, pose):
    image = noise(POSES[pose])
    masks = {
        "Hollow": Volume(HOLLOW.array, image.affine),
        "Specks": speckle(3, image.affine, SHAPE),
    }
    slices = [dicom.enhanced(dicom.series(image))] if pose == "prone" else dicom.series(image)
    path, notes = written(tmp_path, slices, masks, kind)
    assert not notes
    for name, mask in masks.items():
        result = on_series(path, tmp_path / "series", name)
        assert_same(result.volume, mask)
        assert not result.notes


@settings(max_examples=15)
@given(grids, storages, seeds)
def test_a_case_on_any_grid_comes_back_and_fits_itself(tmp_path_factory, affine, storage, seed):
    folder, mask = tmp_path_factory.mktemp("case"), speckle(seed, affine, (5, 4, 3))
    image = stored_as(noise(affine, (5, 4, 3)), *storage)
    paths = case(folder, image, {"A": mask})
    assert_same(read_image(folder), image)
    for path in paths[-2:]:
        assert_same(read_mask(path, folder), mask)


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1)])
@pytest.mark.parametrize("turn", [np.eye(4), np.eye(4)[[0, 2, 1, 3]]])
def test_a_tilted_case_keeps_its_slices(tmp_path, order, turn):
    image = stored_as(noise(turn @ POSES["tilted"]), order, (False,) * 3)
    mask = filled(image, BOX)
    paths = case(tmp_path, image, {"A": mask})
    assert_same(read_image(tmp_path), image)
    for path in paths[-2:]:
        assert_same(read_mask(path, tmp_path), mask)


@pytest.mark.parametrize(("scale", "shift"), [(1, 50000), (1, -90000), (0.37, 0), (900, 0)])
def test_values_beyond_signed_whole_numbers(tmp_path, scale, shift):
    image = Volume(IMAGE.array * float(scale) + shift, IMAGE.affine)
    case(tmp_path, image, {}, "MR")
    error = np.abs(read_image(tmp_path).array - image.array).max()
    assert error <= (scale != 1) * np.ptp(image.array) / 65534


@pytest.mark.parametrize("modality", FACTS)
def test_a_case_repeats_keeps_its_facts_and_names_only_its_code(tmp_path, modality):
    first, again = (case(tmp_path / name, modality=modality) for name in "ab")
    assert [path.read_bytes() for path in first] == [path.read_bytes() for path in again]
    scan = find_scan(tmp_path / "a")
    assert (scan.patient_id, scan.modality, scan.facts) == ("S-001", modality, FACTS[modality])
    case(tmp_path / "c", code="S-002")
    assert find_scan(tmp_path / "c").frame_of_reference_uid != scan.frame_of_reference_uid
    changed = case(tmp_path / "d", masks={"Liver": filled(IMAGE, BOX)}, modality=modality)
    assert changed[0].read_bytes() == first[0].read_bytes()
    assert len({pydicom.dcmread(paths[-1]).SOPInstanceUID for paths in (first, changed)}) == 2


@both
def test_the_patient_and_the_names_survive_in_any_script(tmp_path, kind):
    slices = dicom.series(IMAGE, SpecificCharacterSet="ISO_IR 144", PatientName="Тест^Тест")
    masks = {"肝臓": HOLLOW, "a\\b": filled(IMAGE), "x" * 99: HOLLOW}
    path, _ = written(tmp_path, slices, masks, kind)
    dataset = pydicom.dcmread(path)
    for keyword in ("PatientName", "PatientID", "StudyInstanceUID", "FrameOfReferenceUID"):
        assert dataset.get(keyword) == slices[0].get(keyword)
    assert [each.name for each in structures_in(path)] == ["肝臓", "a/b", "x" * 58]
    assert not read_mask(path, tmp_path / "series", "a/b").array.any()
    assert not tools.dciodvfy_errors(path)


@both
def test_an_uneven_series_gets_only_its_own_slices(tmp_path, kind):
    slices, mask = dicom.series(IMAGE), filled(IMAGE, BOX)
    path, notes = written(tmp_path, slices[:3] + slices[4:], {"Liver": mask}, kind)
    assert ["unevenly spaced" in note for note in notes] == [True]
    assert slices[3].SOPInstanceUID.encode() not in path.read_bytes()
    result = on_series(path, tmp_path / "series")
    assert_same(result.volume, mask)
    assert noted(result, "resampled")


def test_a_series_with_no_frame_of_reference_takes_no_mask(tmp_path):
    with pytest.raises(ImagingError, match="no frame of reference"):
        written(tmp_path, dicom.series(IMAGE, FrameOfReferenceUID=""), {"L": HOLLOW}, "seg")


@pytest.mark.parametrize(
    ("modality", "pose"), [("CT", "head first"), ("CT", "tilted"), ("MR", "oblique")]
)
def test_dciodvfy_finds_no_error(tmp_path, modality, pose):
    image = noise(POSES[pose])
    masks = {"Liver": Volume(HOLLOW.array, image.affine), "Läsion": filled(image)}
    for path in case(tmp_path, Volume(image.array / 3, image.affine), masks, modality)[-3:]:
        assert not tools.dciodvfy_errors(path)


def test_other_programs_read_a_case(tmp_path):
    *_, rtstruct, seg = case(tmp_path, masks={"Hollow": HOLLOW, "Box": filled(IMAGE, BOX)})
    assert_same(tools.dcm2niix(tmp_path / "series", tmp_path), IMAGE)
    assert_same(
        tools.plastimatch(rtstruct, tmp_path / "series", tmp_path / "out")["Hollow"], HOLLOW
    )
    sources = find_scan(tmp_path / "series").image_uids
    pixels = highdicom.seg.segread(seg).get_pixels_by_source_instance(
        sources, assert_missing_frames_are_empty=True
    )
    assert np.array_equal(pixels.T, [HOLLOW.array, filled(IMAGE, BOX).array])


@pytest.mark.parametrize("pose", POSES)
def test_volumes_equal_dcm2niixs(tmp_path, pose):
    slices = dicom.series(noise(POSES[pose]), SliceThickness=2.5)
    for number, one in enumerate(slices, 1):
        one.InstanceNumber = number
    dicom.save(tmp_path / "series", slices)
    ours, theirs = read_image(tmp_path / "series"), tools.dcm2niix(tmp_path / "series", tmp_path)
    if pose == "tilted":  # its affine for these voxels is a step towards a resampled copy
        ours, theirs = ours.canonical(), Volume(theirs.canonical().array, ours.canonical().affine)
    assert_same(ours, theirs)
