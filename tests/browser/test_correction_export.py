"""From the pointer to the exported file, through a real server that restarts in between."""

import gzip
import io
import zipfile

import nibabel
import numpy as np
from playwright.sync_api import expect

from inference.formats import write_volume
from tests.browser.conftest import shown
from tests.browser.editor.desk import AXES, Desk
from tests.browser.editor.phantom import (
    CAVITY,
    CONTOUR,
    IMAGE,
    SHAPE,
    SPACING,
    VOXELS,
    distance_mm,
    stored,
)
from tests.browser.pilot import ARMS, api, open_pilot
from tests.server import eventually, running
from tests.world import read_csv

STROKES = {"axial": (12.3, 50.2), "coronal": (11.4, 9.3), "sagittal": (58.2, 21.4)}


def desk_at(page, url):
    """The page's editor, with the two globals by which a `Desk` finds a voxel on the screen."""
    box = page.request.get(url).json()["box"]
    grid = {"spacing": SPACING.tolist(), "shape": SHAPE, "box": box}
    page.evaluate(
        "grid => void Object.assign(window, "
        "{ data: { grid }, frame: () => new Promise(requestAnimationFrame) })",
        grid,
    )
    middle = (np.add(box["start"], box["stop"]) - 1) / 2
    return Desk(page), np.floor(middle + 0.5)


def paint(desk, view, crosshair):
    """A short stroke with a disc of 9 mm. Returns the voxels that it must add."""
    across, down, through = AXES[view]
    start = crosshair.copy()
    start[[across, down]] = STROKES[view]
    end = start + 4 * np.eye(3)[across]
    desk.trace(desk.spots(view, [start, end]))
    return (distance_mm(start, end) <= 4.5) & (VOXELS[..., through] == crosshair[through])


def test_shapes_drawn_in_each_plane_of_a_flipped_scan_are_exactly_in_the_export(visit, tmp_path):
    files = [tmp_path / f"{name}.nii.gz" for name in ("image", *ARMS)]
    for volume, path in zip((IMAGE, stored(CONTOUR), stored(CONTOUR)), files, strict=True):
        write_volume(volume, path)
    with running("serve", home=tmp_path / "home") as server:
        page = visit(server.url)
        open_pilot(page, server, files, rating=False)
        page.goto("/")
        page.get_by_role("link", name="Start correcting").click()
        url = shown(page)
        desk, crosshair = desk_at(page, url)
        desk.choose("Paint")
        desk.field("Diameter in mm", 9)
        expected = CONTOUR | paint(desk, "axial", crosshair)
    expected |= paint(desk, "coronal", crosshair)
    expect(page.get_by_text("Not saved yet")).to_be_visible()

    with running("serve", home=tmp_path / "home", port=server.port):
        expect(page.get_by_text("Draft saved")).to_be_visible()
        page.reload()
        desk, crosshair = desk_at(page, shown(page))
        desk.choose("Paint")
        desk.field("Diameter in mm", 9)
        expected |= paint(desk, "sagittal", crosshair)
        with page.expect_response("**/tools/fill-holes/", timeout=120_000):
            desk.choose("Fill holes")
            page.keyboard.press("Enter")
        expect(page.get_by_role("button", name="Undo")).to_be_enabled()
        page.get_by_role("button", name="Accept", exact=True).click()
        expect(page.get_by_text("1 of 2 accepted")).to_be_visible()
        api(page, "POST", "studies/1/unblind/", {"confirm": True})
        archive = eventually(lambda: with_a_correction(page))
        times = read_csv(page.request.get("/api/studies/1/times.csv").body())

    (name,) = [name for name in archive.namelist() if "corrected" in name]
    exported = nibabel.Nifti1Image.from_bytes(gzip.decompress(archive.read(name)))
    assert np.allclose(exported.affine, IMAGE.affine)
    upright = nibabel.as_closest_canonical(exported).get_fdata()
    assert np.array_equal(upright, expected | CAVITY)
    added_ml = ((expected | CAVITY) & ~CONTOUR).sum() * SPACING.prod() / 1000
    assert [round(float(row["added_ml"]), 2) for row in times if row["added_ml"]] == [
        round(added_ml, 2)
    ]


def with_a_correction(page):
    archive = zipfile.ZipFile(
        io.BytesIO(page.request.get("/api/studies/1/case-folders.zip").body())
    )
    return any("corrected" in name for name in archive.namelist()) and archive
