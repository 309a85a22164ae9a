"""Known shapes, drawn with the pointer, give exactly their voxels."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage
from skimage.measure import points_in_poly

from tests.browser.editor.desk import AXES
from tests.browser.editor.phantom import (
    CONTOUR,
    EMPTY,
    MIDDLE,
    SCAN,
    SHAPE,
    SPACING,
    SPECK,
    VOXELS,
    distance_mm,
)
from tests.browser.viewer.screen import centre, coloured, red_shapes

each_view = pytest.mark.parametrize("view", AXES)
# An L, in shares of the slice.
CORNERS = [(0.213, 0.191), (0.771, 0.243), (0.737, 0.452), (0.463, 0.419), (0.409, 0.823)]


def placed(view, shares):
    across, down, _ = AXES[view]
    points = np.tile(np.array(MIDDLE, float), (len(shares), 1))
    points[:, [across, down]] = np.multiply(shares, [SHAPE[across], SHAPE[down]])
    return points


def slice_of(view):
    through = AXES[view][2]
    return VOXELS[..., through] == MIDDLE[through]


def enclosed(view, points):
    """Through every slice."""
    axes = list(AXES[view][:2])
    return points_in_poly(VOXELS[..., axes].reshape(-1, 2), points[:, axes]).reshape(SHAPE)


@each_view
def test_a_quick_stroke_paints_discs_and_erases_balls_without_gaps(blank, view):
    a, b, c = points = placed(view, CORNERS[:3])
    blank.choose("Paint")
    blank.field("Diameter in mm", 13)
    blank.draw(view, points)
    painted = (np.minimum(distance_mm(a, b), distance_mm(b, c)) <= 6.5) & slice_of(view)
    assert_array_equal(blank.mask(), painted)
    blank.choose("Ball")
    blank.draw(view, [a, c])
    painted |= distance_mm(a, c) <= 6.5
    assert_array_equal(blank.mask(), painted)
    blank.choose("Erase")
    blank.draw(view, [a])
    assert_array_equal(blank.mask(), painted & (distance_mm(a) > 6.5))


@each_view
def test_paint_appears_under_the_pointer_after_zooming_and_panning(blank, cases, view):
    blank.choose("Paint")
    box = blank.panes(view).bounding_box()
    at = np.array([0.55 * box["width"], 0.42 * box["height"]])
    spot = blank.on_page(view, at)
    blank.page.mouse.move(*spot)
    blank.page.keyboard.down("Control")
    blank.page.mouse.wheel(0, -120)
    blank.page.keyboard.up("Control")
    blank.drag(spot, np.add(spot, 12).tolist(), "middle")
    assert blank.run("Object.values(viewer.scene.frames)[0].zoom") > 1
    assert blank.events("change") == []
    blank.trace([spot])
    outline = coloured(blank.pixels(view), cases["blank"]["slots"][0]["colour"])
    assert centre(outline) == pytest.approx(at, abs=4)  # about half a voxel
    brush = blank.panes(view).locator(".editor-ink").bounding_box()
    assert brush["x"] + brush["width"] / 2 == pytest.approx(spot[0], abs=1)
    assert brush["width"] == pytest.approx(np.ptp(np.argwhere(outline)[:, 0]), rel=0.3)


def test_a_brush_finer_than_a_voxel_leaves_an_unbroken_line(blank):
    blank.choose("Paint")
    blank.field("Diameter in mm", 0.5)
    blank.draw("coronal", [[5, 30, 3], [75, 30, 27]])
    mask = blank.mask()
    assert mask[5, 30, 3] & mask[75, 30, 27]
    assert ndimage.label(mask, np.ones((3, 3, 3)))[1] == 1
    assert mask.sum() < 90


def test_a_brush_is_held_within_or_beyond_a_range(blank):
    blank.choose("Paint", "Ball", "Within")
    blank.field("Diameter in mm", 31)
    blank.field("From", 95)
    blank.field("To", 108)
    point = [22.3, 33.2, 15]
    reached, allowed = distance_mm(point) <= 15.5, (SCAN >= 95) & (SCAN <= 108)
    blank.draw("axial", [point])
    assert_array_equal(blank.mask(), reached & allowed)
    blank.choose("Undo", "Beyond")
    blank.draw("axial", [point])
    assert_array_equal(blank.mask(), reached & ~allowed)


@each_view
def test_a_polygon_fills_and_a_freehand_line_removes(blank, view):
    points = placed(view, CORNERS)
    blank.go_to(MIDDLE)
    blank.choose("Polygon")
    *spots, stray = blank.spots(view, [*points, *placed(view, [(0.1, 0.9)])])
    for spot in [*spots, stray]:
        blank.page.mouse.click(*spot)
    blank.press("Backspace")
    assert not blank.mask().any()
    if view == "axial":
        blank.press("Enter")
    elif view == "coronal":
        blank.page.mouse.click(*spots[0])
    else:
        blank.page.mouse.click(*stray, button="right")
    filled = enclosed(view, points) & slice_of(view)
    assert_array_equal(blank.mask(), filled)
    blank.choose("Freehand", "Remove")
    blank.draw(view, points[[0, 2, 4]])
    assert_array_equal(blank.mask(), filled & ~enclosed(view, points[[0, 2, 4]]))


@each_view
def test_scissors_erase_and_fill_inside_and_outside(desk, view):
    points = placed(view, CORNERS)
    inside, through = enclosed(view, points), AXES[view][2]
    along = VOXELS[..., through] - MIDDLE[through]
    desk.choose("Scissors")
    for action, depth, expected in [
        ("Erase inside", "This slice", CONTOUR & ~(inside & (along == 0))),
        ("Erase outside", "All slices", CONTOUR & inside),
        ("Fill inside", "And above", CONTOUR | (inside & (along >= 0))),
        ("Fill outside", "And below", CONTOUR | (~inside & (along <= 0))),
    ]:
        desk.choose(action, depth)
        desk.draw(view, points)
        assert_array_equal(desk.mask(), expected)
        desk.press("Control+z")
    desk.draw(view, [points[0], points[0] + 0.2, points[0] + [0.2, -0.2, 0]])
    assert_array_equal(desk.mask(), CONTOUR, "a slipped click cuts nothing")


@pytest.mark.parametrize("keys", [[], ["."], ["ArrowRight", "Shift+ArrowDown"]])
def test_scissors_cut_through_the_3d_view_and_the_model_follows(desk, keys):
    desk.click("All views")
    desk.press("v", "v", *keys)
    _, speck = red_shapes(desk.model())
    (left, top), (right, bottom) = np.argwhere(speck).min(0) - 6, np.argwhere(speck).max(0) + 6
    corners = [(left, top), (right, top), (right, bottom), (left, bottom)]
    desk.choose("Scissors")
    desk.trace([desk.on_page("models", corner) for corner in corners])
    assert_array_equal(desk.mask(), CONTOUR & ~SPECK)
    assert len(red_shapes(desk.model())) == 1
    desk.press("Control+z")
    assert len(red_shapes(desk.model())) == 2


def test_a_pen_paints_its_eraser_erases_and_a_palm_does_nothing(blank):
    a, b = [20.3, 30.2, 15], [60.4, 41.1, 15]
    blank.choose("Paint")
    start, end = blank.spots("axial", [a, b])
    session = blank.page.context.new_cdp_session(blank.page)

    def pen(kind, spot):
        event = {"type": kind, "x": spot[0], "y": spot[1], "pointerType": "pen", "clickCount": 1}
        session.send("Input.dispatchMouseEvent", event | {"button": "left"})

    pen("mousePressed", start)
    blank.page.touchscreen.tap(*end)
    pen("mouseMoved", end)
    pen("mouseReleased", end)
    painted = (distance_mm(a, b) <= 6) & slice_of("axial")
    assert_array_equal(blank.mask(), painted)
    assert blank.position == MIDDLE
    # No driver presses an eraser, so its events are made here, for the mouse's pointer.
    for kind in ("pointerdown", "pointerup"):
        event = {"pointerId": 1, "pointerType": "pen", "button": 5}
        where = {"clientX": end[0], "clientY": end[1]}
        blank.panes("axial").locator("canvas").first.dispatch_event(kind, event | where)
    assert_array_equal(blank.mask(), painted & (distance_mm(b) > 6))


def test_the_keyboard_alone_draws(blank):
    blank.press("1", "d", "c")
    assert_array_equal(blank.mask(), (distance_mm(MIDDLE) <= 7.25) & slice_of("axial"))
    blank.press("x", "c")
    assert not blank.mask().any()
    blank.press(" ", "b", "a", "c")
    assert_array_equal(blank.mask(), distance_mm(MIDDLE) <= 6)


SHAPES = """async ([shape, spacing, edits]) => {
  const { EditableMask } = await import("/frontend/editor/editable-mask.js");
  const { snapshotOf } = await import("/frontend/editor/messages.js");
  const { fillLoop, sweepBall } = await import("/frontend/editor/shapes.js");
  const [mask, box, snapshots] = [new EditableMask(shape), { start: [0, 0, 0], stop: shape }, []];
  for (const { inside, matrix, ...edit } of edits) {
    const take = (...run) => mask.setRun(...run, inside);
    const flatten = (v) => matrix.map((row) => row.reduce((sum, x, n) => sum + x * v[n], 0));
    if (matrix) fillLoop({ ...edit, flatten }, box, take);
    else sweepBall({ ...edit, spacing }, box, take);
    if (snapshots.length % 3) mask.endStep();
    snapshots.push(hex(await snapshotOf(mask)));
  }
  return snapshots;
}"""


def random_edit(rng, number):
    if number % 2:
        matrix = rng.normal(size=(2, 3)) * (rng.random(3) < 0.8)
        angles = np.sort(rng.uniform(0, 2 * np.pi, 9))
        angles[::3] = np.arange(3) * 2.1  # keeps the centre inside, so that no edges cross
        rays = np.exp(1j * np.sort(angles)) * rng.uniform(5, 50, 9)
        points = np.column_stack([rays.real, rays.imag]) + matrix @ MIDDLE
        outside = bool(rng.random() < 0.3)
        covered = points_in_poly(VOXELS.reshape(-1, 3) @ matrix.T, points).reshape(SHAPE) ^ outside
        return {"points": points.tolist(), "matrix": matrix.tolist(), "outside": outside}, covered
    start, end = rng.uniform(-0.1, 1.1, (2, 3)) * SHAPE
    end = np.where(rng.permutation([True, rng.random() < 0.6, rng.random() < 0.6]), end, start)
    radius = rng.uniform(2, 25)
    edit = {"from": start.tolist(), "to": end.tolist(), "radiusMm": radius}
    return edit, distance_mm(start, end) <= radius


def test_random_sweeps_and_projected_loops_match_their_definitions(blank):
    rng = np.random.default_rng(5)
    edits, covers = zip(*(random_edit(rng, number) for number in range(60)), strict=True)
    edits = [edit | {"inside": bool(rng.random() < 0.5)} for edit in edits]
    snapshots = blank.page.evaluate(SHAPES, [list(SHAPE), SPACING.tolist(), edits])
    expected = EMPTY.copy()
    for edit, covered, snapshot in zip(edits, covers, snapshots, strict=True):
        expected[covered] = edit["inside"]
        assert_array_equal(blank.decoded(bytes.fromhex(snapshot)), expected)
