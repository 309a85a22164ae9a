import pydicom
import pytest
import trimesh
from click.testing import CliRunner

import inference
from inference import Volume, read_image, read_mask, write_volume
from inference.formats import structures_in
from reviewapp.cli.main import main
from tests import dicom
from tests.inference.formats.cases import BOX, assert_same, filled, noise

IMAGE = noise()
LIVER = filled(IMAGE, BOX)


@pytest.fixture
def segjury(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    slices = dicom.series(IMAGE, AcquisitionNumber=1)
    contours = dicom.boxes(IMAGE, BOX)
    dicom.save(tmp_path / "ct", slices)
    dicom.save(
        tmp_path, [dicom.rtstruct(slices, {"Leber": contours, "Skips": contours[::3]})], "rs"
    )
    later = dicom.series(noise(seed=1), AcquisitionNumber=2, **dicom.same_series(slices[0]))
    dicom.save(tmp_path / "phases", slices + later)
    write_volume(LIVER, "liver.nii.gz")
    write_volume(IMAGE, "image.nii")
    return lambda line: CliRunner().invoke(main, line, catch_exceptions=False)


def test_a_scan_through_every_format(segjury):
    for line in ("ct -o a.nrrd", "a.nrrd -o b.nii.gz", "phases -o c.nii --acquisition 2"):
        result = segjury(f"convert {line}")
        assert (result.exit_code, result.output) == (0, "")
    assert_same(read_image("b.nii.gz"), IMAGE)
    assert_same(read_image("c.nii"), noise(seed=1))


def test_a_mask_through_every_format(segjury):
    for line in (
        "rs --image ct --structure leber -o a.dcm --format seg",
        "a.dcm --image ct -o b.dcm",
        "b.dcm --image image.nii -o c.nrrd",
        "c.nrrd -o d.nii.gz",
        "d.nii.gz --image ct --structure Liver -o e.dcm --format SEG",
        "e.dcm -o f.nii",
        "e.dcm -o g.stl",
    ):
        result = segjury(f"convert {line}")
        assert (result.exit_code, result.output) == (0, "")
    assert_same(read_mask("f.nii", IMAGE), LIVER)
    held = [
        (pydicom.dcmread(f"{n}.dcm").Modality, structures_in(f"{n}.dcm")[0].name) for n in "abe"
    ]
    assert held == [("SEG", "Leber"), ("RTSTRUCT", "Leber"), ("SEG", "Liver")]
    assert trimesh.load_mesh("g.stl").volume == pytest.approx(252 * 2.2, rel=0.1)


def test_notes_go_to_standard_error(segjury):
    result = segjury("convert rs --image ct --structure Skips -o out.nii")
    assert (result.exit_code, result.stdout) == (0, "")
    assert result.stderr.startswith("rs: The contours skip slices in one place")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (
            "convert phases -o out.nii",
            "--acquisition: '1: CT series 2, acquisition 1, 9 slices', '2",
        ),
        ("convert phases -o out.nii --acquisition 3", "one must be chosen"),
        ("convert rs --image ct -o out.nii", "must be named: 'Leber', 'Skips'"),
        ("convert rs --structure Leber -o out.nii", "rs: an RTSTRUCT has no grid of its own"),
        ("convert ct/0000.dcm -o out.nii", "name the folder of its series"),
        ("convert liver.nii.gz -o out.dcm", "name one with --image"),
        ("convert liver.nii.gz --image image.nii -o out.dcm", "image.nii: an RTSTRUCT or a SEG"),
        ("convert liver.nii.gz --image ct -o out.nii --format seg", "must end in .dcm"),
        ("convert liver.nii.gz --image ct -o ct/0001.dcm", "would overwrite the input"),
        ("convert image.nii --image ct -o out.nii", "image.nii: this holds a range of values"),
        ("convert image.nii -o out.png", "out.png: unknown kind of file"),
        ("convert absent -o out.nii", "absent: No such file"),
        ("segment image.nii -o out.dcm", "image.nii: an RTSTRUCT or a SEG is written against"),
    ],
)
def test_a_failure_is_one_line(segjury, tmp_path, line, message):
    result = segjury(line)
    assert result.exit_code == 1
    assert len(result.output.splitlines()) == 1
    assert message in result.stderr
    assert not list(tmp_path.glob("out.*"))


@pytest.mark.parametrize("kind", ["rtstruct", "seg"])
def test_segment_writes_against_the_users_series(segjury, monkeypatch, kind):
    def threshold(image, model, modality, progress):  # the network has its own tests
        assert modality == "CT"
        return Volume(image.array > 0, image.affine)

    monkeypatch.setattr(inference, "segment", threshold)
    assert segjury(f"segment ct -o out.dcm --format {kind}").exit_code == 0
    written = pydicom.dcmread("out.dcm")
    assert written.Modality == kind.upper()
    assert written.StudyInstanceUID == pydicom.dcmread("ct/0000.dcm").StudyInstanceUID
    assert "AUTOMATIC" in [element.value for element in written.iterall()]
    assert_same(read_mask("out.dcm", "ct", "Liver"), Volume(IMAGE.array > 0, IMAGE.affine))
