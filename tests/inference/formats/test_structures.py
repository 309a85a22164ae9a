import logging

import numpy as np
import pytest
from pydicom import uid

from inference import ImagingError, Volume, read_mask
from inference.formats import load_mask, structures_in
from inference.formats.records import Structure
from inference.formats.survey import load_scan, load_structure, survey
from tests import dicom
from tests.inference.formats.cases import (
    BOX,
    POSES,
    SECRET,
    assert_same,
    filled,
    noise,
    noted,
    on_series,
)
from tests.inference.shapes import ball, grid, moved, speckle, stored_as

IMAGE = noise()
MASK = filled(IMAGE, BOX)
NESTED = (
    np.s_[1:14, 1:14, 2:6],
    np.s_[3:12, 3:12, 3:5],
    np.s_[6:8, 5:9, 3:4],
    np.s_[16:19, 2:5, 2:4],
)


def drawn(kind, slices, image, box=BOX, **attributes):
    if kind == "seg":
        return dicom.seg(slices, {"Liver": filled(image, box).array}, **attributes)
    return dicom.rtstruct(slices, {"Liver": dicom.boxes(image, box)}, **attributes)


def back(folder, slices, dataset, structure=None):
    return on_series(dicom.save(folder, [*slices, dataset])[-1], folder, structure)


both = pytest.mark.parametrize("kind", ["rtstruct", "seg"])


@pytest.mark.parametrize("pose", POSES)
def test_holes_and_islands_in_every_pose(tmp_path, pose):
    image = noise(POSES[pose])
    slices, contours = dicom.series(image), [c for box in NESTED for c in dicom.boxes(image, box)]
    result = back(tmp_path, slices, dicom.rtstruct(slices, {"Liver": contours[::-1]}))
    assert_same(result.volume, filled(image, *NESTED))
    assert not result.notes


@pytest.mark.parametrize("geometry", ["CLOSED_PLANAR", "CLOSEDPLANAR_XOR"])
def test_contours_that_cross_or_repeat_are_united_unless_the_file_says_xor(tmp_path, geometry):
    boxes, slices = (BOX, np.s_[9:16, 5:12, 2:6], BOX), dicom.series(IMAGE)
    dataset = dicom.rtstruct(slices, {"L": [c for box in boxes for c in dicom.boxes(IMAGE, box)]})
    for contour in dataset.ROIContourSequence[0].ContourSequence:
        contour.ContourGeometricType = geometry
    expected = filled(IMAGE, boxes[1]).array | (MASK.array & (geometry == "CLOSED_PLANAR"))
    assert np.array_equal(back(tmp_path, slices, dataset).volume.array, expected)


@pytest.mark.parametrize("references", ["absent", "broken", "crossed"])
def test_image_references_do_not_place_a_contour(tmp_path, references):
    slices = dicom.series(IMAGE)
    dataset = drawn("rtstruct", slices, IMAGE, references=references != "absent")
    for contour in dataset.ROIContourSequence[0].ContourSequence:
        for image in contour.get("ContourImageSequence", ()):
            other = "1.2.3" if references == "broken" else slices[0].SOPInstanceUID
            image.ReferencedSOPInstanceUID = other
    assert_same(back(tmp_path, slices, dataset).volume, MASK)


@pytest.mark.parametrize(
    ("name", "characters"),
    [
        ("肝臓", "ISO_IR 192"),
        ("Печень", "ISO_IR 144"),
        ("Lebér", "ISO_IR 100"),
        ("肝", ["", "ISO 2022 IR 87"]),
    ],
)
@both
def test_names_in_any_script(tmp_path, kind, name, characters):
    slices = dicom.series(IMAGE, SpecificCharacterSet=characters)
    contents = MASK.array if kind == "seg" else dicom.boxes(IMAGE, BOX)
    dataset = getattr(dicom, kind)(slices, {"Other": contents, name: contents})
    assert_same(back(tmp_path, slices, dataset, name.upper()).volume, MASK)


def test_empty_point_and_twice_named_structures(tmp_path):
    slices, contours = dicom.series(IMAGE), dicom.boxes(IMAGE, BOX)
    held = {SECRET: contours, "Empty": [], "Point": [contours[0][:1]], "Again": contours[:1]}
    dataset = dicom.rtstruct(slices, held)
    dataset.StructureSetROISequence[3].ROIName = SECRET
    path = dicom.save(tmp_path, [*slices, dataset])[-1]
    assert structures_in(path) == (
        Structure(SECRET),
        Structure("Empty", empty=True),
        Structure("Point", points=True),
        Structure(f"{SECRET} (2)"),
    )
    assert read_mask(path, tmp_path, f"{SECRET} (2)").array.sum() == 63
    assert not read_mask(path, tmp_path, "Empty").array.any()
    for name, cause in [("Point", "no volume"), (None, "4 structures"), ("Spleen", "that name")]:
        with pytest.raises(ImagingError, match=cause) as refusal:
            read_mask(path, tmp_path, name)
        assert SECRET not in refusal.value.cause
    with pytest.raises(ImagingError, match="no grid of its own"):
        read_mask(path, structure=SECRET)


def test_skipped_slices_stay_empty_and_are_flagged(tmp_path):
    slices, box = dicom.series(IMAGE), np.s_[3:12, 2:9, 1:8:2]
    result = back(tmp_path, slices, drawn("rtstruct", slices, IMAGE, box))
    assert_same(result.volume, filled(IMAGE, box))
    assert noted(result, "skip slices in 3 places")


@both
@pytest.mark.parametrize("drawn_on_it", [False, True])
def test_a_mask_spans_a_missing_slice(tmp_path, kind, drawn_on_it):
    slices = dicom.series(IMAGE)
    dataset = drawn(kind, slices, IMAGE)
    if not drawn_on_it:
        gap = filled(IMAGE, BOX, np.s_[3:12, 2:9, 3:4]).array
        contours = [c for k, c in enumerate(dicom.boxes(IMAGE, BOX)) if k != 1]
        dataset = getattr(dicom, kind)(slices, {"L": gap if kind == "seg" else contours})
    result = back(tmp_path, slices[:3] + slices[4:], dataset)
    assert_same(result.volume, MASK)
    assert noted(result, *["resampled"] * (not drawn_on_it))


@both
def test_a_mask_from_a_thicker_series_fills_the_slices_between(tmp_path, kind):
    slices = dicom.series(IMAGE)
    thick = noise(moved(IMAGE, (0, 0, 2.5)).affine @ np.diag([1, 1, 3, 1]), (21, 17, 3))
    other = dicom.series(thick, FrameOfReferenceUID=slices[0].FrameOfReferenceUID)
    result = back(tmp_path, slices, drawn(kind, other, thick, np.s_[3:12, 2:9, 0:2]))
    assert_same(result.volume, filled(IMAGE, np.s_[3:12, 2:9, 0:6]))
    assert noted(result, "another series", "resampled")


@both
def test_a_mask_from_an_oblique_series_is_resampled(tmp_path, kind):
    image = noise(grid((1, 1, 1), (1, 0, 0)), (40, 40, 40))
    slanted = noise(grid((1, 1, 1), (8, 12, 2), (25, 10, 0)), (30, 30, 30))
    slices, box = dicom.series(image), np.s_[4:20, 4:20, 4:20]
    other = dicom.series(slanted, FrameOfReferenceUID=slices[0].FrameOfReferenceUID)
    result = back(tmp_path, slices, drawn(kind, other, slanted, box))
    to_slanted = np.linalg.solve(slanted.affine, result.volume.affine)
    inside = np.argwhere(result.volume.array) @ to_slanted[:3, :3].T + to_slanted[:3, 3]
    assert len(inside) == pytest.approx(16**3, rel=0.03)
    assert np.abs(inside - 11.5).max() < 8.3
    assert noted(result, "another series", "resampled")


@both
def test_a_mask_goes_on_a_scan_in_another_axis_order(tmp_path, kind):
    (path,) = dicom.save(tmp_path, [drawn(kind, dicom.series(IMAGE), IMAGE)])
    result = load_mask(path, stored_as(IMAGE, (2, 0, 1), (True, False, True)))
    assert_same(result.volume, MASK)
    assert not result.notes


@both
def test_a_mask_on_the_other_phase_is_flagged(tmp_path, kind):
    first = dicom.series(IMAGE, AcquisitionNumber=1)
    second = dicom.series(IMAGE, AcquisitionNumber=2, **dicom.same_series(first[0]))
    path = dicom.save(tmp_path, [*first, *second, drawn(kind, second, IMAGE)])[-1]
    assert noted(on_series(path, tmp_path, acquisition=1), "another acquisition")
    assert noted(on_series(path, tmp_path, acquisition=2))


@both
@pytest.mark.parametrize(
    ("millimetres", "cause"),
    [
        ((0, 0, 0), "another frame"),
        ((0, 0, 500), "misses"),
        ((300, 0, 0), "misses"),
        ((0, 0, 15), "75%"),
    ],
)
def test_a_mask_that_is_not_the_scans_is_refused(tmp_path, kind, millimetres, cause):
    slices, elsewhere = dicom.series(IMAGE), moved(IMAGE, millimetres)
    other = dicom.series(elsewhere, **(dicom.same_series(slices[0]) if any(millimetres) else {}))
    with pytest.raises(ImagingError, match=cause):
        back(tmp_path, slices, drawn(kind, other, elsewhere))


@both
def test_a_scan_that_stops_short_cuts_the_mask_and_says_so(tmp_path, kind):
    slices = dicom.series(IMAGE)
    result = back(tmp_path, slices[:5], drawn(kind, slices, IMAGE))
    assert np.array_equal(result.volume.array, MASK.array[:, :, :5])
    assert noted(result, "25% of the mask lies outside")


@pytest.mark.parametrize("pose", POSES)
def test_overlapping_segments_in_shuffled_frames_of_odd_size(tmp_path, pose):
    image = noise(POSES[pose])
    masks = {name: speckle(n, image.affine, image.array.shape) for n, name in enumerate("AB")}
    masks["A"].array[:, :, [0, 3, 4, 6]] = False
    slices = dicom.series(image)
    dataset = dicom.seg(slices, {name: mask.array for name, mask in masks.items()})
    path = dicom.save(tmp_path, [*slices, dataset])[-1]
    for name, mask in masks.items():
        assert_same(read_mask(path, tmp_path, name), mask)
        assert_same(read_mask(path, structure=name), mask)


@pytest.mark.parametrize("spacing", [None, 1.25, 2.5])
def test_omitted_frames_stay_empty_whatever_spacing_is_stated(tmp_path, spacing):
    slices, box = dicom.series(IMAGE), np.s_[3:12, 2:9, 1:8:3]
    dataset = drawn("seg", slices, IMAGE, box)
    dataset.SharedFunctionalGroupsSequence[0].PixelMeasuresSequence[
        0
    ].SpacingBetweenSlices = spacing
    assert_same(back(tmp_path, slices, dataset).volume, filled(IMAGE, box))


def test_frames_that_were_each_padded_to_a_byte(tmp_path):
    slices, box = dicom.series(IMAGE), np.s_[3:12, 2:9, :]
    dataset = drawn("seg", slices, IMAGE, box)
    frame = np.packbits(MASK.array[:, :, 2].T, bitorder="little")
    dataset.PixelData = frame.tobytes() * 9
    assert_same(back(tmp_path, slices, dataset).volume, filled(IMAGE, box))


@pytest.mark.parametrize("syntax", [None, uid.RLELossless])
def test_fractions_are_cut_at_half_of_their_maximum(tmp_path, syntax):
    slices = dicom.series(IMAGE)
    fractions = np.where(MASK.array, 51, 49)
    dataset = dicom.seg(slices, {"L": fractions}, "FRACTIONAL", MaximumFractionalValue=100)
    if syntax:
        dataset.compress(syntax, encoding_plugin="pydicom")
    result = back(tmp_path, slices, dataset)
    assert_same(result.volume, MASK)
    assert noted(result, "cut at one half")


def test_a_label_map_seg(tmp_path):
    slices, labels = dicom.series(IMAGE), np.where(MASK.array, 2, 1)
    dataset = dicom.seg(slices, {"Body": labels}, "LABELMAP")
    dataset.SegmentSequence.append(dicom.item(SegmentNumber=2, SegmentLabel="Liver"))
    assert_same(back(tmp_path, slices, dataset, "Liver").volume, MASK)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["rtstruct", "seg", "slice"])
def test_damage_never_crashes_or_quotes_and_a_cut_never_shrinks_a_mask(
    tmp_path, caplog, capfd, kind
):
    caplog.set_level(logging.DEBUG)
    slices = dicom.series(IMAGE, PatientName=SECRET, PatientID=SECRET)[2:6]
    paths = dicom.save(
        tmp_path, slices if kind == "slice" else [*slices, drawn(kind, slices, IMAGE)]
    )
    (scan,), whole = survey(paths).scans, paths[-1].read_bytes()
    image, causes = load_scan(scan).volume, set()
    for at in range(132, len(whole), len(whole) // 45):
        for content in (whole[:at], whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :]):
            paths[-1].write_bytes(content)
            found = survey(paths if kind == "slice" else paths[-1:])
            causes |= {aside.reason for aside in found.set_aside}
            try:
                for each in found.scans:
                    load_scan(each)
                for each in found.structure_sets:
                    mask = load_structure(each, None, image, scan).volume
                    assert len(content) > at or mask.array.sum() == MASK.array.sum()
            except ImagingError as error:
                causes.add(error.cause)
    assert causes
    assert SECRET not in str(causes) + caplog.text
    assert capfd.readouterr() == ("", "")


def test_a_curved_contour_holds_the_voxels_whose_centres_it_encloses(tmp_path):
    image = noise(grid((0.8, 1.1, 2.5), (1, 0, 0)), (30, 24, 3))
    turn = np.linspace(0, 2 * np.pi, 2000, endpoint=False)
    circle = np.column_stack([-12.2 + 9 * np.cos(turn), -12.7 + 9 * np.sin(turn), 0 * turn + 2.5])
    slices = dicom.series(image)
    dataset = dicom.rtstruct(slices, {"Disc": [circle]})
    dataset.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian
    disc = ball(image.array.shape, image.affine, (12.2, 12.7, 2.5), 9).array * [False, True, False]
    assert_same(back(tmp_path, slices, dataset).volume, Volume(disc, image.affine))
