import io

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from tests.browser.viewer.phantom import BODY_HU, MIDDLE, SPOT, SPOT_HU, SPOT_MM
from tests.browser.viewer.screen import Screen, centre, red_shapes


def body_grey(screen):
    pixels = screen.pixels("axial")[..., 0]
    return np.median(pixels[pixels > 0])


def ruler_mm(screen, view):
    return float(screen.text(view, "readout").split(" · ")[-1].removesuffix(" mm"))


def touch(screen, *moments):
    """Each moment is a list of fingers' points."""
    session = screen.page.context.new_cdp_session(screen.page)
    kinds = ["touchStart", *["touchMove"] * (len(moments) - 1), "touchEnd"]
    for kind, fingers in zip(kinds, [*moments, []], strict=True):
        points = [{"x": x, "y": y, "id": n} for n, (x, y) in enumerate(fingers)]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        screen.page.evaluate("frame()")
    session.detach()


def test_a_notch_is_one_slice_and_a_trackpad_adds_up(shown):
    shown.panes("axial").hover()
    shown.page.mouse.wheel(0, 120)
    assert shown.position == [50, 60, 19]
    assert shown.text("axial", "status").startswith("Slice 20 of 41")
    shown.page.wait_for_timeout(250)
    shown.run("""() => {
      const canvas = document.querySelector("[data-view=axial] canvas");
      for (let n = 0; n < 21; n++) canvas.dispatchEvent(new WheelEvent("wheel", { deltaY: -3 }));
    }""")
    assert shown.position == [50, 60, 22]
    assert shown.run("events.seen") == [20, 19, 22]
    assert shown.run("events.move.map((voxel) => voxel[2])") == [19, 20, 21, 22]


def test_the_value_under_the_pointer_and_a_click_in_each_plane(shown):
    for view in ("axial", "coronal", "sagittal"):
        body, spot = shown.spot_on_page(view)
        shown.go_to(SPOT)
        shown.page.mouse.move(*spot)
        assert shown.text(view, "readout") == f"{SPOT_HU} HU"
        shown.page.mouse.click(*body)
        assert shown.text(view, "readout") == f"{BODY_HU} HU"
        through = ("sagittal", "coronal", "axial").index(view)
        assert shown.position == [SPOT[n] if n == through else MIDDLE[n] for n in range(3)]


def test_clicks_land_true_on_a_dense_screen(browser, server, case):
    with browser.new_context(device_scale_factor=2) as context:
        screen = Screen(context.new_page())
        screen.page.goto(server.page_url)
        screen.show(case, position=[*MIDDLE[:2], SPOT[2]], layout="axial")
        seen = np.array(Image.open(io.BytesIO(screen.page.screenshot())).convert("L")).T
        screen.page.mouse.click(*centre(ndimage.binary_erosion(seen > 250, iterations=8)) / 2)
        assert screen.position == SPOT


def test_presets_and_dragging_set_the_window(shown):
    assert body_grey(shown) == pytest.approx(128, abs=1)
    shown.click("Liver")
    assert body_grey(shown) == pytest.approx(255 * BODY_HU / 170, abs=1)
    shown.press("g")
    shown.drag([300, 300], [300, 330], button="right")
    assert shown.text("axial", "status").endswith("W 400 L 80")
    assert body_grey(shown) == pytest.approx(255 * 160 / 400, abs=1)
    shown.click("Window")
    shown.drag([300, 300], [150, 300])
    assert "W 243" in shown.text("axial", "status")
    assert shown.position == MIDDLE


def test_the_ruler_measures_millimetres_across_unequal_voxels(shown):
    shown.click("Ruler")
    for view, axes in (("axial", [0, 1]), ("coronal", [0, 2]), ("sagittal", [1, 2])):
        ends = shown.spot_on_page(view)
        shown.go_to(SPOT)
        shown.drag(*ends)
        assert ruler_mm(shown, view) == pytest.approx(np.hypot(*SPOT_MM[axes]), abs=1)


def test_zoom_holds_the_point_under_the_pointer_and_pan_follows_it(shown):
    shown.page.mouse.move(*shown.spot_on_page()[1])
    before, area = shown.landmarks("axial")[1], (shown.pixels("axial").min(axis=2) > 250).sum()
    shown.page.keyboard.down("Control")
    for _ in range(3):
        shown.page.mouse.wheel(0, -100)
    shown.page.keyboard.up("Control")
    assert (shown.pixels("axial").min(axis=2) > 250).sum() > 3 * area
    assert shown.landmarks("axial")[1] == pytest.approx(before, abs=1.5)
    shown.drag([300, 300], [340, 325], button="middle")
    assert shown.landmarks("axial")[1] - before == pytest.approx([40, 25], abs=1.5)
    shown.press("z")
    assert shown.landmarks("axial")[1] == pytest.approx(before)


def test_a_zoomed_view_follows_the_crosshair(shown):
    shown.press(*"+" * 8)
    shown.go_to(SPOT)
    assert (shown.pixels("axial").min(axis=2) > 250).any()


def test_fingers_tap_swipe_pinch_and_turn(shown):
    body, spot = shown.spot_on_page()
    shown.page.touchscreen.tap(*spot)
    assert shown.position == SPOT
    area = (shown.pixels("axial").min(axis=2) > 250).sum()
    x, y = spot
    touch(shown, [(x - 30, y), (x + 30, y)], [(x - 60, y), (x + 60, y)])
    assert (shown.pixels("axial").min(axis=2) > 250).sum() == pytest.approx(4 * area, rel=0.1)
    touch(shown, [body], [np.add(body, [0, 25])], [np.add(body, [0, 52])])
    assert shown.position == [*SPOT[:2], SPOT[2] - 5]
    x, y = shown.on_page("models", [20, 90])
    touch(shown, [(x, y)], [(x + 135, y)])
    assert shown.letters("models") == ["Post", "Ant", "S", "I"]


def test_models_turn_together_under_one_light(shown):
    shown.run("viewer.set({ layout: 'models' })")
    before = centre(red_shapes(shown.pixels("models", 1))[1])
    shown.drag(shown.on_page("models", [200, 200]), shown.on_page("models", [230, 210]))
    shown.page.wait_for_timeout(300)
    first, second = shown.pixels("models", 0), shown.pixels("models", 1)
    liver, spot = red_shapes(second)
    assert centre(spot)[0] > before[0] + 10
    assert np.abs(first - second)[liver].mean() < 3
    assert np.ptp(first[liver][:, 0]) > 100


def test_the_slice_bar_is_a_slider(shown):
    bar = shown.page.get_by_role("slider")
    bar.click(position={"x": 10, "y": bar.bounding_box()["height"] * 10.5 / 41})
    assert shown.position[2] == 30
    bar.press("ArrowUp")
    assert shown.position[2] == 31
    assert bar.get_attribute("aria-valuetext") == "Slice 32 of 41"


def test_keys_move_through_the_scan_and_measure(shown):
    shown.press("ArrowUp", "PageUp", "j", "j", "k")
    assert shown.position == [52, 59, 26]
    shown.press("Home", "PageUp")
    assert shown.position[2] == 40
    shown.press("End", "R", *"lll", *"iiii", "R", "l")
    assert shown.position == [48, 63, 1]
    assert ruler_mm(shown, "axial") == pytest.approx(np.hypot(6, 6), abs=0.05)


def test_every_shortcut_changes_the_picture_and_leaves_the_pages_keys_free(shown):
    keys = [key for shortcut in shown.run("viewer.shortcuts") for key in shortcut["keys"]]
    assert len(set(keys)) == len(keys)
    assert not set(keys) & {*"0123456789abcdynufpmsx?[]", "Enter", "Escape", "Tab"}
    unchanged = shown.run(
        """async (keys) => {
          const picture = () => [...document.querySelectorAll(".viewer-pane canvas")]
            .map((canvas) => canvas.toDataURL() + canvas.style.translate).join();
          const unchanged = [];
          for (const key of keys) {
            const before = picture();
            document.dispatchEvent(new KeyboardEvent("keydown", { key }));
            await frame();
            if (picture() === before) unchanged.push(key);
          }
          return unchanged;
        }""",
        keys,
    )
    assert unchanged == ["e", "r"]  # the third and fourth contours


@pytest.mark.parametrize("how", ["click", "tap", "surface", "Enter", "Escape", "clear"])
def test_picking_a_point(shown, how):
    spot = shown.spot_on_page()[1]
    on_model = shown.on_page("models", centre(red_shapes(shown.pixels("models", 1))[1]), pane=1)
    shown.run("""() => {
      const field = document.body.appendChild(document.createElement("input"));
      document.addEventListener("keydown", ({ key }) => (window.leaked = key));
      window.picked = viewer.pickPoint().finally(() => field.focus());
    }""")
    act, expected = {
        "click": (lambda: shown.page.mouse.click(*spot), SPOT),
        "tap": (lambda: shown.page.touchscreen.tap(*spot), SPOT),
        "surface": (lambda: shown.page.mouse.click(*on_model), pytest.approx([75, 89, 26], abs=1)),
        "Enter": (lambda: shown.press("Enter"), [50, 60, 26]),
        "Escape": (lambda: shown.press("Escape"), None),
        "clear": (lambda: shown.run("viewer.clear()"), None),
    }[how]
    act()
    assert shown.run("picked") == expected
    assert shown.run("[window.leaked, document.activeElement.tagName]") == [None, "INPUT"]
    assert shown.page.locator(".viewer-prompt").count() == 0
