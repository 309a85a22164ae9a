import dataclasses
import json
import subprocess
import sys
import tracemalloc

import gdcm
import numpy as np
import pytest
from hypothesis import given
from pydicom import uid

from inference import ImagingError, Volume, build_mesh, compare, read_image, write_volume
from inference.display.scan import encode_scan
from inference.formats import find_scan, load_image
from inference.formats.records import Facts, Survey, from_json
from inference.formats.survey import files_under, load_scan, survey
from tests import dicom
from tests.inference.formats.cases import BOX, POSES, SECRET, assert_same, filled, noise, noted
from tests.inference.shapes import ball, centres, grids, moved, storages, stored_as

IMAGE = noise()


def loaded(folder, datasets):
    dicom.save(folder, datasets)
    return load_image(folder)


@pytest.mark.parametrize("pose", POSES)
@pytest.mark.parametrize("multi_frame", [False, True])
def test_every_voxel_lands_in_its_place(tmp_path, pose, multi_frame):
    image = noise(POSES[pose])
    slices = dicom.series(image, rescale=lambda k: (1, -1024 + k))
    result = loaded(tmp_path, [dicom.enhanced(slices[4:] + slices[:4])] if multi_frame else slices)
    assert_same(result.volume, image)
    assert noted(result, *["tilted by 16.3°"] * (pose == "tilted"))


def test_a_ball_in_a_tilted_series_is_meshed_and_measured_as_a_ball(tmp_path):
    shape, affine = (70, 56, 28), POSES["tilted"]
    image = loaded(tmp_path, dicom.series(noise(affine, shape))).volume
    middle = (affine @ (35, 28, 14, 1))[:3]
    inner, outer = (ball(shape, image.affine, middle, radius) for radius in (18, 24))
    # Taken as upright, its radius would run from 21 to 28 mm.
    assert np.linalg.norm(build_mesh(outer).vertices - middle, axis=1) == pytest.approx(24, abs=1.3)
    scores = compare(outer, inner)
    assert scores.reference_volume_ml == pytest.approx(4 / 3 * np.pi * 2.4**3, rel=0.01)
    assert scores.mean_surface_distance_mm == pytest.approx(6, abs=0.7)
    axes = encode_scan(image, "CT").header["axes"]
    assert axes == pytest.approx(np.array([[0.8, 0, 0], [0, 1.056, 0.308], [0, 0, 2.5]]))


def test_one_slice_is_counted_in_the_singular(tmp_path):
    (scan,) = survey(dicom.save(tmp_path, dicom.series(IMAGE)[:1])).scans
    assert scan.summary == "CT series 2, 1 slice"


@given(grids, storages)
def test_any_grid_in_any_order(tmp_path_factory, affine, storage):
    image = stored_as(noise(affine, (5, 4, 3)), *storage)
    assert_same(loaded(tmp_path_factory.mktemp("any"), dicom.series(image)).volume, image)


@pytest.mark.parametrize(
    "rescale", [lambda k: (0.5 ** (k % 3), k / 4 * (k % 3 == 2)), lambda k: (1, 30000)]
)
def test_rescaling_by_slice_and_past_sixteen_bits(tmp_path, rescale):
    image = Volume(IMAGE.array.astype(int) + int(rescale(0)[1] * 1.1), IMAGE.affine)
    assert_same(loaded(tmp_path, dicom.series(image, rescale=rescale)).volume, image)


@pytest.mark.parametrize("signed", [0, 1])
def test_bits_above_those_stored_are_ignored(tmp_path, signed):
    slices = dicom.series(IMAGE, rescale=lambda k: (1, 0 if signed else -1024))
    for one in slices:
        one.BitsStored, one.HighBit, one.PixelRepresentation = 12, 11, signed
        one.PixelData = (np.frombuffer(one.PixelData, "<u2") & 0xFFF | 0x4000).tobytes()
    assert_same(loaded(tmp_path, slices).volume, IMAGE)


@pytest.mark.parametrize("syntax", [uid.RLELossless, uid.JPEGLSLossless, uid.JPEG2000Lossless])
@pytest.mark.parametrize("multi_frame", [False, True])
def test_compressed(tmp_path, syntax, multi_frame):
    image = Volume(noise(shape=(40, 36, 3)).array // 50, IMAGE.affine)
    slices = [dicom.enhanced(dicom.series(image))] if multi_frame else dicom.series(image)
    for one in slices:
        one.compress(syntax, encoding_plugin="pydicom" * (syntax == uid.RLELossless))
    assert_same(loaded(tmp_path, slices).volume, image)


def test_lossless_jpeg_whole_and_damaged(tmp_path, capfd):
    for path in dicom.save(tmp_path, dicom.series(IMAGE)):
        reader, writer = gdcm.ImageReader(), gdcm.ImageWriter()
        reader.SetFileName(str(path))
        assert reader.Read()
        change = gdcm.ImageChangeTransferSyntax()
        change.SetTransferSyntax(gdcm.TransferSyntax(gdcm.TransferSyntax.JPEGLosslessProcess14_1))
        change.SetInput(reader.GetImage())
        assert change.Change()
        writer.SetFileName(str(path))
        writer.SetFile(reader.GetFile())
        writer.SetImage(change.GetOutput())
        assert writer.Write()
        assert uid.JPEGLosslessSV1.encode() in path.read_bytes()
    assert_same(read_image(tmp_path), IMAGE)
    whole = path.read_bytes()
    precision = whole.index(b"\xff\xc3") + 4
    # In the first GDCM crashes, and in the second it only warns.
    for damaged in (
        whole[:precision] + b"\x45" + whole[precision + 1 :],
        whole[:-300] + b"\xff\xd9" + whole[-298:],
    ):
        path.write_bytes(damaged)
        with pytest.raises(ImagingError, match="damaged"):
            read_image(tmp_path)
    assert capfd.readouterr() == ("", "")


def test_implicit_deflated_big_endian_and_headless_files_in_one_series(tmp_path):
    slices = dicom.series(IMAGE)
    slices[0].file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian
    slices[1].file_meta.TransferSyntaxUID = uid.DeflatedExplicitVRLittleEndian
    slices[2].file_meta.TransferSyntaxUID = uid.ExplicitVRBigEndian
    slices[2].PixelData = np.frombuffer(slices[2].PixelData, "<i2").astype(">i2").tobytes()
    del slices[3].file_meta
    slices.pop(3).save_as(tmp_path / "bare", implicit_vr=True)
    assert_same(loaded(tmp_path, slices).volume, IMAGE)


def ramp(count):
    """Values that rise evenly with height, so that right interpolation gives them back."""
    return Volume(noise(shape=(6, 5, 1)).array + np.arange(count) * 12, IMAGE.affine)


@pytest.mark.parametrize("kept", [[0, 1, 2, 4, 5, 6, 7, 8], [0, 2, 4, 6, 7, 8], [0, 1, 5, 6, 7, 8]])
def test_missing_slices_and_uneven_spacing_are_interpolated_and_flagged(tmp_path, kept):
    slices = dicom.series(ramp(9))
    result = loaded(tmp_path, [slices[k] for k in kept])
    assert_same(result.volume, ramp(9))
    assert noted(result, "resampled to 2.5 mm")


def test_spacings_that_share_no_grid_keep_each_value_at_its_height(tmp_path):
    slices = dicom.series(ramp(12))
    volume = loaded(tmp_path, [slices[k] for k in (0, 2, 4, 6, 9, 11)]).volume
    heights = centres(volume.array.shape, volume.affine)[0, 0, :, 2] + 70
    assert heights[[0, -1]] == pytest.approx([0, 27.5])
    assert volume.array[0, 0] - volume.array[0, 0, 0] == pytest.approx(heights * 4.8, abs=0.5)


def test_rounded_positions_are_not_taken_for_uneven(tmp_path):
    image = noise(IMAGE.affine @ np.diag([1, 1, 0.25, 1]))
    slices = dicom.series(image)
    for one in slices:
        one.ImagePositionPatient = [f"{value:.1f}" for value in one.ImagePositionPatient]
    result = loaded(tmp_path, slices)
    assert_same(result.volume, image, 0.06)
    assert not result.notes


def edited(**attributes):
    slices = dicom.series(IMAGE, PatientName=SECRET)
    slices[4].update(dicom.item(**attributes))
    return slices


REFUSED = {
    "a gap of 15.0 mm": lambda: [s for k, s in enumerate(edited()) if not 1 < k < 7],
    "shifted against": lambda: edited(ImagePositionPatient=[-4, 31, -60]),
    "same place": lambda: edited(ImagePositionPatient=[-9, 31, -70]),
    "single slice": lambda: edited()[:1],
    "cut short, damaged": lambda: edited(PixelData=b"12"),
    "past the limit": lambda: dicom.series(IMAGE, Rows=40000, Columns=40000),
    "cannot be millimetres": lambda: dicom.series(IMAGE, PixelSpacing=[0.001, 0.001]),
    "orientation is damaged": lambda: dicom.series(IMAGE, ImageOrientationPatient=[0] * 6),
    "does not state its position": lambda: dicom.series(IMAGE, ImagePositionPatient=None),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_cannot_be_placed_is_refused(tmp_path, cause):
    with pytest.raises(ImagingError, match=cause) as refusal:
        loaded(tmp_path, REFUSED[cause]())
    assert SECRET not in str(refusal.value)
    assert str(tmp_path) not in refusal.value.cause


PHASES = {
    "acquisition 7": ({"AcquisitionNumber": 3}, {"AcquisitionNumber": 7}),
    "echo 4.6 ms": ({"EchoTime": 2.3}, {"EchoTime": 4.6}),
    "time point 2": ({"TemporalPositionIdentifier": 1}, {"TemporalPositionIdentifier": 2}),
    "phase 2": ({"AcquisitionTime": "101500"}, {"AcquisitionTime": "101540.5"}),
    "b = 800": ({"DiffusionBValue": 0.0}, {"DiffusionBValue": 800.0}),
    "image type 2": ({"ImageType": ["DERIVED", "FAT"]}, {"ImageType": ["DERIVED", "WATER"]}),
}


@pytest.mark.parametrize("label", PHASES)
@pytest.mark.parametrize("offset_mm", [0, 1.25])
def test_two_acquisitions_are_never_interleaved(tmp_path, label, offset_mm):
    later = moved(noise(seed=1), (0, 0, offset_mm))
    first = dicom.series(IMAGE, **PHASES[label][0])
    dicom.save(
        tmp_path, first + dicom.series(later, **PHASES[label][1], **dicom.same_series(first[0]))
    )
    with pytest.raises(ImagingError, match=f"2 acquisitions.*{label}, 9 slices"):
        read_image(tmp_path)
    assert_same(load_scan(find_scan(tmp_path, 1)).volume, IMAGE)
    assert_same(load_scan(find_scan(tmp_path, 2)).volume, later)


def test_two_echoes_in_one_enhanced_file(tmp_path):
    echoes = [dicom.series(noise(seed=n), "MR", EchoTime=n + 1) for n in range(2)]
    dicom.save(tmp_path, [dicom.enhanced([s for pair in zip(*echoes, strict=True) for s in pair])])
    assert_same(load_scan(find_scan(tmp_path, 2)).volume, noise(seed=1))


@pytest.mark.parametrize("per_step", [1, 3])
@pytest.mark.parametrize("passes", [1, 2])
def test_the_steps_of_one_table_movement_are_one_scan(tmp_path, per_step, passes):
    slices = dicom.series(IMAGE)
    slices += dicom.series(noise(seed=1), **dicom.same_series(slices[0])) * (passes - 1)
    for k, one in enumerate(slices):
        one.AcquisitionNumber, one.AcquisitionTime = k // per_step + 1, f"10{k // per_step:02}00"
    scans = survey(dicom.save(tmp_path, slices)).scans
    assert len(scans) == passes
    for seed, scan in enumerate(scans):
        assert_same(load_scan(scan).volume, noise(seed=seed))


@pytest.mark.parametrize(("stated", "counts"), [(2.5, [9]), (5, [5, 4]), (None, [5, 4])])
def test_an_mr_in_two_breaths_is_one_scan_only_if_it_says_so(tmp_path, stated, counts):
    slices = dicom.series(IMAGE, "MR", SpacingBetweenSlices=stated)
    for k, one in enumerate(slices):
        one.AcquisitionTime = f"10{k % 2:02}00"
    assert [scan.size[2] for scan in survey(dicom.save(tmp_path, slices)).scans] == counts


def test_an_mrs_three_views_are_a_localiser(tmp_path):
    slices = dicom.series(IMAGE, "MR")
    for pose in ("coronal", "sagittal"):
        slices += dicom.series(noise(POSES[pose]), "MR", **dicom.same_series(slices[0]))
    found = survey(dicom.save(tmp_path, slices))
    assert (found.scans, [aside.kind for aside in found.set_aside]) == ((), ["localiser"] * 27)


def test_a_deflated_file_is_not_unpacked_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("inference.formats.dicom.elements._MAX_INFLATED_BYTES", 5000)
    dataset = dicom.enhanced(dicom.series(IMAGE))
    dataset.file_meta.TransferSyntaxUID = uid.DeflatedExplicitVRLittleEndian
    (aside,) = survey(dicom.save(tmp_path, [dataset])).set_aside
    assert "more than the limit" in aside.reason


def test_a_survey_sorts_an_export_and_survives_json(tmp_path):
    slices = dicom.series(IMAGE, ContrastBolusAgent="Iodine")
    view = dicom.series(noise(POSES["coronal"]), **dicom.same_series(slices[0]))[0]
    others = [
        view,
        dicom.series(IMAGE, ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"])[0],
        dicom.instance(uid.EnhancedSRStorage, "SR"),
        dicom.instance(uid.RTDoseStorage, "RTDOSE"),
        slices[0],
        dicom.rtstruct(slices, {"Liver": dicom.boxes(IMAGE, BOX)}),
        dicom.seg(slices, {"Liver": filled(IMAGE, BOX).array}),
    ]
    dicom.save(tmp_path / "a" / "b", slices, name="{}")
    dicom.save(tmp_path / "c", others)
    write_volume(IMAGE, tmp_path / "1.nrrd")
    (tmp_path / "2.nii").write_text(SECRET)
    (tmp_path / "3.dcm").write_text(SECRET)
    found = survey([*files_under(tmp_path), tmp_path / "gone"])
    kinds = "copy dose localiser localiser report stray unreadable unreadable"
    assert sorted(aside.kind for aside in found.set_aside) == kinds.split()
    (scan,) = found.scans
    assert (scan.patient_id, scan.label, scan.size, scan.problem) == ("P1", "", (21, 17, 9), None)
    assert scan.spacing_mm == pytest.approx((0.8, 1.1, 2.5))
    assert scan.facts == Facts("Maker", "Model", 120, None, True)
    assert [each.drawn_on(scan) for each in found.structure_sets] == [True, True]
    assert [volume.size for volume in found.volumes] == [(21, 17, 9)]
    assert from_json(Survey, json.loads(json.dumps(dataclasses.asdict(found)))) == found
    assert "Set aside, 2 files: a localiser." in load_image(tmp_path).notes


def test_a_survey_holds_no_pixels(tmp_path):
    image = noise(shape=(512, 512, 4))
    slices = dicom.series(image)
    mask = dicom.seg(slices, {"Liver": image.array % 256}, "FRACTIONAL")
    paths = dicom.save(tmp_path, [*slices, dicom.enhanced(dicom.series(image)), mask])
    survey(paths)
    tracemalloc.start()
    found, peak = survey(paths), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(found.scans), len(found.structure_sets)) == (2, 1)
    assert peak < image.array[..., 0].nbytes / 2


def test_nifti_never_waits_for_our_dicom_code_nor_dicom_for_torch(tmp_path):
    write_volume(IMAGE, tmp_path / "image.nii.gz")
    dicom.save(tmp_path / "series", dicom.series(IMAGE))
    script = """
import sys, inference
inference.read_image("image.nii.gz")
assert not {"inference.formats.dicom.series", "nrrd"} & set(sys.modules)  # nibabel imports pydicom
inference.read_image("series")
import inference.formats.export
assert not {"torch", "numba"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
