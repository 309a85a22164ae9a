import bz2
import gzip

import nibabel
import nrrd
import numpy as np
import pytest
import SimpleITK
from hypothesis import given

from inference import ImagingError, Volume, read_image, read_mask, write_volume
from inference.formats import load_image, load_mask, structures_in
from inference.formats.records import Structure
from inference.formats.survey import survey
from tests.dicom import LPS
from tests.inference.formats.cases import BOX, POSES, SECRET, assert_same, filled, noise, noted
from tests.inference.shapes import grids, moved

IMAGE = noise(POSES["oblique"])
MASK, OTHER = filled(IMAGE, BOX), filled(IMAGE, np.s_[8:15, 5:12, 4:8])


def as_itk(volume):
    image, affine = SimpleITK.GetImageFromArray(volume.array.T), LPS @ volume.affine
    image.SetSpacing(volume.spacing_mm)
    image.SetOrigin(affine[:3, 3])
    image.SetDirection((affine[:3, :3] / volume.spacing_mm).ravel())
    return image


def slicer(path, layers, **fields):
    affine = LPS @ IMAGE.affine
    axes = np.vstack([np.full((layers.ndim - 3, 3), np.nan), affine[:3, :3].T])
    header = {"space": "LPS", "space directions": axes, "space origin": affine[:3, 3]}
    nrrd.write(str(path), layers.astype(np.uint8), header | fields)
    path.write_bytes(path.read_bytes().replace(b"LIVER", "Печень".encode()))
    return path


@pytest.mark.parametrize("suffix", [".nrrd", ".nhdr", ".mha", ".mhd"])
@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("dtype", ["i1", "u2", "i2", "u4", "i4", "i8", "f4", "f8"])
def test_what_simpleitk_writes(tmp_path, suffix, compressed, dtype):
    image, path = Volume(IMAGE.array.astype(dtype), IMAGE.affine), tmp_path / f"a{suffix}"
    SimpleITK.WriteImage(as_itk(image), path, compressed)
    assert_same(read_image(path), image)
    assert [volume.size for volume in survey([path]).volumes] == [image.array.shape]


@given(grids)
def test_simpleitk_reads_our_nrrd(tmp_path_factory, affine):
    path, image = tmp_path_factory.mktemp("nrrd") / "a.nrrd", noise(affine)
    write_volume(image, path)
    theirs, expected = SimpleITK.ReadImage(path), as_itk(image)
    assert np.array_equal(SimpleITK.GetArrayFromImage(theirs), image.array.T)
    place = SimpleITK.Image.TransformIndexToPhysicalPoint
    assert place(theirs, (3, 5, 7)) == pytest.approx(place(expected, (3, 5, 7)))
    assert_same(read_image(path), image)


@pytest.mark.parametrize(("encoding", "pack"), [("raw", bytes), ("bzip2", bz2.compress)])
def test_a_big_endian_nrrd_in_ras(tmp_path, encoding, pack):
    header = f"""NRRD0004\ntype: signed short int\ndimension: 4\nsizes: 21 17 9 1\nendian: big
space: RAS\nspace directions: (2,0,0) (0,3,0) (0,0,4) none\nspace origin: (1,2,3)
encoding: {encoding}\n\n"""
    (tmp_path / "a.nrrd").write_bytes(
        header.encode() + pack(IMAGE.array.astype(">i2").tobytes("F"))
    )
    affine = [[2, 0, 0, 1], [0, 3, 0, 2], [0, 0, 4, 3], [0, 0, 0, 1]]
    assert_same(read_image(tmp_path / "a.nrrd"), Volume(IMAGE.array, affine))


def test_slicers_segments_in_layers(tmp_path):
    fields = {}
    for n, (name, layer, label) in enumerate([("LIVER", 0, 3), ("Lesion", 1, 1), ("None", 0, 1)]):
        fields |= {
            f"Segment{n}_Name": name,
            f"Segment{n}_Layer": layer,
            f"Segment{n}_LabelValue": label,
        }
    path = slicer(tmp_path / "a.seg.nrrd", np.stack([MASK.array * 3, OTHER.array]), **fields)
    assert structures_in(path) == (
        Structure("Печень"),
        Structure("Lesion"),
        Structure("None", empty=True),
    )
    assert_same(read_mask(path, IMAGE, "печень"), MASK)
    assert_same(read_mask(path, IMAGE, "Lesion"), OTHER)
    with pytest.raises(ImagingError, match="3 structures"):
        read_mask(path)
    with pytest.raises(ImagingError, match="not a scan"):
        read_image(path)


def test_older_segments_have_a_layer_each(tmp_path):
    layers = np.stack([MASK.array, OTHER.array])
    path = slicer(tmp_path / "a.seg.nrrd", layers, Segment0_Name="A", Segment1_Name="B")
    assert_same(read_mask(path, structure="B"), OTHER)


def test_a_label_is_chosen_by_its_value(tmp_path):
    path = tmp_path / "labels.nii.gz"
    write_volume(Volume(np.where(MASK.array, 6.0, OTHER.array * 2.0), IMAGE.affine), path)
    assert [each.name for each in structures_in(path)] == ["2", "6"]
    assert_same(read_mask(path, structure=6), MASK)
    for wanted in (None, "5", "Liver"):
        with pytest.raises(ImagingError, match=r"2 labels \(2, 6\)"):
            read_mask(path, structure=wanted)


def test_resampling_is_recorded(tmp_path):
    for shift, notes in [(0.001, []), (0.3, ["resampled"])]:
        write_volume(moved(MASK, (shift, 0, 0)), tmp_path / "a.nii")
        assert noted(load_mask(tmp_path / "a.nii", IMAGE), *notes)


def test_forms_that_disagree_are_flagged_and_a_slight_skew_is_not(tmp_path):
    path, skewed = tmp_path / "a.nii", IMAGE.affine + np.eye(4, k=1) * 0.002
    for qform, notes in [(skewed, []), (LPS @ skewed, ["sform was followed"])]:
        image = nibabel.Nifti1Image(IMAGE.array, skewed)
        image.set_qform(qform, 1)
        image.set_sform(skewed, 1)
        nibabel.save(image, path)
        assert_same(load_image(path).volume, Volume(IMAGE.array, skewed))
        assert noted(load_image(path), *notes)


def test_a_tilted_scan_is_written_with_no_qform_to_misplace_it(tmp_path):
    write_volume(noise(POSES["tilted"]), tmp_path / "a.nii")
    assert nibabel.load(tmp_path / "a.nii").header["qform_code"] == 0
    assert_same(read_image(tmp_path / "a.nii"), noise(POSES["tilted"]))
    assert noted(load_image(tmp_path / "a.nii"), "tilted by 16.3°")


BAD = [
    (".nrrd", b"space origin:", b"origin:=", "no real geometry"),
    (".nrrd", b"left-posterior-superior", b"scanner-xyz", "no real geometry"),
    (".nrrd", b"kinds:", b'space units: "cm" "cm" "cm"\nkinds:', "not the millimetre"),
    (".nrrd", b"21 17 9", b"2100 1700 900", "past the limit"),
    (".nrrd", b"21 17 9", b"21 17 10", "cut short"),
    (".nrrd", b"21 17 9", b"21 17 4", "damaged"),
    (".nrrd", b"21 17 9", SECRET.encode(), "damaged"),
    (".nrrd", b"kinds:", b"data file: ../outside.raw\nkinds:", "beside it"),
    (".nrrd", b"gzip", b"hex", "not supported"),
    (".nrrd", b"NRRD", gzip.compress(b""), "not a NRRD"),
    (".mha", b"ElementSpacing", b"Comment", "no real geometry"),
    (".mha", b"21 17 9", b"2100 1700 900", "past the limit"),
    (".mha", b"21 17 9", b"21 17 10", "cut short"),
    (".mha", b"21 17 9", b"21 17 4", "damaged"),
    (".mha", b"MET_SHORT", SECRET.encode(), "damaged"),
    (".mha", b"LOCAL", b"../outside.raw", "beside it"),
    (".mha", b"ObjectType =", SECRET.encode(), "not a MetaImage"),
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("suffix", "old", "new", "cause"), BAD)
def test_a_bad_header_is_refused_and_never_quoted(tmp_path, suffix, old, new, cause):
    (tmp_path / "outside.raw").write_bytes(IMAGE.array.tobytes())
    path = tmp_path / "inside" / f"a{suffix}"
    path.parent.mkdir()
    SimpleITK.WriteImage(as_itk(IMAGE), path, True)
    path.write_bytes(path.read_bytes().replace(old, new, 1))
    with pytest.raises(ImagingError, match=cause) as refusal:
        read_image(path)
    assert SECRET not in str(refusal.value)


@pytest.mark.parametrize("suffix", [".nrrd", ".mha"])
def test_itks_default_geometry_is_no_geometry(tmp_path, suffix):
    SimpleITK.WriteImage(SimpleITK.GetImageFromArray(IMAGE.array), tmp_path / f"a{suffix}")
    with pytest.raises(ImagingError, match="no real geometry"):
        read_image(tmp_path / f"a{suffix}")
