import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from inference.volume import Volume
from tests.browser.viewer.phantom import BOX, IMAGE, LEAKY, MIDDLE, SPOT, SPOT_MM, ball, volume
from tests.browser.viewer.screen import centre, coloured, red_shapes

RIGHT, FRONT, UP = SPOT_MM
# The letters at the left, right, top and bottom; the spot's mm to the screen's right and down.
SLICES = {
    "axial": ("R L Ant Post", [-RIGHT, -FRONT]),
    "coronal": ("R L S I", [-RIGHT, -UP]),
    "sagittal": ("Ant Post S I", [-FRONT, -UP]),
}
MODELS = {
    "Front": SLICES["coronal"],
    "Back": ("L R S I", [RIGHT, -UP]),
    "Right": ("Post Ant S I", [FRONT, -UP]),
    "Left": SLICES["sagittal"],
    "Above": ("R L Post Ant", [-RIGHT, FRONT]),
    "Below": SLICES["axial"],
}


@pytest.fixture(scope="module", params=["RAS", "LPS", "ILA", "PSR"])
def stored(request, server):
    axes = request.param
    return server.add(axes, volume(IMAGE, axes), [volume(LEAKY, axes)]) | {"box": BOX}


def extent(region):
    return np.ptp(np.argwhere(region), axis=0) + 1


def test_slices_are_radiological_and_true_to_scale(screen, stored):
    for view, (letters, offset_mm) in SLICES.items():
        screen.show(stored, layout=view, position=SPOT)
        body, spot = screen.landmarks(view)
        pixels = screen.pixels(view)
        width, height = extent(pixels.max(axis=2) > 60)
        through_mm = np.sqrt(SPOT_MM @ SPOT_MM - np.dot(offset_mm, offset_mm))
        scale = width / (2 * np.sqrt(78**2 - through_mm**2))
        assert screen.letters(view) == letters.split()
        assert height == pytest.approx(width, rel=0.04)
        assert (spot - body) / scale == pytest.approx(offset_mm, abs=1.5)
        outline = coloured(pixels, stored["slots"][0]["colour"])
        assert np.argwhere(outline).min(axis=0) + extent(outline) / 2 == pytest.approx(spot, abs=1)


def test_models_are_seen_from_the_side_that_is_named(screen, stored):
    screen.show(stored, layout="models")
    for name, (letters, offset_mm) in MODELS.items():
        screen.click(name)
        liver, spot = red_shapes(screen.pixels("models"))
        scale = np.sqrt(liver.sum() / np.pi) / 22
        assert screen.letters("models") == letters.split()
        assert (centre(spot) - centre(liver)) / scale == pytest.approx(offset_mm, abs=1.5)


def test_the_nearer_surface_hides_the_farther(screen, server):
    """A mirrored model has the same outline from the opposite side; only depth tells them apart."""
    mask = ball(MIDDLE, 30) | ball([50, 100, 20], 10)
    screen.show(server.add("nose", volume(IMAGE), [volume(mask)]), layout="models")
    middle = screen.on_page("models", centre(red_shapes(screen.pixels("models"))[0]))
    for name, j in (("Front", 100 + 10 / 1.5), ("Back", 60 - 30 / 1.5)):
        screen.click(name)
        screen.page.mouse.click(*middle)
        assert screen.position == pytest.approx([50, j, 20], abs=1)


def test_an_oblique_scan_says_so_and_its_model_stands_upright(screen, server):
    tilt = np.eye(4)
    tilt[:3, :3] = Rotation.from_euler("z", 30, degrees=True).as_matrix()
    image, mask = (Volume(array, tilt @ volume(array).affine) for array in (IMAGE, LEAKY))
    screen.show(server.add("oblique", image, [mask]) | {"box": BOX})
    assert screen.letters("axial") == ["RA", "LP", "AL", "PR"]
    screen.click("Below")
    liver, spot = map(centre, red_shapes(screen.pixels("models")))
    right, front, _ = tilt[:3, :3] @ SPOT_MM
    assert np.arctan2(*(liver - spot)) == pytest.approx(np.arctan2(right, front), abs=0.03)
    screen.page.mouse.click(*screen.on_page("models", spot))
    assert screen.position == pytest.approx([*SPOT[:2], SPOT[2] - 2], abs=1)
