import gzip

import nibabel
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference import ImagingError, Volume, read_image, read_mask, write_volume
from inference.files import replacing
from inference.volume import fingerprint
from tests.inference.shapes import ball, grid, grids, storages, stored_as

SECRET = "Doe^Jane"
SCAN = np.random.default_rng(0).integers(-1000, 1000, (16, 14, 12), dtype=np.int16)
MASK = ball(SCAN.shape, grid(), (-12, 16, 115), 7).array.astype(np.uint8)


def nifti(array, affine=None, kind=nibabel.Nifti1Image, **fields):
    """A file's bytes as nibabel writes them, with header fields then overwritten."""
    content = kind(array, grid() if affine is None else affine, dtype=array.dtype).to_bytes()
    header = kind.header_class(content[: kind.header_class.sizeof_hdr])
    for name, value in {"descrip": SECRET, **fields}.items():
        header[name] = value
    return header.binaryblock + content[header.sizeof_hdr :]


def flipped_byte(content, position):
    return content[:position] + bytes([content[position] ^ 0x55]) + content[position + 1 :]


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formats")

    def save(content, suffix=".nii.gz"):
        (folder / f"{SECRET}{suffix}").write_bytes(content)
        return folder / f"{SECRET}{suffix}"

    return save


@given(grids, storages, st.sampled_from(["i2", ">i2", "i4", "i8", "f4", ">f8"]), st.booleans())
def test_what_we_write_is_read_back_and_by_nibabel(save, affine, storage, dtype, zipped):
    volume = stored_as(Volume(SCAN.astype(dtype), affine), *storage)
    path = save(b"", ".NII.GZ" if zipped else ".nii")
    write_volume(volume, path)
    ours, theirs = read_image(path), nibabel.load(path)
    assert np.array_equal(ours.array, volume.array)
    assert np.array_equal(theirs.get_fdata(), volume.array)
    for form in (ours.affine, theirs.get_sform(), theirs.get_qform()):
        assert np.allclose(form, volume.affine, atol=0.02)


@pytest.mark.parametrize("kind", [nibabel.Nifti1Image, nibabel.Nifti2Image])
def test_scaling_equals_nibabels_and_survives_a_round_trip(save, kind):
    path = save(gzip.compress(nifti(SCAN, kind=kind, scl_slope=1.568, scl_inter=-125)))
    image = read_image(path)
    assert np.array_equal(image.array, nibabel.load(path).get_fdata().astype(np.float32))
    write_volume(image, path)
    assert fingerprint(read_image(path)) == fingerprint(image)


def test_a_big_endian_file_with_an_extension(save):
    image = nibabel.Nifti1Image(SCAN, grid(), nibabel.Nifti1Header(endianness=">"), dtype=">i2")
    image.header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", SECRET.encode()))
    assert np.array_equal(read_image(save(image.to_bytes(), ".nii")).array, SCAN)


def test_written_files_carry_no_text_name_or_time(save):
    path = save(nifti(SCAN))
    write_volume(read_image(path), path)
    content = path.read_bytes()
    assert content[3:8] == bytes(5)  # gzip's flags and time
    assert SECRET.encode() not in content + gzip.decompress(content)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "mask.nii"
    path.write_bytes(b"old")
    with pytest.raises(TypeError), replacing(path) as file:
        file.writelines([b"new", None])
    assert [(left, left.read_bytes()) for left in tmp_path.iterdir()] == [(path, b"old")]


def test_the_sform_wins_unless_absent_or_a_placeholder(save):
    for sform, code, expected in [
        (grid((2, 2, 2)), 1, 2),
        (grid((2, 2, 2)), 0, 3),
        (np.eye(4), 2, 3),
    ]:
        image = nibabel.Nifti1Image(SCAN, None)
        image.set_qform(grid((3, 3, 3)), 1)
        image.set_sform(sform, code)
        assert read_image(save(image.to_bytes())).spacing_mm == (expected,) * 3


@pytest.mark.parametrize(
    "array", [MASK, MASK * 255, MASK * 6, MASK * 0.999 + 1e-4, MASK[..., None], MASK.astype("i8")]
)
def test_a_mask_is_the_same_however_stored(save, array):
    mask = read_mask(save(nifti(array)))
    assert mask.array.dtype == bool
    assert np.array_equal(mask.array, MASK)


ZIPPED = gzip.compress(nifti(SCAN))
LABELS = np.repeat(np.arange(2, dtype=np.uint8), 8)[:, None, None] * 3 + (np.arange(12) > 5)
LABELS = np.broadcast_to(LABELS, SCAN.shape).astype(np.uint8)
BAD_FILES = {
    "empty": (read_image, b"", "empty"),
    "text": (read_image, SECRET.encode() * 99, "not a NIfTI"),
    "zipped text": (read_mask, gzip.compress(SECRET.encode()), "not a NIfTI"),
    "half a gzip": (read_image, ZIPPED[: len(ZIPPED) // 2], "cut short"),
    "no checksum": (read_image, ZIPPED[:-6], "cut short"),
    "half a file": (read_image, nifti(SCAN)[:2000], "cut short"),
    "a changed voxel": (read_image, flipped_byte(ZIPPED, 3000), "damaged"),
    "too few slices": (read_image, nifti(SCAN, dim=[3, 16, 14, 10, 1, 1, 1, 1]), "damaged"),
    "negative size": (read_image, nifti(SCAN, dim=[3, -16, 14, 12, 1, 1, 1, 1]), "damaged"),
    "unknown type": (read_image, nifti(SCAN, datatype=77), "damaged"),
    "huge": (read_image, nifti(SCAN, dim=[3, 2048, 2048, 2000, 1, 1, 1, 1]), "past the limit"),
    "2D": (read_image, nifti(SCAN[0]), "2D"),
    "one slice": (read_image, nifti(SCAN[..., :1]), "2D"),
    "4D": (read_image, nifti(np.stack([SCAN] * 2, -1)), "4D"),
    "complex": (read_image, nifti(SCAN.astype("c8")), "complex"),
    "NaN": (read_image, nifti(np.where(MASK, np.nan, SCAN)), "not numbers"),
    "NaN mask": (read_mask, nifti(np.where(MASK, 1, np.nan)), "not numbers"),
    "blank": (read_image, nifti(SCAN * 0), "blank"),
    "mask as scan": (read_image, nifti(MASK), "not a scan"),
    "labels as scan": (read_image, nifti(LABELS), "not a scan"),
    "CT as mask": (read_mask, nifti(SCAN), "not a mask"),
    "MR as mask": (read_mask, nifti(np.abs(SCAN)), "not a mask"),
    "probabilities": (read_mask, nifti(np.abs(SCAN) / 1000), "not a mask"),
    "labels as mask": (read_mask, nifti(LABELS), "3 labels"),
    "no forms": (read_image, nifti(SCAN, sform_code=0, qform_code=0), "no real geometry"),
    "identity": (read_mask, nifti(MASK, np.eye(4)), "no real geometry"),
    "ITK's identity": (read_mask, nifti(MASK, np.diag([-1, -1, 1, 1])), "no real geometry"),
    "flat": (read_image, nifti(SCAN, srow_z=[0, 0, 0, 0]), "geometry is damaged"),
    "metres": (read_image, nifti(SCAN, xyzt_units=1), "not the millimetre"),
    "unstated metres": (read_image, nifti(SCAN, grid((0.001,) * 3)), "cannot be millimetres"),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("read", "content", "cause"), BAD_FILES.values(), ids=BAD_FILES)
def test_a_bad_file_gets_one_line_that_names_nobody(save, caplog, capfd, read, content, cause):
    path = save(content)
    with pytest.raises(ImagingError, match=cause) as refusal:
        read(path)
    assert str(refusal.value) == f"{path}: {refusal.value.cause}"
    assert "\n" not in refusal.value.cause
    assert SECRET not in refusal.value.cause
    assert not caplog.records
    assert capfd.readouterr() == ("", "")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("fields", [{}, {"sform_code": 0, "qform_code": 1}])
def test_damage_to_any_header_byte_never_crashes_or_changes_the_shape(save, fields):
    content = nifti(SCAN, **fields)
    outcomes = set()
    for position in range(352):
        try:
            outcomes.add(read_image(save(flipped_byte(content, position))).array.shape)
        except ImagingError:
            outcomes.add("refused")
    assert outcomes == {SCAN.shape, "refused"}


def test_an_unknown_suffix_is_refused(save):
    with pytest.raises(ImagingError, match=r"must end in \.nii\.gz or \.nii"):
        read_image(save(nifti(SCAN), ".png"))
