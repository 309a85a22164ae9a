import numpy as np
import pytest
from scipy import ndimage

from tests.browser.viewer.harness import ROOT
from tests.browser.viewer.phantom import BOX, IMAGE, LEAKY, LIVER, MIDDLE, SHAPE, SPOT, ball, volume
from tests.browser.viewer.screen import centre, coloured, red_shapes
from tests.conftest import skip_or_fail


def amounts(screen, case, pane=0):
    pixels = screen.pixels("axial", pane)
    return [int(coloured(pixels, slot["colour"]).sum()) for slot in case["slots"]]


def showing(screen, case, pane=0):
    return "".join("ABCD"[n] for n, amount in enumerate(amounts(screen, case, pane)) if amount)


@pytest.mark.parametrize("count", [2, 3, 4])
def test_coinciding_outlines_share_the_line(screen, server, count):
    case = server.add(f"same{count}", volume(IMAGE), [volume(ball(MIDDLE, 60))] * count)
    # No blend of these at a line's edge looks like another of them.
    for slot, colour in zip(
        case["slots"], ["#ff0000", "#00ff00", "#0000ff", "#ff00ff"], strict=False
    ):
        slot["colour"] = colour
    screen.show(case, layout="axial")
    shares = np.array(amounts(screen, case))
    assert shares / shares.sum() == pytest.approx(1 / count, rel=0.25)


def test_outlines_enclose_exactly_the_masks_voxels(screen, server):
    mask = np.zeros(SHAPE, bool)
    mask[:24, :19, 20] = np.random.default_rng(0).random((24, 19)) < 0.55
    screen.show(server.add("speckled", volume(IMAGE), [volume(mask)]))
    enclosed = screen.run("""async () => {
      const { trace } = await import("/frontend/viewer/outline.js");
      const { PLANES } = await import("/frontend/viewer/grid.js");
      const loops = trace(data.masks[0], PLANES.axial, 20);
      const path = new Path2D(loops.map((loop) => `M${loop.join(" ")}Z`).join(""));
      const context = new OffscreenCanvas(1, 1).getContext("2d");
      const range = [...Array(30).keys()];
      return range.map((i) => range.map((j) => context.isPointInPath(path, i, j, "evenodd")));
    }""")
    assert np.array_equal(enclosed, mask[:30, :30, 20])


def test_hiding_flipping_and_side_by_side(shown, case):
    for key, expected in zip("qqtttwhh", ["B", "AB", "A", "B", "A", "AB", "", "AB"], strict=True):
        shown.press(key)
        assert showing(shown, case) == expected
    shown.click("Side by side")
    assert [showing(shown, case, pane) for pane in (0, 1)] == ["A", "B"]
    assert shown.panes("axial").locator(".viewer-letter").all_text_contents() == ["A", "B"]


def test_fills_are_faint_and_the_same_in_either_order(screen, case):
    insides = []
    for slots in (case["slots"], case["slots"][::-1]):
        screen.show(case, style="fill", slots=slots)
        pixels = screen.pixels("axial")
        insides.append(pixels[len(pixels) // 2, pixels.shape[1] // 2])
    assert insides[0] == pytest.approx(insides[1], abs=1)
    assert 5 < np.abs(insides[0] - 128).max() < 40


def test_the_framing_owes_nothing_to_the_mask_in_view(screen, server):
    views = []
    for name, mask in (("alone", LIVER), ("leaky", LEAKY)):
        screen.show(server.add(name, volume(IMAGE), [volume(mask)]) | {"box": BOX})
        # The page's timers fire in order, so by then the model is drawn with smooth edges.
        screen.run("new Promise((done) => setTimeout(done, 450))")
        liver = red_shapes(screen.pixels("models"))[0]
        views.append((screen.position, screen.pixels("axial"), centre(liver), liver.sum()))
    assert views[0][0] == views[1][0]
    assert np.array_equal(views[0][1], views[1][1])
    assert views[0][2] == pytest.approx(views[1][2], abs=0.3)
    assert views[0][3] == pytest.approx(views[1][3], rel=0.02)


def test_empty_contours_still_show_the_scan(screen, server):
    screen.show(server.add("empty", volume(IMAGE), [volume(np.zeros(SHAPE, bool))], "MR"))
    assert screen.position == MIDDLE
    assert screen.text("axial", "readout") == "Signal 40"
    assert screen.text("models", "notice") == "This contour is empty"


def slices_marked(rows):
    """Which of the 41 slices have a mark at their height on the bar."""
    return [k for k in range(41) if rows[int(len(rows) * (40.5 - k) / 41)]]


def test_the_bar_marks_contours_and_only_if_asked_their_differences(screen, case):
    screen.show(case, position=[0, 0, 0])
    bar = screen.bar()
    for slot, mask in zip(case["slots"], (LIVER, LEAKY), strict=True):
        rows = coloured(bar, slot["colour"]).any(axis=0)
        assert slices_marked(rows) == list(np.flatnonzero(mask.any(axis=(0, 1))))
    assert slices_marked(coloured(bar, "#a3b0b9").any(axis=0)) == []
    screen.show(case, position=[0, 0, 0], showDifferences=True)
    assert slices_marked(coloured(screen.bar(), "#a3b0b9").any(axis=0)) == [24, 25, 26, 27, 28]


def test_flags_and_pins(shown):
    before = {view: shown.pixels(view) for view in ("axial", "coronal", "sagittal")}
    marks = {"flags": {"B": [7, 20]}, "pins": [{"point": MIDDLE, "label": 1}]}
    shown.run("(marks) => viewer.setMarks(marks)", marks)
    assert slices_marked((shown.bar().min(axis=2) == 255).any(axis=0)) == [7, 20]
    assert shown.text("axial", "status").endswith("Flagged for B")
    for view, pixels in before.items():
        drawn = np.argwhere((shown.pixels(view) != pixels).any(axis=2))
        stalk = [drawn[:, 0].min(), drawn[:, 1].max()]
        assert stalk == pytest.approx(np.divide(pixels.shape[:2], 2), abs=3)
    shown.go_to([0, 0, SPOT[2] - 1])
    assert not ndimage.binary_erosion(shown.pixels("axial")[250:, 250:].min(axis=2) > 250).any()


def test_choices_last_from_case_to_case_but_hiding_does_not(shown, case):
    shown.click("Liver")
    shown.press("O", "v", "q")
    shown.show(case)
    assert (shown.panes("axial").count(), shown.panes("models").count()) == (2, 0)
    assert "W 170" in shown.text("axial", "status")
    assert showing(shown, case) == "A"


@pytest.mark.parametrize("layout", ["review", "models"])
def test_axe_finds_nothing(screen, case, layout):
    axe = ROOT / "node_modules/axe-core/axe.min.js"
    if not axe.exists():
        skip_or_fail("axe-core is not installed: run npm ci")
    screen.show(case, layout=layout, arrangement="side")
    screen.press("w")
    screen.run("void viewer.pickPoint()")
    screen.run(axe.read_text())
    tags = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"]
    assert screen.run("(runOnly) => axe.run({ runOnly })", tags)["violations"] == []
